import pytest
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied

from gwweb.commands.summary import summary
from searches.control import open_box
from searches.models import Candidate
from searches.results import backgrounds, glitch_counts
from searches.runner import run_campaign
from searches.submit import rank_again
from tests.campaigns import GRID_LINE, results_of, searched, submitted
from workers.errors import InputError

VETOES = [{"text": "1000000000 1000000001"}]


def test_a_closed_box_shows_its_background_and_no_candidate_real_or_slid(member, administrator):
    campaign = searched(member, blind=True)
    assert Candidate.objects.zero_lag().exists()
    assert Candidate.objects.slid().exists()
    for user in (member, administrator, AnonymousUser()):
        assert not Candidate.objects.visible_to(user).exists()
    assert backgrounds(campaign)[0].ranks
    assert [(group.exclusive_ranks, group.exclusive_fars) for group in backgrounds(campaign)] == [
        (None, None)
    ]
    assert glitch_counts(campaign) == []
    printed = "\n".join(summary(campaign, member))
    assert "Candidates" not in printed
    assert str(GRID_LINE)[:7] not in printed


def test_only_the_owner_opens_the_box_which_then_holds_what_an_open_search_finds(member, administrator):
    campaign = submitted(member, blind=True)
    with pytest.raises(InputError, match="once the campaign has finished"):
        open_box(campaign, member)
    run_campaign(campaign)
    with pytest.raises(PermissionDenied):
        open_box(campaign, administrator)
    open_box(campaign, member)
    assert campaign.box_opened_by == member
    assert campaign.box_opened_at
    with pytest.raises(InputError, match="no closed box"):
        open_box(campaign, member)
    never_blind = searched(member)
    assert results_of(campaign) == results_of(never_blind)
    assert backgrounds(campaign) == backgrounds(never_blind)


def test_ranking_again_is_no_way_into_the_box(member, other_member):
    campaign = searched(member, blind=True)
    with pytest.raises(PermissionDenied):
        rank_again(campaign, other_member, vetoes=VETOES)
    again = run_campaign(rank_again(campaign, member, vetoes=VETOES))
    assert again.box_is_closed
    assert not Candidate.objects.visible_to(member).exists()
    open_box(again, member)
    campaign.refresh_from_db()
    assert campaign.box_opened_at == again.box_opened_at  # the same data has been seen, so that is recorded
