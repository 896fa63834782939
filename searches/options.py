"""What may be asked of a search. The form, the API and the command are all checked here."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from workers.errors import InputError
from workers.settings import SearchSettings
from workers.strain.gps import parse_time
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import DataSelection

Model = TypeVar("Model", bound=BaseModel)


def items(value: Any) -> Any:
    """`H1,L1`, `H1 L1` and a list of such mean the same; `none` is an empty list."""
    texts = [value] if isinstance(value, str) else value
    if isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts):
        return [item for text in texts for item in text.replace(",", " ").split() if item.lower() != "none"]
    return value


def _upper(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00]*$")]
PathText = Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Names = Annotated[tuple[str, ...], BeforeValidator(items)]
Time = Annotated[float, BeforeValidator(lambda value: parse_time(value) if isinstance(value, str) else value)]
IfoOrNone = Annotated[Literal["", "H1", "L1", "V1", "K1"], BeforeValidator(_upper)]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class VetoText(Options):
    """A segment list as the member supplied it."""

    name: Text = "veto list"
    ifo: IfoOrNone = Field("", description="Empty for every detector")
    text: str = Field(max_length=2**26)


class RankingOptions(Options):
    """What may change when a finished search is ranked again."""

    name: Text = ""
    vetoes: tuple[VetoText, ...] = Field((), max_length=100)


class SearchOptions(RankingOptions):
    paths: tuple[PathText, ...] = Field((), description="Strain files or folders")
    simulation: SimulatedSpec | None = None

    file_ifo: IfoOrNone = Field("", description="Only for files that do not say")
    file_start: Time | None = Field(None, description="Only for files that do not say")
    file_rate: int | None = Field(None, gt=0, description="Hz; only for files that do not say")
    channel: Text = Field("", description="Only for files that hold several")

    ifos: Names = ()
    include_single: bool = False
    start: Time | None = None
    end: Time | None = None
    require: Names = DataSelection().require
    veto_flags: Names = DataSelection().veto

    model: Text = Field("", description="A stored model's hash, or its name; by default the shipped one")
    density_threshold: float | None = None
    gram_threshold: float | None = None
    slides: bool = True
    blind: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.blind and not self.slides:
            raise ValueError("a blind search shows only the background of its slides, so it needs them")
        self.search_settings()
        return self

    @model_validator(mode="before")
    @classmethod
    def _simulate_the_named_detectors(cls, values: dict[str, Any]) -> dict[str, Any]:
        if isinstance(values.get("simulation"), dict) and (ifos := items(values.get("ifos"))):
            named = validated(DataSelection, {"ifos": ifos}).ifos
            return {**values, "simulation": {"ifos": named, **values["simulation"]}}
        return values

    def search_settings(self) -> SearchSettings:
        selection = {
            "ifos": self.ifos,
            "include_single": self.include_single,
            "start": None if self.start is None else math.floor(self.start),
            "end": None if self.end is None else math.ceil(self.end),
            "require": self.require,
            "veto": self.veto_flags,
        }
        overrides = self.model_dump(include={"slides", "density_threshold", "gram_threshold"})
        return validated(SearchSettings, {"selection": validated(DataSelection, selection), **overrides})


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build `model`, with defaults for blank values, or raise an `InputError` that names the first fault."""
    try:
        return model.model_validate(_without_blanks(values))
    except ValidationError as error:
        fault = error.errors()[0]
        field = " ".join(part for part in fault["loc"] if isinstance(part, str)).replace("_", " ")
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        raise InputError(f"{field}: {message}" if field else message) from None


def _without_blanks(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _without_blanks(value) if isinstance(value, Mapping) else value
        for name, value in values.items()
        if value is not None and value != ""
    }
