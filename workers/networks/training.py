"""From labelled data to a bundle: draw the events, fit the network, fit the outlier detectors, score."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.networks.architectures import Network, build_network
from workers.networks.backend import keras
from workers.networks.batches import predict_batches
from workers.networks.bundle import Bundle, load_bundle, save_bundle
from workers.networks.calibration import Calibration
from workers.networks.checkpoints import checkpoint_path
from workers.networks.evaluation import tally
from workers.networks.events import Events, Part, to_bytes
from workers.networks.fitting import fit_network
from workers.networks.manifest import Evaluation, Manifest, Origin, TrainedOn
from workers.networks.progress import Reporter
from workers.networks.recipes import RECIPES
from workers.networks.settings import TrainingProgress, TrainingSettings
from workers.networks.training_set import gather_events, training_views

EXAMPLES_PER_CLASS = 4


def train(
    settings: TrainingSettings,
    out: Path,
    *,
    checkpoints: Path,
    on_progress: Callable[[TrainingProgress], None] = lambda _: None,
) -> Bundle:
    """Train a model and write its bundle to `out`.

    Work is saved in the folder `checkpoints` as it is done, and the same call goes on from there. To stop,
    raise from `on_progress`. Keras uses a GPU if it finds one.
    """
    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"cannot write the bundle to {out}: give a file in a folder that exists")
    report = Reporter(on_progress)
    events, trained_on = gather_events(settings, checkpoints=checkpoints, report=report)
    return train_on_events(events, trained_on, settings, out, checkpoints=checkpoints, report=report)


def train_on_events(
    events: Events,
    trained_on: TrainedOn,
    settings: TrainingSettings,
    out: Path,
    *,
    checkpoints: Path,
    report: Reporter,
) -> Bundle:
    """The rest of `train`, for events that are already drawn and split."""
    classes = tuple(events.counts())
    network = first_network(settings, classes)
    state = checkpoint_path(checkpoints, "network", settings.model_dump_json(), trained_on.model_dump_json())
    kept_epoch = fit_network(network, events, classes, settings, checkpoint=state, report=report)
    detectors, thresholds = Calibration(network, classes, settings, report).fit(events)

    manifest = Manifest(
        name=settings.name,
        recipe=settings.recipe,
        classes=classes,
        views=training_views(settings),
        thresholds=thresholds,
        trained_on=trained_on,
        seed=settings.seed,
        parameters=network.model(network.logits).count_params(),
        history=report.history,
        kept_epoch=kept_epoch,
        scores=_test_scores(network, events.part(Part.TEST), classes, settings, report),
    )
    bundle = save_bundle(out, manifest, network.arrays() | detectors | _examples(events, classes))
    report("scores", 1, "Finished")
    return bundle


def first_network(settings: TrainingSettings, classes: Sequence[str]) -> Network:
    """The network before training: seeded, and with the parent's weights if there is a parent."""
    keras.utils.set_random_seed(settings.seed)
    parent = load_bundle(settings.start_from) if settings.start_from else None
    weights = "random" if parent else settings.weights or "imagenet"
    network = build_network(settings.recipe, training_views(settings), len(classes), weights=weights)
    if parent:
        old = parent.manifest.classes
        network.assign(parent.arrays, classes=[old.index(name) if name in old else None for name in classes])
    return network


def _test_scores(
    network: Network, test: Events, classes: Sequence[str], settings: TrainingSettings, report: Reporter
) -> dict[Origin, Evaluation]:
    model, batch = network.model(network.logits), RECIPES[settings.recipe].scoring_batch
    predicted = np.zeros(len(test), dtype=np.intp)
    for start in range(0, len(test), batch):
        report("scores", start / len(test), "Scoring the test events")
        (logits,) = next(predict_batches(model, test[start : start + batch].centred(), batch))
        predicted[start : start + batch] = logits.argmax(axis=1)
    origins: dict[Origin, NDArray[np.bool_]] = {"real": ~test.simulated, "simulated": test.simulated}
    return {
        origin: tally(test.labels[rows].tolist(), predicted[rows], classes)
        for origin, rows in origins.items()
        if rows.any()
    }


def _examples(events: Events, classes: Sequence[str]) -> dict[str, NDArray]:
    """Simulated pictures where a class has them, so that a bundle passes on others' data only if it must."""
    rows: list[int] = []
    for name in classes:
        members = (events.labels == name) & (events.parts == Part.TRAIN)
        if (members & events.simulated).any():
            members &= events.simulated
        rows.extend(
            np.flatnonzero(members)[:: max(1, members.sum() // EXAMPLES_PER_CLASS)][:EXAMPLES_PER_CLASS]
        )
    chosen = events[np.array(rows)]
    return {
        "examples/pictures": to_bytes(chosen.centred()),
        "examples/labels": chosen.label_indices(classes).astype(np.int16),
        "examples/simulated": chosen.simulated,
    }
