import subprocess
import sys
from functools import partial

import lalsimulation
import numpy as np
import pytest
from pydantic import ValidationError
from scipy import signal

from workers.injections.draw import draw_round
from workers.injections.families import (
    WAVEFORM,
    DoubleSweep,
    FallingSweep,
    Gaussian,
    Merger,
    RingDown,
    RisingSweep,
    SineGaussian,
    WhiteNoise,
)
from workers.injections.generate import band_warnings, black_holes, example, extent, generate
from workers.injections.presets import PRESETS
from workers.injections.settings import InjectionSettings
from workers.strain.noise import detector_curve
from workers.waveforms.polarisations import Polarisations
from workers.waveforms.projection import SkyPosition, project

GPS = 1186000900.37
SKY = SkyPosition(1, 0.3, 0.7)
RISING = RisingSweep(frequency=70, q=100, f1=1400)
DOUBLE = DoubleSweep(frequency=70, q=9, f1=1400, f2=84, ratio=0.2)


def wave_of(waveform, **fields):
    return generate(example(waveform).model_copy(update={"amplitude": "hrss", "value": 1e-22} | fields))


def mismatch(ours, theirs, rate=4096):
    ours, theirs = (project(wave, SKY, GPS, "L1", rate) for wave in (ours, theirs))
    margin = (ours.start - theirs.start) * rate
    theirs = np.roll(np.pad(theirs.samples, (0, 8 * rate)), -margin)[: len(ours.samples)]
    return np.linalg.norm(ours.samples - theirs) / np.linalg.norm(theirs)


def by_formula(shapes, reach, *, alpha=0.5, rate=2**18):
    times = np.arange(-round(reach * rate), round(reach * rate) + 1) / rate
    plus, cross = shapes(times)
    return Polarisations((1 + alpha**2) / 2 * plus, alpha * cross, rate, -times[0]).with_hrss(1e-22)


def chirps(times, f0, tau, f1):
    """Sine and cosine of SciPy's sweep from `f0` at time 0 to `f1` at `tau`."""
    return np.array([signal.chirp(times, f0, tau, f1, phi=degrees) for degrees in (-90, 0)])


@pytest.mark.parametrize(
    ("waveform", "tones"),
    [
        (SineGaussian(frequency=2000, q=3), lambda t, tau: chirps(t, 2000, tau, 2000)),
        (FallingSweep(frequency=30, q=3), lambda t, tau: chirps(t, 30, tau, 15)),
        (RISING, lambda t, tau: chirps(t + 2**0.5 * tau, 70, tau, 1400)),
        (DOUBLE, lambda t, tau: chirps(t + tau, 70, tau, 1400) + 0.2 * chirps(t + tau, 70, tau, 84)),
    ],
)
def test_tones_follow_their_formulae_without_aliasing(waveform, tones):
    tau = waveform.q / (2**0.5 * np.pi * waveform.frequency)
    expected = by_formula(lambda t: tones(t, tau) * np.exp(-((t / tau) ** 2)), 5 * tau, rate=65536)
    assert mismatch(wave_of(waveform).polarisations, expected) < 1e-5


@pytest.mark.parametrize(("frequency", "tau", "phase"), [(2000, 1e-3, 0), (100, 2e-3, 0.7)])
def test_ring_downs_follow_their_formula(frequency, tau, phase):
    def shapes(times):
        angle = 2 * np.pi * frequency * times + phase
        return np.array([np.sin(angle), np.cos(angle)]) * np.exp(-abs(times) / tau) * np.heaviside(times, 0.5)

    ours = wave_of(RingDown(frequency=frequency, tau=tau), phase=phase)
    assert mismatch(ours.polarisations, by_formula(shapes, 0.05), 8192) < 2e-3


