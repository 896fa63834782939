"""The whole pipeline, on noise with known pulses in it."""

import numpy as np
import pytest

from tests.pulses import NOISE_RMS, pulse, white_noise
from tests.strain_files import write_gwosc_hdf5
from workers.coincidence.noise_model import NoiseModel
from workers.coincidence.significance import Background
from workers.errors import InputError
from workers.in_memory import rank_all, scan_all
from workers.results import Flag
from workers.scan_record import Scan
from workers.search import rank
from workers.settings import SearchSettings
from workers.spectrograms.snippets import snippet_from_strain
from workers.strain.chunks import iter_chunks
from workers.strain.files import find_strain
from workers.strain.plan import plan_search
from workers.strain.spec import UNIT_SECONDS, DataSelection

BOUNDARY = 289_600 * UNIT_SECONDS
START = BOUNDARY + 1000
RATE = 2048


@pytest.fixture
def source(tmp_path):
    """Files of white noise; each detector's `pulses` are keyword arguments of `pulse`."""

    def write(seconds, *, start=START, rate=RATE, files=None, **pulses):
        for seed, (ifo, added) in enumerate(pulses.items()):
            own_rate = rate[ifo] if isinstance(rate, dict) else rate
            samples = white_noise(seconds, own_rate, seed) + sum(
                pulse(seconds, own_rate, **each) for each in added
            )
            write_gwosc_hdf5(
                tmp_path, ifo, start, samples=samples, rate=own_rate, **(files or {}).get(ifo, {})
            )
        return find_strain([tmp_path])[0]

    return write


@pytest.fixture
def search(source, default_scorer):
    def run(seconds, *, settings=SearchSettings(), **described):  # noqa: B008
        return rank_all(scan_all(source(seconds, **described), default_scorer, settings), settings)

    return run


def near(result, gps, within=1.0):
    return [each for each in result.candidates if abs(each.time - gps) < within]


@pytest.mark.parametrize("rate", [1024, 4096, 16384, {"H1": 4096, "L1": 1024}], ids=str)
@pytest.mark.parametrize(("h1_snr", "l1_snr"), [(60, 45), (45, 60)])
def test_measures_a_known_pulse(search, rate, h1_snr, l1_snr):
    h1 = {"time": 11.3, "snr": h1_snr, "q": 5}
    l1 = {"time": 11.3062, "snr": l1_snr, "q": 5, "phase": 1.0}
    best = search(24, rate=rate, H1=[h1], L1=[l1]).candidates[0]
    assert best.ifos == ("H1", "L1")
    assert best.time == pytest.approx(START + 11.3, abs=0.003)
    assert best.delay == pytest.approx(0.0062, abs=0.0005)
    assert best.phase == pytest.approx(1.0, abs=0.5)
    assert best.correlation > 0.97
    assert best.frequency == pytest.approx(150, rel=0.05)
    assert best.bandwidth == pytest.approx(4 * 150 / (np.sqrt(2) * 5), rel=0.2)
    for seen, snr in zip(best.observations, (h1_snr, l1_snr), strict=True):
        own_rate = rate[seen.ifo] if isinstance(rate, dict) else rate
        assert seen.snr == pytest.approx(snr, rel=0.08)
        assert seen.hrss == pytest.approx(snr * NOISE_RMS / np.sqrt(own_rate), rel=0.08)
        assert seen.latent.shape == (100,)


@pytest.mark.parametrize(
    "shape",
    [
        {"frequency": 400, "q": 2.5},
        {"frequency": 60, "q": 4},
        {"frequency": 235, "q": 400},
        {"frequency": 300, "q": 300, "sweep": 500},
    ],
    ids=["broad", "low", "long and narrow", "sweeping"],
)
def test_every_shape_keeps_its_snr(search, shape):
    wave = {"time": 30.0, "snr": 20, **shape}
    (found,) = near(search(64, H1=[wave], L1=[wave]), START + 30)
    assert found.snr == pytest.approx(20 * np.sqrt(2), rel=0.12)


