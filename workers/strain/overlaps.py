"""Files that cover the same seconds: one copy of the same data is kept, and different data is a conflict."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workers.strain.reading import Reader
from workers.strain.series import shown_name
from workers.strain.spans import as_tuples, clip, union
from workers.strain.spec import CHUNK_SECONDS, StrainFile


@dataclass(frozen=True)
class Conflict:
    """Seconds that cannot be searched, since they were supplied in two releases."""

    ifos: tuple[str, ...]
    start: int
    end: int
    message: str


def cropped(file: StrainFile, start: int, end: int) -> StrainFile:
    """The part of `file` within [start, end)."""
    start, end = max(start, file.start), min(end, file.end)
    if (start, end) == (file.start, file.end):
        return file
    first_sample = file.first_sample + (start - file.start) * file.rate
    failed = {flag: clip(spans, start, end) for flag, spans in file.failed.items()}
    return file.model_copy(
        update={"start": start, "end": end, "first_sample": first_sample, "failed": failed}
    )


def touching(files: Sequence[StrainFile], start: int, end: int) -> range:
    """The indices of the sorted, disjoint `files` that have seconds in [start, end)."""
    first = bisect_right(files, start, key=lambda file: file.end)
    return range(first, bisect_left(files, end, key=lambda file: file.start))


def without_overlaps(files: Iterable[StrainFile]) -> tuple[list[StrainFile], list[Conflict]]:
    """One detector's files, sorted and cropped to be disjoint. A flag fails where any copy says so."""
    kept: list[StrainFile] = []
    conflicts = []
    for file in sorted(files, key=lambda file: (file.start, -file.end, file.format != "hdf5", file.path)):
        for index in touching(kept, file.start, file.end):
            earlier = kept[index]
            copy = cropped(file, earlier.start, earlier.end)
            if not _same_samples(cropped(earlier, copy.start, copy.end), copy):
                message = (
                    f"two releases of one stretch: {shown_name(earlier.path)} and {shown_name(file.path)} "
                    f"hold different {file.ifo} data for GPS {copy.start} to {copy.end}; keep one"
                )
                conflicts.append(Conflict((file.ifo,), copy.start, copy.end, message))
                continue
            failed = earlier.failed | {
                flag: as_tuples(union([*earlier.failed.get(flag, ()), *spans]))
                for flag, spans in copy.failed.items()
            }
            kept[index] = earlier.model_copy(update={"failed": failed})
        covered = kept[-1].end if kept else file.start
        if file.end > covered:
            kept.append(cropped(file, covered, file.end))
    return kept, conflicts


def mixed_releases(files: Mapping[str, Sequence[StrainFile]]) -> Iterator[Conflict]:
    """Seconds in which two detectors come from different releases, which may be milliseconds apart."""
    for first, second in combinations(files, 2):
        for one in files[first]:
            for index in touching(files[second], one.start, one.end):
                other = files[second][index]
                if one.release and other.release and one.release != other.release:
                    start, end = max(one.start, other.start), min(one.end, other.end)
                    message = (
                        f"two releases of one stretch: {shown_name(one.path)} is from {one.release} but "
                        f"{shown_name(other.path)} from {other.release}; take both detectors from one"
                    )
                    yield Conflict((first, second), start, end, message)


def _same_samples(one: StrainFile, other: StrainFile) -> bool:
    """Whether two descriptions of the same seconds agree wherever both can be read."""
    if one.rate != other.rate:
        return False
    if (one.path, one.channel, one.first_sample) == (other.path, other.channel, other.first_sample):
        return True
    with Reader.of_file(one) as first, Reader.of_file(other) as second:
        for start in range(one.start, one.end, CHUNK_SECONDS):
            end = min(start + CHUNK_SECONDS, one.end)
            a, b = first.read(start, end), second.read(start, end)
            readable = [gps not in a.unreadable and gps not in b.unreadable for gps in range(start, end)]
            if not np.array_equal(a.samples[readable], b.samples[readable], equal_nan=True):
                return False
    return True
