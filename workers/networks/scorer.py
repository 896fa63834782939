"""Scoring windows with a bundle."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from workers.errors import InputError
from workers.networks.architectures import Network, build_network
from workers.networks.backend import keras
from workers.networks.batches import predict_batches
from workers.networks.bundle import Bundle
from workers.networks.recipes import RECIPES
from workers.networks.scores import Scores
from workers.outliers.gram import layer_deviations, total_deviation
from workers.outliers.latent_map import LatentMap


def scoring_model(network: Network, arrays: Mapping[str, NDArray]) -> keras.Model:
    """Pictures to logits, latent features and each layer's Gram deviation."""
    deviations = layer_deviations(network.gram_layers, network.logits, arrays)
    return network.model([network.logits, network.latent, deviations])


class Scorer:
    """A bundle's network, map and Gram bounds, ready to use. Make one and keep it."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        manifest, arrays = bundle.manifest, bundle.arrays
        self._batch = RECIPES[manifest.recipe].scoring_batch
        try:
            network = build_network(manifest.recipe, manifest.views, len(manifest.classes))
            network.assign(arrays)
            self._model = scoring_model(network, arrays)
            self._expected = arrays["gram/expected"]
            self._map = LatentMap(arrays)
        except (KeyError, ValueError, IndexError) as error:
            raise InputError(f"the arrays in {bundle.path.name} do not fit its manifest") from error

    def score(self, energy: NDArray[np.float32]) -> Scores:
        """Score (n, rows, columns) pictures of 2 s. A picture's scores do not depend on the others."""
        views = self.bundle.manifest.views
        if energy.shape[1:] != (views.rows, views.columns):
            raise ValueError(f"expected pictures of {views.rows} x {views.columns}, not {energy.shape[1:]}")
        parts = []
        for logits, latent, deviations in predict_batches(self._model, energy, self._batch):
            gram = total_deviation(deviations, self._expected)
            parts.append(Scores(softmax(logits, axis=1), latent, *self._map.place(latent, logits), gram))
        return Scores.concatenate(parts)
