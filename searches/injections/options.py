"""What may be asked of an injection campaign. The form, the API and the command are all checked here."""

from typing import Annotated, Any, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from searches.options import Names, Options, PathText, SearchOptions, Text, items, validated
from searches.wording import DAY, HOUR, YEAR
from workers.errors import InputError
from workers.injections.families import FileUnits, Tabulated, Waveform
from workers.injections.presets import PRESETS
from workers.injections.settings import MAX_WAVEFORMS, Amplitude, InjectionSettings

FAMILIES: dict[str, type[Waveform]] = {
    family.model_fields["family"].default: family for family in get_args(Waveform) if family is not Tabulated
}
PERIODS = {
    "": 1,
    "s": 1,
    "hour": HOUR,
    "h": HOUR,
    "day": DAY,
    "d": DAY,
    "month": YEAR / 12,
    "year": YEAR,
    "yr": YEAR,
}
_DEFAULTS = {name: field.default for name, field in InjectionSettings.model_fields.items()}


def waveform_from(described: Any) -> Waveform:
    """From its fields, or from text such as `sine-gaussian frequency=235 q=9`."""
    if isinstance(described, str):
        name, *parameters = " ".join(described.replace(":", " ").split()).replace(" =", "=").split() or [""]
        pairs = [one.partition("=") for one in items(" ".join(parameters).replace("= ", "="))]
        if unnamed := [key for key, _, value in pairs if not value]:
            raise ValueError(f"{name}: write each parameter as NAME=VALUE, unlike {unnamed[0]}")
        described = {**{_plain(key): value for key, _, value in pairs}, "family": name}
        if len(described) <= len(pairs):
            raise ValueError(f"{name}: a parameter is given twice")
    if not isinstance(described, dict):
        raise ValueError("give a family and its parameters")
    name = _plain(str(described.get("family", "")))
    if name not in FAMILIES:
        raise ValueError(f"there is no family {name!r}; choose from {', '.join(FAMILIES)}")
    known = [one for one in FAMILIES[name].model_fields if one != "family"]
    if unknown := sorted(set(described) - {"family", *known}):
        raise ValueError(f"{name} has no parameter {unknown[0]}; it takes {', '.join(known)}")
    try:
        return validated(FAMILIES[name], {**described, "family": name})
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def parse_far(value: Any) -> Any:
    """Hz, from text such as `1e-6`, `1e-6 Hz` or `2/day`."""
    if not isinstance(value, str):
        return value
    number, _, period = value.lower().replace(" per ", "/").removesuffix("hz").partition("/")
    try:
        return float(number) / PERIODS[period.strip()]
    except (KeyError, ValueError):
        raise InputError(
            f"{value!r} is not a rate: give Hz, or a number /hour, /day, /month or /year"
        ) from None


def _plain(name: str) -> str:
    return name.strip().lower().replace("-", "_")


class WaveformFile(FileUnits):
    file: PathText = Field(description="The name of an upload, or a path")


class InjectionOptions(Options):
    name: Text = ""
    search: int | None = Field(None, ge=1, lt=2**62, description="Whose data and background to use")
    new_search: SearchOptions | None = Field(None, description="A search to start, in place of `search`")

    presets: Names = Field((), description=", ".join(PRESETS))
    waveforms: tuple[Annotated[Any, BeforeValidator(waveform_from)], ...] = Field(
        (), max_length=MAX_WAVEFORMS, description=f"Each has a `family`: {', '.join(FAMILIES)}"
    )
    files: tuple[WaveformFile, ...] = Field((), max_length=MAX_WAVEFORMS, description="Tabulated waveforms")
    table: PathText | None = Field(None, description="An upload or path: CSV or sim_burst, in place of draws")

    amplitude: Amplitude | None = Field(None, description="By default the preset's, or else hrss")
    values: Annotated[tuple[float, ...], BeforeValidator(items)] = Field(
        (), description="Amplitudes to take in turn; with none, they close in on 50% found"
    )
    count: int = Field(_DEFAULTS["count"], description="Injections of each waveform, in all")
    seed: int = _DEFAULTS["seed"]
    far: Annotated[float, BeforeValidator(parse_far)] = Field(
        _DEFAULTS["far"], description="The false-alarm rate that counts as found: Hz, or text such as 1/day"
    )

    @field_validator("presets")
    @classmethod
    def _known_presets(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name.lower() not in PRESETS:
                raise ValueError(f"there is no preset {name}; choose from {', '.join(PRESETS)}")
        return tuple(dict.fromkeys(name.lower() for name in names))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.search is None) == (self.new_search is None):
            raise ValueError("give either a search to inject into, or the data for a new one")
        if self.new_search and self.new_search.blind:
            raise ValueError("injections could betray what is in a closed box, so the search cannot be blind")
        if self.new_search and not self.new_search.slides:
            raise ValueError("injections are judged against time slides, so the search needs them")
        if self.table and (self.presets or self.waveforms or self.values):
            raise ValueError("a table of injections has its own waveforms and amplitudes")
        if not (self.table or self.presets or self.waveforms or self.files):
            raise ValueError("there is nothing to inject: give a preset, waveforms, their files or a table")
        return self
