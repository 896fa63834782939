"""When each injection happens: at a random live time, packed as closely as leaves each one undisturbed."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, pairwise

import numpy as np

from workers.injections.generate import extent
from workers.injections.results import Batch
from workers.injections.settings import Injection

Segments = Sequence[tuple[float, float]]

GAP = 3.1  # s between waveforms: beyond each other's windows, clustering and filter ringing
PIECE_SECONDS = 224  # of live time in a batch; few enough that a small campaign still samples varied noise

_JITTER = 0.5
_PLACEMENT_STREAM = 7


def place(
    injections: Sequence[Injection], live: Sequence[Segments], *, seed: int, round: int
) -> tuple[list[Batch], list[Injection]]:
    """Batches, and the injections that fit nowhere. `live` holds each scan job's coincident segments.

    Injections that have a time keep it. The others get one that depends only on the arguments.
    """
    segments = sorted((start, end, job) for job, own in enumerate(live) for start, end in own)
    if not segments:
        return [], list(injections)
    ordered = sorted(injections, key=lambda each: each.number)
    batches, outside = _at_given_times([each for each in ordered if each.gps is not None], segments)
    rng = np.random.default_rng([seed, _PLACEMENT_STREAM, round])
    return batches + list(_at_random_times([e for e in ordered if e.gps is None], segments, rng)), outside


def _at_random_times(
    injections: list[Injection], segments: list[tuple[float, float, int]], rng: np.random.Generator
) -> Iterator[Batch]:
    pieces = []
    for start, end, job in segments:
        edges = np.linspace(start, end, math.ceil((end - start) / PIECE_SECONDS) + 1).tolist()
        pieces += [(first, last, job) for first, last in pairwise(edges)]
    # Shuffled, so that no waveform or amplitude goes with a particular stretch of noise.
    waiting = [injections[index] for index in rng.permutation(len(injections))]
    for index in cycle(rng.permutation(len(pieces))):
        if not waiting:
            return
        (start, end, job), placed = pieces[index], []
        # Starting at a random phase gives every live second the same chance, however short its segment.
        time = start + rng.uniform(0, sum(extent(waiting[-1].waveform)) + GAP + _JITTER / 2)
        while waiting and time < end:
            placed.append(waiting.pop().model_copy(update={"gps": time}))
            if waiting:
                time += _separation(placed[-1], waiting[-1]) + rng.uniform(0, _JITTER)
        if placed:
            yield Batch(job=job, injections=tuple(placed))


def _at_given_times(
    injections: list[Injection], segments: list[tuple[float, float, int]]
) -> tuple[list[Batch], list[Injection]]:
    """Injections that are too close to share a batch go into the same data in separate ones."""
    lanes: dict[tuple[int, int], list[list[Injection]]] = defaultdict(list)
    outside = []
    for injection in sorted(injections, key=_time):
        time = _time(injection)
        start, end, job = segments[bisect_right(segments, (time, math.inf, 0)) - 1]
        if not start <= time < end:
            outside.append(injection)
            continue
        nearby = lanes[job, int(time // PIECE_SECONDS)]
        free = (lane for lane in nearby if time - _time(lane[-1]) >= _separation(lane[-1], injection))
        if lane := next(free, None):
            lane.append(injection)
        else:
            nearby.append([injection])
    return [
        Batch(job=job, injections=tuple(lane)) for (job, _), own in lanes.items() for lane in own
    ], outside


def _separation(earlier: Injection, later: Injection) -> float:
    return extent(earlier.waveform)[1] + GAP + extent(later.waveform)[0]


def _time(injection: Injection) -> float:
    assert injection.gps is not None
    return injection.gps
