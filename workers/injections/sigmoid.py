"""The chance of being found, as a sigmoid in log amplitude that levels off at a plateau.

The curve is ``plateau * logistic(z) ** skew``. The skew matters: over the sky, efficiency rises sharply and
then nears its plateau slowly, and a symmetric curve would misplace the 90% point.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Array = NDArray[np.float64]

# Normal priors on ln width, ln skew and logit plateau. They matter only where injections are few.
_PRIOR_MEANS = (np.log(0.2), 0.7, 3.5)
_PRIOR_WIDTHS = (1.0, 1.2, 2.0)
_CHANCE_FIND = 1e-3  # noise can be mistaken for the faintest injection, and must not drag the fit
_CELL = 0.02  # of log amplitude, within which injections are pooled
_DRAWS, _FINAL_DRAWS, _DEGREES = 500, 3000, 5


@dataclass(frozen=True)
class Sigmoid:
    """`midpoint` is the amplitude at half the plateau; `direction` is -1 where less is louder."""

    midpoint: float
    width: float
    skew: float
    plateau: float
    direction: int = 1

    def __call__(self, amplitudes: ArrayLike) -> Array:
        offsets = self.direction * np.log(np.asarray(amplitudes) / self.midpoint)
        return _curve(offsets, self.width, self.skew, self.plateau)


@dataclass(frozen=True)
class Posterior:
    """Weighted draws, (n, 4), of the midpoint in loudness, ln width, ln skew and logit plateau."""

    draws: Array
    weights: Array

    def sigmoid(self, direction: int) -> Sigmoid:
        midpoint, *shape = _natural(self.weights @ self.draws)
        width, skew, plateau = (float(value) for value in shape)
        return Sigmoid(float(np.exp(direction * midpoint)), width, skew, plateau, direction)

    def crossing(self, level: float) -> tuple[float, float, float]:
        """The 16th, 50th and 84th percentiles of the loudness that reaches `level`; infinite if none does."""
        midpoint, width, skew, plateau = _natural(self.draws.T)
        reached = special.logit(np.minimum(level / plateau, 1) ** (1 / skew))
        loudness = midpoint + width * (reached - _half_way(skew))
        low, median, high = np.quantile(
            loudness, special.ndtr([-1, 0, 1]), weights=self.weights, method="inverted_cdf"
        )
        return float(low), float(median), float(high)


def fit_sigmoid(loudness: Array, found: NDArray[np.bool_]) -> Posterior:
    """Sample the posterior by importance, closing in from the prior. The same data give the same draws.

    Unlike a best fit with its curvature, this holds when the data jump from none found to all found.

    Parameters
    ----------
    loudness
        Log amplitude, sorted.
    """
    size = max(_CELL, np.ptp(loudness) / 200)
    _, cells, totals = np.unique((loudness - loudness[0]) // size, return_inverse=True, return_counts=True)
    levels, hits = np.bincount(cells, loudness) / totals, np.bincount(cells, found)
    prior_mean = np.array([np.median(loudness), *_PRIOR_MEANS])
    prior_width = np.array([np.ptp(loudness) / 2 + 0.5, *_PRIOR_WIDTHS])

    def weigh(mean: Array, root: Array, count: int) -> tuple[Array, Array]:
        steps, density = (part[:count] for part in _student_steps())
        draws = mean + steps @ root.T
        prior = -0.5 * np.sum(((draws - prior_mean) / prior_width) ** 2, axis=1)
        midpoint, *shape = _natural(draws.T[..., None])
        chance = _CHANCE_FIND + (1 - _CHANCE_FIND) * _curve(levels - midpoint, *shape)
        return draws, prior - density + np.log(chance) @ hits + np.log1p(-chance) @ (totals - hits)

    mean, root, settled = prior_mean, np.diag(prior_width), 0
    for _ in range(30):
        draws, log_weights = weigh(mean, root, _DRAWS)
        # Flatten the weights until a tenth of the draws count, so that no step overshoots.
        power = 1.0
        while np.sum((weights := special.softmax(power * log_weights)) ** 2) > 10 / _DRAWS:
            power *= 0.7
        mean, root = weights @ draws, np.linalg.cholesky(np.cov(draws.T, aweights=weights))
        if (settled := settled + (power == 1)) == 2:
            break
    draws, log_weights = weigh(mean, root, _FINAL_DRAWS)
    return Posterior(draws, special.softmax(log_weights))


@cache
def _student_steps() -> tuple[Array, Array]:
    """Fixed draws from a four-dimensional Student distribution, with their log density."""
    rng = np.random.default_rng(0)
    steps = rng.standard_normal((_FINAL_DRAWS, 4))
    steps /= np.sqrt(rng.chisquare(_DEGREES, (_FINAL_DRAWS, 1)) / _DEGREES)
    return steps, -(_DEGREES + 4) / 2 * np.log1p(np.sum(steps**2, axis=1) / _DEGREES)


def _natural(parameters: Array) -> tuple[Array, Array, Array, Array]:
    width, skew, odds = np.clip(parameters[1], -8, 4), np.clip(parameters[2], -4, 8), parameters[3]
    return parameters[0], np.exp(width), np.exp(skew), special.expit(np.clip(odds, -20, 20))


def _half_way(skew: Array | float) -> Array:
    return special.logit(0.5 ** (1 / skew))


def _curve(offsets: Array, width: Array | float, skew: Array | float, plateau: Array | float) -> Array:
    falling = np.exp(np.clip(-offsets / width - _half_way(skew), -50, 500))
    return plateau * np.exp(-np.minimum(skew * np.log1p(falling), 50))