@pytest.mark.parametrize("tau", [2e-5, 1e-4, 2.5e-3])
def test_gaussians_are_lals(tau):
    plus, cross = lalsimulation.SimBurstGaussian(tau / 2**0.5, 1e-22, 2**-18)
    theirs = Polarisations(plus.data.data, cross.data.data, 2**18, len(plus.data.data) // 2 / 2**18)
    assert mismatch(wave_of(Gaussian(tau=tau)).polarisations, theirs, 8192) < 1e-3


def test_a_narrow_tone_has_its_analytic_snr():
    curve = detector_curve("O2", "H1").without_lines()
    wave = wave_of(SineGaussian(frequency=235, q=100), alpha=1).polarisations
    snrs = [
        project(wave, SkyPosition(ra, np.arcsin(sine), 0), GPS, "H1", 4096).snr(curve)
        for ra in np.arange(8) * np.pi / 4
        for sine in np.linspace(-0.95, 0.95, 20)
    ]
    # Each polarisation has half of the energy, and each antenna pattern a mean square of 1/5.
    expected = 1e-22 * np.sqrt(2 / 5) / curve(np.array([235.0]))[0]
    assert np.sqrt(np.mean(np.square(snrs))) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(
    ("waveform", "hrss"),
    list(zip(PRESETS["table4"].waveforms, [1.1, 4.2, 1.6, 2.5, 3.1, 3.3, 1.4, 1.1], strict=True)),
)
def test_table_4_reaches_snr_12_where_an_independent_calculation_has_it(waveform, hrss, shared_data):
    curves = {ifo: np.loadtxt(shared_data / "asd" / f"O2_{ifo}.txt").T for ifo in ("H1", "L1")}
    injections = draw_round(InjectionSettings(waveforms=(waveform,), values=(1e-22,), count=120), 0, [])
    asds = {ifo: partial(np.interp, xp=curve[0], fp=curve[1]) for ifo, curve in curves.items()}
    snrs = []
    for one in injections:
        wave, sky = generate(one).polarisations, SkyPosition(one.ra, one.dec, one.psi)
        snrs.append(np.hypot(*(project(wave, sky, GPS, ifo, 4096).snr(asd) for ifo, asd in asds.items())))
    assert 12 / np.median(snrs) == pytest.approx(hrss, rel=0.12)


def test_white_noise_is_new_each_time_and_stays_in_its_band():
    first, second = (
        wave_of(WhiteNoise(f_low=250, bandwidth=100, tau=0.1), seed=s).polarisations for s in (1, 2)
    )
    power, frequencies = abs(np.fft.rfft(first.plus)) ** 2, np.fft.rfftfreq(len(first.plus), 1 / first.rate)
    assert power[abs(frequencies - 300) < 56].sum() > 0.999 * power.sum()
    assert abs(np.corrcoef([first.plus, first.cross, second.plus]) - np.eye(3)).max() < 0.5
    assert first.hrss == pytest.approx(1e-22, abs=1e-30)


def test_a_merger_has_the_snr_of_lals_own_spectrum_at_its_distance():
    wave = wave_of(Merger(mass1=36, mass2=29, spin1=0.3), amplitude="distance", value=4e5, alpha=-0.4)
    sun, megaparsec = 1.98840987e30, 3.08567758e22
    spectra = lalsimulation.SimInspiralChooseFDWaveform(
        *(36 * sun, 29 * sun, 0, 0, 0.3, 0, 0, 0, 400 * megaparsec, np.arccos(-0.4), 0, 0, 0, 0),
        *(1 / 16, 10, 2048, 20, None, lalsimulation.IMRPhenomPv2),
    )
    weights = 1 / detector_curve("O2", "H1").floor(np.arange(1, 32769) / 16)
    for samples, spectrum in zip((wave.polarisations.plus, wave.polarisations.cross), spectra, strict=True):
        ours = np.linalg.norm(np.fft.rfft(samples, 65536)[1:][200:] / 4096 * weights[200:])
        assert ours == pytest.approx(np.linalg.norm(spectrum.data.data[1:][200:] * weights[200:]), rel=0.01)
    assert wave.distance == 4e5


@pytest.mark.parametrize(
    "waveform",
    [RISING, DOUBLE, *PRESETS["table2"].waveforms, *PRESETS["mergers"].waveforms],
    ids=lambda w: w.label,
)
def test_the_extent_holds_the_whitened_signal(waveform):
    before, after = extent(waveform)
    for one in draw_round(InjectionSettings(waveforms=(waveform,), values=(1e-22,), count=3), 0, []):
        if merger := black_holes(one):
            assert 50 <= merger.mass1 + merger.mass2 <= 150
        seen = project(generate(one).polarisations, SKY, GPS, "H1", 8192)
        frequencies = np.fft.rfftfreq(len(seen.samples), 1 / 8192)
        weights = ((frequencies > 12) & (frequencies < 3400)) / detector_curve("O2", "H1").floor(frequencies)
        energy = np.fft.irfft(np.fft.rfft(seen.samples) * weights) ** 2
        times = seen.start - seen.arrival + np.arange(len(energy)) / 8192
        assert energy[(times < -before) | (times > after)].sum() < 1e-3 * energy.sum()
    assert before + after < (5 if merger else 1.5)


def test_waveforms_outside_the_band_are_named():
    lines = band_warnings(PRESETS["table2"].waveforms, 10, 1700)
    assert [line.split(" lies")[0] for line in lines] == [
        "sine-Gaussian 2000 Hz Q3",
        "ring-down 2000 Hz 1 ms",
        "ring-down 2000 Hz 200 ms",
    ]
    assert band_warnings(PRESETS["table2"].waveforms, 10, 3400) == []
    assert band_warnings(PRESETS["mergers"].waveforms, 20, 1700) == []
    assert "lies below" in band_warnings([Merger(mass1=500, mass2=500)], 40, 1700)[0]
    assert "lies below" in band_warnings([SineGaussian(frequency=6, q=30)], 10, 1700)[0]


@pytest.mark.parametrize(
    "fields",
    [
        {"family": "gaussian", "tau": 1e-5},
        {"family": "gaussian", "tau": 0.1},
        {"family": "sine_gaussian", "frequency": 8000, "q": 1},
        {"family": "falling_sweep", "frequency": 30, "q": 1000},
        {"family": "ring_down", "frequency": 8000, "tau": 1e-4},
        {"family": "white_noise", "f_low": 0, "bandwidth": 1, "tau": 1e-3},
        {"family": "merger", "mass1": 1, "mass2": 4, "spin1": -0.99},
        {"family": "merger", "mass1": 500, "mass2": 500, "spin1": -0.99, "spin2": -0.99},
        {"family": "merger_range", "min_total_mass": 5, "max_total_mass": 1000},
    ],
    ids=str,
)
def test_the_ends_of_the_allowed_ranges_can_be_drawn_and_made(fields):
    waveform = WAVEFORM.validate_python(fields)
    wave = generate(draw_round(InjectionSettings(waveforms=(waveform,), count=20), 0, [])[0])
    assert 0.05 < wave.polarisations.hrss / wave.hrss < 1.001
    assert 0 < sum(extent(waveform)) < 32


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"waveforms": ()}, "either waveforms or a table"),
        ({"waveforms": (RISING, RISING)}, "two waveforms are named"),
        ({"amplitude": "distance"}, "has no distance"),
        ({"values": (5,)}, "hrss .* not 5"),
        ({"count": 5}, "takes 20 injections"),
        ({"waveforms": (RISING, DOUBLE), "count": 150_000}, "a campaign takes"),
        ({"waveforms": [{"family": "sine_gaussian", "frequency": 10, "q": 1000}]}, "tau over 8 s"),
    ],
)
def test_impossible_settings_are_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        InjectionSettings(**{"waveforms": (RISING,)} | fields)


def test_presets_have_the_papers_rows_and_load_no_scipy():
    counts = {name: len(preset.waveforms) + len(preset.models) for name, preset in PRESETS.items()}
    assert counts == {"table2": 12, "table3": 10, "table4": 8, "table5": 14, "falling": 24, "mergers": 1}
    code = "import sys, workers.injections.presets; sys.exit('scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
