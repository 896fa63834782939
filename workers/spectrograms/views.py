"""Pictures with Gravity Spy's geometry, cut from a chunk's Q planes."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workers.spectrograms.qtransform import SNR_SQUARED_PER_ENERGY, QPlane, QScan
from workers.spectrograms.settings import ENERGY_CLIP, VIEW_FRANGE, WINDOW_SECONDS, ViewSettings
from workers.spectrograms.tiling import Plane

_LEAST_PEAK = 10.0  # noise alone puts tiles above this energy in any picture; looking only at those is quick


@dataclass(frozen=True)
class Views:
    """Pictures, and the loudest tile of any Q within each."""

    energy: NDArray[np.float32]  # (n, rows, columns), lowest frequency first; 0 where there is no data
    q: NDArray[np.float64]  # of the plane shown
    peak_snr: NDArray[np.float64]
    peak_time: NDArray[np.float64]  # s from the chunk's start
    peak_frequency: NDArray[np.float64]


def row_frequencies(rows: int) -> NDArray[np.float64]:
    """Centre of each picture row in Hz."""
    low, high = VIEW_FRANGE
    return low * (high / low) ** ((np.arange(rows) + 0.5) / rows)


def column_offsets(columns: int, duration: float) -> NDArray[np.float64]:
    """Centre of each picture column, in seconds from the picture's centre."""
    return ((np.arange(columns) + 0.5) / columns - 0.5) * duration


def render_views(
    scan: QScan, centres: ArrayLike, settings: ViewSettings, *, duration: float = WINDOW_SECONDS
) -> Views:
    """Draw a picture round each centre (seconds into the chunk), from the plane that is loudest there."""
    middles = np.atleast_1d(np.asarray(centres, dtype=np.float64))
    spans = np.append(middles[:, None] + [-duration / 2, duration / 2], [[0, scan.duration]], axis=0)
    spans = np.clip(spans, scan.edge, scan.duration - scan.edge)
    peaks = _loudest_tiles(scan, spans)  # the last span is the whole chunk
    peak_energy, peak_time, peak_frequency, loudest = peaks[:-1].T
    shown = (loudest if settings.q_per == "view" else np.full(middles.size, peaks[-1, 3])).astype(int)

    energy = np.empty((middles.size, settings.rows, settings.columns), dtype=np.float32)
    times = middles[:, None] + column_offsets(settings.columns, duration)
    for index in np.unique(shown):
        pixel = duration / settings.columns
        energy[shown == index] = _draw(
            scan.planes[index], times[shown == index], pixel, scan.duration, settings
        )
    energy *= ((times >= 0) & (times < scan.duration))[:, None, :]

    qs = np.array([plane.tiling.q for plane in scan.planes])
    return Views(energy, qs[shown], np.sqrt(SNR_SQUARED_PER_ENERGY * peak_energy), peak_time, peak_frequency)


def _loudest_tiles(scan: QScan, spans: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows of energy, time, frequency and plane: the loudest tile that a picture of each span would show."""
    found = []
    for index, plane in enumerate(scan.planes):
        for group, energy in zip(plane.tiling.groups, plane.energies, strict=True):
            frequencies = plane.tiling.frequencies[group.rows]
            loud = np.flatnonzero(energy[: np.searchsorted(frequencies, VIEW_FRANGE[1])] > _LEAST_PEAK)
            rows, tiles = np.divmod(loud, group.tiles)
            times = tiles * (scan.duration / group.tiles)
            found.append([energy.ravel()[loud], times, frequencies[rows], np.full(loud.size, index)])
    loud_tiles = np.concatenate(found, axis=1)
    by_time = np.argsort(loud_tiles[1])
    peaks = np.array([(0, span.mean(), VIEW_FRANGE[0], 0) for span in spans])
    for peak, (first, last) in zip(peaks, np.searchsorted(loud_tiles[1, by_time], spans), strict=True):
        if (inside := by_time[first:last]).size:
            peak[:] = loud_tiles[:, inside[loud_tiles[0, inside].argmax()]]
    return peaks


def _draw(
    plane: QPlane, times: NDArray[np.float64], pixel: float, seconds: float, settings: ViewSettings
) -> NDArray[np.float32]:
    """Resample one plane at `times` (pictures, columns).

    Tiles finer than a pixel are clipped and then averaged, as when a large picture is scaled down.
    """
    resampled = np.empty((plane.tiling.frequencies.size, times.size), dtype=np.float32)
    for group, energy in zip(plane.tiling.groups, plane.energies, strict=True):
        step = seconds / group.tiles
        merged = 2 ** max(0, int(np.log2(pixel / step) + 0.5))
        positions = (times.ravel() / step - (merged - 1) / 2) / merged
        left = np.floor(positions).astype(np.intp)
        weights = _cubic((positions - left).astype(np.float32) - np.arange(-1, 3, dtype=np.float32)[:, None])
        cells = (left + np.arange(-1, 3)[:, None]) & (group.tiles // merged - 1)
        if merged > 1:
            needed, cells = _compact(cells, group.tiles // merged)
            fine = energy.reshape(len(energy), -1, merged).take(needed, axis=1)
            average = np.full(merged, 1 / merged, dtype=np.float32)
            energy = np.minimum(fine, ENERGY_CLIP, out=fine) @ average
        else:
            # A cubic through a loud glitch would otherwise ring far below zero.
            energy = np.minimum(energy, 8 * ENERGY_CLIP)
        resampled[group.rows] = np.einsum("rkt,kt->rt", energy.take(cells, axis=1), weights)

    interpolate, average = _frequency_weights(plane.tiling, settings.rows)
    pictures = average @ np.clip(interpolate @ resampled, 0, ENERGY_CLIP)
    return np.minimum(pictures, ENERGY_CLIP).reshape(settings.rows, *times.shape).transpose(1, 0, 2)


def _compact(cells: NDArray[np.intp], count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The cells in use, and `cells` as positions among them."""
    used = np.zeros(count, dtype=bool)
    used[cells] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1)[cells]


@lru_cache(maxsize=12)
def _frequency_weights(tiling: Plane, rows: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Matrices from a plane's rows to a grid at least as fine as they are, and from that to the picture."""
    logs = np.log(tiling.frequencies)
    spacing = (logs[-1] - logs[0]) / (logs.size - 1)
    finer = max(1, round(np.log(VIEW_FRANGE[1] / VIEW_FRANGE[0]) / rows / spacing + 0.25))
    targets = np.log(row_frequencies(rows * finer))
    positions = np.interp(targets, logs, np.arange(logs.size))
    interpolate = _cubic(positions[:, None] - np.arange(logs.size))
    interpolate /= interpolate.sum(axis=1, keepdims=True)
    interpolate[targets > logs[-1] + spacing / 2] = 0
    return interpolate.astype(np.float32), np.repeat(np.eye(rows, dtype=np.float32), finer, axis=1) / finer


def _cubic(distance: NDArray) -> NDArray:
    """Catmull-Rom interpolation weights."""
    x = np.abs(distance)
    return np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, np.where(x < 2, ((2.5 - 0.5 * x) * x - 4) * x + 2, 0))