def test_a_signal_counts_where_one_detector_has_no_trigger(search):
    result = search(64, H1=[{"time": 30.0, "snr": 9}], L1=[{"time": 30.004, "snr": 3.5}])
    assert not np.any(np.abs(result.scans[0].triggers["L1"]["time"] - START - 30) < 0.1)
    assert result.candidates[0].time == pytest.approx(START + 30, abs=0.01)
    assert result.false_alarm_rate(result.candidates[0]).far < 1 / 3600


def test_agreement_outranks_mere_coincidence(search):
    up, down = ({"snr": 25, "frequency": 200, "q": 60, "sweep": sweep} for sweep in (1200, -1200))
    result = search(
        64,
        H1=[{"time": 10, **up}, {"time": 30, **up}, {"time": 50, "snr": 25, "q": 4}],
        L1=[{"time": 10, **up}, {"time": 30, **down}, {"time": 50.04, "snr": 25, "q": 4}],
    )
    coherent, different, late = (
        max((c.rank for c in near(result, START + t)), default=0) for t in (10, 30, 50)
    )
    assert coherent > max(different, late) + 5


def test_a_very_loud_glitch_does_not_blind_its_chunk(search):
    wave = {"time": 34.0, "snr": 10}
    result = search(64, H1=[wave, {"time": 30.0, "snr": 1400, "q": 3}], L1=[wave])
    assert result.candidates[0].time == pytest.approx(START + 34, abs=0.01)
    assert result.candidates[0].snr == pytest.approx(14, abs=2.5)
    assert len(near(result, START + 30, 3)) <= 1


def test_a_very_loud_signal_is_found_once_and_above_all_background(search):
    result = search(64, H1=[{"time": 30.0, "snr": 800}], L1=[{"time": 30.005, "snr": 600}])
    (found,) = near(result, START + 30, 3)
    assert found.snr == pytest.approx(1000, rel=0.05)
    assert result.false_alarm_rate(found).is_upper_limit


@pytest.mark.parametrize("offset", [-0.02, -0.002, 0.0, 0.004])
@pytest.mark.parametrize("q", [6, 150])
def test_signals_on_boundaries_are_neither_lost_nor_doubled(source, default_scorer, offset, q):
    start, seconds = BOUNDARY - 100, 130
    job = plan_search(source(seconds, start=start, rate=1024, H1=[], L1=[]), DataSelection()).jobs[0]
    chunk_boundary = next(iter_chunks(job, "H1")).valid_end
    moments = [start + 20, chunk_boundary, BOUNDARY]  # a window's, a chunk's and a unit's
    waves = {
        ifo: [{"time": moment - start + offset + delay, "snr": 14, "q": q} for moment in moments]
        for ifo, delay in (("H1", 0), ("L1", -0.006))
    }
    result = rank_all(scan_all(source(seconds, start=start, rate=1024, **waves), default_scorer))
    assert len(result.scans) == 2
    for moment in moments:
        (found,) = near(result, moment)
        assert found.snr == pytest.approx(14 * np.sqrt(2), rel=0.15)
    centres = np.concatenate([each.windows["H1"]["time"] for each in result.scans])
    assert np.diff(centres[1:-1]).tolist() == [2] * (len(centres) - 3)


def test_seven_seconds_are_enough(search):
    wave = {"time": 3.4, "snr": 12}
    result = search(7, H1=[wave], L1=[wave])
    assert result.candidates[0].time == pytest.approx(START + 3.4, abs=0.01)
    assert result.scans[0].analysed["H1"] == [(START + 1, START + 6)]


def test_one_detector_gives_outliers_only(search):
    settings = SearchSettings(gram_threshold=-1.0)
    result = search(32, settings=settings, L1=[{"time": 16.0, "snr": 40, "q": 200, "sweep": -200}])
    (found,) = near(result, START + 16)
    assert found.ifos == ("L1",)
    assert Flag.GRAM in found.flags
    assert result.false_alarm_rate(found) is None
    assert all(each.rank < 0 for each in result.candidates)
    assert result.candidates[0] is found


