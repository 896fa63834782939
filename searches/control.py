"""Stopping, resuming and unblinding campaigns."""

from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.utils import timezone

from gwweb.accounts.models import User
from searches.models import Campaign, Span, Stage, Unit
from searches.schedule import advance, locked, stop
from searches.waking import wake_after_commit
from workers.errors import InputError


def cancel(campaign: Campaign, user: User) -> Campaign:
    """Stop a campaign, and with it a search that was started only for it."""
    _require_manager(campaign, user, "cancel")
    with locked(campaign.pk) as current:
        if current.is_active:
            stop(current, Campaign.State.CANCELLED)
        elif current.state != Campaign.State.CANCELLED:
            raise InputError(f"campaign {current.pk} has already {current.state}")
    campaign.refresh_from_db()
    if campaign.started_search and campaign.search_id:
        with locked(campaign.search_id) as search:
            if search.is_active and not search.injection_campaigns.active().exists():
                stop(search, Campaign.State.CANCELLED)
    return campaign


def resume(campaign: Campaign, user: User, *, wake: bool = True) -> Campaign:
    """Go on from the units that are done. Those of the present stage that failed get their tries again."""
    _require_manager(campaign, user, "resume")
    if search := Campaign.objects.filter(injection_campaigns=campaign, state__in=Campaign.RESUMABLE).first():
        if not search.is_managed_by(user):
            raise InputError(f"it waits for search {search.pk}, which {search.owner} has to resume first")
        resume(search, user, wake=False)
    with locked(campaign.pk) as current:
        if current.is_finished:
            raise InputError(f"campaign {current.pk} has already finished")
        if current.is_resumable:
            current.units.filter(stage=current.stage).exclude(state=Unit.State.DONE).update(
                state=Unit.State.WAITING, attempts=0, due_at=None, fraction=0, seconds=0, error=""
            )
            if current.stage == Stage.SCAN:
                current.spans.filter(reason=Span.SCAN_FAILED).delete()
            current.state, current.error = Campaign.State.QUEUED, ""
            current.save(update_fields=["state", "error"])
            advance(current)
    if wake:
        wake_after_commit()
    campaign.refresh_from_db()
    return campaign


def open_box(campaign: Campaign, user: User) -> Campaign:
    """Reveal a blind campaign's candidates for good, and record who did so and when.

    All rankings of one search share a box: once one is seen, none is blind.
    """
    if user.pk != campaign.owner_id:
        raise PermissionDenied("only the owner of a blind campaign opens its box")
    campaign.refresh_from_db()
    if not campaign.box_is_closed:
        raise InputError(f"campaign {campaign.pk} has no closed box")
    if not campaign.is_finished:
        raise InputError("the box can be opened once the campaign has finished")
    first = campaign
    while first.parent:
        first = first.parent
    now = timezone.now()
    for ranking in _with_descendants(first):
        _record_opening(ranking.pk, user, now)
    campaign.refresh_from_db()
    return campaign


def _with_descendants(campaign: Campaign) -> list[Campaign]:
    return [campaign, *(one for child in campaign.children.all() for one in _with_descendants(child))]


def _record_opening(campaign_id: int, user: User, now: datetime) -> None:
    with locked(campaign_id) as current:
        if current.box_is_closed:
            current.box_opened_at, current.box_opened_by = now, user
            current.save(update_fields=["box_opened_at", "box_opened_by"])


def _require_manager(campaign: Campaign, user: User, action: str) -> None:
    if not campaign.is_managed_by(user):
        raise PermissionDenied(f"only its owner or an administrator can {action} a campaign")
