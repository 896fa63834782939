"""Who is doing which unit. A result counts only if it is stored while its lease is held."""

import os
import socket
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import psutil
from django.conf import settings
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from searches.models import Campaign, Span, Stage, Unit
from searches.schedule import NO_LEASE, advance, hand_back, locked, stop
from searches.version import code_version

MAX_ATTEMPTS = 3
RENEW_EVERY = 0.5  # s; also how soon a worker notices a cancellation


class LeaseLostError(Exception):
    """The campaign was stopped, or the unit given to another worker."""


@dataclass
class Outcome:
    """What a unit made: a file already in the storage, and rows still to be written."""

    file: str = ""
    summary: dict[str, Any] = field(default_factory=dict)
    write_rows: Callable[[Campaign], None] = lambda campaign: None


class Lease:
    def __init__(self, unit: Unit, campaign: Campaign) -> None:
        self.unit = unit
        self.campaign = campaign
        self._began = self._renewed = time.monotonic()

    def renew(self, fraction: float, **changes: Any) -> None:
        """Report progress and keep the unit; raises `LeaseLostError` if it is no longer this worker's."""
        if time.monotonic() - self._renewed < RENEW_EVERY:
            return
        self._renewed = time.monotonic()
        if not self._held().update(
            fraction=fraction, seconds=self._seconds(), expires_at=_expiry(), **changes
        ):
            raise LeaseLostError

    def complete(self, outcome: Outcome) -> None:
        with locked(self.campaign.pk) as campaign:
            result = {"file": outcome.file, "summary": outcome.summary, "code_version": code_version()}
            if not self._held().update(
                state=Unit.State.DONE, fraction=1, seconds=self._seconds(), error="", **result, **NO_LEASE
            ):
                raise LeaseLostError
            outcome.write_rows(campaign)
            advance(campaign)

    def fail(self, error: str, *, retry: bool) -> None:
        with locked(self.campaign.pk) as campaign:
            if unit := self._held().first():
                _count_failure(campaign, unit, error, retry=retry)

    def stop_campaign(self, error: str) -> None:
        """For a fault that every unit would meet, and that the administrator can mend before a resume."""
        with locked(self.campaign.pk) as campaign:
            if self._held().exists():
                stop(campaign, Campaign.State.FAILED, error)

    def _held(self) -> QuerySet[Unit]:
        return Unit.objects.filter(pk=self.unit.pk, lease=self.unit.lease)

    def _seconds(self) -> float:
        return time.monotonic() - self._began


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


def due_units() -> QuerySet[Unit]:
    return Unit.objects.filter(
        Q(due_at=None) | Q(due_at__lte=timezone.now()),
        state=Unit.State.WAITING,
        campaign__state__in=Campaign.ACTIVE,
    ).exclude(campaign__search__state__in=Campaign.ACTIVE)


def claim(campaign_id: int | None = None) -> Lease | None:
    """Lease the next due unit: of the given campaign, or else of the member whose turn it is."""
    for pk in _in_fair_order() if campaign_id is None else [campaign_id]:
        with locked(pk) as campaign:
            unit = due_units().filter(campaign=campaign).order_by("index").first()
            if unit is None:
                continue
            unit.state, unit.attempts = Unit.State.RUNNING, unit.attempts + 1
            unit.lease, unit.expires_at, unit.worker = uuid.uuid4(), _expiry(), worker_name()
            unit.save(update_fields=["state", "attempts", *NO_LEASE])
            campaign.state, campaign.served_at = Campaign.State.RUNNING, timezone.now()
            campaign.started_at = campaign.started_at or campaign.served_at
            campaign.save(update_fields=["state", "served_at", "started_at"])
            return Lease(unit, campaign)
    return None


def reclaim_abandoned() -> None:
    """Free the units whose lease ran out, and at once those whose worker on this host has died."""
    running = Unit.objects.filter(state=Unit.State.RUNNING)
    dead = [name for name in set(running.values_list("worker", flat=True)) if _has_died(name)]
    abandoned = running.filter(Q(expires_at__lt=Now()) | Q(worker__in=dead))
    for pk in set(abandoned.values_list("campaign", flat=True)):
        with locked(pk) as campaign:
            for unit in abandoned.filter(campaign=campaign):
                error = "its worker died or stopped answering, perhaps for lack of memory"
                _count_failure(campaign, unit, error, retry=True, wait=False)


def release_units_of(worker: str) -> None:
    """Hand back what a worker held when it was stopped on purpose."""
    held = Unit.objects.filter(state=Unit.State.RUNNING, worker=worker)
    for pk in set(held.values_list("campaign", flat=True)):
        with locked(pk):
            hand_back(held.filter(campaign=pk))


def _in_fair_order() -> list[int]:
    """Campaigns with work due. The member with the fewest workers is first, then who has waited longest."""
    active = Campaign.objects.active().order_by()
    running = Unit.objects.filter(state=Unit.State.RUNNING)
    busy = dict(running.values_list("campaign__owner").annotate(Count("pk")))
    served = dict(active.values_list("owner").annotate(Max("served_at")))
    due = active.filter(Exists(due_units().filter(campaign=OuterRef("pk"))))

    def since(moment: datetime | None) -> float:
        return moment.timestamp() if moment else 0

    turns = [
        (busy.get(owner, 0), since(served.get(owner)), since(served_at), pk)
        for pk, owner, served_at in due.values_list("pk", "owner", "served_at")
    ]
    return [pk for *_, pk in sorted(turns)]


def _count_failure(campaign: Campaign, unit: Unit, error: str, *, retry: bool, wait: bool = True) -> None:
    row = Unit.objects.filter(pk=unit.pk)
    if retry and unit.attempts < MAX_ATTEMPTS:
        pause = timedelta(seconds=settings.GWWEB_RETRY_SECONDS * unit.attempts**2 * wait)
        row.update(
            state=Unit.State.WAITING, due_at=timezone.now() + pause, error=error, fraction=0, **NO_LEASE
        )
        return
    row.update(state=Unit.State.FAILED, error=error, fraction=1, **NO_LEASE)
    if unit.stage == Stage.SCAN:
        campaign.add_spans(Span.of_segments(unit.job["spans"], Span.Status.SKIPPED, Span.SCAN_FAILED))
    advance(campaign)


def _expiry() -> Any:
    # The database's clock, so that hosts need not agree on the time.
    return Now() + timedelta(seconds=settings.GWWEB_LEASE_SECONDS)


def _has_died(worker: str) -> bool:
    host, _, pid = worker.rpartition(":")
    try:
        return host == socket.gethostname() and psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