def test_three_detectors_give_one_candidate_with_three_trials(search):
    waves = {
        ifo: [{"time": 16 + delay, "snr": 15}] for ifo, delay in (("H1", 0), ("L1", 0.007), ("V1", -0.015))
    }
    result = search(32, **waves)
    (found,) = near(result, START + 16)
    assert found.trials == 3
    assert {each.ifo for each in found.observations} == {"H1", "L1", "V1"}
    single_trial = result.significance.false_alarm_rate(found.group, found.rank)
    assert result.false_alarm_rate(found).far == pytest.approx(3 * single_trial.far)
    assert sum(each.shared_time for each in result.significance.groups.values()) == pytest.approx(30)


@pytest.mark.parametrize(
    ("first", "second", "delay"), [("H1", "V1", 0.026), ("L1", "K1", -0.031), ("V1", "K1", 0.02)]
)
def test_any_pair_allows_its_own_light_travel_time(search, first, second, delay):
    waves = {first: [{"time": 16, "snr": 25, "q": 4}], second: [{"time": 16 + delay, "snr": 20, "q": 4}]}
    assert search(32, **waves).candidates[0].delay == pytest.approx(delay, abs=0.001)


@pytest.mark.parametrize("include_single", [False, True])
def test_a_gap_found_while_reading_leaves_every_second_accounted_for(search, include_single):
    settings = SearchSettings(selection=DataSelection(include_single=include_single))
    files = {"H1": {"gaps": [(START + 40, START + 50)], "quality": False}}
    wave = {"time": 70.0, "snr": 15}
    result = search(100, settings=settings, files=files, H1=[wave], L1=[wave])
    (scanned,) = result.scans
    for ifo, analysed in scanned.analysed.items():
        spans = analysed + [(skip.start, skip.end) for skip in scanned.skips if skip.ifo == ifo]
        assert sorted(s for span in spans for s in range(*span)) == list(range(START + 1, START + 99))
    assert (len(scanned.analysed["L1"]) == 1) == include_single
    assert result.ranked[0].live["H1,L1"] == [(START + 1, START + 39), (START + 51, START + 99)]
    assert result.candidates[0].time == pytest.approx(START + 70, abs=0.01)


def test_vetoes_remove_candidates_and_live_time_without_the_strain(search):
    waves = [{"time": 10.0, "snr": 15}, {"time": 30.0, "snr": 15}]
    result = search(
        64, files={"L1": {"failed": {"BURST_CAT2": [(START + 9, START + 12)]}}}, H1=waves, L1=waves
    )
    assert all(each.ifos == ("H1",) for each in near(result, START + 10))
    assert near(result, START + 30)

    again = rank_all(result.scans, vetoes={"H1": [(START + 29.5, START + 31)]})
    assert all(each.ifos == ("L1",) for each in near(again, START + 30, 0.5))
    assert {(each.ifo, each.end - each.start) for each in again.ranked[0].vetoed} == {("L1", 3), ("H1", 1.5)}
    (before,), (after,) = result.significance.groups.values(), again.significance.groups.values()
    assert (before.live_time, after.live_time) == (59, 57.5)
    assert after.slid_time / before.slid_time == pytest.approx((57.5 / 59) ** 2, rel=0.005)


def test_hardware_injections_are_labelled_and_kept_out_of_the_background(search):
    wave, marked = {"time": 30.0, "snr": 15}, {"injections": {"BURST": [(START + 28, START + 32)]}}
    result = search(64, files={"H1": marked, "L1": marked}, H1=[wave], L1=[wave])
    assert Flag.HARDWARE_INJECTION in result.candidates[0].flags
    (tail,) = result.ranked[0].background.tails.values()
    assert np.abs(tail["times"] - START - 30).min() > 1.9
    assert not np.any(np.abs(result.noise.glitches["H1"]["time"] - START - 30) < 1)


def test_zero_lag_is_the_same_without_slides(search):
    wave = {"time": 70.0, "snr": 9}
    slid, plain = (
        search(130, settings=SearchSettings(slides=on), H1=[wave], L1=[wave]) for on in (True, False)
    )
    assert [c.rank for c in plain.candidates] == pytest.approx([c.rank for c in slid.candidates], abs=1e-3)
    assert plain.false_alarm_rate(plain.candidates[0]) is None


