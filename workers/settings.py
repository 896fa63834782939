"""The choices that a search leaves to its user."""

from pydantic import BaseModel, ConfigDict

from workers.strain.spec import DataSelection


class SearchSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    selection: DataSelection = DataSelection()
    slides: bool = True
    density_threshold: float | None = None  # in place of the model's
    gram_threshold: float | None = None
