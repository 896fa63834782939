"""Which training windows each recipe shows its network in an epoch."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from workers.networks.augmentation import distorted, shifted
from workers.networks.events import Events
from workers.networks.scores import NO_GLITCH

QUIET_WEIGHT = 5  # No_Glitch against any other class: nearly every window of a search is quiet
_REAL_EVENTS_FOR_A_QUARTER = 12  # real events make a quarter of a class's draws when it has this many

Batches = Iterator[tuple[NDArray[np.float32], NDArray[np.intp]]]  # windows, and the rows of their events


def paper_copies(events: Events, rng: np.random.Generator) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Rows and shifts of the paper's augmented set: each event, and 1, 4 or 10 shifted copies of it."""
    _, members, sizes = np.unique(events.labels, return_inverse=True, return_counts=True)
    copies = np.select([sizes > 1000, sizes >= 200], [1, 4], 10)[members]
    originals = np.arange(len(events))
    rows = np.concatenate([originals, np.repeat(originals, copies)])
    return rows, np.concatenate([np.zeros(len(events)), rng.uniform(-1, 1, copies.sum())])


def draw_chances(events: Events) -> NDArray[np.float64]:
    """Each event's chance of being drawn: classes alike, and real events up to half of a mixed class."""
    chances = np.zeros(len(events))
    for label in np.unique(events.labels):
        members = events.labels == label
        real, simulated = members & ~events.simulated, members & events.simulated
        real_share = 0.5 * real.sum() / (real.sum() + _REAL_EVENTS_FOR_A_QUARTER)
        chances[real] = real_share / max(real.sum(), 1)
        chances[simulated] = (1 - real_share) / max(simulated.sum(), 1)
        chances[members] *= (QUIET_WEIGHT if label == NO_GLITCH else 1) / chances[members].sum()
    return chances / chances.sum()


class PaperSampler:
    """The same augmented set every epoch, in a new order."""

    def __init__(self, events: Events, batch: int, *, seed: int) -> None:
        self._events, self._batch = events, batch
        self._rows, self._shifts = paper_copies(events, np.random.default_rng(seed))
        self.steps = -(-len(self._rows) // batch)

    def epoch(self, rng: np.random.Generator) -> Batches:
        for some in np.array_split(rng.permutation(len(self._rows)), self.steps):
            yield shifted(self._events[self._rows[some]], self._shifts[some]), self._rows[some]


class BalancedSampler:
    """As many fresh, distorted windows each epoch as there are events."""

    def __init__(self, events: Events, batch: int) -> None:
        self._events, self._batch = events, batch
        self._chances = draw_chances(events)
        self.steps = -(-len(events) // batch)

    def epoch(self, rng: np.random.Generator) -> Batches:
        for rows in rng.choice(len(self._events), (self.steps, self._batch), p=self._chances):
            yield distorted(self._events[rows], rng), rows
