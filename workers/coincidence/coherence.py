"""How well one detector's waveform fits the other's data, at every slide at once.

Filtering the partner's data with the trigger's own reconstruction needs no trigger there, so a signal
counts even where one detector sees it too weakly to notice alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from workers.coincidence.slides import CELLS_PER_SECOND
from workers.coincidence.templates import Template, asd_at, spread, unit_spectrum
from workers.coincidence.triggers import hrss_per_snr
from workers.spectrograms.conditioning import Whitened
from workers.spectrograms.qtransform import inverse_fft_rows

MAX_REFINEMENT = 1.2  # the most that interpolating between delays may add to a squared SNR

_RATES = sorted(base << power for base in (256, 384) for power in range(7))
_SAMPLES_PER_DEVIATION = 8  # of the template's spectrum; a peak between samples then loses under 15%
_TRIMMED_POWER = 0.004  # share of the template dropped at each end of its band


@dataclass(frozen=True)
class WhitenedChunk:
    start: int  # GPS
    valid_start: int
    valid_end: int
    whitened: Whitened


@dataclass(frozen=True)
class Expectation:
    """A template as the partner would see it, had the same strain arrived there."""

    template: Template
    spectrum: NDArray[np.complex64]  # whitened by the partner's noise, of unit norm
    sensitivity: float  # the partner's SNR over the lead's
    hrss_per_snr: float


@dataclass(frozen=True)
class Peaks:
    """The best fit within the allowed delays, for some cells."""

    power: NDArray[np.float32]  # squared SNR
    delay: NDArray[np.float64]  # s; partner minus lead
    phase: NDArray[np.float64]  # rad


@dataclass(frozen=True)
class Response:
    """The partner's complex SNR against time."""

    series: NDArray[np.complex64]  # chunks end to end, shifted down in frequency by `f_start`
    power: NDArray[np.float32]
    rate: int
    f_start: int
    frequency: float
    positions: NDArray[np.intp]  # of the partner's cells, counted in cells along `series`
    max_delay: float

    def best_power(self) -> NDArray[np.float32]:
        """For each of the partner's cells, the highest sample within the allowed delays."""
        stride = self.rate // CELLS_PER_SECOND
        cells = self.power.size // stride - 8  # the filter's edges leave the outermost cells unused
        best = np.zeros(cells, dtype=np.float32)
        for offset in self._offsets():
            np.maximum(best, self.power[4 * stride + offset :: stride][:cells], out=best)
        return best[self.positions - 4]

    def peaks(self, chosen: NDArray[np.intp]) -> Peaks:
        """Refine some of the partner's cells, by a Gaussian through the best sample and its neighbours."""
        centres = self.positions[chosen] * (self.rate // CELLS_PER_SECOND)
        offsets = self._offsets()
        best = offsets[self.power[centres[:, None] + offsets].argmax(axis=1)]
        before, top, after = np.log(self.power[centres + best + np.arange(-1, 2)[:, None]] + 1e-20)
        curvature = np.maximum(2 * top - before - after, 1e-9)
        vertex = best + np.clip((after - before) / (2 * curvature), -0.5, 0.5)
        delay = np.clip(vertex / self.rate, -self.max_delay, self.max_delay)
        moved = delay * self.rate - best
        gain = np.minimum(moved * (after - before - moved * curvature) / 2, math.log(MAX_REFINEMENT))
        cycles = (self.f_start * (centres + best) + self.frequency * moved) / self.rate
        phase = np.angle(self.series[centres + best] * np.exp(2j * np.pi * cycles))
        return Peaks(np.exp(top + gain).astype(np.float32), delay, phase)

    def _offsets(self) -> NDArray[np.intp]:
        reach = round(self.max_delay * self.rate)
        return np.arange(-reach, reach + 1)


class Partner:
    """One detector's whitened data over a block of cells, ready to be filtered many times."""

    def __init__(
        self,
        chunks: Sequence[WhitenedChunk],
        cells: NDArray[np.int64],
        *,
        max_delay: float,
        asd: NDArray[np.float64] | None = None,
    ) -> None:
        owners = (
            np.searchsorted([chunk.valid_start * CELLS_PER_SECOND for chunk in chunks], cells, "right") - 1
        )
        used, self._owners = np.unique(owners, return_inverse=True)
        self._chunks = [chunks[index] for index in used]
        self.cells = cells
        self._max_delay = max_delay
        self._asd = np.median([chunk.whitened.asd for chunk in self._chunks], axis=0) if asd is None else asd
        self._f_high = self._chunks[0].whitened.f_high

        lengths = np.array([round(chunk.whitened.duration) for chunk in self._chunks])
        by_length = np.argsort(lengths, kind="stable")
        places = (np.cumsum(lengths[by_length]) - lengths[by_length])[np.argsort(by_length)]
        starts = np.array([chunk.start for chunk in self._chunks])
        self._positions = cells + ((places - starts) * CELLS_PER_SECOND)[self._owners]
        self._spectra = {
            int(seconds): np.array(
                [unit_spectrum(self._chunks[i].whitened.samples) for i in np.flatnonzero(lengths == seconds)]
            )
            for seconds in np.unique(lengths)
        }

    def only(self, cell: int) -> "Partner":
        """The same partner for a single cell, which is all that zero lag needs."""
        return Partner(self._chunks, np.array([cell]), max_delay=self._max_delay, asd=self._asd)

    def expect(self, template: Template) -> Expectation | None:
        """None where the template lies above this detector's band."""
        frequencies = template.mask.frequencies
        asd = asd_at(self._asd, frequencies)
        spectrum = template.spectrum * (template.asd / asd) * (frequencies <= self._f_high)
        power = np.square(np.abs(spectrum))
        norm = math.sqrt(power.sum())
        sensitivity = norm / max(float(np.linalg.norm(template.spectrum)), 1e-9)
        if sensitivity < 1e-3:
            return None
        unit = (spectrum / norm).astype(np.complex64)
        return Expectation(template, unit, sensitivity, hrss_per_snr(power, asd))

    def filter(self, expected: Expectation) -> Response:
        mask = expected.template.mask
        power = np.square(np.abs(expected.spectrum))
        low, high = np.interp([_TRIMMED_POWER, 1 - _TRIMMED_POWER], power.cumsum(), mask.frequencies)
        f_start, f_end = max(math.floor(low), mask.f_start), math.ceil(high)
        frequency, deviation = spread(mask.frequencies, power)
        rate = next(r for r in _RATES if r >= max(f_end - f_start, _SAMPLES_PER_DEVIATION * deviation))

        waveform = fft.ifft(expected.spectrum)
        per_second = waveform.size // mask.seconds
        places = np.round(mask.times * per_second).astype(int)
        parts = []
        for seconds, spectra in self._spectra.items():
            padded = np.zeros(seconds * per_second, dtype=np.complex64)
            padded[places % padded.size] = waveform
            kernel = fft.fft(padded)[(f_start - mask.f_start) * seconds : (f_end - mask.f_start) * seconds]
            product = spectra[:, f_start * seconds :][:, : kernel.size] * (
                kernel.conj() / np.linalg.norm(kernel)
            )
            parts.append(inverse_fft_rows(product, seconds * rate).ravel())
        series = np.concatenate(parts) if len(parts) > 1 else parts[0]
        magnitude = np.abs(series)
        magnitude *= magnitude
        return Response(series, magnitude, rate, f_start, frequency, self._positions, self._max_delay)

    def correlation(self, expected: Expectation, index: int, delay: float) -> float:
        """Overlap, from 0 to 1, of the two waveforms after the same time-frequency filter."""
        chunk = self._chunks[self._owners[index]]
        time = self.cells[index] / CELLS_PER_SECOND - chunk.start + delay
        seen = expected.template.mask.apply(chunk.whitened, time)
        return float(abs(np.vdot(expected.spectrum, seen)) / max(float(np.linalg.norm(seen)), 1e-9))
