"""False-alarm rates, from the slid pairs of many units pooled together."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from workers.archive import pack, unpack
from workers.results import FalseAlarmRate

CONFIDENT_P_VALUE = 0.01
REMOVED_SECONDS = 1.0  # on each side of a confident candidate

BULK_EDGES = np.arange(0, 64, 0.02)
# The loudest slid pairs are kept one by one, and the rest as a histogram of rank.
TAIL = np.dtype([("rank", "f8"), ("weight", "f4"), ("times", "f8", (2,)), ("triggers", "i8", (2,))])
ZERO_LAG = np.dtype([("rank", "f8"), ("time", "f8"), ("trials", "u1"), ("slid_time", "f8")])


class Exposure(BaseModel):
    """Seconds searched."""

    live_time: float = 0.0
    slid_time: float = 0.0
    shared_time: float = 0.0  # live time, divided among the pairs that were searched at once


class _Summary(BaseModel):
    groups: dict[str, Exposure]


@dataclass(frozen=True)
class Background:
    """One unit's slid pairs, keyed by group: a detector pair and a kind of data."""

    groups: dict[str, Exposure]
    tails: dict[str, NDArray[np.void]]  # `triggers` identify single-detector triggers; -1 for none
    bulks: dict[str, NDArray[np.float64]]
    zero_lag: dict[str, NDArray[np.void]]  # with the slid time that would go if each were removed

    def to_bytes(self) -> bytes:
        return pack(_Summary(groups=self.groups), tails=self.tails, bulks=self.bulks, zero_lag=self.zero_lag)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        summary, tables = unpack(data, _Summary, "tails", "bulks", "zero_lag")
        return cls(summary.groups, *tables)


class Significance:
    """The pooled background of a campaign."""

    def __init__(self, backgrounds: Iterable[Background]) -> None:
        self.groups: dict[str, Exposure] = {}
        tails, zero_lag = defaultdict(list), defaultdict(list)
        bulks: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(BULK_EDGES.size))
        for background in backgrounds:
            for group, exposure in background.groups.items():
                total = self.groups.setdefault(group, Exposure())
                for name, seconds in exposure:
                    setattr(total, name, getattr(total, name) + seconds)
                tails[group].append(background.tails[group])
                zero_lag[group].append(background.zero_lag[group])
                bulks[group] += background.bulks[group]
        self._searched = sum(exposure.shared_time for exposure in self.groups.values())
        self._pools = {
            group: _Pool(np.concatenate(tails[group]), bulks[group], exposure.slid_time)
            for group, exposure in self.groups.items()
            if exposure.slid_time > 0
        }
        for group, pool in self._pools.items():
            self._remove_confident(pool, np.concatenate(zero_lag[group]))

    def false_alarm_rate(
        self, group: str, rank: float, *, trials: int = 1, exclusive: bool = False
    ) -> FalseAlarmRate | None:
        """`exclusive` leaves out the slides of louder confident candidates. None without a background."""
        pool = self._pools.get(group)
        if pool is None:
            return None
        louder, slid_time, glitches = pool.louder_than(rank, exclusive=exclusive)
        far = trials * (louder + 1) / slid_time
        return FalseAlarmRate(far, louder == 0, -math.expm1(-far * self._searched), glitches)

    def curve(self, group: str, exclusive: bool = False) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """False-alarm rate (Hz) against rising rank, at up to 300 points."""
        pool = self._pools.get(group)
        if pool is None:
            return np.empty(0), np.empty(0)
        ranks = pool.sample_ranks(exclusive=exclusive)
        counted = [pool.louder_than(rank, exclusive=exclusive) for rank in ranks]
        return ranks, np.array([(louder + 1) / slid_time for louder, slid_time, _ in counted])

    def _remove_confident(self, pool: "_Pool", zero_lag: NDArray[np.void]) -> None:
        for candidate in zero_lag[np.lexsort((zero_lag["time"], -zero_lag["rank"]))]:
            louder, slid_time, _ = pool.louder_than(candidate["rank"], exclusive=True)
            expected = int(candidate["trials"]) * (louder + 1) / slid_time * self._searched
            if -math.expm1(-expected) > CONFIDENT_P_VALUE or not pool.remove(candidate):
                break


