"""Where a picture lies on the map, and how dense the training set is round it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from workers.outliers.density import DensityGrid

MAX_ANCHORS = 8000
_PLACING_NEIGHBOURS = 15
_DISTANCE_NEIGHBOURS = 5
_DISTANCE_WEIGHT = 20.0


class LatentMap:
    """Training pictures ("anchors") with their latent features and their places on the map.

    Every result is a continuous function of one picture's features, so rounding cannot make it jump.
    """

    def __init__(self, arrays: Mapping[str, NDArray], known: NDArray[np.bool_]) -> None:
        """`known` says, for each class, whether to be near its pictures is to be ordinary."""
        self._projection = arrays["map/projection"].astype(np.float64)
        self._anchors = self._project(arrays["map/latent"])
        self._norms = np.square(self._anchors).sum(axis=1)
        self._points = arrays["map/points"]
        self._penalty = np.where(known[arrays["map/labels"]], 0, np.inf)
        self._grid = DensityGrid(arrays["map/grid"], arrays["map/extent"])
        self._anchor_density = self._grid.at(self._points)

    def _project(self, latent: NDArray[np.floating]) -> NDArray[np.float64]:
        return latent.astype(np.float64) @ self._projection

    def place(self, latent: NDArray[np.float32]) -> tuple[NDArray[np.float32], ...]:
        """Map position (n, 2), log density on the map, and log density that also sees latent distance."""
        features = self._project(latent)
        squares = np.square(features).sum(axis=1)[:, None] - 2 * features @ self._anchors.T + self._norms
        nearest, weights = _neighbour_weights(squares, min(_PLACING_NEIGHBOURS, len(self._anchors) - 1))
        position = np.einsum("nk,nkd->nd", weights, self._points[nearest])
        # Not the density at `position`, which can fall in the void between two clusters.
        around = (weights * self._anchor_density[nearest]).sum(axis=1)
        count = min(_DISTANCE_NEIGHBOURS, np.isfinite(self._penalty).sum())
        distance = np.partition(squares + self._penalty, count - 1, axis=1)[:, :count].mean(axis=1)
        density = around - _DISTANCE_WEIGHT * 0.5 * np.log1p(np.maximum(distance, 0))
        return position.astype(np.float32), self._grid.at(position), density.astype(np.float32)


def _neighbour_weights(squares: NDArray[np.float64], count: int) -> tuple[NDArray[np.intp], NDArray]:
    """Each row's nearest anchors, with weights that fall to zero at the first anchor left out."""
    nearest = np.argpartition(squares, count, axis=1)[:, : count + 1]
    distances = np.sqrt(np.maximum(np.take_along_axis(squares, nearest, axis=1), 0))
    weights = np.square(distances[:, -1:] - distances[:, :-1]) + 1e-12
    return nearest[:, :-1], weights / weights.sum(axis=1, keepdims=True)


def map_arrays(
    latent: NDArray[np.float32], labels: NDArray[np.intp], points: NDArray[np.float32]
) -> dict[str, NDArray]:
    """What a bundle stores of its anchors: their features, class indices and map positions."""
    residuals = latent.astype(np.float64)
    for label in np.unique(labels):
        residuals[labels == label] -= residuals[labels == label].mean(axis=0)
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(latent))
    grid = DensityGrid.estimate(points)
    return {
        "map/latent": latent.astype(np.float16),
        "map/projection": (axes / np.sqrt(variances + 0.01 * variances.mean() + 1e-12)).astype(np.float32),
        "map/labels": labels.astype(np.int16),
        "map/points": points,
        "map/grid": grid.log_density,
        "map/extent": grid.extent,
    }
