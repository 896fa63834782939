"""Labelled events, each as one picture twice as long as a window, so that any window round it can be cut."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.spectrograms.settings import WINDOW_SECONDS

STRIP_SECONDS = 2 * WINDOW_SECONDS
LEVELS_PER_ENERGY = 10  # pictures are stored as bytes


class Part(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


_PART_OF_TENTH = np.repeat(list(Part), [7, 1, 2]).astype(np.int8)


@dataclass(frozen=True)
class Events:
    strips: NDArray[np.uint8]  # (n, rows, 2 * columns), lowest frequency first, event in the middle
    labels: NDArray[np.str_]
    parts: NDArray[np.int8]
    simulated: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Events":
        return Events(*(getattr(self, field.name)[rows] for field in fields(self)))

    def part(self, part: Part) -> "Events":
        return self[self.parts == part]

    def centred(self) -> NDArray[np.float32]:
        """The energy in the window centred on each event."""
        columns = self.strips.shape[2] // 2
        return to_energy(self.strips[:, :, columns // 2 : columns // 2 + columns])

    def label_indices(self, classes: Sequence[str]) -> NDArray[np.intp]:
        index = {name: position for position, name in enumerate(classes)}
        return np.array([index[label] for label in self.labels.tolist()], dtype=np.intp)

    def counts(self) -> dict[str, int]:
        names, counts = np.unique(self.labels, return_counts=True)
        return dict(zip(names.tolist(), counts.tolist(), strict=True))

    def arrays(self) -> dict[str, NDArray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def load(cls, path: Path) -> "Events":
        with np.load(path) as stored:
            return cls(*(stored[field.name] for field in fields(cls)))

    @classmethod
    def concatenate(cls, sets: Sequence["Events"]) -> "Events":
        return cls(*(np.concatenate([getattr(each, field.name) for each in sets]) for field in fields(cls)))


def to_bytes(energy: NDArray[np.floating]) -> NDArray[np.uint8]:
    return np.rint(energy * LEVELS_PER_ENERGY).clip(0, 255).astype(np.uint8)


def to_energy(stored: NDArray[np.uint8]) -> NDArray[np.float32]:
    return np.divide(stored, LEVELS_PER_ENERGY, dtype=np.float32)


def part_by_id(ids: Sequence[str]) -> NDArray[np.int8]:
    """Split 70/10/20 by a checksum, so that an event keeps its part whatever else is in the set."""
    return _PART_OF_TENTH[[zlib.crc32(event.encode()) % 10 for event in ids]]


def part_by_class(labels: NDArray[np.str_], rng: np.random.Generator) -> NDArray[np.int8]:
    """Split each class 70/10/20 at random, as the paper does."""
    parts = np.full(len(labels), Part.TRAIN, dtype=np.int8)
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        test, validation = round(0.2 * len(members)), max(round(0.1 * len(members)), int(len(members) > 1))
        parts[members[:test]] = Part.TEST
        parts[members[test : test + validation]] = Part.VALIDATION
    return parts
