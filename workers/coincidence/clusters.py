"""Excess power: loud tiles joined into clusters within each Q plane."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from workers.spectrograms.qtransform import QPlane, QScan

F_LOW = 20.0  # Hz; calibration is not vouched for below this

LINK_ROWS = 3
LINK_WIDTHS = 0.45  # gap that is bridged, in units of Q / f
_LOWEST_THRESHOLD = 4.2
_OCTAVE_PLANES = 45  # four planes of six octaves, tested in two overlapping ways

# A run is an unbroken line of loud tiles in one row. Energies here are in units of the noise's mean.
RUN = np.dtype(
    [
        ("row", "i4"),
        ("frequency", "f8"),
        ("start", "f8"),
        ("end", "f8"),
        ("energy", "f8"),  # summed over tiles, weighted by each tile's share of an independent cell
        ("peak", "f8"),
        ("peak_time", "f8"),
    ]
)


@dataclass(frozen=True)
class Cluster:
    """Connected loud tiles of one plane. Times are seconds from the chunk's start."""

    q: float
    frequencies: NDArray[np.float64]  # of every row of the plane
    runs: NDArray[np.void]
    evidence: float  # minus the log of the rate (Hz) at which Gaussian noise does as well

    @property
    def loudest(self) -> np.void:
        return self.runs[self.runs["peak"].argmax()]


def find_clusters(scan: QScan, *, min_evidence: float) -> list[Cluster]:
    """Clusters of every plane that reach `min_evidence`. One transient usually appears in several planes."""
    clusters = []
    for plane in scan.planes:
        runs = _loud_runs(plane, scan.duration)
        if not runs.size:
            continue
        labels = _link(runs, plane.tiling.q, scan.duration)
        evidence = _evidence(runs, labels)
        clusters += [
            Cluster(plane.tiling.q, plane.tiling.frequencies, runs[labels == label], float(evidence[label]))
            for label in np.flatnonzero(evidence >= min_evidence)
        ]
    return clusters


def tile_threshold(frequency: NDArray[np.float64]) -> NDArray[np.float64]:
    """Energy at which a tile counts as loud; it rises with frequency, as the number of tiles does."""
    return _LOWEST_THRESHOLD + 0.8 * np.log(np.maximum(frequency / 200, 1))


def cells_per_second(frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row's share of the band, so that a row of tiles sums to the energy that it stands for."""
    return frequencies * np.log(frequencies[-1] / frequencies[0]) / (frequencies.size - 1)


def _loud_runs(plane: QPlane, seconds: float) -> NDArray[np.void]:
    shares = cells_per_second(plane.tiling.frequencies)
    found = []
    for group, energy, level in zip(plane.tiling.groups, plane.energies, plane.levels, strict=True):
        frequencies = plane.tiling.frequencies[group.rows]
        to_mean = np.log(2) * level / _noise_level(level, seconds * frequencies / plane.tiling.q)
        threshold = np.where(frequencies >= F_LOW, tile_threshold(frequencies) / (to_mean + 1e-30), np.inf)
        loud = np.flatnonzero(energy > np.minimum(threshold, 1e30).astype(np.float32)[:, None])
        if not loud.size:
            continue
        rows, tiles = np.divmod(loud, group.tiles)
        values = energy.ravel()[loud] * to_mean[rows]
        begins = (np.diff(loud, prepend=-2) > 1) | (tiles == 0)
        first, run_of = np.flatnonzero(begins), np.cumsum(begins) - 1
        step = seconds / group.tiles
        runs = np.empty(first.size, RUN)
        runs["row"] = rows[first] + group.rows.start
        runs["frequency"] = frequencies[rows[first]]
        runs["start"] = (tiles[first] - 0.5) * step
        runs["end"] = runs["start"] + np.diff(first, append=loud.size) * step
        runs["energy"] = np.add.reduceat(values, first) * step * shares[runs["row"]]
        runs["peak"] = np.maximum.reduceat(values, first)
        is_peak = values == runs["peak"][run_of]
        runs["peak_time"][run_of[is_peak]] = tiles[is_peak] * step
        found.append(runs)
    return np.concatenate(found) if found else np.empty(0, RUN)


def _noise_level(level: NDArray[np.float32], cycles: NDArray[np.float64]) -> NDArray[np.float64]:
    """A row's noise relative to white. Its median is trusted as far as it has independent tiles."""
    return 1 + np.maximum(level - 1, 0) * cycles / (cycles + 10)


def _link(runs: NDArray[np.void], q: float, seconds: float) -> NDArray[np.int32]:
    """Label runs that lie within a few rows and a short gap of each other."""
    gap = LINK_WIDTHS * q / runs["frequency"]
    row_length = seconds + 4 * gap.max() + 2
    # Rows are laid end to end on one axis, where the runs are already in order.
    starts, ends = runs["start"] + runs["row"] * row_length, runs["end"] + runs["row"] * row_length
    offsets = np.arange(LINK_ROWS + 1)[:, None] * row_length
    first = np.searchsorted(ends, (starts - gap + offsets).ravel())
    counts = np.searchsorted(starts, (ends + gap + offsets).ravel()) - first
    sources = np.repeat(np.tile(np.arange(runs.size), LINK_ROWS + 1), counts)
    targets = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
    graph = coo_array((np.ones(sources.size, dtype=bool), (sources, targets)), shape=(runs.size, runs.size))
    return connected_components(graph, directed=False)[1]


def _evidence(runs: NDArray[np.void], labels: NDArray[np.int32]) -> NDArray[np.float64]:
    """The better of two tests: the loudest tile, for compact signals, and the total, for extended ones.

    Both charge for the number of tiles near the cluster's frequency, so that every octave of every plane
    gets an equal share of false alarms. The constants are fitted to Gaussian noise.
    """
    total = np.bincount(labels, runs["energy"])
    frequency = np.exp(np.bincount(labels, runs["energy"] * np.log(runs["frequency"])) / total)
    peak = np.zeros(total.size)
    np.maximum.at(peak, labels, runs["peak"])
    # Chance neighbours stretch the tail of the total, and more so where the tile threshold is low.
    tail_scale = 1 + 1.7 * np.exp(0.8 * (_LOWEST_THRESHOLD - tile_threshold(frequency)))
    return np.maximum(peak - 1.6, total / tail_scale + 4.7) - np.log(frequency * _OCTAVE_PLANES)
