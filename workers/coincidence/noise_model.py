"""What a campaign's own noise looks like: how often each detector makes each shape, and its usual scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel
from scipy.special import expit

from workers.archive import pack, unpack
from workers.coincidence.slides import CELLS_PER_SECOND
from workers.live_time import LiveTime
from workers.scan_record import Scan, Vetoes

Score = Literal["density", "gram"]

MAX_GLITCHES = 20_000  # kept for each detector; beyond that, a fair sample stands for them all

_GLITCH_EVIDENCE = 9.5  # half of the triggers at this evidence are taken for glitches, not Gaussian noise
_SCORE_EDGES = 1e-3 * np.sinh(np.linspace(-24, 24, 48_001))  # 0.1% wide, whatever a model's scale


class _Summary(BaseModel):
    seconds: dict[str, float]


@dataclass(frozen=True)
class NoiseModel:
    """Frozen once for a campaign, so that zero lag and slides are judged alike. Keyed by detector."""

    seconds: dict[str, float]
    glitches: dict[str, NDArray[np.void]]  # triggers that Gaussian noise does not explain
    views: dict[str, NDArray[np.void]]  # the window centred on each
    weights: dict[str, NDArray[np.float64]]  # how many glitches each stands for
    density: dict[str, NDArray[np.int64]]  # histograms of the windows' scores
    gram: dict[str, NDArray[np.int64]]

    def percentile(self, ifo: str, score: Score, values: ArrayLike) -> NDArray[np.float64]:
        """Share of this detector's windows that are less unusual, from 0 to 100; ties count half."""
        counts = getattr(self, score)[ifo]
        bins = np.searchsorted(_SCORE_EDGES, values)
        below = 100 * (counts.cumsum()[bins] - counts[bins] / 2) / max(counts.sum(), 1)
        return below if score == "gram" else 100 - below

    def score_exceeded_by(self, ifo: str, score: Score, windows: float) -> float:
        """The least unusual score that at most this many of the detector's windows pass."""
        counts, edges = getattr(self, score)[ifo], np.r_[-np.inf, _SCORE_EDGES, np.inf]
        if score == "gram":
            counts, edges = counts[::-1], edges[::-1]
        return float(edges[np.searchsorted(counts.cumsum(), windows, side="right")])

    def to_bytes(self) -> bytes:
        return pack(_Summary(seconds=self.seconds), **{name: getattr(self, name) for name in _TABLES})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        summary, tables = unpack(data, _Summary, *_TABLES)
        return cls(summary.seconds, *tables)


_TABLES = ("glitches", "views", "weights", "density", "gram")


def glitch_weight(triggers: NDArray[np.void]) -> NDArray[np.float64]:
    """The chance that each trigger is more than Gaussian noise."""
    return expit(triggers["evidence"].astype(np.float64) - _GLITCH_EVIDENCE)


def fit(scans: Iterable[Scan], vetoes: Vetoes) -> NoiseModel:
    """Summarise scans one at a time, in bounded memory; their order does not matter."""
    tallies: dict[str, _Tally] = {}
    for scan in scans:
        time = LiveTime(scan, vetoes)
        for ifo in scan.summary.detectors:
            if ifo not in tallies:
                tallies[ifo] = _Tally(scan.triggers[ifo][:0], scan.centred[ifo][:0])
            tallies[ifo].add(scan, time, ifo)
    return NoiseModel(
        seconds={ifo: tally.cells / CELLS_PER_SECOND for ifo, tally in tallies.items()},
        glitches={ifo: tally.glitches for ifo, tally in tallies.items()},
        views={ifo: tally.views for ifo, tally in tallies.items()},
        weights={ifo: tally.weights() for ifo, tally in tallies.items()},
        density={ifo: tally.histograms["density"] for ifo, tally in tallies.items()},
        gram={ifo: tally.histograms["gram"] for ifo, tally in tallies.items()},
    )


class _Tally:
    def __init__(self, glitches: NDArray[np.void], views: NDArray[np.void]) -> None:
        self.glitches, self.views = glitches, views
        self.cells = self.seen = 0
        self.histograms = {score: np.zeros(_SCORE_EDGES.size + 1, np.int64) for score in ("density", "gram")}

    def add(self, scan: Scan, time: LiveTime, ifo: str) -> None:
        quiet, triggers, windows = time.quiet(ifo), scan.triggers[ifo], scan.windows[ifo]
        self.cells += int(quiet.sum())
        windows = windows[time.at(quiet, windows["time"])]
        for score, counts in self.histograms.items():
            counts += np.bincount(np.searchsorted(_SCORE_EDGES, windows[score]), minlength=counts.size)

        chosen = quiet[triggers["cell"] - time.grid.first] & (glitch_weight(triggers) > 0.05)
        self.seen += int(chosen.sum())
        glitches = np.concatenate([self.glitches, triggers[chosen]])
        views = np.concatenate([self.views, scan.centred[ifo][chosen]])
        # Multiplying by a large odd number shuffles times, the same way on every run.
        lottery = glitches["cell"].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        kept = np.lexsort((glitches["frequency"], lottery))[:MAX_GLITCHES]
        self.glitches, self.views = glitches[kept], views[kept]

    def weights(self) -> NDArray[np.float64]:
        return glitch_weight(self.glitches) * self.seen / max(self.glitches.size, 1)
