"""Scored windows: which 2 s pictures the network is shown, and the table of what it says."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from workers.networks.recipes import RECIPES
from workers.networks.scores import LATENT_SIZE
from workers.spectrograms.settings import WINDOW_SECONDS
from workers.spectrograms.views import Views
from workers.strain.chunks import Chunk
from workers.strain.spec import EDGE_SECONDS

if TYPE_CHECKING:
    from workers.networks.scorer import Scorer

HALF_WINDOW = WINDOW_SECONDS / 2


def window_dtype(classes: int) -> np.dtype:
    return np.dtype(
        [
            ("time", "f8"),  # GPS of the centre
            ("peak_time", "f8"),
            ("peak_snr", "f4"),
            ("peak_frequency", "f4"),
            ("q", "f4"),
            ("probabilities", "f2", (classes,)),
            ("latent", "f2", (LATENT_SIZE,)),
            ("position", "f4", (2,)),
            ("map_density", "f4"),
            ("density", "f4"),
            ("gram", "f4"),
        ]
    )


def grid_centres(chunk: Chunk) -> NDArray[np.float64]:
    """Centres of the windows, starting on even GPS seconds, that cover a chunk's valid span."""
    first = chunk.valid_start - chunk.valid_start % WINDOW_SECONDS
    return np.arange(first, chunk.valid_end, WINDOW_SECONDS, dtype=np.float64) + HALF_WINDOW


def within_data(centres: NDArray[np.float64], chunk: Chunk) -> NDArray[np.float64]:
    """Move windows inward from the ends of the data, where a half-blank picture would be an outlier."""
    margin = EDGE_SECONDS + HALF_WINDOW
    return np.clip(centres, chunk.start + margin, chunk.start + chunk.samples.size / chunk.rate - margin)


class WindowScorer:
    """Scores pictures chunk by chunk, holding a few back so that the network's batches are full."""

    def __init__(self, scorer: "Scorer") -> None:
        manifest = scorer.bundle.manifest
        self._scorer = scorer
        self._batch = RECIPES[manifest.recipe].scoring_batch
        self._dtype = window_dtype(len(manifest.classes))
        self._waiting = np.empty((0, manifest.views.rows, manifest.views.columns), dtype=np.float32)
        self._unscored = np.empty(0, self._dtype)
        self._scored = [self._unscored]

    def add(self, views: Views, centres: NDArray[np.float64], chunk_start: int) -> None:
        rows = np.zeros(centres.size, self._dtype)
        rows["time"], rows["peak_time"] = centres, chunk_start + views.peak_time
        rows["peak_snr"], rows["peak_frequency"], rows["q"] = views.peak_snr, views.peak_frequency, views.q
        self._unscored = np.concatenate([self._unscored, rows])
        self._waiting = np.concatenate([self._waiting, views.energy])
        self._score(self._unscored.size // self._batch * self._batch)

    def finish(self) -> NDArray[np.void]:
        """Every window, in the order added."""
        self._score(self._unscored.size)
        return np.concatenate(self._scored)

    def _score(self, count: int) -> None:
        if not count:
            return
        rows, scores = self._unscored[:count], self._scorer.score(self._waiting[:count])
        for name, values in vars(scores).items():
            rows[name] = np.minimum(values, np.finfo(rows[name].dtype).max)
        self._scored.append(rows)
        self._unscored, self._waiting = self._unscored[count:], self._waiting[count:]
