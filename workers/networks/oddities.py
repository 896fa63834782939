"""Shapes that belong to no class, which teach a network to doubt what it has not seen."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from workers.networks.augmentation import Windows

_CHANCE = 0.08
_GLITCH_ENERGY = 6.0  # pixels above this are moved; the rest come from a quiet window
_VISIBLE_ENERGY = 20.0


def make_odd(windows: Windows, quiet: NDArray[np.bool_], rng: np.random.Generator) -> list[int]:
    """In place, turn a few glitches or move them in frequency, over fresh noise. Returns their rows."""
    changed: list[int] = []
    if not quiet.any():
        return changed
    for row in np.flatnonzero(~quiet & (rng.random(len(windows)) < _CHANCE)):
        noise = windows[rng.choice(np.flatnonzero(quiet))]
        moved = _moved(windows[row], rng)
        moved = moved * (moved > _GLITCH_ENERGY) * (noise > 0)
        if moved.max() > _VISIBLE_ENERGY:
            windows[row] = np.maximum(noise, moved)
            changed.append(int(row))
    return changed


def _moved(window: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    match rng.integers(3):
        case 0:
            return np.roll(window, round(len(window) * rng.uniform(1 / 8, 7 / 8)), axis=0)
        case 1:
            return window[::-1]
    return ndimage.rotate(window, rng.uniform(25, 155), reshape=False, order=1)
