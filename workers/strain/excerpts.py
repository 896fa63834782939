"""Strain at chosen times, outside a search: for training sets and notebooks."""

import math

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.strain.chunks import Chunk, chunk_around
from workers.strain.overlaps import cropped, without_overlaps
from workers.strain.plan import plan_search
from workers.strain.reading import Reader
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import CHUNK_SECONDS, IFOS, MAX_GPS, DataSelection, FileSpec


def read_strain(
    source: FileSpec | SimulatedSpec, ifo: str, start: int, end: int
) -> tuple[NDArray[np.float64], int] | None:
    """The samples of [start, end) and their rate, or None if a second lacks data. Masks are not applied."""
    if end <= start:
        raise ValueError("the end must be after the start")
    if isinstance(source, FileSpec):
        near = [file for file in source.files if file.ifo == ifo and file.start < end and file.end > start]
        files, conflicts = without_overlaps(cropped(file, start, end) for file in near)
        if conflicts:
            raise InputError(conflicts[0].message)
        if (
            sum(file.end - file.start for file in files) < end - start
            or len({file.rate for file in files}) > 1
        ):
            return None
        source = FileSpec(files=tuple(files))
    elif ifo not in source.ifos or start < source.start or end > source.end:
        return None
    with Reader(source, ifo) as reader:
        seconds = reader.read(start, end)
    if any(reason for _, _, reason in seconds.conditions()):
        return None
    return seconds.samples.ravel(), reader.rate


def chunk_at(source: FileSpec | SimulatedSpec, ifo: str, gps: float) -> Chunk | None:
    """Up to 64 s, as nearly centred on `gps` as its stretch allows, or None where a search would skip it.

    Only DATA is required of the masks, since labelled glitches often fail the other flags.
    """
    if ifo not in IFOS or not 0 <= gps < MAX_GPS:
        return None
    second = math.floor(gps)
    if isinstance(source, FileSpec):  # planning only the nearby files keeps many calls cheap
        source = FileSpec(
            files=tuple(f for f in source.files if f.start - CHUNK_SECONDS <= second <= f.end + CHUNK_SECONDS)
        )
    try:
        plan = plan_search(
            source, DataSelection(ifos=(ifo,), start=second, end=second + 1, require=("DATA",))
        )
    except InputError:
        return None
    return chunk_around(plan.jobs[0], ifo, gps)
