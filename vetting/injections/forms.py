"""The injection form gathers text and files, and leaves the checks to `searches.injections.submit`."""

from collections import Counter
from typing import Any, NamedTuple

from django import forms
from django.core.files import File

from gwweb.accounts.models import User
from searches import wording
from searches.forms import LinesField, SearchForm, choice_field, files_field, text_field
from searches.injections.options import FAMILIES, InjectionOptions
from searches.injections.submit import injectable, submit_injections
from searches.models import Campaign
from vetting.injections.threshold import USUAL_FARS
from workers.errors import InputError
from workers.injections.presets import PRESETS

DEFAULTS = {name: field.default for name, field in InjectionOptions.model_fields.items()}
NEW_SEARCH = "new"
LISTED_SEARCHES = 200
FILE_UNITS = ("units", "reference_distance", "time_unit", "time_step")


class Family(NamedTuple):
    name: str
    title: str
    example: dict[str, float]


EXAMPLES = (
    Family("sine_gaussian", "Sine-Gaussian", {"frequency": 235, "q": 9}),
    Family("gaussian", "Gaussian", {"tau": 0.0025}),
    Family("ring_down", "Ring-down", {"frequency": 250, "tau": 0.05}),
    Family("white_noise", "White-noise burst", {"f_low": 100, "bandwidth": 100, "tau": 0.1}),
    Family("falling_sweep", "Falling sweep", {"frequency": 70, "q": 9}),
    Family("rising_sweep", "Rising sweep", {"frequency": 30, "q": 9, "f1": 600}),
    Family("double_sweep", "Double sweep", {"frequency": 30, "q": 9, "f1": 600, "f2": 60, "ratio": 0.6}),
    Family("merger", "Black-hole merger", {"mass1": 36, "mass2": 29, "spin1": 0, "spin2": 0}),
    Family("merger_range", "Mergers over a range of mass", {"min_total_mass": 50, "max_total_mass": 150}),
)


def _radios(label: str, choices: dict[str, str], help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label,
        choices=choices,
        initial=next(iter(choices)),
        help_text=help_text,
        required=False,
        widget=forms.RadioSelect,
    )


def _preset_choices() -> list[tuple[str, str]]:
    return [
        (name, f"{preset.title} ({len(preset.waveforms) or len(preset.models)})")
        for name, preset in PRESETS.items()
    ]


class InjectionForm(SearchForm):
    """The fields of `SearchForm` describe a new search, if one is asked for."""

    name = text_field("Name of this campaign", hint="Taken from the waveforms if left empty")
    search = forms.CharField(
        label="Inject into", help_text="Its data, model and time slides are used.", widget=forms.Select
    )
    origin = _radios("Injections are", {"draws": "Drawn at random", "table": "Listed in a table"})
    table = forms.FileField(
        label="Table of injections",
        help_text="CSV or sim_burst XML, such as a campaign's download. It gives the amplitudes too.",
        required=False,
    )
    presets = forms.MultipleChoiceField(
        label="Presets", choices=_preset_choices, required=False, widget=forms.CheckboxSelectMultiple
    )

    waveform_files = files_field("Upload waveforms", "Text, NPZ or HDF5, with time, h₊ and perhaps h×.")  # noqa: RUF001
    waveform_paths = LinesField("Or files and folders on this server, one a line")
    units = choice_field(
        "Their values are", {"": "Choose…", "cm": "Strain times distance, in cm", "strain": "Strain"}
    )
    reference_distance = text_field("At a distance of (kpc)", hint="None: scale by hrss or SNR")
    time_unit = choice_field("Their times are in", {"s": "Seconds", "ms": "Milliseconds"})
    time_step = text_field("Time step", hint="Only for a file without times")

    amplitude = _radios(
        "Scale by", {"hrss": "hrss (1/√Hz)", "distance": "Distance (kpc)", "snr": "Network SNR"}
    )
    spacing = _radios("Choose them", {"adaptive": "Adaptively, round 50% found", "grid": "From a grid"})
    values = text_field("Grid", "Separated by commas or spaces.", hint="1e-22, 2e-22, 5e-22, 1e-21")
    count = text_field("Injections of each waveform", "Over all amplitudes.", initial=DEFAULTS["count"])
    far = forms.CharField(
        label="Found at a FAR of",
        help_text="Adaptive amplitudes aim at it. The results can be read at any other.",
        initial=DEFAULTS["far"],
        required=False,
        widget=forms.Select(choices=[(far, wording.once_in(far)) for far in USUAL_FARS]),
    )
    seed = text_field("Seed of the draws", "The same seed gives the same result.", initial=DEFAULTS["seed"])

    families = EXAMPLES

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["source"].required = False
        self.initial["simulation_signals"] = 0
        searches = injectable(user).only("name", "state")
        listed = list(searches[:LISTED_SEARCHES])
        if str(asked := self.initial.get("search", "")).isdecimal():
            listed += [each for each in searches.filter(pk=asked) if each not in listed]
        self.fields["search"].widget.choices = [
            *((each.pk, f"Search {each}{'' if each.is_finished else f' ({each.state})'}") for each in listed),
            (NEW_SEARCH, "A new search"),
        ]

    def submit(self, user: User) -> Campaign:
        return submit_injections(user, self.options(), uploads=self.all_uploads())

    def all_uploads(self) -> list[File]:
        data = self.cleaned_data
        strain = self.strain_uploads() if data["search"] == NEW_SEARCH else []
        table = [data["table"]] if data["origin"] == "table" and data["table"] else []
        return [*strain, *data["waveform_files"], *table]

    @property
    def is_empty(self) -> bool:
        """Nothing to inject has been chosen yet."""
        data = self.cleaned_data
        if data["origin"] == "table":
            return not data["table"]
        return not (data["presets"] or data["waveform_files"] or data["waveform_paths"] or self._waveforms())

    def options(self) -> dict[str, Any]:
        data = self.cleaned_data
        options = {name: data[name] for name in ("name", "far", "seed")} | {"files": self._files()}
        if data["search"] == NEW_SEARCH:
            options["new_search"] = self.search_options() | {"name": "", "slides": True}
        else:
            options["search"] = data["search"]
        if data["origin"] == "table":
            if not data["table"]:
                raise InputError("choose the table of injections")
            return options | {"table": data["table"].name}
        if data["spacing"] == "grid":
            if not data["values"]:
                raise InputError("give the amplitudes of the grid")
            options["values"] = data["values"]
        drawn = {name: data[name] for name in ("presets", "amplitude", "count")}
        return options | drawn | {"waveforms": self._waveforms()}

    def _files(self) -> list[dict[str, Any]]:
        data = self.cleaned_data
        names = [*(upload.name for upload in data["waveform_files"]), *data["waveform_paths"]]
        if names and not data["units"]:
            raise InputError(
                "say what the values in the waveform files are: strain, or strain times distance"
            )
        return [{"file": name} | {key: data[key] or None for key in FILE_UNITS} for name in names]

    def _waveforms(self) -> list[dict[str, str]]:
        """The rows that the member added. Those of one family repeat its inputs' names, in order."""
        data: Any = self.data
        rows, earlier = [], Counter[str]()
        for family in data.getlist("family"):
            row = {"family": family}
            for name in FAMILIES[family].model_fields if family in FAMILIES else ():
                if (values := data.getlist(f"{family}.{name}"))[earlier[family] :]:
                    row[name] = values[earlier[family]].strip()
            rows.append(row)
            earlier[family] += 1
        return rows
