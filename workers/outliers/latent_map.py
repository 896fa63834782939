"""Where a picture lies on the map, and how dense the training set is round it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from workers.outliers.density import DensityGrid
from workers.outliers.roles import ClassRoles

_PLACING_NEIGHBOURS = 15
_DISTANCE_NEIGHBOURS = 3
_TEMPERATURE = 2.5
_DIRECTION_WEIGHT = 0.3
_ORDINARY_SQUARE = 0.01  # squared distance below which a picture is as good as a training one
_TAIL_POWER = 8.0  # density falls as the squared distance to this power


class Placement(NamedTuple):
    position: NDArray[np.float32]  # (n, 2)
    map_density: NDArray[np.float32]
    density: NDArray[np.float32]


def coordinates(latent: NDArray[np.float32], logits: NDArray[np.float32], roles: ClassRoles) -> NDArray:
    """Latent features in coordinates where distance means unlikeness, not a difference in loudness.

    These are the roots of softened class probabilities, and the latent vector's direction. The direction
    of an empty picture is noise, so it is shrunk as the picture looks empty.
    """
    exact, features = logits.astype(np.float64), latent.astype(np.float64)
    direction = features / (np.linalg.norm(features, axis=1, keepdims=True) + 1e-6)
    visible = np.sqrt(softmax(exact, axis=1)[:, ~roles.quiet].sum(axis=1, keepdims=True))
    return np.hstack(
        [np.sqrt(softmax(exact / _TEMPERATURE, axis=1)), _DIRECTION_WEIGHT * visible * direction]
    )


class LatentMap:
    """Training pictures ("anchors") with their coordinates and their places on the map.

    Every result is a continuous function of one picture's features, so rounding cannot make it jump.
    """

    def __init__(self, arrays: Mapping[str, NDArray]) -> None:
        self._roles = ClassRoles.from_arrays(arrays)
        anchors = arrays["map/coordinates"].astype(np.float64)
        self._minus_twice = np.ascontiguousarray(-2 * anchors.T)
        self._norms = np.square(anchors).sum(axis=1)
        self._points = arrays["map/points"]
        self._unknown = ~self._roles.known[arrays["map/labels"]]
        self._grid = DensityGrid(arrays["map/grid"], arrays["map/extent"])
        self._anchor_density = self._grid.at(self._points)

    def place(self, latent: NDArray[np.float32], logits: NDArray[np.float32]) -> Placement:
        """Put each picture among its nearest anchors; its density falls with the distance to known ones."""
        features = coordinates(latent, logits, self._roles)
        squares = features @ self._minus_twice
        squares += self._norms
        squares += np.square(features).sum(axis=1, keepdims=True)
        nearest, weights = _neighbour_weights(squares, min(_PLACING_NEIGHBOURS, len(self._norms) - 1))
        position = np.einsum("nk,nkd->nd", weights, self._points[nearest])
        # Not the density at `position`, which can fall in the void between two clusters.
        around = (weights * self._anchor_density[nearest]).sum(axis=1)

        squares[:, self._unknown] = np.inf
        count = min(_DISTANCE_NEIGHBOURS, (~self._unknown).sum())
        squares.partition(count - 1, axis=1)
        density = around - _TAIL_POWER * np.log1p(squares[:, :count].mean(axis=1) / _ORDINARY_SQUARE)
        return Placement(position.astype(np.float32), self._grid.at(position), density.astype(np.float32))


def _neighbour_weights(squares: NDArray[np.float64], count: int) -> tuple[NDArray[np.intp], NDArray]:
    """Each row's nearest anchors, with weights that fall to zero at the first anchor left out."""
    nearest = np.argpartition(squares, count, axis=1)[:, : count + 1]
    distances = np.sqrt(np.maximum(np.take_along_axis(squares, nearest, axis=1), 0))
    weights = np.square(distances[:, -1:] - distances[:, :-1]) + 1e-18
    return nearest[:, :-1], weights / weights.sum(axis=1, keepdims=True)


def map_arrays(
    anchors: NDArray[np.floating], labels: NDArray[np.intp], points: NDArray[np.float32]
) -> dict[str, NDArray]:
    """What a bundle stores of its anchors, given their `coordinates`, class indices and map positions."""
    grid = DensityGrid.estimate(points)
    return {
        "map/coordinates": anchors.astype(np.float16),
        "map/labels": labels.astype(np.int16),
        "map/points": points,
        "map/grid": grid.log_density,
        "map/extent": grid.extent,
    }
