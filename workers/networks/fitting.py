"""Fitting a network's weights, one resumable epoch at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from scipy.special import log_softmax

from workers.errors import InputError
from workers.networks.architectures import Network
from workers.networks.augmentation import as_searched
from workers.networks.backend import keras
from workers.networks.batches import predict_batches
from workers.networks.checkpoints import save_arrays
from workers.networks.events import Events, Part
from workers.networks.progress import Reporter
from workers.networks.recipes import RECIPES
from workers.networks.sampling import BalancedSampler, PaperSampler
from workers.networks.settings import Epoch, TrainingSettings

_HISTORY = TypeAdapter(tuple[Epoch, ...])
_VALIDATED_AT_ONCE = 128


def fit_network(
    network: Network,
    events: Events,
    classes: Sequence[str],
    settings: TrainingSettings,
    *,
    checkpoint: Path,
    report: Reporter,
) -> int:
    """Train, and leave the network with the weights of its best epoch, whose number is returned.

    The curves are left in `report.history`. A resumed run ends with the same weights as an unbroken one.
    """
    recipe = RECIPES[settings.recipe]
    epochs = settings.epochs or recipe.epochs
    training, validation = events.part(Part.TRAIN), events.part(Part.VALIDATION)
    sampler = (
        PaperSampler(training, classes, recipe.training_batch, seed=settings.seed)
        if settings.recipe == "paper"
        else BalancedSampler(training, classes, recipe.training_batch)
    )
    model = network.model(network.logits)
    model.compile(
        optimizer=_optimizer(settings, epochs * sampler.steps),
        loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy"],
    )
    model.optimizer.build(model.trainable_variables)
    state = {f"state/{i}": variable for i, variable in enumerate(model.weights + model.optimizer.variables)}

    best: dict[str, NDArray] = {}
    if checkpoint.exists():
        with np.load(checkpoint) as stored:
            for name, variable in state.items():
                variable.assign(stored[name])
            best = {name: stored[name] for name in stored if name.startswith("network/")}
            report.history = _HISTORY.validate_json(stored["history"].item())

    for epoch in range(len(report.history) + 1, epochs + 1):
        message, steps = f"Epoch {epoch} of {epochs}", []
        for step, (windows, labels) in enumerate(
            sampler.epoch(np.random.default_rng([settings.seed, epoch]))
        ):
            report("network", (epoch - 1 + step / sampler.steps) / epochs, message)
            model.reset_metrics()
            steps.append(model.train_on_batch(windows, labels, return_dict=True))
        running = {name: float(np.mean([each[name] for each in steps])) for name in ("loss", "accuracy")}
        if not np.isfinite(running["loss"]):
            raise InputError(f"training diverged in epoch {epoch}; try another seed or more data")
        logits = []
        for some in _validation_logits(model, validation, settings):
            logits.append(some)
            report("network", (epoch - 0.5 / sampler.steps) / epochs, message)
        loss, accuracy = _loss_and_accuracy(np.concatenate(logits), validation.label_indices(classes))
        report.history += (Epoch(epoch=epoch, **running, validation_loss=loss, validation_accuracy=accuracy),)
        if _best_epoch(report.history) == epoch:
            best = network.arrays()
        values = {name: variable.numpy() for name, variable in state.items()}
        save_arrays(checkpoint, values | best | {"history": np.array(_HISTORY.dump_json(report.history))})
        report("network", epoch / epochs, message)
    network.assign(best)
    return _best_epoch(report.history)


def _optimizer(settings: TrainingSettings, steps: int) -> keras.Optimizer:
    if settings.recipe == "paper":
        return keras.optimizers.Adadelta(learning_rate=1.0)  # ADADELTA as published has no rate of its own
    peak = 1e-3 if settings.start_from else 3e-3
    warm_up = max(1, steps // 20)
    rate = keras.optimizers.schedules.CosineDecay(
        peak / 10, steps - warm_up, warmup_target=peak, warmup_steps=warm_up
    )
    return keras.optimizers.AdamW(rate, weight_decay=0.05)


def _validation_logits(
    model: keras.Model, validation: Events, settings: TrainingSettings
) -> Iterator[NDArray[np.float32]]:
    rng = np.random.default_rng(settings.seed)
    for start in range(0, len(validation), _VALIDATED_AT_ONCE):
        some = validation[start : start + _VALIDATED_AT_ONCE]
        windows = some.centred() if settings.recipe == "paper" else as_searched(some, rng)
        for (logits,) in predict_batches(model, windows, RECIPES[settings.recipe].scoring_batch):
            yield logits


def _loss_and_accuracy(logits: NDArray[np.float32], labels: NDArray[np.intp]) -> tuple[float, float]:
    loss = -log_softmax(logits, axis=1)[np.arange(len(labels)), labels].mean()
    return float(loss), float((logits.argmax(axis=1) == labels).mean())


def _best_epoch(history: Sequence[Epoch]) -> int:
    return max(history, key=lambda each: (each.validation_accuracy, each.epoch)).epoch
