"""Triggers: one record for each transient in one detector."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.clusters import Cluster, find_clusters
from workers.coincidence.slides import CELLS_PER_SECOND, Grid
from workers.coincidence.templates import Template, reconstruct, spread
from workers.spectrograms.conditioning import Whitened
from workers.spectrograms.qtransform import QScan
from workers.strain.chunks import Chunk
from workers.strain.spec import EDGE_SECONDS

MIN_EVIDENCE = 2.4  # Gaussian noise passes this about once in 15 s
MAX_CROWD = 3  # triggers kept within `_CROWD_SECONDS` of each other, which bounds the cost of stormy data

_CROWD_SECONDS = 2.0
_CORE_ENERGY = 1 / 1000  # of a trigger's loudest tile
# Within so many seconds of a trigger, the whitening filter and the tiles can echo this share of its SNR.
_SKIRT_SECONDS = np.array([0.1, 1.5, 3.0])
_SKIRT_SHARES = np.array([0.1, 0.02, 0.003, 0])
_BOUNDARY_SECONDS = 0.05

TRIGGER = np.dtype(
    [
        ("time", "f8"),  # GPS of the loudest tile
        ("cell", "i8"),  # the slide cell that the template refers to
        ("start", "f8"),
        ("end", "f8"),
        ("f_low", "f4"),
        ("f_high", "f4"),
        ("frequency", "f4"),
        ("bandwidth", "f4"),
        ("duration", "f4"),
        ("tilt", "f4"),  # correlation of time with frequency: positive for a rising sweep
        ("q", "f4"),
        ("snr", "f4"),
        ("peak_snr", "f4"),
        ("energy", "f4"),
        ("evidence", "f4"),
        ("hrss", "f4"),
    ]
)


@dataclass(frozen=True)
class Triggers:
    table: NDArray[np.void]
    templates: list[Template]


def find_triggers(scan: QScan, whitened: Whitened, chunk: Chunk) -> Triggers:
    """The transients that reach into a chunk's valid span, each from the plane that shows it best.

    One that straddles the span's end is reported by both chunks; `distinct` keeps the better report.
    """
    clusters = find_clusters(scan, min_evidence=MIN_EVIDENCE)
    table = np.array([_outline(cluster, chunk) for cluster in clusters], dtype=TRIGGER)
    clear_of_edges = np.abs(table["time"] - chunk.start - scan.duration / 2) <= (
        scan.duration / 2 - EDGE_SECONDS + _BOUNDARY_SECONDS
    )
    reaches_in = (table["end"] > chunk.valid_start - _BOUNDARY_SECONDS) & (
        table["start"] < chunk.valid_end + _BOUNDARY_SECONDS
    )
    chosen = np.flatnonzero(distinct(table) & clear_of_edges & reaches_in)
    times, evidence = table["time"][chosen], table["evidence"][chosen]
    stronger = (np.abs(times[:, None] - times) < _CROWD_SECONDS) & (evidence[:, None] < evidence)
    chosen = chosen[stronger.sum(axis=1) < MAX_CROWD]
    templates = [
        reconstruct(clusters[index], whitened, table["cell"][index] / CELLS_PER_SECOND - chunk.start)
        for index in chosen
    ]
    for index, template in zip(chosen, templates, strict=True):
        _measure(table[index], template)
    return Triggers(table[chosen], templates)


def distinct(table: NDArray[np.void]) -> NDArray[np.bool_]:
    """Which triggers are neither a worse view of another nor the ringing of a far louder one."""
    alive = np.ones(table.size, dtype=bool)
    for index in np.argsort(-table["evidence"], kind="stable"):
        if alive[index]:
            best = table[index]
            ringing = table["peak_snr"] < skirt_snr(best, table["time"])
            alive &= ~(ringing | overlap(table, best)) | (table["evidence"] > best["evidence"])
            alive[index] = True
    return alive


def skirt_snr(trigger: np.void, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """The SNR that a trigger can spill into other frequencies at these times."""
    distance = np.maximum(trigger["start"] - times, times - trigger["end"])
    return trigger["peak_snr"] * _SKIRT_SHARES[np.searchsorted(_SKIRT_SECONDS, distance)]


def skirts_by_cell(table: NDArray[np.void], grid: Grid) -> NDArray[np.float64]:
    """The highest skirt of any trigger in each cell."""
    times = np.arange(grid.first, grid.end * CELLS_PER_SECOND) / CELLS_PER_SECOND
    levels = np.zeros(times.size)
    for trigger in table[table["peak_snr"] > 20]:
        reach = [trigger["start"] - _SKIRT_SECONDS[-1], trigger["end"] + _SKIRT_SECONDS[-1]]
        near = slice(*np.searchsorted(times, reach))
        np.maximum(levels[near], skirt_snr(trigger, times[near]), out=levels[near])
    return levels


def overlap(first: NDArray[np.void], second: NDArray[np.void] | np.void) -> NDArray[np.bool_]:
    """Whether triggers share both time and frequency."""
    return (
        (first["start"] <= second["end"])
        & (second["start"] <= first["end"])
        & (first["f_low"] <= second["f_high"])
        & (second["f_low"] <= first["f_high"])
    )


def _outline(cluster: Cluster, chunk: Chunk) -> NDArray[np.void]:
    runs, loudest = cluster.runs, cluster.loudest
    # The faint skirts of a very loud transient would otherwise make it seem to cover its neighbours.
    core = runs[runs["peak"] >= _CORE_ENERGY * loudest["peak"]]
    row = np.zeros((), TRIGGER)
    row["time"] = chunk.start + loudest["peak_time"]
    cells = np.array([chunk.valid_start, chunk.valid_end]) * CELLS_PER_SECOND
    row["cell"] = np.clip(np.floor(row["time"] * CELLS_PER_SECOND), cells[0], cells[1] - 1)
    row["start"], row["end"] = chunk.start + core["start"].min(), chunk.start + core["end"].max()
    row["f_low"] = core["frequency"].min() * (1 - 1 / cluster.q)
    row["f_high"] = core["frequency"].max() * (1 + 1 / cluster.q)
    row["q"], row["evidence"] = cluster.q, cluster.evidence
    row["peak_snr"] = np.sqrt(2 * loudest["peak"])
    return row


def _measure(row: np.void, template: Template) -> None:
    """Fill in what only the reconstructed waveform can tell."""
    power = np.square(np.abs(template.spectrum), dtype=np.float64)
    frequency, deviation = spread(template.mask.frequencies, power)
    row["frequency"], row["bandwidth"], row["duration"] = frequency, 4 * deviation, template.duration
    row["energy"] = max(template.energy, row["peak_snr"] ** 2)
    row["tilt"] = template.tilt()
    row["snr"] = np.sqrt(max(template.energy - template.noise_energy, row["peak_snr"] ** 2 - 2))
    row["hrss"] = row["snr"] * hrss_per_snr(power, template.asd)


def hrss_per_snr(power: NDArray[np.floating], asd: NDArray[np.floating]) -> float:
    """For a whitened waveform with this power spectrum, in noise with this amplitude spectrum."""
    return float(np.sqrt(np.average(np.square(asd, dtype=np.float64), weights=power) / 2))
