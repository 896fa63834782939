import subprocess
import sys
import tracemalloc
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from workers.errors import InputError
from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.settings import ViewSettings
from workers.spectrograms.views import render_views
from workers.strain.simulated import (
    glitch_rate,
    hidden_signals,
    noise_curve,
    read_simulated,
    signal_strain,
    simulated_glitches,
)
from workers.strain.simulated_spec import SimulatedSpec

DAY = 86400
BUSY = SimulatedSpec(
    start=1_200_000_003, duration=150, rate=1024, glitches_per_minute=10, signals=9, drift=0.2
)


def whole(spec, ifo="H1"):
    return read_simulated(spec, ifo, spec.start, spec.end)


def loud_glitches(spec, ifo="H1"):
    return [glitch for glitch in simulated_glitches(spec, ifo, spec.start, spec.end) if glitch.snr >= 7.5]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sets(st.integers(1, BUSY.duration - 1), max_size=8), st.randoms())
def test_any_slices_in_any_order_give_the_same_samples(cuts, random):
    slices = list(pairwise([0, *sorted(cuts), BUSY.duration]))
    random.shuffle(slices)
    expected = whole(BUSY)
    for start, end in slices:
        samples = read_simulated(BUSY, "H1", BUSY.start + start, BUSY.start + end)
        assert np.array_equal(samples, expected[start * BUSY.rate : end * BUSY.rate])


def test_a_fresh_process_gives_the_same_samples_and_needs_no_lal_without_signals():
    spec = BUSY.model_copy(update={"signals": 0})
    script = (
        "import sys; from workers.strain.simulated import *;"
        "spec = SimulatedSpec.model_validate_json(sys.argv[1]);"
        "sys.stdout.buffer.write(read_simulated(spec, 'L1', spec.start + 70, spec.end).tobytes());"
        "assert 'lal' not in sys.modules"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, spec.model_dump_json()], capture_output=True, check=True
    )
    assert np.array_equal(np.frombuffer(run.stdout), whole(spec, "L1")[70 * spec.rate :])


def test_changing_what_was_read_does_not_change_the_next_read():
    first = whole(BUSY)
    expected = first.copy()
    first[:] = 0
    assert np.array_equal(whole(BUSY), expected)


def test_detectors_and_seeds_have_independent_noise():
    spec = SimulatedSpec(duration=64, rate=1024, glitches_per_minute=0)
    others = [spec.model_copy(update={"seed": seed}) for seed in (1, 2**32)]
    series = [whole(spec, "H1"), whole(spec, "L1"), *map(whole, others)]
    correlations = np.corrcoef([whiten(samples, spec.rate).samples for samples in series])
    assert abs(correlations - np.eye(4)).max() < 0.02


def test_glitches_are_poisson_and_independent_between_detectors():
    spec = SimulatedSpec(duration=2 * DAY)
    edges = np.arange(spec.start, spec.end + 1, 100)
    h1, l1 = (
        np.histogram([glitch.gps for glitch in loud_glitches(spec, ifo)], edges)[0] for ifo in spec.ifos
    )
    assert h1.mean() * 60 / 100 == pytest.approx(spec.glitches_per_minute, rel=0.05)
    assert h1.var() / h1.mean() == pytest.approx(1, abs=0.1)
    assert abs(np.corrcoef(h1, l1)[0, 1]) < 0.07
    assert (
        stats.kstest(np.diff([glitch.gps for glitch in loud_glitches(spec)]), "expon", (0, 50)).pvalue > 0.001
    )


def test_the_default_population_is_half_blips_with_a_tail_past_1000():
    glitches = loud_glitches(SimulatedSpec(duration=2 * DAY))
    counts = Counter(glitch.name for glitch in glitches)
    assert len(glitches) > 2 * DAY / 60
    blips = counts["Blip"] + counts["Blip_Low_Frequency"] + counts["Tomte"]
    assert blips / len(glitches) == pytest.approx(0.5, abs=0.025)
    assert len(counts) == 22
    assert not {"Chirp", "No_Glitch"} & set(counts)
    assert sum(glitch.snr > 1000 for glitch in glitches) > 10


