"""A matched filter's output, and its best fit within the light travel time of each cell."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.slides import CELLS_PER_SECOND

PEAK = np.dtype(
    [
        ("cell", "i8"),  # position among the cells asked about
        ("power", "f4"),  # squared SNR
        ("delay", "f8"),  # s; partner minus lead
        ("phase", "f8"),
    ]
)

_MAX_REFINEMENT = 1.2  # the most that interpolating between delays may add to a squared SNR
_UNUSED_CELLS = 4  # at each end; chunks are never valid so far out


@dataclass(frozen=True)
class Response:
    """Complex SNR against time."""

    series: NDArray[np.complex64]  # chunks end to end, shifted down in frequency by `f_start`
    rate: int
    f_start: int
    frequency: float  # the template's mean

    def peaks(
        self, cells: NDArray[np.intp], lowest: NDArray[np.float32], max_delay: float
    ) -> NDArray[np.void]:
        """The cells, counted along `series`, whose squared SNR reaches their `lowest`.

        Each is refined by a Gaussian through its best sample and that sample's neighbours.
        """
        power = np.abs(self.series)
        power *= power
        stride, reach = self.rate // CELLS_PER_SECOND, round(max_delay * self.rate)
        offsets = np.arange(-reach, reach + 1)
        highest = np.zeros(power.size // stride - 2 * _UNUSED_CELLS, dtype=np.float32)
        for offset in offsets:
            np.maximum(highest, power[_UNUSED_CELLS * stride + offset :: stride][: highest.size], out=highest)
        chosen = np.flatnonzero(highest[cells - _UNUSED_CELLS] * _MAX_REFINEMENT >= lowest)

        centres = cells[chosen] * stride
        best = offsets[power[centres[:, None] + offsets].argmax(axis=1)]
        before, top, after = np.log(power[centres + best + np.arange(-1, 2)[:, None]] + 1e-20)
        curvature = np.maximum(2 * top - before - after, 1e-9)
        vertex = best + np.clip((after - before) / (2 * curvature), -0.5, 0.5)
        peaks = np.empty(chosen.size, PEAK)
        peaks["cell"], peaks["delay"] = chosen, np.clip(vertex / self.rate, -max_delay, max_delay)
        moved = peaks["delay"] * self.rate - best
        gain = moved * (after - before - moved * curvature) / 2
        peaks["power"] = np.exp(top + np.minimum(gain, math.log(_MAX_REFINEMENT)))
        cycles = (self.f_start * (centres + best) + self.frequency * moved) / self.rate
        peaks["phase"] = np.angle(self.series[centres + best] * np.exp(2j * np.pi * cycles))
        return peaks[peaks["power"] >= lowest[chosen]]
