"""Which moments of a scan count, once vetoes and hardware injections are taken out."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.slides import CELLS_PER_SECOND, Grid
from workers.scan_record import Scan, Segment, Vetoes

UPLOADED_VETO = "veto list"


@dataclass(frozen=True)
class Vetoed:
    ifo: str
    start: float
    end: float
    reason: str


class LiveTime:
    """Masks over the cells of one scan, by detector."""

    def __init__(self, scan: Scan, vetoes: Vetoes) -> None:
        self.grid = grid = Grid(scan.summary.start, scan.summary.end)
        self.analysed: dict[str, NDArray[np.bool_]] = {}
        self.live: dict[str, NDArray[np.bool_]] = {}  # analysed and not vetoed
        self.injected: dict[str, NDArray[np.bool_]] = {}
        self.usual: dict[str, NDArray[np.bool_]] = {}  # neither vetoed nor injected, whether analysed or not
        self.vetoed: list[Vetoed] = []  # each moment under the first reason for it
        for ifo, detector in scan.summary.detectors.items():
            self.analysed[ifo] = grid.covered(detector.analysed)
            vetoed = np.zeros_like(self.analysed[ifo])
            for reason, segments in {**detector.vetoed, UPLOADED_VETO: vetoes.get(ifo, [])}.items():
                removed = grid.covered(segments) & ~vetoed
                self.vetoed += [
                    Vetoed(ifo, start, end, reason)
                    for start, end in grid.segments(removed & self.analysed[ifo])
                ]
                vetoed |= removed
            self.live[ifo] = self.analysed[ifo] & ~vetoed
            self.injected[ifo] = grid.covered(chain(*detector.hardware_injections.values()))
            self.usual[ifo] = ~vetoed & ~self.injected[ifo]

    def quiet(self, ifo: str) -> NDArray[np.bool_]:
        """Live time that can stand for noise."""
        return self.live[ifo] & ~self.injected[ifo]

    def injectable(self) -> list[Segment]:
        """Where at least two detectors are live, and free of hardware injections."""
        return (
            self.grid.segments(np.sum([self.quiet(ifo) for ifo in self.live], axis=0) > 1)
            if self.live
            else []
        )

    def at(self, cells: NDArray, times: NDArray[np.float64] | float) -> NDArray:
        """Look cells up by GPS time; times just outside the scan take its first or last cell."""
        index = np.floor((np.asarray(times) - self.grid.start) * CELLS_PER_SECOND).astype(int)
        return cells[np.clip(index, 0, cells.size - 1)]
