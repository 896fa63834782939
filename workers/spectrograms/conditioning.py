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
) -> Whitened:
    """High-pass and whiten a whole number of seconds, by their own spectrum unless `asd` is given.

    The filter has zero phase, so it moves no arrival time. Data above `MAX_RATE` is downsampled.
    """
    strain = np.asarray(samples, dtype=np.float64)
    strain = strain - strain.mean()
    if asd is None:
        asd = estimate_asd(strain, rate)
    ramp = _ramp(round(settings.taper * rate))
    strain[: ramp.size] *= ramp
    strain[-ramp.size :] *= ramp[::-1]

    seconds, out_rate = strain.size // rate, min(rate, MAX_RATE)
    bins = seconds * out_rate // 2 + 1
    f_high = top_of_band(rate)
    coarse = np.arange(asd.size) / SEGMENT_SECONDS
    gain = _passband(coarse, settings.highpass, f_high) / asd * np.sqrt(2 * out_rate) / rate
    spectrum = fft.rfft(strain)[:bins] * np.interp(np.arange(bins) / seconds, coarse, gain)
    white = fft.irfft(spectrum.astype(np.complex64), n=seconds * out_rate)
    return Whitened(white, out_rate, f_high, asd[: SEGMENT_SECONDS * out_rate // 2 + 1], settings.taper)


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
