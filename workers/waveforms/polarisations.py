"""A gravitational wave before it meets a detector."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workers.strain.noise import Array


@dataclass(frozen=True)
class Polarisations:
    """Plus and cross strain at a `rate` high enough not to alias, with the peak `centre` seconds in."""

    plus: Array
    cross: Array
    rate: int
    centre: float

    @property
    def hrss(self) -> float:
        """Root-sum-square amplitude in 1/sqrt(Hz)."""
        return float(np.sqrt(np.sum(self.plus**2 + self.cross**2) / self.rate))

    def with_hrss(self, hrss: float) -> Self:
        return self.times(hrss / self.hrss)

    def times(self, factor: float) -> Self:
        return replace(self, plus=self.plus * factor, cross=self.cross * factor)
