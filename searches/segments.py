"""Segments as they are stored in JSON, and as lists that can be joined and intersected."""

from collections.abc import Iterable, Sequence

from igwn_segments import segment, segmentlist


def joined(spans: Iterable[Sequence[float]]) -> segmentlist:
    return segmentlist(segment(start, end) for start, end in spans).coalesce()


def as_pairs(segments: Iterable[Sequence[float]]) -> list[tuple[float, float]]:
    return [(float(start), float(end)) for start, end in segments]
