"""How far a campaign has come, and how long the rest should take."""

from dataclasses import dataclass

from django.db.models import Count, F, Q, Sum

from searches.models import Campaign, Stage, Unit

# Each stage's usual share of a search's time.
SHARES = {Stage.SCAN: 0.97, Stage.FIT: 0.005, Stage.RANK: 0.02, Stage.FINISH: 0.005, Stage.TRAIN: 1.0}
LISTED_FAILURES = 20


@dataclass(frozen=True)
class Progress:
    fraction: float  # of the whole campaign
    seconds_left: float | None  # None until there is a pace to go by
    text: str
    units_done: int  # of the present stage
    units: int
    failures: list[str]


def progress(campaign: Campaign) -> Progress:
    stages = {
        row["stage"]: row
        for row in campaign.units.values("stage").annotate(
            units=Count("pk"),
            ended=Count("pk", filter=Q(state__in=[Unit.State.DONE, Unit.State.FAILED])),
            running=Count("pk", filter=Q(state=Unit.State.RUNNING)),
            failed=Count("pk", filter=Q(state=Unit.State.FAILED)),
            work=Sum("weight"),
            work_done=Sum(F("weight") * F("fraction")),
            spent=Sum("seconds"),
        )
    }
    present = stages.get(campaign.stage, {"units": 0, "ended": 0, "running": 0})
    failures = _failures(campaign) if any(row["failed"] for row in stages.values()) else []
    whole = 1.0
    if campaign.parent_id and stages.pop(Stage.SCAN, None):  # its scans were made by the parent
        whole -= SHARES[Stage.SCAN]
    if campaign.kind == Campaign.Kind.INJECTION:  # the units of later rounds do not exist yet
        done = stages[Stage.INJECT]["work_done"] if Stage.INJECT in stages else 0
        whole = campaign.settings["total"]
    else:
        done = sum(
            SHARES[Stage(name)] * row["work_done"] / (row["work"] or 1) for name, row in stages.items()
        )
    fraction = 1.0 if campaign.is_finished else min(done / whole, 0.999)
    spent = sum(row["spent"] for row in stages.values())
    seconds_left = None
    if campaign.state == Campaign.State.RUNNING and fraction > 0 and spent > 1:
        seconds_left = spent * (1 - fraction) / fraction / max(1, present["running"])
    return Progress(fraction, seconds_left, _text(campaign), present["ended"], present["units"], failures)


def _text(campaign: Campaign) -> str:
    waits = campaign.is_active and campaign.search_id
    if waits and (search := Campaign.objects.active().filter(injection_campaigns=campaign).first()):
        return f"Waiting for search {search.pk}, which is {progress(search).fraction:.0%} done"
    if campaign.state == Campaign.State.QUEUED:
        return "Waiting for a worker"
    if not campaign.is_active:
        return campaign.get_state_display()
    if campaign.stage == Stage.TRAIN:
        return campaign.units.get().summary.get("message", "Training")
    if campaign.kind == Campaign.Kind.INJECTION and (rounds := campaign.settings["rounds"]) > 1:
        present = campaign.units.filter(stage=Stage.DRAW).count()
        return f"{campaign.get_stage_display()}, round {present} of {rounds}"
    return campaign.get_stage_display()


def _failures(campaign: Campaign) -> list[str]:
    failed = campaign.units.filter(state=Unit.State.FAILED).order_by("pk")[:LISTED_FAILURES]
    return [
        f"{stage} of GPS {start} to {end}: {error}" if start else f"{stage}: {error}"
        for stage, start, end, error in failed.values_list("stage", "start", "end", "error")
    ]
