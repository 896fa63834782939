"""Whole-second spans, as igwn-segments lists for arithmetic and as tuples for storage."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import numpy as np
from igwn_segments import segment, segmentlist
from numpy.typing import NDArray

from workers.strain.spec import Span


def union(spans: Iterable[tuple[float, float]]) -> segmentlist:
    """The spans, sorted and with those that touch joined."""
    return segmentlist(segment(start, end) for start, end in spans if start < end).coalesce()


def as_tuples(spans: Iterable[Span]) -> tuple[Span, ...]:
    return tuple((start, end) for start, end in spans)


def clip(spans: Sequence[Span], start: int, end: int) -> tuple[Span, ...]:
    """The parts of sorted, disjoint `spans` within [start, end). Spans that touch stay apart."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    last = bisect_left(spans, end, key=lambda span: span[0])
    return tuple((max(spans[i][0], start), min(spans[i][1], end)) for i in range(first, last))


def spans_where(mask: NDArray[np.bool_], start: int) -> tuple[Span, ...]:
    """Where a 1 Hz series that begins at GPS `start` is true."""
    changes = np.flatnonzero(np.diff(mask, prepend=False, append=False)) + start
    return tuple(zip(changes[::2].tolist(), changes[1::2].tolist(), strict=True))
