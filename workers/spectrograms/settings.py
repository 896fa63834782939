"""How a model bundle wants its pictures made."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

WINDOW_SECONDS = 2
VIEW_DURATIONS = (0.5, 1.0, 2.0, 4.0)
VIEW_FRANGE = (10.0, 2048.0)
QRANGE = (4.0, 64.0)
ENERGY_CLIP = 25.5


class ViewSettings(BaseModel):
    """Picture size, conditioning and the choice of Q."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    rows: int = Field(64, ge=16, le=1024)
    columns: int = Field(128, ge=16, le=1024)
    q_per: Literal["view", "chunk"] = "view"
    highpass: float = Field(8.0, ge=5, le=100, description="Hz")
    taper: float = Field(0.75, gt=0, le=1, description="Seconds of Tukey taper at each end of a chunk")
    overlap: Literal[2, 8] = Field(8, description="Seconds shared by consecutive 64 s chunks")


PAPER_VIEWS = ViewSettings(rows=299, columns=299, q_per="chunk", highpass=20, taper=1, overlap=2)
