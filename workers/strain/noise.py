"""Detector noise curves, and Gaussian noise of any length that follows them.

``noise_curves.json`` holds our fits to the spectra that LIGO and Virgo published for O1 to O4, and to
KAGRA's 25 Mpc scenario in LALSimulation. ``benchmarks/fit_simulator.py`` writes it.
"""

import json
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Array = NDArray[np.float64]

SEGMENT_HOP = 16
NARROWEST_LINE = 0.05
_LINE_REACH = 6
_DRIFT_BANDS = np.log([15.0, 50.0, 200.0, 1000.0])
_FASTEST_DRIFT = 120.0  # s
_DRIFT_RANGE = 30.0  # the slowest period over the fastest
_DRIFT_WAVES = 8
# Virgo missed O1 and was about as sensitive in O4 as at the end of O3.
_STAND_INS = {"O1_V1": "O2_V1", "O4_V1": "O3b_V1", "O3_H1": "O3a_H1", "O3_L1": "O3a_L1", "O3_V1": "O3a_V1"}


class Line(NamedTuple):
    """A Gaussian bump in the power spectrum: centre (Hz), peak amplitude (1/sqrt(Hz)) and sigma (Hz)."""

    frequency: float
    peak: float
    width: float


@dataclass(frozen=True)
class NoiseCurve:
    """A one-sided amplitude spectral density: a floor, straight between knots in log-log, plus lines."""

    knots: tuple[float, ...]
    levels: tuple[float, ...]
    lines: tuple[Line, ...] = ()

    def floor(self, frequencies: Array) -> Array:
        """The density without its lines, in 1/sqrt(Hz)."""
        log_frequencies = np.log(np.maximum(frequencies, self.knots[0]))
        return np.exp(np.interp(log_frequencies, np.log(self.knots), np.log(self.levels)))

    def __call__(self, frequencies: Array) -> Array:
        """The density in 1/sqrt(Hz) at ascending frequencies."""
        power = self.floor(frequencies) ** 2
        for centre, peak, width in self.lines:
            near = slice(
                *frequencies.searchsorted([centre - _LINE_REACH * width, centre + _LINE_REACH * width])
            )
            power[near] += peak**2 * np.exp(-0.5 * ((frequencies[near] - centre) / width) ** 2)
        return np.sqrt(power)

    def without_lines(self) -> Self:
        return replace(self, lines=())

    def blurred(self, width: float) -> Self:
        """As a coarser spectrum shows it: no line under `width` Hz, and each with its power kept."""
        lines = (Line(f, peak * min(1, own / width) ** 0.5, max(own, width)) for f, peak, own in self.lines)
        return replace(self, lines=tuple(lines))

    @classmethod
    def fit(cls, frequencies: Array, asd: Array, *, knots: int = 48, lines: int = 40) -> Self:
        """Describe a spectrum measured on a uniform grid of positive frequencies."""
        from scipy.signal import find_peaks, peak_widths

        centres = np.geomspace(frequencies[0], frequencies[-1], knots)
        half_step = np.sqrt(centres[1] / centres[0])
        step = frequencies[1] - frequencies[0]
        reach = np.maximum(centres * (half_step - 1), step)
        bands = [abs(frequencies - centre) <= half for centre, half in zip(centres, reach, strict=True)]
        smooth = cls(tuple(centres.tolist()), tuple(float(np.median(asd[band])) for band in bands))

        floor = smooth.floor(frequencies)
        excess = np.maximum((asd / floor) ** 2 - 1, 0)
        peaks, _ = find_peaks(excess, prominence=1.5)
        widths = np.maximum(peak_widths(excess, peaks)[0] * step / np.sqrt(8 * np.log(2)), NARROWEST_LINE)
        # A line matters by the share of an octave that it hides.
        weight = np.log1p(excess[peaks]) * widths / frequencies[peaks]
        kept = np.sort(np.argsort(-weight)[:lines])
        found = zip(frequencies[peaks], floor[peaks] * np.sqrt(excess[peaks]), widths, strict=True)
        table = np.array(list(found)).reshape(-1, 3)[kept]
        curve = replace(smooth, lines=tuple(Line(*row) for row in table.tolist()))

        # The shoulders of lines raised the medians too, so settle the floor on what is left between them.
        misfit = asd / curve(frequencies)
        corrections = [np.clip(np.median(misfit[band]), 0.7, 1.3) for band in bands]
        return replace(curve, levels=tuple(np.multiply(curve.levels, corrections).tolist()))

    @classmethod
    def measure(cls, samples: Array, rate: int) -> Self:
        """The curve of a stretch of real noise, at least 8 s long."""
        from scipy.signal import welch

        frequencies, power = welch(samples, rate, nperseg=2 * rate, average="median")
        return cls.fit(frequencies[8:-1], np.sqrt(power[8:-1]))


@cache
def noise_curves() -> dict[str, NoiseCurve]:
    """Every fitted curve, by names such as ``O2_H1``, ``O3b_V1`` and ``K1``."""
    table = json.loads(files(__package__).joinpath("noise_curves.json").read_text())
    return {
        name: NoiseCurve(tuple(fit["knots"]), tuple(fit["levels"]), tuple(Line(*row) for row in fit["lines"]))
        for name, fit in table.items()
    }


