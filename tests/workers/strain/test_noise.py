from typing import get_args

import numpy as np
import pytest
from scipy import signal, stats

from workers.spectrograms.conditioning import whiten
from workers.strain.noise import (
    SEGMENT_HOP,
    Line,
    Noise,
    NoiseCurve,
    add_at,
    detector_curve,
    noise_curves,
    random_noise_model,
)
from workers.strain.simulated_spec import Curve, Ifo

MEASURED = [name for name in noise_curves() if name != "K1"]


def band_power(samples, rate, low, high):
    frequencies, power = signal.welch(samples, rate, nperseg=4 * rate)
    return power[(frequencies >= low) & (frequencies < high)].mean()


@pytest.mark.parametrize("name", MEASURED)
def test_curves_match_the_published_spectra(shared_data, name):
    frequencies, published = np.loadtxt(shared_data / "asd" / f"{name}.txt").T
    fitted = noise_curves()[name](frequencies)
    for low, high in [(20, 50), (50, 150), (150, 450), (450, 950)]:
        band = (frequencies >= low) & (frequencies < high)
        snr_ratio = np.sqrt(np.sum(fitted[band] ** -2.0) / np.sum(published[band] ** -2.0))
        assert snr_ratio == pytest.approx(1, abs=0.025 if name in ("O2_H1", "O2_L1") else 0.08)


@pytest.mark.parametrize("run", get_args(Curve))
@pytest.mark.parametrize("ifo", get_args(Ifo))
def test_every_detector_has_a_curve_in_every_run(run, ifo):
    asd = detector_curve(run, ifo)(np.arange(8193.0))
    assert np.all(np.isfinite(asd) & (asd > 0))
    assert 2e-24 < asd[30:1000].min() < 3e-23


@pytest.mark.parametrize("rate", [1024, 4096, 16384])
def test_noise_has_its_curves_spectrum(rate):
    curve = detector_curve("O2", "L1").without_lines()
    samples = Noise(curve, rate, (1,)).read(1000, 1256)
    for low, high in [(20, 25), (40, 60), (100, 300), (0.4 * rate, 0.49 * rate)]:
        expected = np.mean(curve(np.arange(low, high, 0.25)) ** 2)
        assert band_power(samples, rate, low, high) / expected == pytest.approx(1, abs=0.1)


def test_lines_carry_their_power():
    line = Line(60, 1e-21, 0.1)
    samples = Noise(NoiseCurve((1, 512), (1e-25, 1e-25), (line,)), 1024, (2,)).read(0, 2048)
    assert samples.var() / (line.peak**2 * line.width * np.sqrt(2 * np.pi)) == pytest.approx(1, abs=0.12)


def test_whitened_noise_is_gaussian_and_shows_no_seams():
    rate, seconds = 2048, 32 * SEGMENT_HOP
    samples = Noise(detector_curve("O1", "L1"), rate, (3,)).read(0, seconds)
    white = whiten(samples, rate).samples[SEGMENT_HOP * rate : -SEGMENT_HOP * rate]
    white = white / white.std()
    assert abs(stats.kurtosis(white)) < 0.02
    assert abs(white).max() < 5.7
    power_by_phase = (white.reshape(-1, 4 * SEGMENT_HOP, rate // 4) ** 2).mean(axis=(0, 2))
    assert power_by_phase == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("drift", "low", "high"), [(0, 0, 0.02), (0.2, 0.08, 0.3)])
def test_drift_sets_how_much_the_level_wanders(drift, low, high):
    minutes = Noise(detector_curve("O3", "L1"), 1024, (4,), drift).read(0, 3600).reshape(60, -1)
    levels = [np.log(band_power(minute, 1024, 150, 250)) / 2 for minute in minutes]
    assert low <= np.std(levels) < high


def test_a_measured_curve_recovers_the_floor_and_the_mains_line():
    curve = detector_curve("O4", "H1")
    measured = NoiseCurve.measure(Noise(curve, 2048, (5,)).read(0, 64), 2048)
    frequencies = np.array([35.0, 80, 200, 700])
    assert measured.floor(frequencies) / curve.floor(frequencies) == pytest.approx(1, abs=0.15)
    assert any(abs(line.frequency - 60) <= 0.5 for line in measured.lines)


def test_random_curves_differ_and_come_with_and_without_lines():
    rng = np.random.default_rng(6)
    curves = [random_noise_model(rng) for _ in range(40)]
    assert len(set(curves)) == 40
    assert {bool(curve.lines) for curve in curves} == {False, True}


@pytest.mark.parametrize(
    ("offset", "expected"),
    [(-5, [0, 0, 0]), (-1, [2, 0, 0]), (1, [0, 1, 2]), (2, [0, 0, 1]), (4, [0, 0, 0])],
)
def test_add_at_keeps_only_what_overlaps(offset, expected):
    samples = np.zeros(3)
    add_at(samples, np.array([1.0, 2.0]), offset)
    assert samples.tolist() == expected
