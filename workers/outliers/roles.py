"""The parts that a model's classes play in its outlier scores."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

_NEVER = -1e9


@dataclass(frozen=True)
class ClassRoles:
    """One entry for each class."""

    known: NDArray[np.bool_]  # to resemble it is to be ordinary, which a catch-all class need not mean
    quiet: NDArray[np.bool_]  # it is the class of empty pictures
    head_start: NDArray[np.float32]  # added to its logit in choosing the class whose Gram bounds apply

    @property
    def logit_offsets(self) -> NDArray[np.float32]:
        return np.where(self.known, self.head_start, _NEVER).astype(np.float32)

    def arrays(self) -> dict[str, NDArray]:
        return {f"roles/{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> "ClassRoles":
        return cls(*(arrays[f"roles/{field.name}"] for field in fields(cls)))
