import numpy as np
import pytest

from workers.coincidence.pairs import CLUSTER_GAP, unbeaten
from workers.coincidence.slides import (
    CELLS_PER_SECOND,
    MIN_SHIFT_SECONDS,
    Grid,
    Thinning,
    cells_per_slide,
    light_travel_time,
    slid_seconds,
    split_into_blocks,
)


@pytest.mark.parametrize(("pair", "seconds"), [("H1 L1", 0.010013), ("H1 V1", 0.027288), ("L1 V1", 0.026448)])
def test_a_slide_steps_beyond_the_light_travel_time(pair, seconds):
    assert light_travel_time(*pair.split()) == pytest.approx(seconds, abs=1e-6)
    assert cells_per_slide(*pair.split()) / CELLS_PER_SECOND > 2 * seconds


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("step", [1, 2, 3])
def test_slid_time_is_the_count_of_live_cell_pairs(seed, step):
    cells = np.flatnonzero(np.random.default_rng(seed).random(700) < 0.6)
    apart = cells[:, None] - cells
    expected = np.sum((apart % step == 0) & (np.abs(apart) >= MIN_SHIFT_SECONDS * CELLS_PER_SECOND))
    assert slid_seconds(cells, step) == expected / CELLS_PER_SECOND


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_day_of_whole_units_gives_a_century(step):
    blocks = split_into_blocks(np.ones(4096 * CELLS_PER_SECOND, dtype=bool), step)
    assert sum(slid_seconds(block, step) for block in blocks) / 4096 > 100 * 365.25


def test_grid_covers_every_cell_that_a_segment_touches():
    grid = Grid(100, 110)
    cells = grid.covered([(90, 101), (103.01, 104), (103.5, 105), (109, 200), (300, 400)])
    assert grid.segments(cells) == [(100, 101), (103, 105), (109, 110)]


def test_thinned_weights_add_up_to_the_unthinned_counts():
    rng, slides = np.random.default_rng(0), np.arange(64, 40_064)
    thinning = Thinning.for_slides(slides.size)
    power = rng.exponential(2, (300, slides.size)).astype(np.float32)
    kept = power[power >= thinning.lowest_power(slides)]
    assert kept.size < power.size / 100
    for least in (4, 8, 12, 16, 20):
        assert np.sum(2.0 ** thinning.level(kept[kept > least])) == pytest.approx(
            np.sum(power > least), rel=0.06
        )


@pytest.mark.parametrize("seed", range(10))
def test_clustering_is_the_direct_definition_and_survives_thinning(seed):
    rng = np.random.default_rng(seed)
    slide, start, power = rng.integers(0, 8, 300), rng.uniform(0, 40, 300), rng.uniform(4, 25, 300)
    end = start + rng.exponential(0.5, 300)
    close = (
        (slide[:, None] == slide)
        & (start[:, None] < end + CLUSTER_GAP)
        & (start < end[:, None] + CLUSTER_GAP)
    )
    survives = unbeaten(slide, start, end, power)
    assert survives.tolist() == (~np.any(close & (power > power[:, None]), axis=1)).tolist()

    kept = power >= Thinning.for_slides(40_000).lowest_power(slide)
    assert unbeaten(slide[kept], start[kept], end[kept], power[kept]).tolist() == survives[kept].tolist()
