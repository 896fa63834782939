"""Real strain as a background for simulated glitches."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from workers.errors import InputError
from workers.strain.chunks import Chunk, chunk_around
from workers.strain.files import find_strain
from workers.strain.plan import plan_search
from workers.strain.spec import CHUNK_SECONDS, DataSelection

MAX_CHUNKS = 100  # of 64 s; at most 800 MiB
_SHORTEST = 16  # s


class RealNoise:
    """Chunks spread evenly over the given files, and the GPS spans that they cover."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._chunks = _read(paths) if paths else []
        self.spans = [(chunk.ifo, chunk.start, chunk.end) for chunk in self._chunks]

    def draw(self, rng: np.random.Generator) -> Chunk:
        return self._chunks[rng.integers(len(self._chunks))]


def _read(paths: Sequence[Path]) -> list[Chunk]:
    places = [
        (job, ifo, gps)
        for job in plan_search(find_strain(paths)[0], DataSelection(include_single=True)).jobs
        for ifo, spans in job.spans.items()
        for start, end in spans
        for gps in range(start, end, CHUNK_SECONDS)
    ]
    found = (chunk_around(*place) for place in places[:: -(-len(places) // MAX_CHUNKS)])
    chunks = [chunk for chunk in found if chunk and chunk.end - chunk.start >= _SHORTEST]
    if not chunks:
        raise InputError(f"the real noise has no unbroken stretch of {_SHORTEST} s")
    return chunks
