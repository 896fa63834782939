"""What a search found besides its candidates. Nothing returned here tells of a closed box's zero lag."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, Sum

from searches.models import Campaign, Span, Stage, Unit


@dataclass
class DetectorTime:
    """Seconds of one detector's data."""

    analysed: float = 0
    skipped: dict[str, float] = field(default_factory=dict)  # by reason
    vetoed: dict[str, float] = field(default_factory=dict)  # by reason; a part of `analysed`

    @property
    def supplied(self) -> float:
        return self.analysed + sum(self.skipped.values())


@dataclass(frozen=True)
class TimeAccounting:
    live: dict[str, float]  # seconds searched after vetoes, by combination of detectors such as "H1,L1"
    detectors: dict[str, DetectorTime]


@dataclass(frozen=True)
class Background:
    """The time slides of one group: FAR (Hz) against rank."""

    group: str
    live_time: float
    slid_time: float
    ranks: list[float]
    fars: list[float]
    # Without the slides of confident candidates. The difference would betray them, so None in a closed box.
    exclusive_ranks: list[float] | None
    exclusive_fars: list[float] | None


@dataclass(frozen=True)
class GlitchCount:
    """One detector's transients in one unit whose loudest tile is above SNR 7.5."""

    start: int
    end: int
    ifo: str
    seconds: float
    counts: dict[str, int]  # by class


def time_accounting(campaign: Campaign) -> TimeAccounting:
    live = {}
    detectors: dict[str, DetectorTime] = defaultdict(DetectorTime)
    totals = campaign.spans.values_list("status", "ifos", "reason").annotate(
        seconds=Sum(F("end") - F("start"))
    )
    for status, ifos, reason, seconds in totals.order_by("ifos", "-seconds", "reason"):
        if status == Span.Status.LIVE:
            live[ifos] = seconds
        elif status == Span.Status.ANALYSED:
            detectors[ifos].analysed = seconds
        elif status == Span.Status.SKIPPED:
            detectors[ifos].skipped[reason] = seconds
        else:
            detectors[ifos].vetoed[reason] = seconds
    return TimeAccounting(live, dict(detectors))


def backgrounds(campaign: Campaign) -> list[Background]:
    finish = campaign.units.filter(stage=Stage.FINISH, state=Unit.State.DONE).first()
    hidden: dict[str, Any] = (
        {"exclusive_ranks": None, "exclusive_fars": None} if campaign.box_is_closed else {}
    )
    return [Background(**{**group, **hidden}) for group in finish.summary["backgrounds"]] if finish else []


def glitch_counts(campaign: Campaign) -> list[GlitchCount]:
    """Empty for a closed box, where a chirp in both detectors' counts would give a signal away."""
    if campaign.box_is_closed:
        return []
    ranked = campaign.units.filter(stage=Stage.RANK, state=Unit.State.DONE).order_by("index")
    return [
        GlitchCount(start or 0, end or 0, ifo, summary["seconds"].get(ifo, 0), counts)
        for start, end, summary in ranked.values_list("start", "end", "summary")
        for ifo, counts in summary["class_counts"].items()
    ]


def training_history(campaign: Campaign) -> list[dict[str, float]]:
    """The finished epochs so far, with the fields of `workers.networks.settings.Epoch`."""
    unit = campaign.units.filter(stage=Stage.TRAIN).first()
    return unit.summary.get("history", []) if unit else []


def provenance(campaign: Campaign) -> dict[str, Any]:
    """Everything needed to make the same results again, as JSON."""
    versions = {campaign.code_version, *campaign.units.values_list("code_version", flat=True).distinct()}
    bundle = campaign.bundle
    return {
        "campaign": campaign.pk,
        "name": campaign.name,
        "owner": campaign.owner.username,
        "state": campaign.state,
        "submitted": campaign.created_at.isoformat(timespec="seconds"),
        "simulated": campaign.simulated,
        "seed": campaign.settings.get("seed", campaign.source.get("seed")),
        "source": campaign.source,
        "left_out": campaign.problems,
        "settings": campaign.settings,
        "vetoes": [
            {
                "name": veto.name,
                "ifo": veto.ifo,
                "segments": len(veto.segments),
                "seconds": sum(end - start for start, end in veto.segments),
            }
            for veto in campaign.veto_lists.all()
        ],
        "ranked_again_from": campaign.parent_id,
        "injected_into": campaign.search and provenance(campaign.search),
        "model": bundle and {"name": bundle.name, "sha256": bundle.sha256},
        "training_overlap_seconds": campaign.training_overlap,
        "code_version": " ".join(sorted(versions - {""})),
        "blind": campaign.blind,
        "box_opened": campaign.box_opened_at and campaign.box_opened_at.isoformat(timespec="seconds"),
    }
