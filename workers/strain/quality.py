"""Vetoes and hardware injections, from the masks of a job's files."""

import re
from dataclasses import dataclass

from workers.strain.spans import as_tuples, union
from workers.strain.spec import FileSpec, ScanJob, Span

_INJECTION_FLAG = re.compile(r"NO_(\w+)_HW_INJ")
_CONTINUOUS_INJECTIONS = ("CW", "STOCH")  # on for hours or all the time, and no transients


@dataclass(frozen=True)
class Quality:
    """Spans within a job's own seconds. Flags and kinds that have none there are left out."""

    vetoed: dict[str, list[Span]]  # by flag, such as "BURST_CAT2"
    hardware_injections: dict[str, list[Span]]  # by kind: "CBC", "BURST" or "DETCHAR"


def quality_segments(job: ScanJob, ifo: str) -> Quality:
    """Reads no file: the masks were noted when the files were found."""
    files = [file for file in job.source.files if file.ifo == ifo] if isinstance(job.source, FileSpec) else []
    own = union(job.spans.get(ifo, ()))
    vetoed, injections = {}, {}
    for flag in sorted({flag for file in files for flag in file.failed}):
        spans = list(as_tuples(own & union(span for file in files for span in file.failed.get(flag, ()))))
        if spans and flag in job.selection.veto:
            vetoed[flag] = spans
        injection = _INJECTION_FLAG.fullmatch(flag)
        if spans and injection and injection[1] not in _CONTINUOUS_INJECTIONS:
            injections[injection[1]] = spans
    return Quality(vetoed, injections)
