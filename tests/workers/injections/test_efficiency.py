"""Efficiencies and adaptive rounds, against made-up searches whose true curves are known."""

import random
from functools import cache

import numpy as np
import pytest
from scipy import optimize, special, stats

from workers.injections.draw import draw_round
from workers.injections.efficiency import axes, binomial_interval, efficiency, is_found, rate_limits
from workers.injections.families import Merger, SineGaussian
from workers.injections.results import Measured
from workers.injections.settings import InjectionSettings
from workers.results import Flag

FAR = 1e-8
YEAR = 365.25 * 86400
TONE = SineGaussian(frequency=235, q=9)


def logistic(ratio):
    return 0.97 * special.expit(np.log(ratio) / 0.1)


@cache
def responses():
    """Of one detector, to elliptical waves from all over the sky, relative to the median."""
    cosine, alpha, phi, psi = stats.qmc.Sobol(4, seed=1).random(1024).T * [[1], [1], [np.pi], [np.pi]]
    even, odd = (1 + cosine**2) / 2 * np.cos(2 * phi), cosine * np.sin(2 * phi)
    plus, cross = (
        even * np.cos(2 * psi) - odd * np.sin(2 * psi),
        even * np.sin(2 * psi) + odd * np.cos(2 * psi),
    )
    response = np.hypot(plus * (1 + alpha**2) / 2, cross * alpha) / np.hypot((1 + alpha**2) / 2, alpha)
    return response / np.median(response)


def over_the_sky(ratio):
    """Not of the fitted form."""
    grid = np.geomspace(0.05, 100, 80)
    return np.interp(np.log(ratio), np.log(grid), logistic(np.outer(grid, responses())).mean(axis=1))


def outcomes(ratios, chances, rng):
    found = rng.random(len(ratios)) < chances
    return [
        Measured(TONE.label, 1e-22 * ratio, 10 / ratio, 10 * ratio, FAR if hit else None)
        for ratio, hit in zip(ratios, found, strict=True)
    ]


def campaign(truth, *, half=1e-22, **fields):
    """Every round of a campaign on a search whose curve is `truth` of the amplitude over `half`."""
    settings = InjectionSettings(waveforms=fields.pop("waveforms", (TONE,)), far=FAR, **fields)
    rng, measured = np.random.default_rng(settings.seed), []
    for index in range(settings.rounds):
        values = np.array([one.value for one in draw_round(settings, index, measured)])
        ratios = half / values if settings.amplitude == "distance" else values / half
        measured += [
            Measured(settings.waveforms[0].label, *amplitudes, FAR if rng.random() < chance else None)
            for value, ratio, chance in zip(values, ratios, truth(ratios), strict=True)
            for amplitudes in [(value, value, value if settings.amplitude == "snr" else 10 * ratio)]
        ]
    return settings, measured


def calibration(truth, trials, **fields):
    """For the 50% and 90% points: the share of campaigns that quote one, its bias, scatter and coverage."""
    amplitude, half = ("snr", 10) if truth is logistic else ("hrss", 1e-22)
    runs = [campaign(truth, half=half, amplitude=amplitude, seed=seed, **fields) for seed in range(trials)]
    curves = [efficiency(measured, FAR, amplitude) for _, measured in runs]
    assert sum(curve.falls for curve in curves) <= 1 + trials // 100
    for name, level in (("half", 0.5), ("ninety", 0.9)):
        true = half * optimize.brentq(lambda ratio, level=level: truth(ratio) - level, 0.3, 30)
        quoted = [estimate for curve in curves if (estimate := getattr(curve, name))]
        errors = np.log([estimate.value / true for estimate in quoted])
        covered = np.mean([estimate.low <= true <= estimate.high for estimate in quoted])
        yield len(quoted) / trials, errors.mean(), errors.std(), covered


@pytest.mark.parametrize("truth", [logistic, over_the_sky])
def test_adaptive_campaigns_are_unbiased_and_their_intervals_cover(truth):
    half, ninety = calibration(truth, 40, count=300)
    assert half[0] == 1
    assert ninety[0] > 0.85
    assert abs(half[1]) < 0.025
    assert abs(ninety[1]) < 0.08
    assert half[2] < 0.09
    assert 0.5 < half[3] < 0.9
    assert 0.5 < ninety[3] < 0.9


@pytest.mark.parametrize("half", [5e-24, 1e-22, 3e-20])
def test_rounds_find_a_point_far_from_the_first_guess(half):
    _, measured = campaign(over_the_sky, half=half)
    assert efficiency(measured, FAR, "hrss").half.value / half == pytest.approx(1, rel=0.25)


def test_rounds_work_in_distance():
    merger = Merger(mass1=30, mass2=30)
    _, measured = campaign(over_the_sky, half=7e5, amplitude="distance", waveforms=(merger,))
    curve = efficiency(measured, FAR, "distance")
    assert curve.ninety.high < curve.half.low < curve.half.value < curve.half.high
    assert curve.half.value == pytest.approx(7e5, rel=0.15)
    assert curve.fit([1e4])[0] > 0.9 > 0.1 > curve.fit([7e6])[0]


