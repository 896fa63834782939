import numpy as np
import pytest
from sklearn.neighbors import KernelDensity

from workers.outliers.density import LOWEST_LOG_DENSITY, DensityGrid
from workers.outliers.latent_map import LatentMap, coordinates, map_arrays
from workers.outliers.roles import ClassRoles
from workers.outliers.thresholds import GLITCHY_SHARE, threshold

CENTRES = np.array([[0, 0], [8, 0], [0, 8]], np.float32)
ROLES = ClassRoles(np.array([True, True, False]), np.zeros(3, bool), np.zeros(3, np.float32))


def members(labels, rng):
    latent = (np.eye(100)[labels] + rng.normal(0, 0.02, (len(labels), 100))).astype(np.float32)
    return latent, 20 * latent[:, :3]


@pytest.fixture(scope="module")
def latent_map():
    rng, labels = np.random.default_rng(0), np.arange(600) % 3
    points = (CENTRES[labels] + rng.normal(0, 0.4, (600, 2))).astype(np.float32)
    return LatentMap(map_arrays(coordinates(*members(labels, rng), ROLES), labels, points) | ROLES.arrays())


def test_the_grid_is_scikit_learns_kernel_density():
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(400, 2)) * [3, 1] + [10, -4]).astype(np.float32)
    probes = points[:100] + rng.normal(0, 0.3, (100, 2))
    grid = DensityGrid.estimate(points)
    exact = KernelDensity(bandwidth=0.3).fit(points).score_samples(probes)
    np.testing.assert_allclose(grid.at(probes), exact, atol=0.02)
    assert grid.at(np.array([[500.0, 0]])) == LOWEST_LOG_DENSITY


def test_new_members_of_a_class_land_in_its_cluster(latent_map):
    labels = np.arange(30) % 3
    placed = latent_map.place(*members(labels, np.random.default_rng(1)))
    assert np.abs(placed.position - CENTRES[labels]).max() < 1
    assert placed.map_density.min() > -4


def test_density_sees_distance_that_the_map_hides(latent_map):
    latent, logits = members(np.zeros(20, int), np.random.default_rng(1))
    ordinary = latent_map.place(latent, logits)
    latent[:, 50] += 5  # a direction that neither the classes nor the map know
    far = latent_map.place(latent, logits)
    assert abs(far.map_density.mean() - ordinary.map_density.mean()) < 0.5
    assert far.density.max() < ordinary.density.min() - 5


def test_resembling_the_catch_all_class_is_not_ordinary(latent_map):
    density = latent_map.place(*members(np.arange(3), np.random.default_rng(1))).density
    assert density[2] < density[:2].min() - 20


def test_rounding_cannot_move_a_point(latent_map):
    rng = np.random.default_rng(2)
    latent = rng.random((500, 100), dtype=np.float32)
    nudged = latent * (1 + rng.normal(0, 1e-7, latent.shape))
    for a, b in zip(*(latent_map.place(each, each[:, :3]) for each in (latent, nudged)), strict=True):
        np.testing.assert_allclose(a, b, atol=0.01)


def test_the_threshold_flags_the_stated_fraction_of_a_search():
    rng = np.random.default_rng(0)
    quiet = np.arange(100_000) < 20_000
    found = threshold(rng.normal(np.where(quiet, 0, 2)), quiet, fraction=1e-3)
    search = rng.normal(np.where(rng.random(2_000_000) < GLITCHY_SHARE, 2, 0))
    assert (search > found).mean() == pytest.approx(1e-3, rel=0.15)
