"""Noise spectrum estimation and whitening of one chunk of strain."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from workers.errors import InputError
from workers.spectrograms.settings import ViewSettings

SEGMENT_SECONDS = 2
MAX_RATE = 8192
DEFAULT_VIEWS = ViewSettings()

_OUTLIER_POWER = 5.0  # times the mean; Gaussian noise exceeds it in 0.7% of bins
_FILTER_SECONDS = 3
_LEVEL_SECONDS = 9
_UNSTEADY = 1.25  # highest noise level in a chunk over the lowest
_DEAD_BAND = 1e-3  # of the typical amplitude; no detector's real noise dips so far


@dataclass(frozen=True)
class Whitened:
    """Strain whose noise has the spectrum of unit-variance white noise within its valid band.

    A waveform's optimal SNR is the Euclidean norm of its whitened samples.
    """

    samples: NDArray[np.floating]
    rate: int
    f_high: float  # Hz; top of the valid band
    asd: NDArray[np.float64]  # strain / sqrt(Hz) that was divided out, every 1 / SEGMENT_SECONDS Hz from 0
    edge: float = 0.0  # s at each end that the taper has altered
    levels: NDArray[np.float64] | None = None  # by second, a further factor divided out of unsteady noise

    def asd_at(self, time: float) -> NDArray[np.float64]:
        """The noise's spectrum at a number of seconds from the start."""
        return self.asd if self.levels is None else self.asd * self.levels[int(time)]

    @property
    def duration(self) -> float:
        return self.samples.shape[0] / self.rate

    def compact(self) -> "Whitened":
        """In half precision, for keeping: its rounding is far below the noise."""
        limit = np.finfo(np.float16).max
        return replace(self, samples=np.clip(self.samples, -limit, limit).astype(np.float16))


def top_of_band(rate: int) -> float:
    """Highest trustworthy frequency: anti-alias filters bite earlier in the archives' 4 kHz files."""
    return 0.45 * rate if rate < 4096 else 1700 * min(rate, MAX_RATE) / 4096


