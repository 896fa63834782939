from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.utils import timezone

from searches import leases
from searches.control import cancel, resume
from searches.leases import LeaseLostError, Outcome, claim, reclaim_abandoned, release_units_of, worker_name
from searches.models import Span, Stage, Unit
from searches.progress import progress
from tests.campaigns import GRID_LINE, submitted

ANALYSED = Outcome(
    write_rows=lambda campaign: campaign.add_spans(Span.of_segments({"H1": [(0, 1)]}, Span.Status.ANALYSED))
)


@pytest.fixture(autouse=True)
def renew_at_every_call(monkeypatch):
    monkeypatch.setattr(leases, "RENEW_EVERY", 0)


def queued(owner, units):
    return submitted(owner, simulation={"start": GRID_LINE, "duration": 4096 * units})


def expire(lease):
    Unit.objects.filter(pk=lease.unit.pk).update(expires_at=timezone.now() - timedelta(minutes=1))


def test_a_living_lease_is_left_alone(member):
    queued(member, 1)
    lease = claim()
    reclaim_abandoned()
    assert claim() is None
    lease.renew(0.5)
    reclaim_abandoned()
    assert Unit.objects.get().fraction == 0.5


def test_only_the_present_holder_can_store_a_result(member):
    campaign = queued(member, 1)
    slow = claim()
    expire(slow)
    reclaim_abandoned()
    successor = claim()
    assert successor.unit == slow.unit
    with pytest.raises(LeaseLostError):
        slow.renew(0.9)
    with pytest.raises(LeaseLostError):
        slow.complete(ANALYSED)
    slow.fail("too late to matter", retry=False)
    successor.complete(ANALYSED)
    with pytest.raises(LeaseLostError):
        successor.complete(ANALYSED)
    assert campaign.spans.filter(status=Span.Status.ANALYSED).count() == 1


def test_a_unit_that_keeps_killing_its_worker_is_given_up(member):
    campaign = queued(member, 1)
    tries = 0
    while lease := claim():
        tries += 1
        expire(lease)
        reclaim_abandoned()
    campaign.refresh_from_db()
    assert tries == leases.MAX_ATTEMPTS
    assert campaign.state == "failed"
    assert "worker died" in campaign.error


def test_a_worker_stopped_on_purpose_costs_no_attempt(member):
    queued(member, 1)
    for _ in range(leases.MAX_ATTEMPTS + 1):
        assert claim().unit.attempts == 1
        release_units_of(worker_name())


def test_a_failed_unit_waits_before_its_next_try(member, settings):
    settings.GWWEB_RETRY_SECONDS = 60
    queued(member, 2)
    claim().fail("a passing fault", retry=True)
    assert claim().unit.index == 1
    assert claim() is None


def test_members_take_turns_however_many_campaigns_they_queue(member, other_member):
    for _ in range(3):
        queued(member, 5)
    queued(other_member, 5)
    turns = []
    for _ in range(6):
        lease = claim()
        lease.complete(ANALYSED)
        turns.append(lease.campaign)
    assert [campaign.owner for campaign in turns] == [member, other_member] * 3
    assert len(set(turns)) == 4


def test_cancel_stops_the_holder_and_resume_keeps_what_was_done(member, other_member, administrator):
    campaign = queued(member, 3)
    claim().complete(ANALYSED)
    running = claim()
    with pytest.raises(PermissionDenied):
        cancel(campaign, other_member)
    cancel(campaign, administrator)
    with pytest.raises(LeaseLostError):
        running.renew(0.5)
    assert claim() is None
    with pytest.raises(PermissionDenied):
        resume(campaign, other_member)
    resume(campaign, member)
    assert [claim().unit.index, claim().unit.index, claim()] == [1, 2, None]


def test_time_left_follows_the_pace_so_far(member):
    campaign = queued(member, 4)
    assert progress(campaign).seconds_left is None
    for _ in range(2):
        claim().complete(ANALYSED)
    campaign.units.filter(state="done").update(seconds=30)
    campaign.refresh_from_db()
    now = progress(campaign)
    assert (now.units_done, now.units) == (2, 4)
    assert 60 < now.seconds_left < 120  # two more scans, then the later stages


@pytest.mark.django_db(transaction=True)
def test_racing_workers_and_cancellations_do_every_unit_once(member, other_member):
    campaigns = [queued(member, 20), queued(other_member, 20)]

    def work():
        try:
            while Unit.objects.filter(stage=Stage.SCAN).exclude(state="done").exists():
                if (lease := claim()) and lease.unit.stage == Stage.SCAN:
                    try:
                        lease.renew(0.5)
                        lease.complete(ANALYSED)
                    except LeaseLostError:
                        pass
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        workers = [pool.submit(work) for _ in range(4)]
        for campaign in campaigns * 5:
            cancel(campaign, campaign.owner)
            reclaim_abandoned()
            resume(campaign, campaign.owner, wake=False)
        for worker in workers:
            worker.result()
    for campaign in campaigns:
        assert campaign.spans.filter(status=Span.Status.ANALYSED).count() == 20
        assert campaign.units.filter(stage=Stage.FIT).count() == 1
