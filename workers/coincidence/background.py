"""Reducing one unit's ranked slides to the background that is pooled."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.ranking import RankedPairs
from workers.coincidence.significance import (
    BULK_EDGES,
    REMOVED_SECONDS,
    TAIL,
    ZERO_LAG,
    Background,
    Exposure,
    bulk_bin,
)
from workers.coincidence.slides import CELLS_PER_SECOND, cells_per_slide, slid_seconds, split_into_blocks
from workers.live_time import LiveTime
from workers.results import Candidate, Flag
from workers.scan_record import Scan
from workers.strain.spec import IFOS

TAIL_PAIRS = 1000

# The GPS time before each observing run by which the detectors had been rebuilt for it.
_RUNS = {"O1": 1_120_000_000, "O2": 1_150_000_000, "O3": 1_220_000_000, "O4": 1_330_000_000}


def background_group(scan: Scan, ifos: tuple[str, ...]) -> str:
    """Slides are pooled over data of one detector pair, one observing run and one band."""
    run = [name for name, start in _RUNS.items() if start <= scan.summary.start][-1:]
    f_high = min(scan.summary.detectors[ifo].f_high for ifo in ifos)
    return " ".join([",".join(ifos), *run, f"to {f_high:.0f} Hz"])


def pairs_searched(time: LiveTime) -> NDArray[np.int_]:
    """For each cell, how many detector pairs were live."""
    detectors = np.sum(list(time.live.values()), axis=0)
    return detectors * (detectors - 1) // 2


def summarise(
    scan: Scan, time: LiveTime, ranked: Sequence[RankedPairs], candidates: Sequence[Candidate]
) -> Background:
    background = Background({}, {}, {}, {})
    for pairs in ranked:
        first, second = pairs.ifos
        group, step = background_group(scan, pairs.ifos), cells_per_slide(first, second)
        live, quiet = time.live[first] & time.live[second], time.quiet(first) & time.quiet(second)
        blocks = (
            split_into_blocks(time.analysed[first] & time.analysed[second], step)
            if scan.summary.slides
            else []
        )
        blocks = [block[quiet[block]] for block in blocks]
        slid_times = [slid_seconds(block, step) for block in blocks]
        background.groups[group] = Exposure(
            live_time=live.sum() / CELLS_PER_SECOND,
            slid_time=sum(slid_times),
            shared_time=np.sum(1 / pairs_searched(time)[live]) / CELLS_PER_SECOND,
        )
        background.tails[group], background.bulks[group] = _tail_and_bulk(scan, pairs)

        # Each second is slid against the rest of its block, once in each detector.
        cost = np.zeros(live.size)
        for block, slid_time in zip(blocks, slid_times, strict=True):
            cost[block] = 2 * slid_time * 2 * REMOVED_SECONDS * CELLS_PER_SECOND / max(block.size, 1)
        background.zero_lag[group] = np.array(
            [
                (each.rank, each.time, each.trials, time.at(cost, each.time))
                for each in candidates
                if each.group == group and Flag.HARDWARE_INJECTION not in each.flags
            ],
            dtype=ZERO_LAG,
        )
    return background


def _tail_and_bulk(scan: Scan, ranked: RankedPairs) -> tuple[NDArray[np.void], NDArray[np.float64]]:
    slid = np.flatnonzero(ranked.pairs["shift"])
    loudest, rest = np.split(slid[np.argsort(-ranked.rank[slid], kind="stable")], [TAIL_PAIRS])
    weights = 2.0 ** ranked.pairs["level"]
    tail = np.empty(loudest.size, TAIL)
    tail["rank"], tail["weight"], tail["times"] = (
        ranked.rank[loudest],
        weights[loudest],
        ranked.times[loudest],
    )
    for column, ifo in enumerate(ranked.ifos):
        identities = scan.triggers[ifo]["cell"] * len(IFOS) + IFOS.index(ifo)
        tail["triggers"][:, column] = np.append(identities, -1)[ranked.triggers[loudest, column]]
    return tail, np.bincount(bulk_bin(ranked.rank[rest]), weights[rest], BULK_EDGES.size).astype(np.float64)
