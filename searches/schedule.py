"""The order of a campaign's stages.

Every transaction that changes a campaign or its rows first locks that campaign, and no other. Two of them
can therefore never wait for each other.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from searches.models import Campaign, Span, Stage, Unit
from searches.signals import campaign_finished

NEXT_STAGE = {Stage.SCAN: Stage.FIT, Stage.FIT: Stage.RANK, Stage.RANK: Stage.FINISH}
UNDONE = (Unit.State.WAITING, Unit.State.RUNNING)
NO_LEASE = {"lease": None, "expires_at": None, "worker": ""}


@contextmanager
def locked(campaign_id: int) -> Iterator[Campaign]:
    """A transaction in which this campaign, freshly read, is changed by nobody else."""
    with transaction.atomic():
        yield Campaign.objects.select_for_update(no_key=True).get(pk=campaign_id)


def advance(campaign: Campaign) -> None:
    """If the locked campaign's stage has ended, queue the next one or end the campaign."""
    if campaign.kind == Campaign.Kind.INJECTION:
        _advance_rounds(campaign)
        return
    units = campaign.units.filter(stage=campaign.stage)
    if units.filter(state__in=UNDONE).exists():
        return
    done = units.filter(state=Unit.State.DONE).order_by("index")
    if not done.exists():
        stop(campaign, Campaign.State.FAILED, units.earliest("index").error)
    elif campaign.stage == Stage.SCAN and not campaign.spans.filter(status=Span.Status.ANALYSED).exists():
        stop(campaign, Campaign.State.FAILED, _why_nothing_was_analysed(campaign))
    elif campaign.stage in NEXT_STAGE:
        campaign.stage = NEXT_STAGE[Stage(campaign.stage)]
        campaign.save(update_fields=["stage"])
        _queue_stage(campaign)
    else:
        _finish(campaign)


def stop(campaign: Campaign, state: Campaign.State, error: str = "") -> None:
    """Halt the locked campaign. What is done stays done, and workers drop the rest at their next chunk."""
    hand_back(campaign.units.all())
    campaign.state, campaign.error = state, error
    campaign.save(update_fields=["state", "error"])


def hand_back(units: QuerySet[Unit]) -> None:
    """End these units' leases without counting the attempt against them."""
    units.filter(state=Unit.State.RUNNING).update(
        state=Unit.State.WAITING, attempts=F("attempts") - 1, fraction=0, seconds=0, **NO_LEASE
    )


def _advance_rounds(campaign: Campaign) -> None:
    """Draw, inject, and again. A failure stops it: efficiencies without the lost batch could be biased."""
    if failed := campaign.units.filter(state=Unit.State.FAILED).values_list("error").first():
        stop(campaign, Campaign.State.FAILED, failed[0])
        return
    stage = campaign.units.filter(state__in=UNDONE).values_list("stage", flat=True).first()
    if stage is None:
        drawn = campaign.units.filter(stage=Stage.DRAW).count()
        if drawn == campaign.settings["rounds"]:
            _finish(campaign)
            return
        stage = Unit.objects.create(campaign=campaign, stage=Stage.DRAW, index=drawn).stage
    campaign.stage = stage
    campaign.save(update_fields=["stage"])


def _finish(campaign: Campaign) -> None:
    campaign.state, campaign.finished_at = Campaign.State.FINISHED, timezone.now()
    campaign.save(update_fields=["state", "finished_at"])
    transaction.on_commit(lambda: campaign_finished.send_robust(Campaign, campaign=campaign))


def _queue_stage(campaign: Campaign) -> None:
    parts: list[dict] = [{}]
    if campaign.stage == Stage.RANK:
        scans = campaign.units.filter(stage=Stage.SCAN, state=Unit.State.DONE)
        parts = [dict(scan) for scan in scans.values("index", "start", "end", "weight")]
    Unit.objects.bulk_create((Unit(campaign=campaign, stage=campaign.stage, **part) for part in parts), 500)


def _why_nothing_was_analysed(campaign: Campaign) -> str:
    reasons = (
        campaign.spans.values("ifos", "reason")
        .annotate(seconds=Sum(F("end") - F("start")))
        .order_by("-seconds", "ifos")
    )
    listed = "; ".join(f"{row['ifos']} {row['seconds']:.0f} s: {row['reason']}" for row in reasons[:4])
    return f"none of the data could be analysed ({listed})"
