from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import kstest

from workers.injections.families import FallingSweep, SineGaussian
from workers.injections.generate import extent
from workers.injections.placement import GAP, place
from workers.injections.settings import Injection

WAVEFORMS = (SineGaussian(frequency=235, q=9), FallingSweep(frequency=70, q=300))
LIVE = [[(1000, 1005), (1100, 1700)], [], [(5000, 5030.5)]]


def injections(count, times=None):
    sky = {"ra": 1, "dec": 0, "psi": 0, "amplitude": "snr", "value": 10}
    return [
        Injection(number=n, waveform=WAVEFORMS[n % 2], gps=times and times[n], **sky) for n in range(count)
    ]


def assert_live_and_apart(batches):
    for batch in batches:
        assert all(any(a <= each.gps < b for a, b in LIVE[batch.job]) for each in batch.injections)
        for earlier, later in pairwise(batch.injections):
            assert (
                later.gps - earlier.gps
                >= extent(earlier.waveform)[1] + GAP + extent(later.waveform)[0] - 1e-6
            )


@pytest.mark.parametrize("seed", range(3))
def test_every_injection_is_placed_once_and_uniformly_over_live_time(seed):
    batches, outside = place(injections(3000), LIVE, seed=seed, round=0)
    placed = [each for batch in batches for each in batch.injections]
    assert not outside
    assert sorted(each.number for each in placed) == list(range(3000))
    assert_live_and_apart(batches)
    times = np.array([each.gps for each in placed])
    elapsed = sum(np.clip(times, start, end) - start for own in LIVE for start, end in own)
    assert kstest(elapsed / 635.5, "uniform").statistic < 0.04


def test_times_follow_from_the_seed_and_round_alone():
    first = place(injections(50), LIVE, seed=1, round=0)
    assert place(injections(50)[::-1], LIVE, seed=1, round=0) == first
    assert place(injections(50), LIVE, seed=1, round=1) != first


def test_given_times_are_kept_and_close_ones_go_into_separate_batches():
    times = [1200.0, 1200.5, 1300.0, 5010.0, 900.0, 1050.0]
    batches, outside = place(injections(6, times), LIVE, seed=0, round=0)
    assert sorted((each.gps, batch.job) for batch in batches for each in batch.injections) == [
        (1200, 0), (1200.5, 0), (1300, 0), (5010, 2),
    ]  # fmt: skip
    assert [each.gps for each in outside] == [900, 1050]
    assert_live_and_apart(batches)
