"""What a training run is asked to do, and what it reports on the way."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from workers.spectrograms.settings import ViewSettings

RecipeName = Literal["compact", "paper"]
Stage = Literal["pictures", "network", "outliers", "scores"]


class TrainingSettings(BaseModel):
    """A recipe and any mix of simulated glitches, labelled pictures and labelled times."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(default="model", min_length=1, max_length=100, description="Shown on the models page")
    recipe: RecipeName = "compact"
    seed: int = Field(default=0, ge=0, lt=2**31)
    epochs: int | None = Field(default=None, ge=1, le=1000, description="By default the recipe's")
    simulated_per_class: int | None = Field(
        default=None,
        ge=0,
        le=10_000,
        description="Simulated glitches of each class, or 0; by default the recipe's",
    )
    pictures: tuple[Path, ...] = Field(
        default=(), description="Folders of labelled pictures, one <class>.npz each"
    )
    tables: tuple[Path, ...] = Field(default=(), description="Gravity Spy tables of times and labels")
    strain: tuple[Path, ...] = Field(
        default=(), description="Strain files or folders that hold the tables' times"
    )
    noise: tuple[Path, ...] = Field(
        default=(), description="Real strain to put behind some simulated glitches"
    )
    classes: tuple[str, ...] = Field(
        default=(), description="Learn only these; by default all that the data has"
    )
    leave_out: tuple[str, ...] = Field(default=(), description="Classes not to learn")
    weights: Literal["imagenet", "random"] | Path | None = Field(
        default=None,
        union_mode="left_to_right",
        description="The paper recipe's first weights: imagenet (the default), random, or a Keras file",
    )
    start_from: Path | None = Field(default=None, description="A bundle whose network is fine-tuned")
    views: ViewSettings | None = Field(default=None, description="By default the recipe's")
    flagged_fraction: float = Field(
        default=2e-4, gt=0, le=0.1, description="Share of ordinary windows that each outlier score flags"
    )

    @property
    def simulated_events(self) -> int:
        """How many of each class to simulate. The paper's recipe does without, if it is given real ones."""
        if self.simulated_per_class is not None:
            return self.simulated_per_class
        if self.recipe == "paper":
            return 0 if self.pictures or self.tables else 100
        return 1000

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if not (self.simulated_events or self.pictures or self.tables):
            raise ValueError("there is nothing to train on: give pictures, a table or simulated glitches")
        if bool(self.tables) != bool(self.strain):
            raise ValueError("a table of times needs the strain that holds them, and strain needs a table")
        if self.noise and not self.simulated_events:
            raise ValueError("real noise is a background for simulated glitches, and there are none")
        if self.weights is not None and (self.recipe != "paper" or self.start_from):
            raise ValueError("first weights apply only to the paper recipe, without a bundle to start from")
        return self


class Epoch(BaseModel):
    """One point of the training curves."""

    model_config = ConfigDict(frozen=True)

    epoch: int  # from 1
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float


class TrainingProgress(BaseModel):
    """Reported every few seconds."""

    model_config = ConfigDict(frozen=True)

    stage: Stage
    fraction: float  # of the whole run, 0 to 1
    message: str
    history: tuple[Epoch, ...] = ()  # every finished epoch, including those before a resume