def test_draws_depend_on_the_seed_and_results_but_not_their_order():
    settings, measured = campaign(over_the_sky)
    shuffled = random.Random(0).sample(measured[:180], 180)
    assert draw_round(settings, 2, shuffled) == draw_round(settings, 2, measured[:180])
    assert draw_round(settings.model_copy(update={"seed": 1}), 0, []) != draw_round(settings, 0, [])
    two = settings.model_copy(update={"waveforms": (TONE, SineGaussian(frequency=70, q=9))})
    numbers = [one.number for index in range(3) for one in draw_round(two, index, shuffled)]
    assert sorted(numbers) == list(range(600))


def test_sources_are_isotropic_and_a_grid_is_shared_evenly():
    drawn = draw_round(InjectionSettings(waveforms=(TONE,), values=(1e-22, 2e-22), count=2000), 0, [])
    uniform = [[one.ra / 2 / np.pi, (np.sin(one.dec) + 1) / 2, one.psi / np.pi, one.alpha] for one in drawn]
    assert (stats.kstest(uniform, "uniform").pvalue > 0.001).all()
    assert sum(one.value == 1e-22 for one in drawn) == 1000


@pytest.mark.parametrize(
    ("low", "high", "plateau", "quoted"),
    [
        (0.1, 0.8, 1, [False, False]),
        (1.6, 9, 1, [False, False]),
        (0.3, 9, 0.8, [True, False]),
        (0.3, 9, 0.4, [False, False]),
    ],
)
def test_only_bracketed_points_are_quoted(low, high, plateau, quoted):
    ratios = np.geomspace(low, high, 600)
    curve = efficiency(outcomes(ratios, plateau * logistic(ratios), np.random.default_rng(1)), FAR, "hrss")
    assert [curve.half is not None, curve.ninety is not None] == quoted
    if low < 1 < high:
        assert curve.fit.plateau == pytest.approx(0.97 * plateau, abs=0.05)


def test_a_jump_between_two_grid_values_gives_a_wide_interval():
    ratios = np.repeat([0.5, 2], 50)
    curve = efficiency(outcomes(ratios, ratios > 1, np.random.default_rng(1)), FAR, "snr")
    assert [(point.found, point.total) for point in curve.points] == [(0, 50), (50, 50)]
    assert 5 < curve.half.low < 9 < 11 < curve.half.high < 20


def test_a_curve_that_falls_is_noticed_and_its_limits_follow_the_fall():
    ratios = np.geomspace(0.3, 30, 420)
    curve = efficiency(
        outcomes(ratios, logistic(ratios) * np.where(ratios > 8, 0.5, 1), np.random.default_rng(2)),
        FAR,
        "hrss",
    )
    assert curve.falls
    assert curve.half.value / 1e-22 == pytest.approx(1, rel=0.1)
    limits = [limit for _, limit in rate_limits(curve, live_time=YEAR, candidates=0)]
    assert limits[-1] > 1.4 * min(limits)


@pytest.mark.parametrize(("candidates", "expected"), [(0, 2.303), (1, 3.890), (3, 6.681)])
def test_rate_limits_are_poissons(candidates, expected):
    ratios = np.geomspace(0.3, 10, 3000)
    curve = efficiency(outcomes(ratios, logistic(ratios), np.random.default_rng(3)), FAR, "hrss")
    hrss, limits = np.array(rate_limits(curve, live_time=YEAR / 10, candidates=candidates)).T
    assert limits[-1] == pytest.approx(10 * expected / 0.97, rel=0.015)
    assert np.interp(1e-22, hrss, limits) == pytest.approx(20 * expected / 0.97, rel=0.12)
    assert hrss[0] > 0.6e-22


@pytest.mark.parametrize("count", [0, 1, 2, 30])
@pytest.mark.parametrize("chance", [0, 1])
def test_nothing_is_quoted_when_all_or_none_are_found(count, chance):
    curve = efficiency(outcomes(np.geomspace(1, 2, count), chance, np.random.default_rng(0)), FAR, "hrss")
    assert (curve.half, curve.fit, curve.found, curve.total) == (None, None, count * chance, count)
    assert bool(rate_limits(curve, live_time=YEAR, candidates=0)) == bool(count * chance)


def test_intervals_are_wilsons():
    for found in (0, 3, 20):
        expected = stats.binomtest(found, 20).proportion_ci(special.erf(0.5**0.5), method="wilson")
        assert binomial_interval(found, 20) == pytest.approx(tuple(expected))


def test_criteria():
    one = Measured("w", 1e-22, None, 9, 1e-7, (Flag.GRAM,))
    assert [is_found(one, by) for by in (1e-7, 1e-8, Flag.GRAM, Flag.DENSITY)] == [True, False, True, False]


def test_no_axis_is_offered_that_the_scaling_distorts():
    supernovae = [Measured("w", 1e-22, 2, 9, None), Measured("w", 2e-22, 1, 9, None)]
    mergers = [Measured("w", 1e-22, 2, 9, None), Measured("w", 1e-22, 1, 9, None)]
    assert axes(supernovae, scaled_by="snr") == ("snr",)
    assert axes(supernovae, scaled_by="distance") == ("hrss", "snr", "distance")
    assert axes(mergers, scaled_by="hrss") == ("hrss", "snr")
    assert axes(mergers, scaled_by="distance") == ("distance", "snr")
