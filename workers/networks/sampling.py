"""Which training windows each recipe shows its network in an epoch."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from workers.networks.augmentation import distorted, shifted
from workers.networks.events import Events
from workers.networks.oddities import make_odd
from workers.networks.scores import NO_GLITCH, NONE_OF_THE_ABOVE

QUIET_WEIGHT = 5  # No_Glitch against any other class: nearly every window of a search is quiet
_FEWEST_STEPS = 20  # in an epoch, or a small set would get too few updates to learn from
_REAL_EVENTS_FOR_A_QUARTER = 12  # real events make a quarter of a class's draws when it has this many

Batches = Iterator[tuple[NDArray[np.float32], NDArray[np.intp]]]  # windows and their class indices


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

    def __init__(self, events: Events, classes: Sequence[str], batch: int, *, seed: int) -> None:
        self._events, self._labels = events, events.label_indices(classes)
        self._rows, self._shifts = paper_copies(events, np.random.default_rng(seed))
        self.steps = -(-len(self._rows) // batch)

    def epoch(self, rng: np.random.Generator) -> Batches:
        for some in np.array_split(rng.permutation(len(self._rows)), self.steps):
            rows = self._rows[some]
            yield shifted(self._events[rows], self._shifts[some]), self._labels[rows]


class BalancedSampler:
    """As many fresh, distorted windows each epoch as there are events; a few are made None_of_the_Above."""

    def __init__(self, events: Events, classes: Sequence[str], batch: int) -> None:
        self._events, self._classes, self._batch = events, classes, batch
        self._labels, self._chances = events.label_indices(classes), draw_chances(events)
        self.steps = max(-(-len(events) // batch), _FEWEST_STEPS)

    def epoch(self, rng: np.random.Generator) -> Batches:
        for rows in rng.choice(len(self._events), (self.steps, self._batch), p=self._chances):
            events, labels = self._events[rows], self._labels[rows]
            windows = distorted(events, rng)
            if NONE_OF_THE_ABOVE in self._classes:
                odd = make_odd(windows, events.labels == NO_GLITCH, rng)
                labels[odd] = self._classes.index(NONE_OF_THE_ABOVE)
            yield windows, labels
