"""Outlier thresholds that flag a stated fraction of an ordinary search's windows."""

import numpy as np
from numpy.typing import NDArray

GLITCHY_SHARE = 1 / 30  # of 2 s windows: a glitch a minute


def threshold(unusualness: NDArray[np.floating], quiet: NDArray[np.bool_], *, fraction: float) -> float:
    """The value that `fraction` of windows exceed, once `quiet` ones are as common as in a search."""
    weights = np.where(
        quiet, (1 - GLITCHY_SHARE) / max(quiet.sum(), 1), GLITCHY_SHARE / max((~quiet).sum(), 1)
    )
    return float(np.quantile(unusualness, 1 - fraction, weights=weights, method="inverted_cdf"))
