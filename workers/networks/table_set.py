"""The paper's training set: labelled times, drawn from whatever strain holds them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, floor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.networks.checkpoints import checkpoint_path, save_arrays
from workers.networks.events import STRIP_SECONDS, Events, part_by_class
from workers.networks.label_table import LabelledTime
from workers.networks.progress import Reporter
from workers.networks.strips import draw_strips
from workers.spectrograms.settings import ViewSettings
from workers.strain.chunks import chunk_around
from workers.strain.plan import plan_search
from workers.strain.spec import DataSelection, ScanJob, SourceSpec


@dataclass(frozen=True)
class TableEvents:
    events: Events
    missing: int  # times that the strain does not cover
    spans: list[tuple[str, int, int]]  # detector and GPS span of what was drawn


def table_events(
    times: Sequence[LabelledTime],
    source: SourceSpec,
    views: ViewSettings,
    *,
    seed: int,
    checkpoints: Path,
    report: Reporter,
) -> TableEvents:
    """Draw each of the sorted `times` from the chunk in which a search meets it, whatever its quality."""
    jobs = plan_search(source, DataSelection(include_single=True, require=("DATA",), veto=())).jobs
    strips: list[NDArray[np.uint8]] = []
    drawn: list[LabelledTime] = []
    for number, job in enumerate(jobs):
        for ifo in job.spans:
            first, last = (bisect_left(times, (ifo, gps)) for gps in (job.start, job.end))
            if not (inside := times[first:last]):
                continue
            path = checkpoint_path(checkpoints, "table", job.model_dump_json(), inside, views)
            if not path.exists():
                on_chunk = partial(
                    report, "pictures", 0, f"Drawing labelled times: part {number + 1} of {len(jobs)}"
                )
                save_arrays(path, _draw_job(job, inside, views, on_chunk))
            with np.load(path) as stored:
                strips.extend(stored["strips"])
                drawn.extend(inside[row] for row in stored["rows"])
    if not drawn:
        raise InputError(f"the strain holds none of the table's {len(times)} times")
    labels = np.array([each.label for each in drawn])
    parts = part_by_class(labels, np.random.default_rng(seed))
    return TableEvents(
        Events(np.array(strips), labels, parts, np.full(len(drawn), source.kind == "simulated")),
        missing=len(times) - len(drawn),
        spans=[(ifo, floor(gps - STRIP_SECONDS / 2), ceil(gps + STRIP_SECONDS / 2)) for ifo, gps, _ in drawn],
    )


def _draw_job(
    job: ScanJob, times: Sequence[LabelledTime], views: ViewSettings, on_chunk: Callable[[], None]
) -> dict[str, NDArray]:
    """The strips of one detector's `times`, and which of those they are. Each chunk is transformed once."""
    strips: list[NDArray[np.uint8]] = []
    rows: list[int] = []
    row = 0
    while row < len(times):
        on_chunk()
        ifo, gps, _ = times[row]
        if (chunk := chunk_around(job, ifo, gps, overlap=views.overlap)) is None:
            row += 1
            continue
        end = bisect_left(times, (ifo, chunk.valid_end))
        centres = [each.gps - chunk.start for each in times[row:end]]
        strips.extend(draw_strips(chunk.samples, chunk.rate, centres, views)[0])
        rows.extend(range(row, end))
        row = end
    return {"strips": np.array(strips, dtype=np.uint8), "rows": np.array(rows, dtype=np.intp)}
