"""The first paper's reasons to look at a window (its section 4.2)."""

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.noise_model import NoiseModel
from workers.networks.scores import CHIRP, NONE_OF_THE_ABOVE
from workers.results import Flag
from workers.scan_record import Scan
from workers.settings import SearchSettings
from workers.windows import HALF_WINDOW

# Data unlike the training set must not flood the list, so the model's thresholds are tightened until
# they flag at most this share of a detector's windows, or this many if that is more.
MAX_FLAGGED_SHARE = 0.002
MAX_FLAGGED_WINDOWS = 20


class Flagger:
    """Flags the windows of one scan, whether on the grid or centred on triggers."""

    def __init__(self, scan: Scan, noise: NoiseModel, settings: SearchSettings) -> None:
        self._classes = np.array(scan.summary.classes)
        self._density: dict[str, float] = {}
        self._gram: dict[str, float] = {}
        self._unclassified: dict[str, NDArray[np.float64]] = {}
        for ifo in scan.summary.detectors:
            allowed = max(MAX_FLAGGED_WINDOWS, MAX_FLAGGED_SHARE * noise.gram[ifo].sum())
            density = min(scan.summary.thresholds.density, noise.score_exceeded_by(ifo, "density", allowed))
            gram = max(scan.summary.thresholds.gram, noise.score_exceeded_by(ifo, "gram", allowed))
            self._density[ifo] = density if settings.density_threshold is None else settings.density_threshold
            self._gram[ifo] = gram if settings.gram_threshold is None else settings.gram_threshold
            windows = np.concatenate([scan.windows[ifo], scan.centred[ifo]])
            self._unclassified[ifo] = windows["peak_time"][self.classes(windows) == NONE_OF_THE_ABOVE]

    def classes(self, windows: NDArray[np.void]) -> NDArray[np.str_]:
        return self._classes[windows["probabilities"].argmax(axis=1)]

    def flags(self, ifo: str, windows: NDArray[np.void]) -> dict[Flag, NDArray[np.bool_]]:
        classes = self.classes(windows)
        in_both = classes == NONE_OF_THE_ABOVE
        elsewhere = np.concatenate(
            [[], *(times for other, times in self._unclassified.items() if other != ifo)]
        )
        in_both[in_both] = (np.abs(windows["peak_time"][in_both, None] - elsewhere) <= HALF_WINDOW).any(
            axis=1
        )
        return {
            Flag.DENSITY: windows["density"] < self._density[ifo],
            Flag.GRAM: windows["gram"] > self._gram[ifo],
            Flag.CHIRP: classes == CHIRP,
            Flag.NONE_OF_THE_ABOVE: in_both,
        }
