"""Where the Q-transform puts its tiles (Chatterji 2005), laid out as GWpy does."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

MISMATCH = 0.2
TILE_STEP = 2 * math.sqrt(MISMATCH / 3)  # metric distance between neighbouring tiles


@dataclass(frozen=True)
class RowGroup:
    """Consecutive rows of a plane that have equally many tiles, and so share one FFT call."""

    rows: slice
    tiles: int
    bins: tuple[slice, ...]  # each row's part of the data's spectrum
    windows: tuple[NDArray[np.complex64], ...]  # over those bins; unit white noise gives a mean energy of 1


@dataclass(frozen=True, eq=False)
class Plane:
    """All rows of one Q, in rising frequency."""

    q: float
    frequencies: NDArray[np.float64]
    groups: tuple[RowGroup, ...]


def plane_qs(qrange: tuple[float, float]) -> list[float]:
    """Q values, log-uniform within `qrange` and at most one tile step apart."""
    span = math.log(qrange[1] / qrange[0])
    count = max(1, math.ceil(span / math.sqrt(2) / TILE_STEP))
    return [qrange[0] * math.exp(span * (index + 0.5) / count) for index in range(count)]


def half_width(frequency: NDArray[np.float64] | float, q: float) -> NDArray[np.float64]:
    """Distance in Hz from a row's centre to where its window reaches zero."""
    return np.asarray(frequency) * math.sqrt(11) / q


def bisquare(offset: NDArray) -> NDArray:
    """A row's window against distance from its centre, in half widths."""
    return np.square(np.maximum(1 - np.square(offset), 0))


def highest_frequency(q: float, rate: int) -> float:
    """Centre of the row whose window just reaches the Nyquist frequency."""
    return rate / 2 / (1 + math.sqrt(11) / q)


@lru_cache(maxsize=12)
def tile_plane(q: float, frange: tuple[float, float], duration: float, rate: int) -> Plane:
    """Lay out one plane for data of this duration and rate."""
    span = math.log(frange[1] / frange[0])
    count = max(1, math.ceil(span * math.sqrt(2 + q**2) / 2 / TILE_STEP))
    ideal = frange[0] * np.exp(span * (np.arange(count) + 0.5) / count)
    frequencies = np.unique(ideal // (1 / duration)) * (1 / duration)
    tiles = 2 ** np.ceil(np.log2(duration * 2 * np.pi * frequencies / q / TILE_STEP)).astype(int)

    samples = round(duration * rate)
    groups = []
    for length, first, size in zip(*np.unique(tiles, return_index=True, return_counts=True), strict=True):
        rows = slice(int(first), int(first + size))
        bins, windows = zip(*(_row(f, q, duration, samples) for f in frequencies[rows]), strict=True)
        groups.append(RowGroup(rows, int(length), bins, windows))
    return Plane(q, frequencies, tuple(groups))


def _row(frequency: float, q: float, duration: float, samples: int) -> tuple[slice, NDArray[np.complex64]]:
    width = float(half_width(frequency, q)) * duration
    # GWpy centres each window one bin above the row's frequency, and its energies are the reference.
    centre = round(frequency * duration) + 1
    bins = slice(centre - int(width), min(centre + int(width), samples // 2) + 1)
    window = bisquare((np.arange(bins.start, bins.stop) - centre) / width)
    # Complex, because NumPy multiplies two complex arrays faster than a complex and a real one.
    return bins, (window / np.sqrt(samples * np.sum(window**2))).astype(np.complex64)