def test_a_slide_ranks_as_the_same_pair_does_at_zero_lag(search):
    h1, l1 = {"time": 20.0, "snr": 20, "q": 30}, {"snr": 16, "q": 30}
    together = search(64, H1=[h1], L1=[{"time": 20.004, **l1}]).candidates[0]
    apart = search(64, H1=[h1], L1=[{"time": 45.004, **l1}]).ranked[0].loud_slides[0]
    assert apart.shift == pytest.approx(25, abs=0.04)
    assert [seen.time - START for seen in apart.observations] == pytest.approx([20, 45], abs=0.03)
    assert apart.rank == pytest.approx(together.rank, abs=2.5)


def test_stored_stages_give_the_same_result(search):
    wave = {"time": 16.0, "snr": 15}
    result = search(32, H1=[wave], L1=[wave])
    scanned = Scan.from_bytes(result.scans[0].to_bytes())
    ranked = rank(scanned, NoiseModel.from_bytes(result.noise.to_bytes()), SearchSettings(), vetoes={})
    assert [(c.time, c.rank) for c in ranked.candidates] == [(c.time, c.rank) for c in result.candidates]
    assert (
        Background.from_bytes(ranked.background.to_bytes()).to_bytes()
        == result.ranked[0].background.to_bytes()
    )
    with pytest.raises(InputError, match="damaged"):
        Scan.from_bytes(result.scans[0].to_bytes()[:-100])


def test_a_kept_snippet_is_what_the_strain_gives(source, default_scorer):
    wave = {"time": 16.4, "snr": 15}
    files = source(32, H1=[wave], L1=[wave])
    (job,), (scanned,) = plan_search(files, DataSelection()).jobs, scan_all(files, default_scorer)
    kept = scanned.snippet("L1", START + 16.4)
    read_again = snippet_from_strain(job, "L1", START + 16.4, default_scorer.bundle.manifest.views)
    assert kept.start == read_again.start
    np.testing.assert_allclose(kept.samples, read_again.samples, atol=0.01)
    assert scanned.snippet("V1", START + 16.4) is None


def test_a_boundary_event_that_both_units_see_in_the_same_chunk_is_listed_once(search):
    wave = {"time": 16.007, "snr": 15}
    result = search(32, start=BOUNDARY - 16, H1=[wave], L1=[{**wave, "time": 16.0}])
    assert len(result.scans) == 2
    assert len(near(result, BOUNDARY)) == 1


@pytest.mark.parametrize(("snr", "seconds_later"), [(1e5, 5.6), (1e7, 20)])
def test_an_enormous_glitch_spares_the_rest_of_its_chunk(search, snr, seconds_later):
    wave = {"time": 24.0, "snr": 12}
    result = search(64, H1=[wave, {"time": 24 + seconds_later, "snr": snr, "q": 3}], L1=[wave])
    assert result.candidates[0].time == pytest.approx(START + 24, abs=0.01)
    assert result.candidates[0].snr == pytest.approx(17, abs=2.5)
    assert len(near(result, START + 24 + seconds_later, 4)) <= 1
    assert result.false_alarm_rate(result.candidates[0]).is_upper_limit
    assert result.significance.false_alarm_rate(result.candidates[0].group, 13).far < 1e-3


@pytest.mark.parametrize("loud_from", [20, 44])
def test_a_step_in_the_noise_does_not_blind_the_quiet_side(tmp_path, default_scorer, loud_from):
    for seed, ifo in enumerate(("H1", "L1")):
        samples = white_noise(64, RATE, seed) + pulse(64, RATE, time=14, snr=20)
        samples[loud_from * RATE :] *= 10 if ifo == "H1" else 1
        write_gwosc_hdf5(tmp_path, ifo, START, samples=samples, rate=RATE)
    result = rank_all(scan_all(find_strain([tmp_path])[0], default_scorer))
    h1 = result.candidates[0].observations[0]
    assert h1.time == pytest.approx(START + 14, abs=0.01)
    assert h1.snr == pytest.approx(20, rel=0.15)
    assert h1.hrss == pytest.approx(20 * NOISE_RMS / np.sqrt(RATE), rel=0.15)
    assert result.scans[0].triggers["H1"].size < 15
