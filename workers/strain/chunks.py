"""Overlapping chunks of finite strain whose valid spans tile a job."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workers.strain.reading import Reader
from workers.strain.spans import clip
from workers.strain.spec import CHUNK_SECONDS, EDGE_SECONDS, MIN_STRETCH_SECONDS, Reason, ScanJob, Skip, Span


@dataclass(frozen=True)
class Chunk:
    """Strain to whiten as one piece. Only what lies in its valid span is reported from it."""

    ifo: str
    start: int  # GPS
    rate: int  # Hz
    samples: NDArray[np.float64]
    valid_start: int
    valid_end: int

    @property
    def end(self) -> int:
        return self.start + len(self.samples) // self.rate


@dataclass(frozen=True)
class _Tile:
    stretch: Span
    span: Span
    valid: Span


def iter_chunks(job: ScanJob, ifo: str, *, overlap: int = 8) -> Iterator[Chunk | Skip]:
    """One detector's chunks in time order. Each second of `job.spans[ifo]` is in one valid span or one Skip.

    Valid spans meet on even GPS seconds, and each chunk reaches at least half of `overlap` seconds past that.
    """
    if ifo not in job.spans:
        return
    waiting = None  # a skip that the next one may continue
    with Reader(job.source, ifo) as reader:
        for tile in _planned_tiles(job, ifo, overlap):
            for item in _read_tile(reader, ifo, tile, overlap):
                if (
                    isinstance(item, Skip)
                    and waiting
                    and (waiting.end, waiting.reason) == (item.start, item.reason)
                ):
                    waiting = waiting.model_copy(update={"end": item.end})
                    continue
                if waiting:
                    yield waiting
                waiting = item if isinstance(item, Skip) else None
                if isinstance(item, Chunk):
                    yield item
    if waiting:
        yield waiting


def chunk_around(job: ScanJob, ifo: str, gps: float, *, overlap: int = 8) -> Chunk | None:
    """The very chunk of `iter_chunks` whose valid span holds `gps`, without reading the others."""
    for tile in _planned_tiles(job, ifo, overlap):
        if tile.valid[0] <= gps < tile.valid[1]:
            with Reader(job.source, ifo) as reader:
                for item in _read_tile(reader, ifo, tile, overlap):
                    if isinstance(item, Chunk) and item.valid_start <= gps < item.valid_end:
                        return item
    return None


def _planned_tiles(job: ScanJob, ifo: str, overlap: int) -> Iterator[_Tile]:
    if not 2 * EDGE_SECONDS <= overlap <= CHUNK_SECONDS - 4:
        raise ValueError(f"the overlap must be from {2 * EDGE_SECONDS} to {CHUNK_SECONDS - 4} s")
    for stretch in job.stretches.get(ifo, ()):
        for span in clip(job.spans[ifo], *stretch):
            yield from _tiles(stretch, span, overlap)


def _tiles(stretch: Span, valid: Span, overlap: int) -> Iterator[_Tile]:
    """Cover `valid` with chunks that lie in `stretch`."""
    context = math.ceil(overlap / 2)
    position, stop = valid
    while position < stop:
        before = max(
            context, (CHUNK_SECONDS - (stop - position)) // 2
        )  # a short last span sits in the middle
        start = max(stretch[0], min(position - before, stretch[1] - CHUNK_SECONDS))
        end = min(start + CHUNK_SECONDS, stretch[1])
        valid_end = stop if end == stretch[1] or stop <= end - context else (end - context) // 2 * 2
        yield _Tile(stretch, (start, end), (position, valid_end))
        position = valid_end


def _read_tile(reader: Reader, ifo: str, tile: _Tile, overlap: int) -> Iterator[Chunk | Skip]:
    """The planned chunk, or what becomes of its valid span where the data turns out to have holes.

    The outcome depends on no other tile, which is what lets `chunk_around` repeat it.
    """
    seconds = reader.read(*tile.span)

    def chunk(part: _Tile) -> Chunk:
        return Chunk(ifo, part.span[0], reader.rate, seconds.between(*part.span).flatten(), *part.valid)

    def skips(start: int, end: int, reason: str) -> list[Skip]:
        return [Skip(ifo=ifo, start=a, end=b, reason=str(reason)) for a, b in clip([tile.valid], start, end)]

    if not any(reason for _, _, reason in seconds.conditions()):
        yield chunk(tile)
        return
    (surroundings,) = clip([tile.stretch], tile.valid[0] - CHUNK_SECONDS, tile.valid[1] + CHUNK_SECONDS)
    seconds = reader.read(*surroundings)
    for start, end, reason in seconds.conditions():
        if reason or end - start < MIN_STRETCH_SECONDS:
            yield from skips(start, end, reason or Reason.TOO_SHORT)
            continue
        yield from skips(start, start + EDGE_SECONDS, Reason.FILTER_EDGE)
        for valid in clip([tile.valid], start + EDGE_SECONDS, end - EDGE_SECONDS):
            yield from map(chunk, _tiles((start, end), valid, overlap))
        yield from skips(end - EDGE_SECONDS, end, Reason.FILTER_EDGE)
