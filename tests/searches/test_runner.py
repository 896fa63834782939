import errno

import pytest
from django.core.files.storage import FileSystemStorage

from searches.control import resume
from searches.leases import MAX_ATTEMPTS, claim
from searches.models import Span, Stage
from searches.progress import progress
from searches.results import backgrounds, time_accounting
from searches.runner import run_campaign, run_next_unit
from searches.signals import campaign_finished
from searches.snippets import candidate_snippet
from searches.stages import rank, scan
from searches.submit import rank_again
from tests.campaigns import GRID_LINE, SIMULATION, candidates_of, results_of, searched, submitted
from workers.errors import InputError
from workers.strain import simulated
from workers.strain.simulated_spec import SimulatedSpec

SIGNALS = [signal.gps for signal in simulated.hidden_signals(SimulatedSpec(**SIMULATION))]


def best_times(campaign, count):
    return sorted(candidate.time for candidate in candidates_of(campaign)[:count])


def test_a_search_finds_the_hidden_signals_and_accounts_for_every_second(
    member, django_capture_on_commit_callbacks
):
    heard = []

    def listen(campaign, **_):
        heard.append(campaign)

    campaign_finished.connect(listen)
    with django_capture_on_commit_callbacks(execute=True):
        campaign = searched(member)
    assert heard == [campaign]
    assert best_times(campaign, 2) == pytest.approx(SIGNALS, abs=0.15)
    best = candidates_of(campaign)[0]
    assert best.far_exclusive == pytest.approx(1 / backgrounds(campaign)[0].slid_time, rel=0.5)
    assert best.far_exclusive_is_upper_limit
    snippet, centre = candidate_snippet(best, "L1")
    assert snippet.start < centre < snippet.start + len(snippet.samples) / snippet.rate
    accounting = time_accounting(campaign)
    assert [time.supplied for time in accounting.detectors.values()] == [64, 64]
    assert accounting.live["H1,L1"] == accounting.detectors["H1"].analysed


def test_results_do_not_depend_on_the_order_of_units(member):
    expected = results_of(searched(member))
    campaign = submitted(member)
    for stage in (scan, rank):
        for lease in reversed([claim(), claim()]):
            lease.complete(stage.run(lease))
        run_next_unit()
    assert results_of(run_campaign(campaign)) == expected


@pytest.mark.parametrize(
    ("error", "tries"), [(RuntimeError("bad luck"), MAX_ATTEMPTS), (InputError("bad luck"), 1)]
)
def test_a_unit_that_always_fails_costs_only_its_own_time(member, monkeypatch, error, tries):
    real_scan, failures = scan.scan, []

    def failing_before_the_grid_line(job, *arguments, **options):
        if job.start < GRID_LINE:
            failures.append(job)
            raise error
        return real_scan(job, *arguments, **options)

    monkeypatch.setattr(scan, "scan", failing_before_the_grid_line)
    campaign = searched(member)
    assert len(failures) == tries
    assert best_times(campaign, 1) == pytest.approx(SIGNALS[1:], abs=0.15)
    assert "bad luck" in progress(campaign).failures[0]
    time = time_accounting(campaign).detectors["H1"]
    assert (time.supplied, time.skipped[Span.SCAN_FAILED]) == (64, 31)


def test_time_that_could_not_be_ranked_is_not_live(member, monkeypatch):
    real_run = rank.run
    monkeypatch.setattr(rank, "run", lambda lease: real_run(lease) if lease.unit.index else 1 / 0)
    accounting = time_accounting(searched(member))
    assert accounting.live["H1,L1"] == accounting.detectors["L1"].vetoed["the ranking failed"] == 31


def test_a_full_disk_stops_the_campaign_until_it_is_resumed(member, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    expected = results_of(searched(member))
    campaign = submitted(member)
    run_next_unit()
    with monkeypatch.context() as patch:
        patch.setattr(FileSystemStorage, "_save", full)
        run_campaign(campaign)
    assert campaign.state == "failed"
    assert "No space left" in campaign.error
    assert results_of(run_campaign(resume(campaign, member))) == expected


def test_ranking_again_equals_a_new_search_with_the_vetoes_and_scans_nothing(
    member, other_member, monkeypatch
):
    vetoes = [{"name": "storm", "ifo": "L1", "text": f"{int(SIGNALS[0]) - 2} {int(SIGNALS[0]) + 3}\n"}]
    first, fresh = searched(member), searched(member, vetoes=vetoes)
    before = results_of(first)
    monkeypatch.delattr(scan, "run")
    again = run_campaign(rank_again(first, other_member, vetoes=vetoes))

    assert results_of(again) == results_of(fresh)
    assert results_of(first) == before
    assert not candidates_of(again).filter(kind="coincident", time__range=(SIGNALS[0] - 1, SIGNALS[0] + 1))
    assert time_accounting(again) == time_accounting(fresh)
    assert time_accounting(again).live["H1,L1"] == time_accounting(first).live["H1,L1"] - 5
    first.delete()
    assert again.units.filter(stage=Stage.SCAN).count() == 2


def test_one_detector_gives_outliers_without_rates_and_thresholds_can_be_overridden(member):
    usual, flooded = searched(member, ifos="H1"), searched(member, ifos="H1", gram_threshold=-1)
    assert candidates_of(flooded).flagged("gram").count() > candidates_of(usual).flagged("gram").count()
    assert set(candidates_of(flooded).values_list("kind", "ifos", "far")) == {("single", "H1", None)}
