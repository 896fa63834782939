"""How often a detector makes, on its own, a glitch of a given shape and loudness."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.noise_model import NoiseModel, glitch_weight
from workers.networks.scores import CHIRP, NO_GLITCH, NONE_OF_THE_ABOVE
from workers.scan_record import Scan

SNR_GRID = np.geomspace(6.5, 6656, 21)

# Two triggers are alike when their logarithms differ by about this much...
_FREQUENCY_SCALE = 0.6
_BANDWIDTH_SCALE = 0.25
_AREA_SCALE = 0.45
# ...their sweeps by this much...
_TILT_SCALE = 0.25
# ...and the unit vectors of their class probabilities and latent features by this much.
_CLASS_SCALE = 0.35
_LATENT_SCALE = 0.8

_LOUDNESS_SLOPE = 1.5  # a glitch also vouches for louder ones, by this power of the SNR ratio
_OWN_SECONDS = 2.0  # glitches this close to a trigger may be the same event, so they are not counted

# What is assumed before a campaign has seen much, worth this many seconds of data.
_PRIOR_SECONDS = 1000.0
_PRIOR_SLOPE = 1.0
_PRIOR_RATE = 3e-4  # Hz above the lowest SNR, for a shape of a known glitch class
_PRIOR_SHARE = {CHIRP: 0.03, NO_GLITCH: 0.1, NONE_OF_THE_ABOVE: 0.1}
_OUTLIER_SHARE = 0.5

_STORM_SECONDS = 32.0


@dataclass(frozen=True)
class Rarity:
    """For each trigger of one detector, the rate (Hz) of glitches like it in some detector."""

    log_rates: NDArray[np.float64]  # (triggers, SNR_GRID): of those at least that loud

    def log_rate(self, triggers: NDArray[np.integer], snr: NDArray[np.floating]) -> NDArray[np.float64]:
        position = np.log(snr / SNR_GRID[0]) / np.log(SNR_GRID[1] / SNR_GRID[0])
        left = np.clip(position.astype(int), 0, SNR_GRID.size - 2)
        low, high = self.log_rates[triggers, left], self.log_rates[triggers, left + 1]
        # Glitches too faint to be told from Gaussian noise are assumed to go on getting commoner.
        slope = np.where(position < 0, -_LOUDNESS_SLOPE * np.log(SNR_GRID[1] / SNR_GRID[0]), high - low)
        return low + slope * (position - left)


def rarity(scan: Scan, seen_in: str, made_by: str, noise: NoiseModel, *, network: bool = True) -> Rarity:
    """How often detector `made_by` makes the shapes of the triggers `seen_in` a detector."""
    triggers, views = scan.triggers[seen_in], scan.centred[seen_in]
    glitches = noise.glitches[made_by]
    shapes = _shape_vectors(triggers, views, network)
    known = _shape_vectors(glitches, noise.views[made_by], network)
    vouched = (
        np.minimum(glitches["snr"][:, None] / SNR_GRID, 1) ** _LOUDNESS_SLOPE
        * noise.weights[made_by][:, None]
    )
    half_norms = np.sum(known**2, axis=1) / 2

    counts = np.empty((triggers.size, SNR_GRID.size))
    for first in range(0, triggers.size, 128):
        rows = slice(first, first + 128)
        likeness = np.exp(
            shapes[rows] @ known.T - half_norms - np.sum(shapes[rows] ** 2, axis=1)[:, None] / 2
        )
        likeness[np.abs(triggers["time"][rows, None] - glitches["time"]) < _OWN_SECONDS] = 0
        counts[rows] = likeness @ vouched.astype(np.float32)

    share = _prior_share(scan, views) if network else np.full(triggers.size, 0.3)
    prior = _PRIOR_RATE * share[:, None] * (SNR_GRID / SNR_GRID[0]) ** -_PRIOR_SLOPE
    return Rarity(np.log((counts + _PRIOR_SECONDS * prior) / (noise.seconds[made_by] + _PRIOR_SECONDS)))


def storminess(
    times: NDArray[np.float64], around: NDArray[np.void], ifo: str, noise: NoiseModel
) -> NDArray[np.float64]:
    """Log of how much glitchier than usual a detector is near each time, judged by the triggers `around`."""
    around = np.sort(around, order="time")
    so_far = np.r_[0, glitch_weight(around).cumsum()]
    reach = np.array([-_STORM_SECONDS, -_OWN_SECONDS, _OWN_SECONDS, _STORM_SECONDS])
    nearby = so_far[np.searchsorted(around["time"], times[:, None] + reach)] @ [-1, 1, -1, 1]
    usual = noise.weights[ifo].sum() / max(noise.seconds[ifo], 1) * 2 * (_STORM_SECONDS - _OWN_SECONDS)
    # A few neighbours happen by chance, so only an excess over that counts.
    return np.log(np.maximum(nearby / (usual + 2 * np.sqrt(usual) + 1), 1))


def _shape_vectors(triggers: NDArray[np.void], views: NDArray[np.void], network: bool) -> NDArray[np.float32]:
    parts = [
        np.log(triggers["frequency"] / 100) / _FREQUENCY_SCALE,
        np.log(triggers["bandwidth"] / triggers["frequency"] + 0.01) / _BANDWIDTH_SCALE,
        np.log(triggers["duration"] * triggers["bandwidth"] + 0.5) / _AREA_SCALE,
        triggers["tilt"] / _TILT_SCALE,
    ]
    if network:
        latent = views["latent"].astype(np.float32)
        parts.append(np.sqrt(views["probabilities"].astype(np.float32)) / _CLASS_SCALE)
        parts.append(latent / (np.linalg.norm(latent, axis=1, keepdims=True) + 1e-6) / _LATENT_SCALE)
    return np.column_stack(parts).astype(np.float32)


def _prior_share(scan: Scan, views: NDArray[np.void]) -> NDArray[np.float64]:
    """How far the network takes each trigger for a known kind of glitch."""
    thresholds = scan.summary.thresholds
    by_class = np.array([_PRIOR_SHARE.get(name, 1.0) for name in scan.summary.classes])
    is_outlier = (views["density"] < thresholds.density) | (views["gram"] > thresholds.gram)
    return views["probabilities"] @ by_class * np.where(is_outlier, _OUTLIER_SHARE, 1.0)
