"""Running a model on any number of pictures in batches of one size."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from workers.networks.backend import keras


def predict_batches(model: keras.Model, energy: NDArray[np.floating], size: int) -> Iterator[list[NDArray]]:
    """The model's list of outputs for each `size` pictures, and for one empty batch if there are none.

    The last batch is padded: one shape means one traced graph and the same arithmetic for every picture.
    """
    for start in range(0, max(len(energy), 1), size):
        pictures = energy[start : start + size]
        padded = np.zeros((size, *energy.shape[1:]), dtype=np.float32)
        padded[: len(pictures)] = pictures
        yield [output[: len(pictures)] for output in keras.tree.flatten(model.predict_on_batch(padded))]
