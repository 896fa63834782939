"""A few whitened seconds round a candidate, and the pictures that pages draw from them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from workers.results import Snippet
from workers.spectrograms.conditioning import DEFAULT_VIEWS, Whitened, cut, whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.settings import VIEW_FRANGE, ViewSettings
from workers.spectrograms.views import column_offsets, render_views, row_frequencies
from workers.strain.chunks import chunk_around
from workers.strain.spec import EDGE_SECONDS, ScanJob

SNIPPET_SECONDS = 8
PAGE_VIEWS = ViewSettings(rows=160, columns=256)


@dataclass(frozen=True)
class SnippetView:
    times: NDArray[np.float64]  # s from the centre
    frequencies: NDArray[np.float64]
    energy: NDArray[np.float32]  # (frequencies, times), in units of the noise's median
    q: float


def cut_snippet(ifo: str, whitened: Whitened, chunk_start: int, gps: float) -> Snippet:
    start = math.floor(gps + 0.5) - SNIPPET_SECONDS // 2
    edge = EDGE_SECONDS * whitened.rate
    first = (start - chunk_start) * whitened.rate - edge
    samples = cut(whitened.samples[edge:-edge], first, SNIPPET_SECONDS * whitened.rate)
    return Snippet(ifo, start, whitened.rate, samples, whitened.f_high)


def snippet_from_strain(
    job: ScanJob, ifo: str, gps: float, settings: ViewSettings = DEFAULT_VIEWS
) -> Snippet | None:
    """Read and whiten again what a scan did not keep. None if the detector has no data there."""
    chunk = chunk_around(job, ifo, gps)
    if chunk is None:
        return None
    return cut_snippet(ifo, whiten(chunk.samples, chunk.rate, settings), chunk.start, gps)


def snippet_view(snippet: Snippet, gps: float, duration: float) -> SnippetView:
    whitened = Whitened(snippet.samples, snippet.rate, snippet.f_high, asd=np.empty(0))
    scan = q_transform(whitened, frange=VIEW_FRANGE)
    # So few seconds have no reliable median of their own, and they are white already.
    planes = tuple(
        replace(
            plane,
            energies=tuple(e * level[:, None] for e, level in zip(plane.energies, plane.levels, strict=True)),
        )
        for plane in scan.planes
    )
    views = render_views(replace(scan, planes=planes), gps - snippet.start, PAGE_VIEWS, duration=duration)
    times = column_offsets(PAGE_VIEWS.columns, duration)
    return SnippetView(times, row_frequencies(PAGE_VIEWS.rows), views.energy[0], float(views.q[0]))
