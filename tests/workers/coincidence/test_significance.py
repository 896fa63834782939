import numpy as np
import pytest
from scipy.stats import poisson

from workers.coincidence.significance import (
    BULK_EDGES,
    TAIL,
    ZERO_LAG,
    Background,
    Exposure,
    Significance,
    bulk_bin,
)
from workers.in_memory import rank_all, scan_all
from workers.strain.simulated_spec import SimulatedSpec


def background(tail, *, zero_lag=(), bulk=(), group="H1,L1"):
    """A unit of 100 s with a million seconds of slides. `tail` rows are (rank, weight, times, triggers)."""
    histogram = np.bincount(bulk_bin(np.array(bulk, dtype=float)), minlength=BULK_EDGES.size).astype(float)
    return Background(
        {group: Exposure(live_time=100, slid_time=1e6, shared_time=100)},
        {group: np.array(tail, TAIL)},
        {group: histogram},
        {group: np.array(list(zero_lag), ZERO_LAG)},
    )


def test_rate_is_louder_slides_plus_one_over_the_pooled_time():
    significance = Significance(
        [
            background([(20, 1, (1, 9), (11, 12)), (10, 4, (1, 7), (11, -1))], bulk=[5, 5, 6]),
            background([(15, 1, (201, 209), (21, 22))]),
            background([(30, 1, (301, 309), (31, 32))], group="H1,V1"),
        ]
    )
    rates = [significance.false_alarm_rate("H1,L1", rank) for rank in (25, 20, 12, 10, 5.5, 4)]
    assert [rate.far * 2e6 for rate in rates] == pytest.approx([1, 2, 3, 7, 8, 10])
    assert [rate.is_upper_limit for rate in rates] == [True] + [False] * 5
    assert [rate.distinct_glitches for rate in rates[:4]] == [0, 2, 4, 4]
    assert rates[2].p_value == pytest.approx(1 - np.exp(-3 / 2e6 * 300))
    assert significance.false_alarm_rate("L1,V1", 10) is None


def test_a_confident_candidate_leaves_the_background_of_quieter_ones_only():
    own_slides = [(18, 1, (50.2, 70), (1, -1)), (17, 1, (20, 49.9), (-1, 2))]
    candidates = [(30, 50, 1, 4e4), (12, 80, 1, 4e4)]
    significance = Significance([background([*own_slides, (13, 1, (5, 90), (3, 4))], zero_lag=candidates)])
    inclusive, exclusive = (significance.false_alarm_rate("H1,L1", 12, exclusive=on) for on in (False, True))
    assert (inclusive.far, exclusive.far) == pytest.approx((4 / 1e6, 2 / 0.96e6))
    assert exclusive.distinct_glitches == 2
    assert significance.false_alarm_rate("H1,L1", 30, exclusive=True).far == pytest.approx(1e-6)


def test_an_insignificant_candidate_is_never_removed():
    tail = [(18, 500, (50.2, 70), (1, -1))]
    significance = Significance([background(tail, zero_lag=[(15, 50, 1, 4e4)])])
    assert significance.false_alarm_rate("H1,L1", 10, exclusive=True) == significance.false_alarm_rate(
        "H1,L1", 10
    )


@pytest.mark.parametrize("glitches", [0, 3])
def test_noise_alone_gives_as_many_candidates_as_their_rates_say(default_scorer, glitches):
    spec = SimulatedSpec(
        seed=31, duration=2000, rate=1024, glitches_per_minute=glitches, varying_glitch_rate=True
    )
    result = rank_all(scan_all(spec, default_scorer))
    rates = np.array([result.false_alarm_rate(each).far for each in result.candidates if len(each.ifos) > 1])
    for ifar in (60, 600, 3600):
        low, high = poisson.interval(0.99, 1998 / ifar)
        assert low <= np.sum(rates <= 1 / ifar) <= high

    (group,) = result.significance.groups
    ranks, fars = result.significance.curve(group)
    assert np.all(np.diff(ranks) > 0)
    assert np.all(np.diff(fars) <= 0)
