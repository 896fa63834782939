"""Gram matrix deviations (Sastry & Oore 2019), as in equations 1 to 4 of the search paper."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workers.networks.backend import layers, ops
from workers.outliers.roles import ClassRoles

Tensor = Any

_SMALLEST_FLOOR = 1e-12
_SMALLEST_EXPECTATION = 1e-3  # for a layer in which no validation picture leaves its bounds


def gram_elements(features: Tensor) -> Tensor:
    """Equation 1: the upper triangle of each picture's Gram matrix, from (n, ..., channels) features."""
    channels = features.shape[-1]
    flat = ops.reshape(features, (-1, int(np.prod(features.shape[1:-1])), channels))
    gram = ops.reshape(ops.einsum("npi,npj->nij", flat, flat), (-1, channels * channels))
    upper = np.flatnonzero(np.tri(channels, dtype=bool).T).astype(np.int32)
    return ops.take(gram, upper, axis=1)


class GramElements(layers.Layer):
    def call(self, features: Tensor) -> Tensor:
        return gram_elements(features)


class GramDeviation(layers.Layer):
    """Equations 2 and 3 for one layer: how far a picture's Gram matrix lies outside its class's bounds.

    A bound nearer zero than `floor` divides by `floor` instead, which keeps every deviation finite.
    """

    def __init__(self, bounds: NDArray[np.float32], floor: float) -> None:
        """`bounds` is (2, classes, elements): the minima, then the maxima."""
        super().__init__()
        self.floor = floor
        self.lows, self.highs = (
            self.add_weight(shape=each.shape, initializer="zeros", trainable=False) for each in bounds
        )
        self.lows.assign(bounds[0])
        self.highs.assign(bounds[1])

    def call(self, features: Tensor, classes: Tensor) -> Tensor:
        values = gram_elements(features)
        low, high = ops.take(self.lows, classes, axis=0), ops.take(self.highs, classes, axis=0)
        bound = ops.clip(values, low, high)
        return ops.sum(ops.abs(values - bound) / ops.maximum(ops.abs(bound), self.floor), axis=1)


def layer_deviations(gram_layers: Sequence[Tensor], logits: Tensor, arrays: Mapping[str, NDArray]) -> Tensor:
    """(n, layers) deviations from the bounds of each picture's likeliest class, as its roles have it."""
    classes = ops.argmax(logits + ClassRoles.from_arrays(arrays).logit_offsets, axis=1)
    deviations = [
        GramDeviation(arrays[f"gram/bounds/{index}"], float(floor))(features, classes)
        for index, (features, floor) in enumerate(zip(gram_layers, arrays["gram/floors"], strict=True))
    ]
    return ops.stack(deviations, axis=1)


class GramBounds:
    """Each class's least and greatest Gram elements so far. A class with no pictures has bounds of zero."""

    def __init__(self, classes: int, sizes: Sequence[int]) -> None:
        self._bounds = [np.zeros((2, classes, size), dtype=np.float32) for size in sizes]
        self._seen = np.zeros(classes, dtype=bool)

    def include(self, label: int, elements: Sequence[NDArray[np.float32]]) -> None:
        """Widen a class's bounds to hold one picture's elements, given by layer."""
        for values, (lows, highs) in zip(elements, self._bounds, strict=True):
            if not self._seen[label]:
                lows[label] = highs[label] = values
            np.minimum(lows[label], values, out=lows[label])
            np.maximum(highs[label], values, out=highs[label])
        self._seen[label] = True

    def arrays(self, *, floor: float) -> dict[str, NDArray]:
        """What a bundle stores. `floor` is relative to the mean size of a layer's maxima."""
        sizes = [np.abs(highs).mean(axis=1).sum() / max(self._seen.sum(), 1) for _, highs in self._bounds]
        bounds = {f"gram/bounds/{index}": each for index, each in enumerate(self._bounds)}
        return bounds | {"gram/floors": np.maximum(floor * np.array(sizes, dtype=float), _SMALLEST_FLOOR)}


def expected_deviations(validation: NDArray[np.float32]) -> NDArray[np.float32]:
    """The denominators of equation 4, from the (n, layers) deviations of the validation pictures."""
    return np.maximum(validation.mean(axis=0), _SMALLEST_EXPECTATION)


def total_deviation(deviations: NDArray[np.float32], expected: NDArray[np.float32]) -> NDArray[np.float32]:
    """Equation 4."""
    return (deviations / expected).sum(axis=1)
