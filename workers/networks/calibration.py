"""Fitting the two outlier detectors, and their thresholds, to a trained network."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from workers.networks.architectures import Network
from workers.networks.augmentation import as_searched
from workers.networks.backend import keras
from workers.networks.batches import predict_batches
from workers.networks.events import Events, Part
from workers.networks.manifest import Thresholds
from workers.networks.progress import Reporter
from workers.networks.recipes import RECIPES
from workers.networks.scorer import scoring_model
from workers.networks.scores import NO_GLITCH, NONE_OF_THE_ABOVE
from workers.networks.settings import TrainingSettings
from workers.outliers.embedding import embed
from workers.outliers.gram import GramElements, expected_deviations, fit_bounds, total_deviation
from workers.outliers.latent_map import MAX_ANCHORS, LatentMap, map_arrays
from workers.outliers.thresholds import threshold


def calibrate(
    network: Network, events: Events, classes: Sequence[str], settings: TrainingSettings, *, report: Reporter
) -> tuple[dict[str, NDArray], Thresholds]:
    """Gram bounds and the map from the training events; their scale and thresholds from validation events."""
    recipe = RECIPES[settings.recipe]
    rng = np.random.default_rng(settings.seed)
    known = np.array([recipe.catch_all_is_known or name != NONE_OF_THE_ABOVE for name in classes])

    def outputs(
        model: keras.Model, some: Events, span: tuple[float, float], message: str
    ) -> Iterator[tuple[list[NDArray], NDArray[np.intp]]]:
        """The model's outputs and the class indices, for centred windows and then for searched ones."""
        for start in range(0, len(some), recipe.scoring_batch):
            report("outliers", float(np.interp(start, [0, len(some)], span)), message)
            batch = some[start : start + recipe.scoring_batch]
            for copy in range(1 + recipe.calibration_copies):
                windows = as_searched(batch, rng) if copy else batch.centred()
                yield (
                    next(predict_batches(model, windows, recipe.scoring_batch)),
                    batch.label_indices(classes),
                )

    seen: list[tuple[NDArray[np.float32], NDArray[np.intp]]] = []

    def gram_batches() -> Iterator[tuple[list[NDArray], NDArray[np.intp]]]:
        model = network.model([network.latent, *(GramElements()(layer) for layer in network.gram_layers)])
        for (latent, *elements), labels in outputs(model, events.part(Part.TRAIN), (0, 0.5), "Gram bounds"):
            seen.append((latent, labels))
            yield elements, labels

    arrays = {"known_classes": known} | fit_bounds(gram_batches(), len(classes), floor=recipe.gram_floor)

    report("outliers", 0.5, "Fitting the map")
    latent, labels = (np.concatenate(column) for column in zip(*seen, strict=True))
    anchors = np.sort(rng.permutation(len(latent))[:MAX_ANCHORS])
    arrays |= map_arrays(latent[anchors], labels[anchors], embed(latent[anchors], seed=settings.seed))

    latent_map, rows = LatentMap(arrays, known), []
    validated = outputs(scoring_model(network, arrays), events.part(Part.VALIDATION), (0.9, 1), "Thresholds")
    for (_, latent, deviations), labels in validated:
        rows.append((latent_map.place(latent)[2], deviations, labels))
    density, deviations, labels = (np.concatenate(column) for column in zip(*rows, strict=True))
    ordinary = known[labels] if known[labels].any() else slice(None)
    arrays["gram/expected"] = expected_deviations(deviations[ordinary])
    gram = total_deviation(deviations[ordinary], arrays["gram/expected"])
    quiet, fraction = np.array(classes)[labels[ordinary]] == NO_GLITCH, settings.flagged_fraction
    return arrays, Thresholds(
        density=-threshold(-density[ordinary], quiet, fraction=fraction),
        gram=threshold(gram, quiet, fraction=fraction),
        flagged_fraction=fraction,
    )
