"""A scorer with random weights: it costs what a trained one costs, and its scores mean nothing."""

from pathlib import Path

import numpy as np

from workers.networks.architectures import build_network
from workers.networks.backend import keras
from workers.networks.bundle import Bundle
from workers.networks.manifest import Manifest, Thresholds, TrainedOn
from workers.networks.recipes import RECIPES
from workers.networks.scorer import Scorer
from workers.networks.scores import CHIRP, LATENT_SIZE, NO_GLITCH
from workers.networks.settings import RecipeName
from workers.outliers.latent_map import map_arrays

_ANCHORS = 4000  # about the size of the paper's training set


def untrained_scorer(recipe: RecipeName, *, seed: int = 0) -> Scorer:
    """For benchmarks. It has two classes, which saves memory for Gram bounds but no time per window."""
    keras.utils.set_random_seed(seed)
    rng = np.random.default_rng(seed)
    manifest = Manifest(
        name=f"untrained {recipe}",
        recipe=recipe,
        classes=(CHIRP, NO_GLITCH),
        views=RECIPES[recipe].views,
        thresholds=Thresholds(density=-1e30, gram=1e30, flagged_fraction=0),
        trained_on=TrainedOn(sources=()),
    )
    network = build_network(recipe, manifest.views, len(manifest.classes))
    anchors = rng.random((_ANCHORS, len(manifest.classes) + LATENT_SIZE), dtype=np.float32)
    ones = np.ones(len(network.gram_layers), dtype=np.float32)
    arrays = network.arrays() | map_arrays(anchors, np.arange(_ANCHORS) % 2, anchors[:, :2])
    arrays |= RECIPES[recipe].roles(manifest.classes).arrays() | {"gram/floors": ones, "gram/expected": ones}
    for index, layer in enumerate(network.gram_layers):
        elements = layer.shape[-1] * (layer.shape[-1] + 1) // 2
        arrays[f"gram/bounds/{index}"] = np.ones((2, 2, elements), dtype=np.float32)
    return Scorer(Bundle(Path(manifest.name), "0" * 64, manifest, arrays))
