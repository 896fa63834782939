"""Time slides: which shifts are tried, which slid pairs are stored, and how much time they amount to."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

CELLS_PER_SECOND = 32  # live time and shifts are counted in cells of this grid
MIN_SHIFT_SECONDS = 2  # so that a signal is not paired with itself
SLIDES_PER_BLOCK = 36_525  # a day of data then gives a century of background
TIMING_SLACK = 0.001  # s allowed on top of the light travel time

_PAIRS_PER_LEVEL = 12 * SLIDES_PER_BLOCK  # stored for a trigger at each weight, times the number of slides
_THINNING_OFFSET = 0x2AAAB  # keeps the sparsest slides away from zero lag

Segments = Iterable[tuple[float, float]]


@cache
def light_travel_time(first: str, second: str) -> float:
    import lal

    sites = [lal.cached_detector_by_prefix[ifo].location for ifo in (first, second)]
    return float(np.linalg.norm(sites[0] - sites[1]) / lal.C_SI)


def cells_per_slide(first: str, second: str) -> int:
    """The smallest step at which consecutive slides search different delays."""
    return math.ceil(2 * (light_travel_time(first, second) + TIMING_SLACK) * CELLS_PER_SECOND)


@dataclass(frozen=True)
class Grid:
    """The cells of one unit."""

    start: int  # GPS
    end: int

    @property
    def first(self) -> int:
        return self.start * CELLS_PER_SECOND

    def covered(self, segments: Segments) -> NDArray[np.bool_]:
        """Cells that any of the segments touches."""
        size = (self.end - self.start) * CELLS_PER_SECOND
        edges = (np.array(list(segments), dtype=np.float64).reshape(-1, 2) - self.start) * CELLS_PER_SECOND
        edges = np.clip([np.floor(edges[:, 0]), np.ceil(edges[:, 1])], 0, size).astype(int)
        opened = np.bincount(edges[0], minlength=size + 1) - np.bincount(edges[1], minlength=size + 1)
        return opened.cumsum()[:-1] > 0

    def segments(self, cells: NDArray[np.bool_]) -> list[tuple[float, float]]:
        edges = np.flatnonzero(np.diff(cells, prepend=False, append=False)) / CELLS_PER_SECOND + self.start
        return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def split_into_blocks(live: NDArray[np.bool_], step: int) -> list[NDArray[np.intp]]:
    """Live cells in equal groups that slide only among themselves, each as near its quota as can be."""
    cells = np.flatnonzero(live)
    return np.array_split(cells, max(1, cells.size // (SLIDES_PER_BLOCK * step))) if cells.size else []


def is_slide(shift: NDArray[np.integer], step: int) -> NDArray[np.bool_]:
    """Which shifts, in cells, belong to the background."""
    return (shift % step == 0) & (np.abs(shift) >= MIN_SHIFT_SECONDS * CELLS_PER_SECOND)


def slid_seconds(cells: NDArray[np.intp], step: int) -> float:
    """Coincident time summed over all slides of a block's cells."""
    if not cells.size:
        return 0.0
    live = np.bincount(cells - cells[0]).astype(np.float64)
    padded = fft.next_fast_len(2 * live.size)
    overlaps = np.round(fft.irfft(np.abs(fft.rfft(live, padded)) ** 2, padded)[: live.size])
    return 2 * float(overlaps[is_slide(np.arange(live.size), step)].sum()) / CELLS_PER_SECOND


@dataclass(frozen=True)
class Thinning:
    """Keeps every strong slid pair, but weaker ones only from every 2nd, 4th, 8th... slide, weighted so.

    A slide that keeps a pair keeps every stronger one, so clustering by strength is unaffected.
    """

    full_power: float  # squared partner SNR above which nothing is dropped

    @classmethod
    def for_slides(cls, slides: int) -> "Thinning":
        # Gaussian noise exceeds a squared SNR of x in about 3 exp(-x / 2) of slides.
        return cls(2 * math.log(3 * max(slides, 1) ** 2 / _PAIRS_PER_LEVEL))

    def level(self, power: NDArray[np.floating]) -> NDArray[np.int_]:
        """Base-2 logarithm of a kept pair's weight."""
        return np.maximum(np.ceil((self.full_power - power) / (2 * math.log(2))), 0).astype(int)

    def lowest_power(self, slide: NDArray[np.integer]) -> NDArray[np.float32]:
        """The weakest pair that each slide keeps."""
        number = (slide + _THINNING_OFFSET) | (1 << 20)
        return (self.full_power - 2 * np.log(number & -number)).astype(np.float32)