class _Pool:
    """One group's slid pairs, loudest first."""

    def __init__(self, tail: NDArray[np.void], bulk: NDArray[np.float64], slid_time: float) -> None:
        tail = tail[np.lexsort((*tail["times"].T, -tail["rank"]))]
        self._ranks = -tail["rank"]  # negated, to rise
        self._weights = tail["weight"].astype(np.float64)
        self._counts = np.r_[0, self._weights.cumsum()]
        self._bulk_counts = bulk[::-1].cumsum()[::-1]
        identities, first_seen = np.unique(tail["triggers"].ravel(), return_index=True)
        self._new_glitches = np.sort(first_seen[identities >= 0] // 2)
        self._by_time = np.argsort(tail["times"].ravel())
        self._times = tail["times"].ravel()[self._by_time]
        self._triggers = tail["triggers"]
        # Confident candidates, loudest first; `_removed_by` is the first of them to touch each slid pair.
        self._confident: list[float] = []
        self._slid_times = [slid_time]
        self._removed = np.empty(0, dtype=np.intp)
        self._removed_by = np.empty(0, dtype=np.intp)

    def louder_than(self, rank: float, *, exclusive: bool) -> tuple[float, float, int]:
        """Slid pairs ranked at least as high, the slid time, and the distinct triggers among them."""
        reach = int(np.searchsorted(self._ranks, -rank, side="right"))
        louder = self._counts[reach] + self._bulk_counts[bulk_bin(rank)]
        removals = int(np.searchsorted(np.negative(self._confident), -rank)) if exclusive else 0
        gone = self._removed[(self._removed_by < removals) & (self._removed < reach)]
        if gone.size > 0 and reach <= 10_000:
            glitches = np.count_nonzero(np.unique(np.delete(self._triggers[:reach], gone, axis=0)) >= 0)
        else:  # among so many, the few of the removed candidates do not show
            glitches = np.searchsorted(self._new_glitches, reach)
        return float(louder - self._weights[gone].sum()), self._slid_times[removals], int(glitches)

    def remove(self, candidate: np.void) -> bool:
        """Take a candidate's seconds out of both detectors, unless that would use up most of the slides."""
        slid_time = self._slid_times[-1] - float(candidate["slid_time"])
        if slid_time < self._slid_times[0] / 4:
            return False
        first, last = np.searchsorted(self._times, candidate["time"] + np.array([-1, 1]) * REMOVED_SECONDS)
        touched = np.setdiff1d(self._by_time[first:last] // 2, self._removed)
        self._removed = np.r_[self._removed, touched]
        self._removed_by = np.r_[self._removed_by, np.full(touched.size, len(self._confident))]
        self._confident.append(float(candidate["rank"]))
        self._slid_times.append(slid_time)
        return True

    def sample_ranks(self, *, exclusive: bool) -> NDArray[np.float64]:
        tail = -(np.delete(self._ranks, self._removed) if exclusive else self._ranks)
        if not tail.size:
            return tail
        in_bulk = BULK_EDGES[np.flatnonzero(np.diff(self._bulk_counts))]
        loudest = tail[np.geomspace(1, tail.size, 150).astype(int) - 1]
        return np.unique(np.r_[loudest, np.linspace(in_bulk.min(initial=tail[-1]), tail[-1], 150)])


def bulk_bin(rank: NDArray[np.float64] | float) -> NDArray[np.intp]:
    return np.clip(np.searchsorted(BULK_EDGES, rank, side="right") - 1, 0, BULK_EDGES.size - 1)
