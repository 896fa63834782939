"""Putting the detectors' passes through a job together as one stored scan."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.slides import Grid
from workers.detector_scan import DetectorScan
from workers.networks.manifest import Manifest
from workers.scan_record import DetectorSummary, Scan, ScanSummary
from workers.spectrograms.snippets import SNIPPET_SECONDS, cut_snippet
from workers.strain.quality import quality_segments
from workers.strain.spec import Reason, ScanJob, Skip, Span

SNIPPETS_PER_DAY = 600  # moments kept in every detector; pages read the strain again for the others
MIN_SNIPPETS = 4


def searched_cells(
    job: ScanJob, grid: Grid, detectors: Mapping[str, DetectorScan]
) -> dict[str, NDArray[np.bool_]]:
    """By detector, the cells to keep: a gap found while reading can leave another detector on its own."""
    cells = {ifo: grid.covered(detector.spans) for ifo, detector in detectors.items()}
    if job.selection.include_single or len(cells) == 1:
        return cells
    shared = np.sum(list(cells.values()), axis=0) > 1
    return {ifo: own & shared for ifo, own in cells.items()}


def assemble_scan(
    job: ScanJob,
    manifest: Manifest,
    detectors: Mapping[str, DetectorScan],
    cells: Mapping[str, NDArray[np.bool_]],
    pairs: dict[str, NDArray[np.void]],
    *,
    slides: bool,
) -> Scan:
    grid = Grid(job.start, job.end)
    skips = [skip for detector in detectors.values() for skip in detector.skips]
    for ifo, detector in detectors.items():
        alone = _spans(grid, grid.covered(detector.spans) & ~cells[ifo])
        skips += [Skip(ifo=ifo, start=start, end=end, reason=Reason.ALONE) for start, end in alone]

    searched = {ifo: detector for ifo, detector in detectors.items() if cells[ifo].any()}
    moments = _best_moments(
        searched, pairs, max(MIN_SNIPPETS, SNIPPETS_PER_DAY * (job.end - job.start) // 86400)
    )
    summaries, snippets = {}, {}
    for ifo, detector in searched.items():
        starts, snippets[ifo] = _snippets(ifo, detector, moments)
        quality, whitened = quality_segments(job, ifo), detector.chunks[0].whitened
        summaries[ifo] = DetectorSummary(
            analysed=_spans(grid, cells[ifo]),
            rate=whitened.rate,
            f_high=whitened.f_high,
            vetoed=quality.vetoed,
            hardware_injections=quality.hardware_injections,
            snippet_starts=starts,
        )
    return Scan(
        summary=ScanSummary(
            start=job.start,
            end=job.end,
            classes=manifest.classes,
            thresholds=manifest.thresholds,
            slides=slides,
            detectors=summaries,
            skips=tuple(skips),
        ),
        windows={ifo: detector.windows for ifo, detector in searched.items()},
        triggers={ifo: detector.triggers.table for ifo, detector in searched.items()},
        centred={ifo: detector.centred for ifo, detector in searched.items()},
        pairs=pairs,
        snippets=snippets,
    )


def _spans(grid: Grid, cells: NDArray[np.bool_]) -> list[Span]:
    return [(int(start), int(end)) for start, end in grid.segments(cells)]


def _best_moments(
    detectors: Mapping[str, DetectorScan], pairs: Mapping[str, NDArray[np.void]], count: int
) -> list[int]:
    """Ranks come later, so guess: by turns, the best-matched pairs and the highest scores of each kind."""
    rankings = []
    for name, table in pairs.items():
        zero_lag = np.sort(table[table["shift"] == 0], order="snr")[::-1]
        times = [detectors[ifo].triggers.table["time"] for ifo in name.split(",")]
        rankings += [[times[pair["side"]][pair["lead"]] for pair in zero_lag[first::2]] for first in (0, 1)]
    for detector in detectors.values():
        views = np.concatenate([detector.centred, detector.windows])
        rankings += [
            views["peak_time"][np.argsort(scores)].tolist() for scores in (views["density"], -views["gram"])
        ]
    by_turns = (ranking[place] for place in range(count) for ranking in rankings if place < len(ranking))
    return list(dict.fromkeys(math.floor(time + 0.5) for time in by_turns))[:count]


def _snippets(
    ifo: str, detector: DetectorScan, moments: Sequence[int]
) -> tuple[list[int], NDArray[np.float16]]:
    kept = [
        cut_snippet(ifo, chunk.whitened, chunk.start, moment)
        for moment in moments
        for chunk in detector.chunks
        if chunk.valid_start <= moment < chunk.valid_end
    ]
    samples = np.array([snippet.samples for snippet in kept], dtype=np.float16)
    length = SNIPPET_SECONDS * detector.chunks[0].whitened.rate
    return [int(snippet.start) for snippet in kept], samples.reshape(len(kept), length)
