"""Forms gather text and files, and leave the checks to `searches.submit`, as the API and the commands do."""

from typing import Any, get_args

from django import forms
from django.core.files import File

from gwweb.accounts.models import User
from searches.bundles import available_bundles
from searches.data_roots import data_roots
from searches.known_events import load_known_events
from searches.models import Campaign
from searches.submit import rank_again, submit_search, submit_training
from searches.text_files import text_of
from workers.networks.settings import TrainingSettings
from workers.strain.simulated_spec import Curve, SimulatedSpec
from workers.strain.spec import IFOS, RATES, DataSelection

SIMULATION = SimulatedSpec()
TRAINING = TrainingSettings()


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


def files_field(label: str, help_text: str = "") -> forms.Field:
    return forms.Field(label=label, help_text=help_text, required=False, widget=FilesInput)


def text_field(label: str, help_text: str = "", *, initial: Any = None, hint: Any = "") -> forms.CharField:
    widget = forms.TextInput({"placeholder": hint})
    return forms.CharField(label=label, help_text=help_text, required=False, initial=initial, widget=widget)


class LinesField(forms.CharField):
    """One item a line."""

    widget = forms.Textarea({"rows": 2, "spellcheck": "false"})

    def __init__(self, label: str, help_text: str = "") -> None:
        super().__init__(label=label, help_text=help_text, required=False)

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def choice_field(label: str, choices: Any, help_text: str = "", *, initial: Any = None) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, choices=choices, help_text=help_text, required=False, initial=initial
    )


def check_field(label: str, help_text: str = "", *, initial: bool = False) -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=help_text, required=False, initial=initial)


def _same(values: Any, unit: str = "") -> list[tuple[str, str]]:
    return [(str(value), f"{value}{unit}") for value in values]


def _models(blank: str) -> list[tuple[str, str]]:
    return [("", blank), *((row.sha256, str(row)) for row in available_bundles().only("name", "sha256"))]


