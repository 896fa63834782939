"""Drawing events from strain with the search's own conditioning, Q-transform and views."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workers.networks.events import to_bytes
from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.settings import WINDOW_SECONDS, ViewSettings
from workers.spectrograms.views import render_views


def draw_strips(
    samples: NDArray[np.float64], rate: int, centres: Sequence[float], views: ViewSettings
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """A picture of two windows' length round each centre (s from the start), and its loudest tile's SNR."""
    scan = q_transform(whiten(samples, rate, views))
    wide = views.model_copy(update={"columns": 2 * views.columns})
    drawn = render_views(scan, centres, wide, duration=2 * WINDOW_SECONDS)
    return to_bytes(drawn.energy), drawn.peak_snr