def test_the_glitch_rate_can_vary_tenfold_round_the_same_mean():
    spec = SimulatedSpec(duration=DAY, glitches_per_minute=4, varying_glitch_rate=True)
    minutes = np.arange(spec.start, spec.end + 1, 60)
    rates = np.array([glitch_rate(spec, "H1", gps + 30) for gps in minutes[:-1]])
    counts = np.histogram([glitch.gps for glitch in loud_glitches(spec)], minutes)[0]
    assert rates.max() / rates.min() == pytest.approx(10, rel=0.01)
    assert counts.mean() == pytest.approx(4, rel=0.06)
    for part in (rates < 1.5, rates > 8):
        assert counts[part].mean() == pytest.approx(rates[part].mean(), rel=0.15)


def test_listed_glitches_are_where_the_search_sees_them():
    spec = SimulatedSpec(duration=640, rate=2048, glitches_per_minute=3, seed=1)
    ratios = []
    for start in range(spec.start, spec.end, 64):
        scan = q_transform(whiten(read_simulated(spec, "L1", start, start + 64), spec.rate))
        for gps, _, snr in simulated_glitches(spec, "L1", start + 3, start + 61):
            if snr > 10:
                ratios.append(
                    render_views(scan, gps - start, ViewSettings(), duration=0.25).peak_snr[0] / snr
                )
    assert len(ratios) > 10
    assert min(ratios) > 0.6
    assert np.median(ratios) == pytest.approx(1, abs=0.1)


def test_hidden_signals_are_in_the_data_at_their_network_snr():
    spec = SimulatedSpec(ifos=("H1", "L1", "V1"), duration=192, rate=2048, signals=6)
    without = spec.model_copy(update={"signals": 0})
    added = {ifo: (whole(spec, ifo) - whole(without, ifo)).reshape(spec.duration, -1) for ifo in spec.ifos}
    signals = hidden_signals(spec)
    assert [each.description[:4] for each in signals] == ["merg", "sine", "whit"] * 2
    frequencies = np.fft.rfftfreq(11 * spec.rate, 1 / spec.rate)
    for each in signals:
        second, squared = int(each.gps) - spec.start, 0
        for ifo in spec.ifos:
            stretch = added[ifo][max(0, second - 8) : second + 3].ravel()
            spectrum = np.fft.rfft(stretch, 11 * spec.rate) / spec.rate
            squared += 4 / 11 * np.sum(abs(spectrum / noise_curve(spec, ifo)(frequencies)) ** 2)
            assert abs(signal_strain(spec, each)[ifo].arrival - each.gps) < 0.022
        assert 12 <= each.network_snr <= 30
        assert np.sqrt(squared) == pytest.approx(each.network_snr, rel=0.02)


def test_memory_does_not_grow_with_the_span():
    spec = SimulatedSpec(duration=10 * DAY, rate=1024, glitches_per_minute=10)
    starts = np.linspace(spec.start, spec.end - 64, 60).astype(int).tolist()
    held = []
    tracemalloc.start()
    for third in (starts[:20], starts[20:40], starts[40:]):
        for start in third:
            read_simulated(spec, "H1", start, start + 64)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[2] - held[0] < 2e6


@pytest.mark.parametrize(
    ("ifo", "start", "end", "cause"),
    [("V1", 0, 8, "V1 is not among"), ("H1", -1, 8, "not within"), ("H1", 0, 151, "not within")],
)
def test_reading_what_was_not_simulated_is_refused(ifo, start, end, cause):
    with pytest.raises(InputError, match=cause):
        read_simulated(BUSY, ifo, BUSY.start + start, BUSY.start + end)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"ifos": ("H1", "H1")}, "named twice"),
        ({"rate": 4000}, "4096"),
        ({"duration": 10**9}, "less than or equal"),
        ({"duration": 64, "signals": 5}, "at most 4 hidden signals"),
        ({"signal_snr": (30, 10)}, "lowest SNR first"),
        ({"glitches_per_minute": float("nan")}, "finite"),
    ],
)
def test_a_spec_out_of_bounds_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        SimulatedSpec(**fields)
