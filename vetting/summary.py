"""What the results page shows of a finished search."""

from itertools import combinations
from typing import Any

from django.db.models import F, QuerySet
from django.urls import reverse

from gwweb.accounts.models import User
from searches import results
from searches.models import Campaign, Candidate, HardwareInjection, Span
from searches.progress import progress
from searches.segments import joined
from vetting.figures import glitches
from vetting.figures.significance import Pair, ifar_figure, rank_figure
from vetting.tables import CandidateTable, with_related
from workers.results import Flag

PLOTTED_PAIRS = 1000
RATES = ("far", "far_exclusive", "p_value", "distinct_glitches")


def search_summary(campaign: Campaign, user: User) -> dict[str, Any]:
    candidates = Candidate.objects.visible_to(user).filter(campaign=campaign).best_first()
    pairs = candidates.filter(kind=Candidate.Kind.COINCIDENT)
    singles = candidates.filter(kind=Candidate.Kind.SINGLE)
    backgrounds = [each for each in results.backgrounds(campaign) if each.slid_time > 0]
    live_time = coincident_time(campaign)
    summary = {
        "backgrounds": backgrounds,
        "coincident_time": live_time,
        "all_vetoed": not live_time and _analysed_together(campaign),
        "pair_count": pairs.count(),
        "single_count": singles.count(),
        "pairs": _table(pairs[:10], "duration", "frequency"),
        "singles": _table(singles[:5], "correlation", *RATES),
        "slid": _table(candidates.slid()[:5], "far_exclusive", "p_value", "duration"),
        "injections": HardwareInjection.objects.visible_to(user)
        .filter(campaign=campaign)
        .annotate(length=F("end") - F("start"))
        .select_related("candidate"),
        "injection_campaigns": campaign.injection_campaigns.only("name", "state", "search"),
        "slid_time": sum(background.slid_time for background in backgrounds),
        "has_failures": bool(progress(campaign).failures),
    }
    return (
        summary | _significance_figures(campaign, pairs, backgrounds, live_time) | _glitch_figures(campaign)
    )


def coincident_time(campaign: Campaign) -> float:
    """Seconds in which at least two detectors were searched. Three detectors' pairs share theirs."""
    live = campaign.spans.filter(status=Span.Status.LIVE, ifos__contains=",")
    return float(abs(joined(live.values_list("start", "end"))))


def _analysed_together(campaign: Campaign) -> bool:
    """Whether two detectors ever had data at once, before vetoes."""
    analysed = campaign.spans.filter(status=Span.Status.ANALYSED).values_list("start", "end")
    detectors = [joined(analysed.filter(ifos=ifo)) for ifo in campaign.ifos.split(",")]
    return any(abs(one & other) for one, other in combinations(detectors, 2))


def _table(candidates: QuerySet, *hidden: str) -> CandidateTable:
    return CandidateTable(list(with_related(candidates)), exclude=["campaign", *hidden], orderable=False)


def _significance_figures(
    campaign: Campaign, pairs: QuerySet, backgrounds: list[results.Background], live_time: float
) -> dict[str, Any]:
    if not (backgrounds and live_time):
        return {}
    # Hardware injections are neither noise nor discoveries.
    judged = pairs.exclude(far=None).exclude(flags__contains=Flag.HARDWARE_INJECTION).order_by("far", "-rank")
    rows = judged.values_list("pk", "time", "known_event", "group", "rank", "far", "far_is_upper_limit")
    plotted = [
        Pair(reverse("vetting:candidate", args=[pk]), f"{name} GPS {time:.2f}".strip(), *numbers)
        for pk, time, name, *numbers in rows[:PLOTTED_PAIRS]
    ]
    slid_time = max(background.slid_time for background in backgrounds)
    return {
        "plotted_pairs": PLOTTED_PAIRS,
        "best": plotted[0] if plotted else None,
        "ifar_figure": ifar_figure(
            plotted, live_time=live_time, slid_time=slid_time, simulated=campaign.simulated
        ),
        "rank_figure": rank_figure(backgrounds, plotted, simulated=campaign.simulated),
    }


def _glitch_figures(campaign: Campaign) -> dict[str, Any]:
    counts = results.glitch_counts(campaign)
    if not any(count.seconds > 0 and any(count.counts.values()) for count in counts):
        return {}
    return {
        "class_figure": glitches.class_figure(counts, simulated=campaign.simulated),
        "time_figure": glitches.time_figure(counts, simulated=campaign.simulated),
    }
