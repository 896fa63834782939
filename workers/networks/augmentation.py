"""Cutting training windows from events, as varied as the windows that a search meets."""

import numpy as np
from numpy.typing import NDArray

from workers.networks.events import Events, to_energy
from workers.networks.scores import NO_GLITCH
from workers.spectrograms.settings import ENERGY_CLIP, WINDOW_SECONDS
from workers.spectrograms.views import column_offsets, row_frequencies

Windows = NDArray[np.float32]  # (n, rows, columns) of energy

NOISE_CEILING = 9.0  # energy; noise exceeds it in about one tile in 500
_LOUDEST_SWELL = 22.0  # energy of a tile with SNR 5.5
_KEPT_SHARE = 0.55  # of a glitch's energy that a change must leave, or the label would be wrong
_TOP_BANDS = ((320, 460), (640, 920), (1290, 1750))  # Hz; where 1024, 2048 and 4096 Hz data end, by Q


def shifted(events: Events, shifts: NDArray[np.float64]) -> Windows:
    """The paper's augmentation: each event's window, moved by `shifts` (-1 to 1) half-windows."""
    columns = events.strips.shape[2] // 2
    starts = np.rint((1 + shifts) * (columns // 2)).astype(np.intp)
    windows = [strip[:, start : start + columns] for strip, start in zip(events.strips, starts, strict=True)]
    return to_energy(np.array(windows))


def as_searched(events: Events, rng: np.random.Generator) -> Windows:
    """Windows with the event anywhere, the blank bands of low rates and high-passes, and unsteady noise."""
    count, glitch = len(events), events.labels != NO_GLITCH
    shifts = rng.uniform(-1, 1, count) * np.where(rng.random(count) < 0.3, 0.05, 1)
    windows = _unless_lost(events.centred(), shifted(events, shifts), glitch)
    windows[~glitch] = _unsteady(windows[~glitch], rng)

    frequencies = row_frequencies(windows.shape[1])
    top = rng.uniform(*np.array(_TOP_BANDS)[rng.integers(len(_TOP_BANDS), size=count)].T)
    top[rng.random(count) < 0.5] = np.inf
    bottom = np.where(rng.random(count) < 0.2, rng.uniform(12, 24, count), 0)
    band = (frequencies > bottom[:, None]) & (frequencies < top[:, None])
    return _unless_lost(windows, windows * band[:, :, None], glitch)


def distorted(events: Events, rng: np.random.Generator) -> Windows:
    """Searched windows with random sharpness, stretch and gain, so that none of these tells the source.

    A few keep only their middle 0.5 or 1 s, as events of which there is only a short picture do.
    """
    windows = as_searched(events, rng)
    count, (rows, columns) = len(windows), windows.shape[1:]
    offsets = column_offsets(columns, WINDOW_SECONDS)
    short = rng.random(count) < 0.04
    kept = np.abs(offsets) < rng.choice([0.25, 0.5], (short.sum(), 1, 1))
    windows[short] = events[short].centred() * kept

    changed = rng.random(count) < 0.7
    # The published pictures sample time rather than average it, which widens what is thin and bright.
    widened = changed & (rng.random(count) < 0.25)
    windows[widened, :, 1:] = np.maximum(windows[widened, :, 1:], 0.8 * windows[widened, :, :-1])
    stretch = np.exp(rng.uniform(-0.15, 0.15, count) * changed)
    blur = 1 + rng.uniform(0, 1.2, count) * changed  # a 4 s picture's pixels are 1.5 columns wide
    along_time = _interpolation((offsets * stretch[:, None] / WINDOW_SECONDS + 0.5) * columns - 0.5, blur)
    lift = rng.uniform(-0.5, 0.5, (count, 1)) * changed[:, None]
    along_frequency = _interpolation(np.arange(rows) + lift, np.ones(count))
    windows = along_frequency @ windows @ along_time.transpose(0, 2, 1)

    gain = np.exp(rng.uniform(-0.4, 0.3, count) * changed).astype(np.float32)[:, None, None]
    clipped = np.square(np.square(windows / np.float32(ENERGY_CLIP)))  # what was clipped stays so
    return np.minimum(windows * (gain + np.maximum(1 - gain, 0) * clipped), np.float32(ENERGY_CLIP))


def _unsteady(quiet: Windows, rng: np.random.Generator) -> Windows:
    """Real noise breathes, in one band or another, and is sometimes gated out. None of that is a glitch."""
    count, (rows, columns) = len(quiet), quiet.shape[1:]

    def bump(size: int, narrowest: float, widest: float, reach: float = 1) -> NDArray[np.float64]:
        centre = rng.random((count, 1)) * reach
        width = np.exp(rng.uniform(np.log(narrowest), np.log(widest), (count, 1)))
        return np.exp(-0.5 * np.square((np.linspace(0, 1, size) - centre) / width))

    # Below 100 Hz noise is least steady, and a tile fills whole pixels, so a glitch there is never faint.
    low = rng.random((count, 1)) < 0.5
    swell = rng.uniform(-0.5, np.where(low, 3, 1)) * (rng.random((count, 1)) < 0.6)
    band = np.where(low, bump(rows, 0.01, 0.1, 0.4), bump(rows, 0.02, 0.5))
    gain = 1 + (swell * band)[:, :, None] * bump(columns, 0.05, 2)[:, None, :]
    gate = np.minimum(2 * bump(columns, 0.05, 1.5), 1) * (rng.random((count, 1)) < 0.06)
    unsteady = quiet * (gain * (1 - gate[:, None, :])).astype(np.float32)
    too_loud = unsteady.max(axis=(1, 2), initial=0) > _LOUDEST_SWELL
    unsteady[too_loud] = quiet[too_loud]
    return unsteady


def _unless_lost(before: Windows, after: Windows, glitch: NDArray[np.bool_]) -> Windows:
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