class VetoFields(forms.Form):
    vetoes_all = files_field("Every detector")
    vetoes_typed = forms.CharField(
        label="Or type segments for every detector",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "1126259450 1126259452.5"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {f"vetoes_{ifo}": files_field(f"{ifo} only") for ifo in IFOS}

    def veto_files(self) -> list[forms.BoundField]:
        return [self[f"vetoes_{ifo}"] for ifo in ("all", *IFOS)]

    def vetoes(self) -> list[dict[str, str]]:
        lists = [
            {"name": upload.name[:200], "ifo": ifo, "text": text_of(upload, upload.name)}
            for ifo in ("", *IFOS)
            for upload in self.cleaned_data[f"vetoes_{ifo or 'all'}"]
        ]
        if typed := self.cleaned_data["vetoes_typed"]:
            lists.append({"name": "typed segments", "ifo": "", "text": typed})
        return lists


class SearchForm(VetoFields):
    name = text_field("Name", hint="Taken from the data if left empty")
    source = forms.ChoiceField(
        label="Where the strain comes from",
        choices=[("upload", "Upload files"), ("folder", "On this server"), ("simulation", "Simulate it")],
        initial="upload",
        widget=forms.RadioSelect,
    )
    uploads = files_field(
        "Strain files",
        "GWOSC HDF5 or text, frames, or GWpy or PyCBC HDF5, at 1024 to 16384 Hz. Choose them all at once.",
    )
    paths = LinesField("Folders or files, one a line")
    file_ifo = choice_field("Detector", [("", "From the file"), *_same(IFOS)])
    file_start = text_field("Start (GPS or UTC)")
    file_rate = choice_field("Sample rate", [("", "From the file"), *_same(RATES, " Hz")])
    channel = text_field("Channel", hint="H1:GDS-CALIB_STRAIN")

    simulation_duration = text_field("Length (s)", initial=SIMULATION.duration)
    simulation_signals = text_field("Hidden signals", "Mergers and bursts of SNR 12 to 30.", initial=3)
    simulation_glitches_per_minute = text_field(
        "Glitches a minute", "Above SNR 7.5, in each detector.", initial=SIMULATION.glitches_per_minute
    )
    simulation_curve = choice_field("Noise as in", _same(get_args(Curve)), initial=SIMULATION.curve)
    simulation_rate = choice_field("Sample rate", _same(RATES, " Hz"), initial=SIMULATION.rate)
    simulation_seed = text_field("Seed", "The same seed gives the same data.", initial=SIMULATION.seed)

    ifos = forms.MultipleChoiceField(
        label="Detectors",
        help_text="With none ticked: all that the files hold, or H1 and L1 in a simulation.",
        choices=_same(IFOS),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    include_single = check_field(
        "Include time when only one detector has data",
        "It gives classes and outliers, but no false-alarm rates.",
    )
    start = text_field("From (GPS or UTC)", hint="The start of the data")
    end = text_field("To (GPS or UTC)", hint="The end of the data")
    slides = check_field("Make time slides", "False-alarm rates are counted in them.", initial=True)
    blind = check_field("Blind search", "Nobody sees a candidate until you open the box.")

    require = text_field(
        "Required flags", "They define the analysed time.", initial=" ".join(DataSelection().require)
    )
    veto_flags = text_field(
        "Veto flags", "They remove candidates and live time.", initial=" ".join(DataSelection().veto)
    )
    model = choice_field("Model", lambda: _models("The default model"))
    density_threshold = text_field("Flag a density below", hint="The model's threshold")
    gram_threshold = text_field("Flag a Gram score above", hint="The model's threshold")

    PLAIN = "name ifos include_single start end slides blind model density_threshold gram_threshold"

    def submit(self, user: User) -> Campaign:
        return submit_search(user, self.search_options(), uploads=self.strain_uploads())

    def strain_uploads(self) -> list[File]:
        return self.cleaned_data["uploads"] if self.cleaned_data["source"] == "upload" else []

    def search_options(self) -> dict[str, Any]:
        data = self.cleaned_data
        options = {name: data[name] for name in self.PLAIN.split()} | {"vetoes": self.vetoes()}
        # In a list, so that a field that was emptied means no flags instead of the default ones.
        options |= {name: [data[name]] for name in ("require", "veto_flags") if name in self.data}
        if data["source"] == "simulation":
            return options | {"simulation": self._simulation()}
        options |= {name: data[name] for name in ("file_ifo", "file_start", "file_rate", "channel")}
        return options | {"paths": data["paths"]} if data["source"] == "folder" else options

    def _simulation(self) -> dict[str, Any]:
        data, prefix = self.cleaned_data, "simulation_"
        spec = {name.removeprefix(prefix): value for name, value in data.items() if name.startswith(prefix)}
        return spec | {"ifos": data["ifos"] or None, "rate": int(spec["rate"] or SIMULATION.rate)}

    data_roots = staticmethod(data_roots)


class RankAgainForm(VetoFields):
    name = text_field("Name of the new campaign", hint="Taken from this one if left empty")

    def __init__(self, *args: Any, campaign: Campaign, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.campaign = campaign

    def submit(self, user: User) -> Campaign:
        return rank_again(self.campaign, user, vetoes=self.vetoes(), name=self.cleaned_data["name"])


class TrainingForm(forms.Form):
    name = text_field("Name of the model", hint=TRAINING.name)
    recipe = choice_field(
        "Recipe",
        [("compact", "Compact (fast)"), ("paper", "Paper (ResNet152V2)")],
        initial=TRAINING.recipe,
    )
    weights = text_field(
        "First weights", "imagenet, random, or a Keras file under a data root.", hint="imagenet"
    )
    start_from = choice_field("Start from", lambda: _models("A new network"), "A model to fine-tune.")
    epochs = text_field("Epochs", "Passes over the training set.", hint="The recipe's")
    seed = text_field("Seed", initial=TRAINING.seed)
    flagged_fraction = text_field(
        "Flagged fraction", "Of ordinary windows, by each outlier score.", initial=TRAINING.flagged_fraction
    )
    simulated_per_class = text_field("Simulated glitches a class", hint="The recipe's")
    classes = text_field("Learn only these classes", hint="All that the data has")
    leave_out = text_field("Leave out these classes", hint="Whistle, Koi_Fish")
    pictures = LinesField("Labelled pictures", "Folders with one <class>.npz for each class.")
    noise = LinesField("Real noise", "Strain to put behind some simulated glitches.")
    tables = LinesField("Gravity Spy tables", "Times and labels.")
    strain = LinesField("Strain for the tables", "Files or folders that hold those times.")

    def submit(self, user: User) -> Campaign:
        data = self.cleaned_data
        names = {field: data[field].replace(",", " ").split() for field in ("classes", "leave_out")}
        return submit_training(user, data | names)

    data_roots = staticmethod(data_roots)


class KnownEventsForm(forms.Form):
    table = forms.FileField(
        label="Event table",
        help_text="A CSV file with a name and a GPS time for each event, such as GWOSC's event list.",
    )

    def submit(self, _user: User) -> int:
        table = self.cleaned_data["table"]
        return load_known_events(text_of(table, table.name))
