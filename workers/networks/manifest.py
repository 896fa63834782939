"""What a model bundle says about itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from workers.networks.settings import Epoch, RecipeName
from workers.spectrograms.settings import ViewSettings

FORMAT_VERSION = 1

Origin = Literal["real", "simulated"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Thresholds(_Record):
    density: float  # flagged below
    gram: float  # flagged above
    flagged_fraction: float  # of ordinary windows, for each score


class TrainingSource(_Record):
    kind: Literal["simulator", "pictures", "table", "noise", "bundle"]
    description: str
    events: dict[str, int] = {}  # by class, over all three parts of the split
    missing: int = 0  # times of a table for which there was no strain


class TrainedOn(_Record):
    sources: tuple[TrainingSource, ...]
    segments: dict[str, tuple[tuple[int, int], ...]] = {}  # GPS, by detector; pictures carry no times
    events: dict[str, int] = {}  # in "train", "validation" and "test"


class ClassScore(_Record):
    events: int
    recall: float
    precision: float | None  # None if no event was given this class


class Evaluation(_Record):
    """How well labelled events are classified. Each event counts once, however many views it has."""

    events: int
    accuracy: float
    macro_accuracy: float  # mean recall of the classes in `per_class`
    per_class: dict[str, ClassScore]  # the classes that have events
    classes: tuple[str, ...]  # the model's, naming both axes of `confusion`
    confusion: tuple[tuple[int, ...], ...]  # [label][prediction]
    unknown_classes: dict[str, int] = {}  # events left out of every figure: the model lacks their class


class Manifest(_Record):
    format_version: int = FORMAT_VERSION
    name: str
    recipe: RecipeName
    classes: tuple[str, ...] = Field(min_length=2)
    views: ViewSettings
    thresholds: Thresholds
    trained_on: TrainedOn
    seed: int = 0
    parameters: int = 0  # of the network
    history: tuple[Epoch, ...] = ()
    kept_epoch: int = 0  # whose weights these are
    scores: dict[Origin, Evaluation] = {}  # on test events; absent if there are none
