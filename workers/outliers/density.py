"""The density of training pictures on the map, kept as a grid."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

BANDWIDTH = 0.3
GRID_SIZE = 300
LOWEST_LOG_DENSITY = -30.0
_MARGIN = 5 * BANDWIDTH


@dataclass(frozen=True)
class DensityGrid:
    log_density: NDArray[np.float32]  # (y, x)
    extent: NDArray[np.float64]  # [[x, y] of the first node, [x, y] of the last]

    @classmethod
    def estimate(cls, points: NDArray[np.float32]) -> "DensityGrid":
        """Gaussian kernel density of (n, 2) points. The kernel separates, so this is one matrix product."""
        extent = np.array([points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN], dtype=np.float64)
        offsets = np.linspace(extent[0], extent[1], GRID_SIZE)[:, None, :] - points
        along_x, along_y = np.exp(-0.5 * (offsets / BANDWIDTH) ** 2).transpose(2, 0, 1)
        density = along_y @ along_x.T / (2 * np.pi * BANDWIDTH**2 * len(points))
        return cls(np.log(np.maximum(density, np.exp(LOWEST_LOG_DENSITY))).astype(np.float32), extent)

    def at(self, positions: NDArray[np.floating]) -> NDArray[np.float32]:
        """Log density at (n, 2) positions."""
        x, y = ((positions - self.extent[0]) / (self.extent[1] - self.extent[0])).T
        nodes = [y * (self.log_density.shape[0] - 1), x * (self.log_density.shape[1] - 1)]
        return ndimage.map_coordinates(self.log_density, nodes, order=1, cval=LOWEST_LOG_DENSITY)
