"""How well a model classifies labelled events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.networks.manifest import ClassScore, Evaluation
from workers.networks.pictures import LabelledPictures

if TYPE_CHECKING:
    from workers.networks.scorer import Scorer

_EVENTS_AT_ONCE = 256


def evaluate(scorer: "Scorer", pictures: LabelledPictures) -> Evaluation:
    """Classify the 2 s window centred on each event, drawn from whichever of its views there are."""
    manifest = scorer.bundle.manifest
    predicted = []
    for start in range(0, len(pictures.events), _EVENTS_AT_ONCE):
        some = LabelledPictures(pictures.events[start : start + _EVENTS_AT_ONCE])
        predicted.append(scorer.score(some.redrawn(manifest.views).centred()).predicted)
    return tally([event.label for event in pictures.events], np.concatenate(predicted), manifest.classes)


def tally(labels: Sequence[str], predicted: NDArray[np.intp], classes: Sequence[str]) -> Evaluation:
    """Compare each event's label with the index of its predicted class."""
    index = {name: position for position, name in enumerate(classes)}
    confusion = np.zeros((len(classes), len(classes)), dtype=int)
    unknown: dict[str, int] = {}
    for label, prediction in zip(labels, predicted, strict=True):
        if label in index:
            confusion[index[label], prediction] += 1
        else:
            unknown[label] = unknown.get(label, 0) + 1
    if not confusion.any():
        raise InputError(f"the model knows none of these classes: {', '.join(list(unknown)[:10])}")
    per_class = {
        name: ClassScore(events=events, recall=right / events, precision=right / given if given else None)
        for name, right, events, given in zip(
            classes, confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0), strict=True
        )
        if events
    }
    return Evaluation(
        events=confusion.sum(),
        accuracy=confusion.trace() / confusion.sum(),
        macro_accuracy=float(np.mean([score.recall for score in per_class.values()])),
        per_class=per_class,
        classes=tuple(classes),
        confusion=confusion.tolist(),
        unknown_classes=unknown,
    )
