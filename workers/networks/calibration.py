"""Fitting the two outlier detectors, and their thresholds, to a trained network."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from workers.networks.architectures import Network
from workers.networks.augmentation import as_searched
from workers.networks.backend import keras
from workers.networks.batches import predict_batches
from workers.networks.events import Events, Part
from workers.networks.manifest import Thresholds
from workers.networks.progress import Reporter
from workers.networks.recipes import RECIPES
from workers.networks.scorer import scoring_model
from workers.networks.settings import TrainingSettings
from workers.outliers.embedding import embed
from workers.outliers.gram import GramBounds, GramElements, expected_deviations, total_deviation
from workers.outliers.latent_map import LatentMap, coordinates, map_arrays
from workers.outliers.thresholds import threshold

MAX_ANCHORS = 8000
_DOUBTFUL_QUIET_ANCHORS = 500


class Calibration:
    """Gram bounds and the map come from the training events; their scale and thresholds, from validation."""

    def __init__(
        self, network: Network, classes: Sequence[str], settings: TrainingSettings, report: Reporter
    ) -> None:
        self._network, self._classes, self._settings, self._report = network, classes, settings, report
        self._recipe = RECIPES[settings.recipe]
        self._roles = self._recipe.roles(classes)
        self._rng = np.random.default_rng(settings.seed)

    def fit(self, events: Events) -> tuple[dict[str, NDArray], Thresholds]:
        """The bundle's arrays for both scores, and their thresholds."""
        arrays = self._roles.arrays() | self._bounds_and_map(events.part(Part.TRAIN))
        latent_map, rows = LatentMap(arrays), []
        model, validation = scoring_model(self._network, arrays), events.part(Part.VALIDATION)
        for (logits, latent, deviations), labels in self._outputs(model, validation, (0.9, 1), "Thresholds"):
            rows.append((latent_map.place(latent, logits).density, deviations, labels))
        density, deviations, labels = (np.concatenate(column) for column in zip(*rows, strict=True))
        if (known := self._roles.known[labels]).any():
            density, deviations, labels = density[known], deviations[known], labels[known]

        expected = expected_deviations(deviations)
        quiet, fraction = self._roles.quiet[labels], self._settings.flagged_fraction
        return arrays | {"gram/expected": expected}, Thresholds(
            density=-threshold(-density, quiet, fraction=fraction),
            gram=threshold(total_deviation(deviations, expected), quiet, fraction=fraction),
            flagged_fraction=fraction,
        )

    def _bounds_and_map(self, training: Events) -> dict[str, NDArray]:
        network, rows = self._network, []
        grams = [GramElements()(layer) for layer in network.gram_layers]
        bounds = GramBounds(len(self._classes), [gram.shape[1] for gram in grams])
        model = network.model([network.logits, network.latent, *grams])
        for (logits, latent, *elements), labels in self._outputs(model, training, (0, 0.6), "Gram bounds"):
            rows.append((logits, latent, labels))
            agreed = (logits + self._roles.logit_offsets).argmax(axis=1) == labels
            for row in np.flatnonzero(agreed | self._recipe.bounds_include_mistakes):
                bounds.include(labels[row], [layer[row] for layer in elements])

        self._report("outliers", 0.6, "Fitting the map")
        logits, latent, labels = (np.concatenate(column) for column in zip(*rows, strict=True))
        chosen = self._anchors(logits, labels)
        anchors = coordinates(latent[chosen], logits[chosen], self._roles)
        points = embed(latent[chosen], seed=self._settings.seed)
        return bounds.arrays(floor=self._recipe.gram_floor) | map_arrays(anchors, labels[chosen], points)

    def _anchors(self, logits: NDArray[np.float32], labels: NDArray[np.intp]) -> NDArray[np.intp]:
        """A random sample, and the quiet windows that look most like glitches: a search meets many such."""
        quiet = np.flatnonzero(self._roles.quiet[labels])
        certainty = softmax(logits[quiet], axis=1)[:, self._roles.quiet].sum(axis=1)
        priority = self._rng.random(len(labels))
        priority[quiet[np.argsort(certainty)[:_DOUBTFUL_QUIET_ANCHORS]]] = -1
        return np.sort(np.argsort(priority)[:MAX_ANCHORS])

    def _outputs(
        self, model: keras.Model, events: Events, span: tuple[float, float], message: str
    ) -> Iterator[tuple[list[NDArray], NDArray[np.intp]]]:
        """Batches of outputs and class indices, for each event's centred window and then searched ones."""
        size = self._recipe.scoring_batch
        for start in range(0, len(events), size):
            self._report("outliers", float(np.interp(start, [0, len(events)], span)), message)
            batch = events[start : start + size]
            for copy in range(1 + self._recipe.calibration_copies):
                windows = as_searched(batch, self._rng) if copy else batch.centred()
                yield next(predict_batches(model, windows, size)), batch.label_indices(self._classes)
