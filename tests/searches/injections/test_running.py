import pytest

from searches.control import cancel, resume
from searches.injections.exposure import exposure, open_time
from searches.injections.recovery import as_candidate, injection_snippet
from searches.injections.results import Recoveries, default_far
from searches.injections.submit import submit_injections
from searches.leases import claim
from searches.models import Candidate, Observation, Stage
from searches.progress import progress
from searches.results import backgrounds, glitch_counts, time_accounting
from searches.runner import run_campaign, run_next_unit
from searches.stages import inject
from searches.stages.inputs import done_units, read_scan, vetoes_by_detector
from searches.submit import rank_again
from tests.campaigns import GRID_LINE, results_in, results_of, searched
from tests.injection_campaigns import BURST, QUIET, exported, injected, submitted_injections
from workers.errors import InputError
from workers.live_time import LiveTime

ADAPTIVE = {"values": None, "count": 24}


def table_of(campaign):
    return results_in(exported(campaign).decode())


def test_loud_injections_are_found_quiet_ones_missed_and_the_search_is_untouched(search):
    def everything():
        counts = Candidate.objects.count(), Observation.objects.count()
        return counts, results_of(search), backgrounds(search), time_accounting(search), glitch_counts(search)

    before = everything()
    campaign = injected(search)
    assert everything() == before

    far = default_far(campaign)
    assert far == exposure(search).lowest_far == pytest.approx(1 / backgrounds(search)[0].slid_time, rel=0.1)
    assert "support a false-alarm rate down to" in campaign.problems[0]
    assert [one.snr for one in campaign.injections.missed(far)] == pytest.approx([2] * 4)
    assert [one.snr for one in campaign.injections.found(far)] == pytest.approx([30] * 4)
    recoveries = Recoveries(campaign)
    (label,) = recoveries.labels
    assert [point.efficiency for point in recoveries.efficiency(label, far=far, axis="snr").points] == [0, 1]
    assert recoveries.efficiency(label, far=far, axis="hrss") is None


def test_an_injection_opens_like_a_candidate(search):
    campaign = injected(search)
    loud, quiet = (
        campaign.injections.order_by("-rank").exclude(rank=None)[0],
        campaign.injections.earliest("snr"),
    )
    candidate = as_candidate(loud)
    assert candidate.time == pytest.approx(loud.arrivals["H1"], abs=0.02)
    assert candidate.snr == pytest.approx(30, rel=0.2)
    assert candidate.far == loud.far
    assert candidate.group == backgrounds(search)[0].group
    for one in (loud, quiet):
        assert [seen.ifo for seen in as_candidate(one).observations.all()] == ["H1", "L1"]
    ifo = max(loud.snrs, key=loud.snrs.get)
    snippet, arrival = injection_snippet(loud, ifo)
    middle, reach = round((arrival - snippet.start) * snippet.rate), snippet.rate // 25
    energy = (snippet.samples[middle - reach : middle + reach] ** 2).sum() - 2 * reach
    assert energy**0.5 == pytest.approx(loud.snrs[ifo], rel=0.2)


def test_the_seed_alone_fixes_the_result_through_any_order_of_batches_and_a_cancellation(search, member):
    expected = table_of(injected(search, **ADAPTIVE))
    assert {row["round"] for row in expected} == {"0", "1"}
    campaign = submitted_injections(search, **ADAPTIVE)
    run_next_unit()
    leases = list(iter(claim, None))
    for lease in reversed(leases):
        lease.complete(inject.run(lease))
    run_next_unit()
    assert claim().unit.stage == Stage.INJECT
    assert 0 < progress(cancel(campaign, member)).fraction == campaign.injections.count() / 24 < 1
    assert table_of(run_campaign(resume(campaign, member))) == expected
    assert [row["gps"] for row in table_of(injected(search, seed=1))] != [row["gps"] for row in expected][:8]


def test_a_failed_batch_stops_the_campaign_until_it_is_resumed(search, member, monkeypatch):
    def unreadable(*_, **__):
        raise InputError("the strain has gone")

    with monkeypatch.context() as patch:
        patch.setattr(inject, "run_batch", unreadable)
        campaign = run_campaign(submitted_injections(search))
    assert (campaign.state, campaign.error) == ("failed", "the strain has gone")
    assert run_campaign(resume(campaign, member)).injections.count() == 8


def test_injections_keep_to_the_live_time_of_the_ranking_that_they_use(search, member):
    vetoes = [{"name": "storm", "ifo": "L1", "text": f"{GRID_LINE - 40} {GRID_LINE + 10}"}]
    again = run_campaign(rank_again(search, member, vetoes=vetoes))
    scans = map(read_scan, done_units(again, Stage.SCAN))
    assert open_time(again) == [LiveTime(scan, vetoes_by_detector(again)).injectable() for scan in scans]
    times = injected(again).injections.values_list("time", flat=True)
    assert len(times) == 8
    assert min(times) >= GRID_LINE + 10


def test_a_started_search_is_waited_for_cancelled_and_resumed_with_its_injections(member):
    options = {"new_search": {"simulation": QUIET}, "waveforms": [BURST], "values": "1e-21", "count": 2}
    campaign = submit_injections(member, options)
    assert claim(campaign.pk) is None
    assert progress(campaign).text.startswith(f"Waiting for search {campaign.search_id}")
    assert cancel(campaign, member).search.state == "cancelled"
    resume(campaign, member)
    cancel(campaign.search, member)
    assert "was cancelled" in run_campaign(campaign).error
    assert run_campaign(resume(campaign, member)).injections.count() == 2


def test_with_three_detectors_the_lowest_rate_counts_the_trials(member):
    campaign = injected(searched(member, simulation=QUIET, ifos="H1,L1,V1"), values=[60], count=4)
    assert campaign.injections.found(default_far(campaign)).count() >= 3
    assert default_far(campaign) >= 3 / max(group.slid_time for group in backgrounds(campaign.search))
