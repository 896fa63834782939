from dataclasses import replace

import numpy as np
import pytest

from workers.coincidence import noise_model
from workers.in_memory import rank_all, scan_all
from workers.results import Flag
from workers.settings import SearchSettings
from workers.strain.simulated_spec import SimulatedSpec


@pytest.fixture(scope="module")
def scanned(default_scorer):
    spec = SimulatedSpec(seed=32, duration=400, rate=1024, glitches_per_minute=6)
    return scan_all(spec, default_scorer, SearchSettings(slides=False))[0]


@pytest.fixture
def blank(scanned):
    """The scan's windows with ordinary scores, and no triggers."""
    windows = {ifo: table.copy() for ifo, table in scanned.windows.items()}
    for table in windows.values():
        table["density"] = scanned.summary.thresholds.density + 1
        table["gram"] = scanned.summary.thresholds.gram / 2
        table["probabilities"] = np.array(scanned.summary.classes) == "No_Glitch"
    none = {
        name: {ifo: rows[:0] for ifo, rows in getattr(scanned, name).items()}
        for name in ("triggers", "centred", "pairs")
    }
    return replace(scanned, windows=windows, **none)


def call(scan, ifo, window, name):
    scan.windows[ifo]["probabilities"][window] = np.array(scan.summary.classes) == name


def test_flags_are_the_papers(blank):
    blank.windows["H1"]["density"][10] = blank.summary.thresholds.density - 1
    blank.windows["L1"]["gram"][20] = 2 * blank.summary.thresholds.gram
    call(blank, "H1", 30, "Chirp")
    call(blank, "H1", 40, "Blip")
    for ifo, window in (("H1", 50), ("L1", 60), ("H1", 70), ("L1", 70)):
        call(blank, ifo, window, "None_of_the_Above")
    blank.windows["H1"]["peak_time"][70] = blank.windows["L1"]["peak_time"][70]
    found = sorted((each.time, each.ifos, each.flags) for each in rank_all([blank]).candidates)
    assert [each[1:] for each in found] == [
        (("H1",), (Flag.DENSITY,)),
        (("L1",), (Flag.GRAM,)),
        (("H1",), (Flag.CHIRP,)),
        (("H1",), (Flag.NONE_OF_THE_ABOVE,)),
        (("L1",), (Flag.NONE_OF_THE_ABOVE,)),
    ]


def test_data_unlike_the_training_set_does_not_flood_unless_the_user_sets_a_threshold(blank):
    windows = blank.windows["H1"]
    windows["gram"] = blank.summary.thresholds.gram * np.random.default_rng(0).uniform(2, 20, windows.size)
    flagged = rank_all([blank]).candidates
    assert 10 <= len(flagged) <= 20
    assert min(each.observations[0].gram for each in flagged) >= np.sort(windows["gram"])[-20]
    overridden = SearchSettings(gram_threshold=blank.summary.thresholds.gram)
    assert len(rank_all([blank], overridden).candidates) > 100


def test_percentiles_are_of_the_detectors_own_windows(scanned):
    noise, density = noise_model.fit([scanned], {}), scanned.windows["L1"]["density"]
    lowest, middle, highest = np.percentile(density, [10, 50, 90])
    assert noise.percentile("L1", "density", [lowest, middle, highest]) == pytest.approx([90, 50, 10], abs=2)
    assert noise.percentile("L1", "gram", 1e9) == 100


def test_a_sampled_noise_model_keeps_the_rate_whatever_the_order(default_scorer, scanned, monkeypatch):
    spec = SimulatedSpec(seed=33, start=1_187_000_000, duration=400, rate=1024, glitches_per_minute=6)
    scans = [scanned, *scan_all(spec, default_scorer, SearchSettings(slides=False))]
    whole = noise_model.fit(scans, {})
    monkeypatch.setattr(noise_model, "MAX_GLITCHES", 40)
    forward, backward = noise_model.fit(scans, {}), noise_model.fit(scans[::-1], {})
    assert forward.to_bytes() == backward.to_bytes()
    assert forward.glitches["H1"].size == 40 < whole.glitches["H1"].size
    assert forward.weights["H1"].sum() == pytest.approx(whole.weights["H1"].sum(), rel=0.2)
