"""How well one detector's waveform fits the other's data, at every slide at once.

Filtering the partner's data with the trigger's own reconstruction needs no trigger there, so a signal
counts even where one detector sees it too weakly to notice alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from workers.coincidence.response import Response
from workers.coincidence.slides import CELLS_PER_SECOND
from workers.coincidence.templates import Template, asd_at, spread, unit_spectrum
from workers.coincidence.triggers import hrss_per_snr
from workers.spectrograms.conditioning import Whitened
from workers.spectrograms.row_fft import inverse_fft_rows

_SLAB_CHUNKS = 8
_RATES = sorted(base << power for base in (256, 384) for power in range(7))
_SAMPLES_PER_DEVIATION = 8  # of the template's spectrum; a peak between samples then loses under 15%
_TRIMMED_POWER = 0.004  # share of the template dropped at each end of its band
_FADE_HZ = 1  # beyond those ends; a sharp edge would let an enormous glitch ring through its whole chunk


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
class _Slab:
    """A few consecutive chunks of one length: enough to share an FFT call, and few enough to fit in cache."""

    seconds: int
    spectra: NDArray[np.complex64]  # (chunks, frequencies)
    cells: slice  # of the partner's
    positions: NDArray[np.intp]  # of those cells, with the chunks laid end to end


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

    @cached_property
    def _slabs(self) -> list[_Slab]:
        slabs = []
        for seconds, same in groupby(
            range(len(self._chunks)), lambda i: round(self._chunks[i].whitened.duration)
        ):
            run = list(same)
            for first in run[::_SLAB_CHUNKS]:
                chunks = self._chunks[first : min(first + _SLAB_CHUNKS, run[-1] + 1)]
                cells = slice(*np.searchsorted(self._owners, [first, first + len(chunks)]))
                moves = (np.arange(len(chunks)) * seconds - [c.start for c in chunks]) * CELLS_PER_SECOND
                top = math.ceil(self._f_high + 2) * seconds
                spectra = np.array([unit_spectrum(chunk.whitened.samples)[:top] for chunk in chunks])
                slabs.append(
                    _Slab(seconds, spectra, cells, self.cells[cells] + moves[self._owners[cells] - first])
                )
        return slabs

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

    def fits(self, expected: Expectation, lowest: NDArray[np.float32]) -> NDArray[np.void]:
        """The cells where the template reaches their `lowest` squared SNR; see `response.PEAK`."""
        mask = expected.template.mask
        power = np.square(np.abs(expected.spectrum))
        low, high = np.interp([_TRIMMED_POWER, 1 - _TRIMMED_POWER], power.cumsum(), mask.frequencies)
        f_start, f_end = max(math.floor(low) - _FADE_HZ, mask.f_start), math.ceil(high) + _FADE_HZ
        frequency, deviation = spread(mask.frequencies, power)
        rate = next(r for r in _RATES if r >= max(f_end - f_start, _SAMPLES_PER_DEVIATION * deviation))

        waveform = fft.ifft(expected.spectrum)
        per_second = waveform.size // mask.seconds
        places = np.round(mask.times * per_second).astype(int)
        kernels = {}
        for seconds in {slab.seconds for slab in self._slabs}:
            padded = np.zeros(seconds * per_second, dtype=np.complex64)
            padded[places % padded.size] = waveform
            kernel = fft.fft(padded)[(f_start - mask.f_start) * seconds : (f_end - mask.f_start) * seconds]
            fade = np.sin(np.linspace(0, np.pi / 2, _FADE_HZ * seconds, endpoint=False)) ** 2
            kernel[: fade.size] *= fade
            kernel[-fade.size :] *= fade[::-1]
            kernels[seconds] = kernel.conj() / np.linalg.norm(kernel)

        found = []
        for slab in self._slabs:
            kernel = kernels[slab.seconds]
            products = (
                spectrum[f_start * slab.seconds :][: kernel.size] * kernel for spectrum in slab.spectra
            )
            series = inverse_fft_rows(products, len(slab.spectra), slab.seconds * rate, like=kernel)
            response = Response(series.ravel(), rate, f_start, frequency)
            found.append(response.peaks(slab.positions, lowest[slab.cells], self._max_delay))
            found[-1]["cell"] += slab.cells.start
        return np.concatenate(found)

    def correlation(self, expected: Expectation, index: int, delay: float) -> float:
        """Overlap, from 0 to 1, of the two waveforms after the same time-frequency filter."""
        chunk = self._chunks[self._owners[index]]
        time = self.cells[index] / CELLS_PER_SECOND - chunk.start + delay
        seen = expected.template.mask.apply(chunk.whitened, time)
        return float(abs(np.vdot(expected.spectrum, seen)) / max(float(np.linalg.norm(seen)), 1e-9))