def whiten(
    samples: NDArray[np.float64],
    rate: int,
    settings: ViewSettings = DEFAULT_VIEWS,
    *,
    asd: NDArray[np.float64] | None = None,
    levels: NDArray[np.float64] | None = None,
) -> Whitened:
    """High-pass and whiten a whole number of seconds, by its own noise or by a given `asd` and `levels`.

    The filter has zero phase, so it moves no arrival time. Data above `MAX_RATE` is downsampled.
    """
    strain = np.asarray(samples, dtype=np.float64)
    strain = strain - strain.mean()
    seconds, out_rate, f_high = strain.size // rate, min(rate, MAX_RATE), top_of_band(rate)
    own_noise = asd is None
    asd = (estimate_asd(strain, rate) if asd is None else asd)[: SEGMENT_SECONDS * out_rate // 2 + 1]
    ramp = _ramp(round(settings.taper * rate))
    strain[: ramp.size] *= ramp
    strain[-ramp.size :] *= ramp[::-1]

    passed = _passband(np.arange(asd.size) / SEGMENT_SECONDS, settings.highpass, f_high)
    gain = _finite_filter(passed / asd * np.sqrt(2 * out_rate) / rate, seconds)
    white = fft.irfft((fft.rfft(strain)[: gain.size] * gain).astype(np.complex64), n=seconds * out_rate)

    if own_noise:
        levels = _noise_levels(white.reshape(seconds, -1) / np.sqrt(np.mean(passed**2)))
    if levels is not None:
        white /= np.interp(np.arange(white.size) / out_rate, np.arange(seconds) + 0.5, levels)
    return Whitened(white, out_rate, f_high, asd, settings.taper, levels)


def _finite_filter(gain: NDArray[np.float64], seconds: int) -> NDArray[np.float64]:
    """`gain` at a chunk's finer frequencies, such that no glitch rings beyond `_FILTER_SECONDS`."""
    rate = 2 * (gain.size - 1) // SEGMENT_SECONDS
    finer = 4
    response = fft.irfft(
        np.interp(np.arange(finer * (gain.size - 1) + 1) / finer, np.arange(gain.size), gain)
    )
    reach = min(_FILTER_SECONDS * rate, seconds * rate // 2)
    half = np.zeros(seconds * rate // 2 + 1)
    half[:reach] = response[:reach] * _ramp(reach)[::-1]
    return fft.dct(half, type=1)


def _noise_levels(by_second: NDArray[np.floating]) -> NDArray[np.float64] | None:
    """The noise's amplitude in each second, where it is too unsteady to go by the chunk's spectrum alone."""
    deviations = np.abs(by_second[:, :: by_second.shape[1] // 1024])
    levels = np.median(deviations, axis=1).astype(np.float64) / 0.6745
    if levels.size <= 2:
        return None
    # The outer seconds are tapered, and a median over time keeps transients out.
    levels = np.pad(ndimage.median_filter(levels[1:-1], _LEVEL_SECONDS, mode="reflect"), 1, mode="edge")
    return np.maximum(levels, 1e-3) if levels.max() > _UNSTEADY * levels.min() else None


def estimate_asd(strain: NDArray[np.float64], rate: int) -> NDArray[np.float64]:
    """Welch amplitude spectrum that ignores transients and is smoothed between spectral lines."""
    length = SEGMENT_SECONDS * rate
    # Short stretches have few segments, so they overlap them more.
    hop = length // 2 if strain.size >= 32 * rate else length // 4
    window = _hann(length)
    spectra = fft.rfft(sliding_window_view(strain, length)[::hop] * window)
    # Strain squared underflows float32, so scale before the fast single-precision statistics.
    scale = np.median(np.abs(spectra[:, :: length // 64]))
    if not scale > 0:
        raise InputError("the strain is constant, so it has no noise spectrum")
    power = np.square(np.abs((spectra * (1 / scale)).astype(np.complex64)))
    independent = strain.size / rate - 1
    psd = _smooth_between_lines(_mean_without_transients(power), independent)
    asd = np.sqrt(psd.astype(np.float64) * 2 / (rate * np.sum(window**2))) * scale
    return np.maximum(asd, _DEAD_BAND * np.median(asd[: 400 * SEGMENT_SECONDS]))


def cut(values: NDArray, first: int, length: int) -> NDArray:
    """A copy of `length` values from `first` on, with zeros beyond either end."""
    piece = np.zeros(length, values.dtype)
    present = values[max(first, 0) : max(first + length, 0)]
    piece[max(-first, 0) :][: present.size] = present
    return piece


def _mean_without_transients(power: NDArray[np.float32]) -> NDArray[np.float32]:
    """Mean over segments, without values far above the median: nearly as precise as the plain mean."""
    ordered = np.sort(np.ascontiguousarray(power.T), axis=1)
    median = ordered[:, ordered.shape[1] // 2]
    typical = np.maximum(median, ndimage.median_filter(median, 9, mode="nearest")) / np.float32(np.log(2))
    quiet = ordered <= _OUTLIER_POWER * typical[:, None]
    kept_mean = 1 - _OUTLIER_POWER / np.expm1(_OUTLIER_POWER)
    return (ordered * quiet).sum(axis=1) / (quiet.sum(axis=1) * kept_mean)


def _smooth_between_lines(psd: NDArray[np.float32], segments: float) -> NDArray[np.float32]:
    """Replace the scatter of the continuum by a running average; keep, and slightly widen, the lines."""
    width = 2 * int(np.clip(120 / segments, 4, 12)) + 1
    continuum = ndimage.median_filter(psd, width, mode="nearest")
    continuum = continuum * (1 + 1 / (3 * segments))  # the median of a chi-squared lies under its mean
    tolerance = 1 + 3.5 / np.sqrt(segments)
    is_line = ndimage.maximum_filter1d(psd > tolerance * continuum, 3)
    return np.where(is_line, np.maximum(ndimage.maximum_filter1d(psd, 3), continuum), continuum)


def _passband(frequencies: NDArray[np.float64], highpass: float, f_high: float) -> NDArray[np.float64]:
    """Raised-cosine edges, from 3/4 to 5/4 of `highpass` and over the 5% above `f_high`."""
    rising = np.clip((frequencies / highpass - 0.75) / 0.5, 0, 1)
    falling = np.clip((1.05 - frequencies / f_high) / 0.05, 0, 1)
    return np.sin(np.pi / 2 * rising * falling) ** 2


@lru_cache(maxsize=8)
def _ramp(length: int) -> NDArray[np.float64]:
    return np.sin(np.pi / 2 * np.arange(length) / length) ** 2


@lru_cache(maxsize=8)
def _hann(length: int) -> NDArray[np.float64]:
    return np.sin(np.pi * np.arange(length) / length) ** 2
