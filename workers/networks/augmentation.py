"""Cutting training windows from events, as varied as the windows that a search meets."""

import numpy as np
from numpy.typing import NDArray

from workers.networks.events import LEVELS_PER_ENERGY, Events
from workers.networks.scores import NO_GLITCH
from workers.spectrograms.settings import ENERGY_CLIP, WINDOW_SECONDS
from workers.spectrograms.views import column_offsets, row_frequencies

NOISE_CEILING = 9.0  # energy; noise exceeds it in about one tile in 500
_KEPT_SHARE = 0.55  # of a glitch's energy that a change must leave, or the label would be wrong
_TOP_BANDS = ((320, 460), (640, 920), (1290, 1750))  # Hz; where 1024, 2048 and 4096 Hz data end, by Q


def shifted(events: Events, shifts: NDArray[np.float64]) -> NDArray[np.float32]:
    """The paper's augmentation: each event's window, moved by `shifts` (-1 to 1) half-windows."""
    columns = events.strips.shape[2] // 2
    starts = np.rint((1 + shifts) * (columns // 2)).astype(np.intp)
    windows = [strip[:, start : start + columns] for strip, start in zip(events.strips, starts, strict=True)]
    return np.array(windows) / np.float32(LEVELS_PER_ENERGY)


def as_searched(events: Events, rng: np.random.Generator) -> NDArray[np.float32]:
    """Windows with the event anywhere in them, and the blank bands of low sample rates and high-passed data."""
    count, glitch = len(events), events.labels != NO_GLITCH
    shifts = rng.uniform(-1, 1, count) * np.where(rng.random(count) < 0.3, 0.05, 1)
    windows = _unless_lost(events.centred(), shifted(events, shifts), glitch)

    frequencies = row_frequencies(windows.shape[1])
    top = rng.uniform(*np.array(_TOP_BANDS)[rng.integers(len(_TOP_BANDS), size=count)].T)
    top[rng.random(count) < 0.5] = np.inf
    bottom = np.where(rng.random(count) < 0.2, rng.uniform(12, 24, count), 0)
    band = (frequencies > bottom[:, None]) & (frequencies < top[:, None])
    return _unless_lost(windows, windows * band[:, :, None], glitch)


def distorted(events: Events, rng: np.random.Generator) -> NDArray[np.float32]:
    """Searched windows with random sharpness, stretch and contrast, so that none of these tells the source.

    A few keep only their middle 0.5 or 1 s, as events of which there is only a short picture do.
    """
    windows = as_searched(events, rng)
    count, rows, columns = windows.shape
    offsets = column_offsets(columns, WINDOW_SECONDS)
    short = rng.random(count) < 0.04
    windows[short] = events[short].centred() * (
        np.abs(offsets) < rng.choice([0.25, 0.5], (short.sum(), 1, 1))
    )

    changed = rng.random(count) < 0.7
    stretch = np.exp(rng.uniform(-0.15, 0.15, count) * changed)
    blur = 1 + rng.uniform(0, 1.2, count) * changed  # a 4 s picture's pixels are 1.5 columns wide
    along_time = _interpolation((offsets * stretch[:, None] / WINDOW_SECONDS + 0.5) * columns - 0.5, blur)
    lift = rng.uniform(-0.5, 0.5, (count, 1)) * changed[:, None]
    along_frequency = _interpolation(np.arange(rows) + lift, np.ones(count))
    windows = along_frequency @ windows @ along_time.transpose(0, 2, 1)
    contrast = np.exp(rng.uniform(-0.12, 0.12, count) * changed).astype(np.float32)
    return ENERGY_CLIP * (windows / np.float32(ENERGY_CLIP)) ** contrast[:, None, None]


def _unless_lost(
    before: NDArray[np.float32], after: NDArray[np.float32], glitch: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """`after`, except where it has lost too much of a glitch."""
    had, has = (np.maximum(each - NOISE_CEILING, 0).sum(axis=(1, 2)) for each in (before, after))
    lost = glitch & (has <= _KEPT_SHARE * had)
    after[lost] = before[lost]
    return after


def _interpolation(positions: NDArray[np.float64], widths: NDArray[np.float64]) -> NDArray[np.float32]:
    """(n, size, size) triangular weights that read each picture's axis at `positions` (n, size)."""
    size = positions.shape[1]
    mirrored = (size - 1 - np.abs(size - 1 - np.abs(positions))).astype(np.float32)
    weights = np.abs(mirrored[:, :, None] - np.arange(size, dtype=np.float32))
    np.subtract(widths.astype(np.float32)[:, None, None], weights, out=weights)
    np.maximum(weights, 0, out=weights)
    weights /= weights.sum(axis=2, keepdims=True)
    return weights
