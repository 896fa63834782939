"""One detector's pass through a job: every chunk whitened, transformed, searched and shown to the network."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.coherence import WhitenedChunk
from workers.coincidence.slides import Grid
from workers.coincidence.triggers import TRIGGER, Triggers, distinct, find_triggers
from workers.errors import InputError
from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.views import render_views
from workers.strain.chunks import Chunk
from workers.strain.spec import Skip
from workers.windows import HALF_WINDOW, WindowScorer, grid_centres, within_data

if TYPE_CHECKING:
    from workers.networks.scorer import Scorer


@dataclass(frozen=True)
class InjectedChunk(Chunk):
    """Signals are kept apart from the strain, which alone sets the spectrum and the noise levels."""

    signals: NDArray[np.float64]


@dataclass(frozen=True)
class DetectorScan:
    chunks: list[WhitenedChunk]
    skips: list[Skip]
    windows: NDArray[np.void]
    triggers: Triggers
    centred: NDArray[np.void]  # a window on each trigger

    @property
    def spans(self) -> list[tuple[int, int]]:
        return [(chunk.valid_start, chunk.valid_end) for chunk in self.chunks]

    def within(self, grid: Grid, cells: NDArray[np.bool_]) -> "DetectorScan":
        """Only the windows and triggers in these cells, and each trigger once."""
        edges = np.array(grid.segments(cells)).ravel()
        starts, ends = self.windows["time"] - HALF_WINDOW, self.windows["time"] + HALF_WINDOW
        opened, closed = np.searchsorted(edges, starts, side="right"), np.searchsorted(edges, ends)
        windows = self.windows[(opened % 2 == 1) | (closed > opened)]
        kept = cells[self.triggers.table["cell"] - grid.first]
        kept[kept] = distinct(self.triggers.table[kept])
        triggers = Triggers(self.triggers.table[kept], list(compress(self.triggers.templates, kept)))
        return DetectorScan(self.chunks, self.skips, windows, triggers, self.centred[kept])


def scan_detector(
    pieces: Iterable[Chunk | Skip], scorer: "Scorer", on_seconds: Callable[[int], None]
) -> DetectorScan:
    views = scorer.bundle.manifest.views
    window_scorer = WindowScorer(scorer)
    chunks, skips, found, on_grid = [], [], [], []
    for chunk in pieces:
        if isinstance(chunk, Skip):
            skips.append(chunk)
            on_seconds(chunk.end - chunk.start)
            continue
        try:
            whitened = whiten(chunk.samples, chunk.rate, views)
        except InputError as error:
            skips.append(Skip(ifo=chunk.ifo, start=chunk.valid_start, end=chunk.valid_end, reason=str(error)))
            continue
        planes = q_transform(whitened)
        if isinstance(chunk, InjectedChunk):
            whitened = whiten(
                chunk.samples + chunk.signals, chunk.rate, views, asd=whitened.asd, levels=whitened.levels
            )
            planes = q_transform(whitened, noise=planes)
        triggers = find_triggers(planes, whitened, chunk)
        grid = grid_centres(chunk)
        centres = within_data(np.concatenate([grid, triggers.table["time"]]), chunk)
        window_scorer.add(render_views(planes, centres - chunk.start, views), centres, chunk.start)

        chunks.append(WhitenedChunk(chunk.start, chunk.valid_start, chunk.valid_end, whitened.compact()))
        found.append(triggers)
        on_grid += [True] * grid.size + [False] * triggers.table.size
        on_seconds(chunk.valid_end - chunk.valid_start)

    scored, is_grid = window_scorer.finish(), np.array(on_grid, dtype=bool)
    table = np.concatenate([np.empty(0, TRIGGER), *(each.table for each in found)])
    templates = [template for each in found for template in each.templates]
    return DetectorScan(chunks, skips, scored[is_grid], Triggers(table, templates), scored[~is_grid])
