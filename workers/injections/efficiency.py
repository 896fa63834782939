"""The share of injections found against amplitude, and the limits on event rates that follow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import special

from workers.injections.results import Measured
from workers.injections.settings import ONE_PER_YEAR, Amplitude
from workers.injections.sigmoid import Array, Posterior, Sigmoid, fit_sigmoid
from workers.results import Flag

Axis = Amplitude
Criterion = float | Flag  # a false-alarm rate in Hz, or one of the first paper's flags in both detectors

MAX_POINTS = 14
MAX_GRID_POINTS = 100
FEWEST_TO_BRACKET = 5  # injections on each side of a quoted point
FALL_CHANCE = 0.003  # at most, that a curve which never falls is said to
LEAST_USEFUL_EFFICIENCY = 0.05


@dataclass(frozen=True)
class Point:
    """Injections of about one amplitude. `low` and `high` are Wilson's 68% interval."""

    amplitude: float
    found: int
    total: int
    efficiency: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A median with its 68% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """One waveform's efficiency.

    Attributes
    ----------
    half, ninety
        Where 50% and 90% of all injections are found; None unless the injections bracket that.
    falls
        Louder injections are found less often than quieter ones. The fit then covers only the rise.
    """

    axis: Axis
    points: tuple[Point, ...] = ()
    fit: Sigmoid | None = None
    half: Estimate | None = None
    ninety: Estimate | None = None
    falls: bool = False

    @property
    def found(self) -> int:
        return sum(point.found for point in self.points)

    @property
    def total(self) -> int:
        return sum(point.total for point in self.points)


def is_found(measured: Measured, criterion: Criterion) -> bool:
    if isinstance(criterion, Flag):
        return criterion in measured.flagged_in_both
    return measured.far is not None and measured.far <= criterion


def axes(measured: Sequence[Measured], *, scaled_by: Amplitude) -> tuple[Axis, ...]:
    """The amplitudes against which one waveform's efficiency describes isotropic sources.

    Scaling by SNR gives the worst sky positions the highest hrss. Likewise, scaling mergers by hrss brings
    the worst inclinations nearest, so hrss and distance both hold only where one fixes the other.
    """
    if scaled_by == "snr":
        return ("snr",)
    products = [one.hrss * one.distance for one in measured if one.distance is not None]
    if len(products) == len(measured) > 1 and math.isclose(min(products), max(products), rel_tol=1e-6):
        return ("hrss", "snr", "distance")
    return ("hrss", "snr") if scaled_by == "hrss" else ("distance", "snr")


def binomial_interval(found: int, total: int) -> tuple[float, float]:
    """Wilson's interval at one standard deviation."""
    reach = math.sqrt(found * (total - found) / total + 0.25)
    return (found + 0.5 - reach) / (total + 1), (found + 0.5 + reach) / (total + 1)


def efficiency(measured: Sequence[Measured], criterion: Criterion, axis: Axis) -> Curve:
    """The curve of one waveform's injections, in whatever order, against one of its `axes`."""
    direction = -1 if axis == "distance" else 1
    pairs = sorted(
        # A signal wholly outside the band has no SNR, which a logarithm cannot take.
        (direction * math.log(max(amplitude, 0.01) if axis == "snr" else amplitude), is_found(one, criterion))
        for one in measured
        if (amplitude := getattr(one, axis)) is not None
    )
    if not pairs:
        return Curve(axis)
    loudness, found = np.array([pair[0] for pair in pairs]), np.array([pair[1] for pair in pairs])
    edges = _bin_edges(loudness)
    points = [_point(direction * loudness[a:b], found[a:b]) for a, b in pairwise(edges)][::direction]
    rise = _end_of_rise(found, edges)
    falls = rise < len(found)
    if len(points) < 2 or not found.any() or found.all():
        return Curve(axis, tuple(points), falls=falls)
    posterior = fit_sigmoid(loudness[:rise], found[:rise])
    half, ninety = (
        _bracketed(posterior, level, loudness[:rise], found[:rise], direction) for level in (0.5, 0.9)
    )
    return Curve(axis, tuple(points), posterior.sigmoid(direction), half, ninety, falls)


def rate_limits(curve: Curve, *, live_time: float, candidates: int) -> list[tuple[float, float]]:
    """Amplitudes, and the 90% upper limit on the yearly rate of such events at each.

    Each of the `candidates` that passed the curve's criterion in `live_time` seconds counts as a possible
    signal, so the limit errs on the high side. Nothing is given beyond the injected amplitudes.
    """
    if not curve.points or live_time <= 0:
        return []
    amplitudes = np.array([point.amplitude for point in curve.points])
    if curve.fit is None or curve.falls or curve.half is None:
        shares = np.array([point.efficiency for point in curve.points])
    else:
        amplitudes = np.geomspace(amplitudes[0], amplitudes[-1], 60)
        shares = curve.fit(amplitudes)
    per_year = special.gammaincinv(candidates + 1, 0.9) / (live_time * ONE_PER_YEAR)
    useful = shares >= LEAST_USEFUL_EFFICIENCY
    return list(zip(amplitudes[useful].tolist(), (per_year / shares[useful]).tolist(), strict=True))


def _bin_edges(loudness: Array) -> list[int]:
    """Positions in the sorted injections: a bin for each value of a grid, or else bins of equal counts."""
    steps = np.flatnonzero(np.diff(loudness) > 1e-6) + 1
    if len(steps) >= min(MAX_GRID_POINTS, len(loudness) / 2):
        bins = int(np.clip(len(loudness) // 10, 2, MAX_POINTS))
        wanted = np.arange(1, bins) * len(loudness) // bins
        steps = np.unique(steps[np.minimum(np.searchsorted(steps, wanted), len(steps) - 1)])
    return [0, *steps.tolist(), len(loudness)]


def _point(logs: Array, found: NDArray[np.bool_]) -> Point:
    hits, total = int(found.sum()), len(found)
    return Point(math.exp(logs.mean()), hits, total, hits / total, *binomial_interval(hits, total))


def _end_of_rise(found: NDArray[np.bool_], edges: list[int]) -> int:
    """Where the loudest injections start to be found less often than those before, by Fisher's exact test."""
    spans = list(combinations(edges[:-1][:: math.ceil(len(edges) / 20)], 2))
    before = np.append(0, np.cumsum(found))
    chances = []
    for start, split in spans:
        total, hits, loud = len(found) - start, before[-1] - before[start], len(found) - split
        as_few = np.arange(max(0, loud - (total - hits)), before[-1] - before[split] + 1)
        ways = _log_choose(hits, as_few) + _log_choose(total - hits, loud - as_few)
        chances.append(np.exp(ways - _log_choose(total, loud)).sum())
    if spans and min(chances) * len(spans) < FALL_CHANCE:
        return spans[int(np.argmin(chances))][1]
    return len(found)


def _log_choose(n: int, k: NDArray[np.int_] | int) -> Array:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def _bracketed(
    posterior: Posterior, level: float, loudness: Array, found: NDArray[np.bool_], direction: int
) -> Estimate | None:
    """The crossing, if its interval lies among the injections and they do pass `level` on the way."""
    low, median, high = posterior.crossing(level)
    quieter, louder = found[loudness < median], found[loudness >= median]
    if min(len(quieter), len(louder)) < FEWEST_TO_BRACKET or low < loudness[0] or high > loudness[-1]:
        return None
    if quieter.mean() >= level or max(louder.mean(), louder[len(louder) // 2 :].mean()) < level:
        return None
    return Estimate(math.exp(direction * median), *sorted(math.exp(direction * end) for end in (low, high)))
