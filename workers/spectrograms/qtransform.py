"""The multi-Q transform, written once for NumPy and CuPy arrays."""

import math
from dataclasses import dataclass

from array_api_compat import array_namespace, device, is_numpy_array
from scipy import fft as cpu_fft

from workers.spectrograms.conditioning import Whitened
from workers.spectrograms.row_fft import Array, inverse_fft_rows
from workers.spectrograms.settings import QRANGE, VIEW_FRANGE
from workers.spectrograms.tiling import Plane, RowGroup, highest_frequency, plane_qs, tile_plane

SNR_SQUARED_PER_ENERGY = 2 * math.log(2)  # energies are in units of the median, which is ln 2 of the mean


@dataclass(frozen=True)
class QPlane:
    """Tile energies of one Q. Tile `k` of `n` in a row is centred `k / n` of the way through the data."""

    tiling: Plane
    energies: tuple[Array, ...]  # one (rows, tiles) float32 array per row group, divided by each row's median
    levels: tuple[Array, ...]  # (rows,) per group: each row's median over that of perfectly white noise


@dataclass(frozen=True)
class QScan:
    """Every plane of one chunk."""

    planes: tuple[QPlane, ...]
    duration: float
    edge: float  # s at each end that the taper has altered


def q_transform(
    whitened: Whitened,
    *,
    qrange: tuple[float, float] = QRANGE,
    frange: tuple[float, float] = (VIEW_FRANGE[0], math.inf),
    noise: QScan | None = None,
) -> QScan:
    """Transform whitened data, taking each plane as high as `frange`, the valid band and its Q allow.

    Rows are divided by their own medians, or by those of `noise`: the same chunk without injections.
    """
    fft = cpu_fft if is_numpy_array(whitened.samples) else array_namespace(whitened.samples).fft
    spectrum = fft.rfft(whitened.samples)
    planes = []
    for index, q in enumerate(plane_qs(qrange)):
        top = min(frange[1], whitened.f_high, highest_frequency(q, whitened.rate))
        tiling = tile_plane(q, (frange[0], top), whitened.duration, whitened.rate)
        levels = noise.planes[index].levels if noise else (None,) * len(tiling.groups)
        rows = [
            _transform_rows(spectrum, group, level, whitened.edge / whitened.duration)
            for group, level in zip(tiling.groups, levels, strict=True)
        ]
        planes.append(QPlane(tiling, *map(tuple, zip(*rows, strict=True))))
    return QScan(tuple(planes), whitened.duration, whitened.edge)


def _transform_rows(
    spectrum: Array, group: RowGroup, level: Array | None, edge_fraction: float
) -> tuple[Array, Array]:
    xp, where = array_namespace(spectrum), device(spectrum)
    windowed = (
        spectrum[bins] * xp.asarray(window, device=where)
        for bins, window in zip(group.bins, group.windows, strict=True)
    )
    # The rows are not centred on zero frequency first: that would change only their phase.
    energy = xp.abs(inverse_fft_rows(windowed, len(group.bins), group.tiles, like=spectrum))
    energy *= energy
    if level is None:
        skip = int(edge_fraction * group.tiles)
        level = _row_medians(energy[:, skip : group.tiles - skip]) / math.log(2)
    energy *= 1 / xp.clip(level * math.log(2), min=1e-12)[:, None]
    return energy, level


def _row_medians(energy: Array) -> Array:
    """Exact medians of rows of even length."""
    xp, half = array_namespace(energy), energy.shape[1] // 2
    # Partitioning is several times faster than sorting, but the array API standard lacks it.
    ordered = xp.partition(energy, half, axis=1) if hasattr(xp, "partition") else xp.sort(energy, axis=1)
    return (xp.max(ordered[:, :half], axis=1) + ordered[:, half]) / 2
