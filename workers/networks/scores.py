"""What a network says of a set of windows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

LATENT_SIZE = 100
NO_GLITCH = "No_Glitch"
CHIRP = "Chirp"
NONE_OF_THE_ABOVE = "None_of_the_Above"


@dataclass(frozen=True)
class Scores:
    """One row per window."""

    probabilities: NDArray[np.float32]  # (n, classes), in the order of the bundle's classes
    latent: NDArray[np.float32]  # (n, 100)
    position: NDArray[np.float32]  # (n, 2), on the map
    map_density: NDArray[np.float32]  # (n,), the paper's log density on the map alone
    density: NDArray[np.float32]  # (n,), log density that also sees latent distance; low is unusual
    gram: NDArray[np.float32]  # (n,), total Gram deviation; high is unusual

    def __len__(self) -> int:
        return len(self.gram)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Scores":
        return Scores(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def predicted(self) -> NDArray[np.intp]:
        """Index of each window's likeliest class."""
        return self.probabilities.argmax(axis=1)

    @classmethod
    def concatenate(cls, parts: Sequence["Scores"]) -> "Scores":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))
