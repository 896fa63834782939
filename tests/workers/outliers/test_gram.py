import numpy as np
import pytest

from workers.networks.backend import keras
from workers.outliers.gram import (
    GramBounds,
    GramElements,
    expected_deviations,
    layer_deviations,
    total_deviation,
)
from workers.outliers.roles import ClassRoles

SHAPES = [(4, 6, 5), (3, 7), (9,)]
CLASSES = 3
PLAIN = ClassRoles(np.ones(CLASSES, bool), np.zeros(CLASSES, bool), np.zeros(CLASSES, np.float32))


def direct_elements(features):
    f = features.reshape(-1, features.shape[-1]).T.astype(float)
    return (f @ f.T)[np.triu_indices(len(f))]


def direct_deviation(features, of_class):
    """Equations 2 and 3, element by element."""
    training = np.array([direct_elements(each) for each in of_class])
    total = 0
    for low, high, value in zip(training.min(0), training.max(0), direct_elements(features), strict=True):
        if value < low:
            total += (low - value) / abs(low)
        elif value > high:
            total += (value - high) / abs(high)
    return total


def features_of(count, rng):
    return [rng.normal(1, 1, (count, *shape)).astype(np.float32) for shape in SHAPES]


def deviations(training, labels, features, logits, *, roles=PLAIN):
    elements = [np.array(GramElements()(layer)) for layer in training]
    bounds = GramBounds(CLASSES, [each.shape[1] for each in elements])
    for row, label in enumerate(labels):
        bounds.include(label, [each[row] for each in elements])
    inputs = [keras.Input(shape) for shape in [*SHAPES, (CLASSES,)]]
    outputs = layer_deviations(inputs[:-1], inputs[-1], bounds.arrays(floor=1e-6) | roles.arrays())
    return np.array(keras.Model(inputs, outputs)([*features, logits.astype(np.float32)]))


@pytest.mark.parametrize("seed", range(3))
def test_deviations_follow_equations_1_to_4(seed):
    rng = np.random.default_rng(seed)
    training, labels = features_of(18, rng), np.arange(18) % CLASSES
    new, logits = features_of(12, rng), rng.normal(size=(12, CLASSES))
    direct = np.array(
        [
            [
                direct_deviation(layer[row], seen[labels == c])
                for layer, seen in zip(new, training, strict=True)
            ]
            for row, c in enumerate(logits.argmax(axis=1))
        ]
    )
    found = deviations(training, labels, new, logits)
    np.testing.assert_allclose(found, direct, rtol=2e-3, atol=1e-4)
    np.testing.assert_allclose(
        total_deviation(found[:4], expected_deviations(found[4:])),
        (direct[:4] / direct[4:].mean(axis=0)).sum(axis=1),
        rtol=2e-3,
    )


def test_training_pictures_do_not_deviate_from_their_own_class():
    training, labels = features_of(9, np.random.default_rng(0)), np.arange(9) % CLASSES
    found = deviations(training, labels, training, np.eye(CLASSES)[labels])
    assert found.max() < 1e-4
    assert np.isfinite(total_deviation(found + 1, expected_deviations(0 * found))).all()


def test_bounds_of_zero_give_large_finite_deviations():
    rng = np.random.default_rng(0)
    silent = [0 * layer for layer in features_of(2, rng)]
    found = deviations(silent, [0, 1], features_of(CLASSES, rng), np.eye(CLASSES))  # class 2 has no pictures
    assert np.isfinite(found).all()
    assert found.min() > 1e6


def test_roles_choose_the_class_whose_bounds_apply():
    training, labels = features_of(3, np.random.default_rng(0)), np.arange(3)
    roles = ClassRoles(np.array([True, True, False]), PLAIN.quiet, np.array([0, 4, 0], np.float32))
    like_class_1 = [layer[[1, 1, 1]] for layer in training]
    logits = np.array([[3, 0, 0], [5, 0, 0], [0, 0, 99]])
    within = deviations(training, labels, like_class_1, logits, roles=roles).sum(axis=1) < 1e-3
    assert within.tolist() == [True, False, True]