def detector_curve(run: str, ifo: str) -> NoiseCurve:
    """The curve of a detector in ``O1``, ``O2``, ``O3`` or ``O4``."""
    name = "K1" if ifo == "K1" else f"{run}_{ifo}"
    return noise_curves()[_STAND_INS.get(name, name)]


def random_noise_model(rng: np.random.Generator) -> NoiseCurve:
    """A fitted curve, bent at random, with some, all or none of its lines."""
    names = list(noise_curves())
    odds = np.array([2.0 if name.endswith(("H1", "L1")) else 1.0 for name in names])
    curve = noise_curves()[rng.choice(names, p=odds / odds.sum())]
    bend = np.interp(np.log(curve.knots), _DRIFT_BANDS, rng.normal(0, 0.25, len(_DRIFT_BANDS)))
    curve = replace(curve, levels=tuple(np.multiply(curve.levels, np.exp(bend)).tolist()))
    if rng.random() < 0.15:
        return curve.without_lines()

    kept_share = rng.uniform(0.2, 1.2)
    lines = [
        line._replace(peak=line.peak * rng.lognormal(0, 0.5))
        for line in curve.lines
        if rng.random() < kept_share
    ]
    # Most published curves had the mains and calibration lines subtracted; searched data need not.
    mains = 60.0 if rng.random() < 0.85 else 50.0
    extra = [(mains, 1.8), (2 * mains, 0.7), (3 * mains, 0.9)] if rng.random() < 0.75 else []
    calibration = 16.5 if rng.random() < 0.7 else 35.5
    extra += [(calibration + rng.uniform(-1.5, 1.5), 1.8) for _ in range(rng.integers(3))]
    for frequency, decades in extra:
        peak = curve.floor(np.array([frequency]))[0] * 10 ** (decades * rng.uniform(0.4, 1))
        lines.append(Line(frequency, peak, NARROWEST_LINE * rng.uniform(1, 3)))
    return replace(curve, lines=tuple(lines))


@dataclass(frozen=True)
class Noise:
    """Endless Gaussian noise, whose samples depend only on their time.

    Independent segments of twice `SEGMENT_HOP` seconds are cross-faded at constant power, so there are no
    seams and any stretch can be made without those before it.

    Parameters
    ----------
    seed
        Non-negative integers that name the realisation.
    drift
        The rms of the logarithm of the level, which wanders over minutes and differently in four bands.
    """

    curve: NoiseCurve
    rate: int
    seed: tuple[int, ...]
    drift: float = 0.0

    def read(self, start: int, end: int) -> Array:
        """The strain in the whole seconds [start, end)."""
        samples = np.zeros((end - start) * self.rate)
        for index in range(start // SEGMENT_HOP, (end - 1) // SEGMENT_HOP + 2):
            add_at(samples, _segment(self, index), ((index - 1) * SEGMENT_HOP - start) * self.rate)
        return samples


def add_at(samples: Array, piece: Array, offset: int) -> None:
    """Add the part of `piece` that falls within `samples` when it starts at index `offset`."""
    first, last = max(offset, 0), min(offset + len(piece), len(samples))
    if first < last:
        samples[first:last] += piece[first - offset : last - offset]


def _wander(seed: tuple[int, ...], time: float) -> Array:
    """An independent smooth function of time for each band, with zero mean and unit variance."""
    rng = np.random.default_rng(seed)
    shape = (len(_DRIFT_BANDS), _DRIFT_WAVES)
    cycles = time / (_FASTEST_DRIFT * _DRIFT_RANGE ** rng.random(shape)) + rng.random(shape)
    return np.sin(2 * np.pi * cycles).sum(axis=1) * np.sqrt(2 / _DRIFT_WAVES)


@lru_cache(maxsize=12)
def _segment(noise: Noise, index: int) -> Array:
    """The faded segment that is centred on `index` hops."""
    amplitudes = _amplitudes(noise.curve, noise.rate)
    if noise.drift:
        levels = _wander((*noise.seed, 0), index * SEGMENT_HOP)
        amplitudes = amplitudes * np.interp(
            _frequencies(noise.rate), np.exp(_DRIFT_BANDS), np.exp(noise.drift * levels)
        )
    rng = np.random.default_rng((*noise.seed, 1, index))
    spectrum = rng.standard_normal(2 * len(amplitudes)).view(np.complex128)
    spectrum *= amplitudes
    return fft.irfft(spectrum) * _fade(noise.rate)


@cache
def _frequencies(rate: int) -> Array:
    return fft.rfftfreq(2 * SEGMENT_HOP * rate, 1 / rate)


@lru_cache(maxsize=4)
def _amplitudes(curve: NoiseCurve, rate: int) -> Array:
    """The standard deviation of the real and of the imaginary part of each Fourier bin."""
    return curve(_frequencies(rate)) * rate * np.sqrt(2 * SEGMENT_HOP) / 2


@cache
def _fade(rate: int) -> Array:
    """Squares of overlapping halves sum to one, and the ends are flat enough that lines do not leak."""
    size = 2 * SEGMENT_HOP * rate
    return np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2)
