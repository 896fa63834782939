"""The waveforms of Marianer, Poznanski and Prochaska (2021), section 6, with that paper's figures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from workers.errors import InputError
from workers.injections.families import (
    DoubleSweep,
    FallingSweep,
    Gaussian,
    MergerRange,
    RingDown,
    RisingSweep,
    SineGaussian,
    Tabulated,
    Waveform,
    WhiteNoise,
)
from workers.injections.settings import Amplitude
from workers.results import Flag


@dataclass(frozen=True)
class PaperFigure:
    """The least amplitude at which the paper's `flag` caught half in both detectors, in real noise."""

    hrss: float
    flag: Flag
    distance: float | None = None  # kpc


@dataclass(frozen=True)
class Preset:
    title: str
    waveforms: tuple[Waveform, ...] = ()
    amplitude: Amplitude = "hrss"
    paper: Mapping[str, PaperFigure] = field(default_factory=dict)  # by label
    # Simulations that only their authors distribute: label, and a pattern for the name of its file.
    models: Mapping[str, str] = field(default_factory=dict)

    def with_files(self, files: Sequence[Tabulated]) -> tuple["Preset", list[str]]:
        """This preset with those of its `models` that are among `files`, and the names of the rest."""
        found: dict[str, Tabulated] = {}
        for label, pattern in self.models.items():
            if file := next((one for one in files if re.search(pattern, one.name, re.IGNORECASE)), None):
                found[label] = file.model_copy(update={"name": label})
        if self.models and not found:
            raise InputError(f"no waveform file is named after any of {', '.join(self.models)}")
        missing = [label for label in self.models if label not in found]
        return replace(self, waveforms=(*self.waveforms, *found.values()), models={}), missing


def _rising(frequency: float, q: float) -> RisingSweep:
    return RisingSweep(frequency=frequency, q=q, f1=20 * frequency)


def _double(frequency: float, q: float) -> DoubleSweep:
    f2, ratio = {30: (60, 0.6), 70: (84, 0.2)}[int(frequency)]
    return DoubleSweep(frequency=frequency, q=q, f1=20 * frequency, f2=f2, ratio=ratio)


_NOTA = Flag.NONE_OF_THE_ABOVE
_TABLE_2: tuple[Waveform, ...] = (
    *(Gaussian(tau=tau) for tau in (1e-4, 2.5e-3)),
    *(
        SineGaussian(frequency=frequency, q=q)
        for frequency, q in ((70, 100), (235, 100), (554, 9), (849, 3), (1614, 100), (2000, 3))
    ),
    *(RingDown(frequency=2000, tau=tau) for tau in (1e-3, 0.2)),
    *(WhiteNoise(f_low=f_low, bandwidth=100, tau=0.1) for f_low in (100, 250)),
)
_SWEEPS = ((30, 3), (30, 9), (30, 100), (70, 9), (70, 100))
_TABLE_3: tuple[Waveform, ...] = (
    *(_rising(*sweep) for sweep in _SWEEPS),
    *(_double(*sweep) for sweep in _SWEEPS),
)
_TABLE_4: dict[Waveform, PaperFigure] = {
    WhiteNoise(f_low=100, bandwidth=100, tau=0.1): PaperFigure(10e-22, _NOTA),
    _rising(70, 100): PaperFigure(30e-22, Flag.GRAM),
    _double(30, 100): PaperFigure(20e-22, Flag.GRAM),
    _double(70, 100): PaperFigure(30e-22, Flag.GRAM),
    FallingSweep(frequency=30, q=3): PaperFigure(20e-22, _NOTA),
    FallingSweep(frequency=30, q=9): PaperFigure(40e-22, _NOTA),
    FallingSweep(frequency=70, q=9): PaperFigure(20e-22, _NOTA),
    FallingSweep(frequency=235, q=100): PaperFigure(40e-22, _NOTA),
}
_FALLING = tuple(
    FallingSweep(frequency=frequency, q=q)
    for frequency in (30, 70, 235, 849, 1615, 2000)
    for q in (3, 9, 100, 1000)
)
_ABDIKAMALOV = {
    **{"A1O6.5": 141, "A1O7.5": 172, "A1O8.0": 177, "A1O9.0": 212},
    **{"A2O6.0": 180, "A2O6.5": 172, "A2O7.0": 176, "A3O5.0": 150, "A3O5.5": 151},
}
# Label: the pattern of its file's name, and its hrss in 1e-22 at 0.2 kpc.
_TABLE_5 = {
    **{f"Abdikamalov {n}": (f"{n[:3]}0?{re.escape(n[3:])}", hrss) for n, hrss in _ABDIKAMALOV.items()},
    "Andresen s15fr equator": (r"s15_?fr.*equ", 13),
    "Andresen s15fr pole": (r"s15_?fr.*pol", 19),
    **{
        f"Radice {n}": (rf"radice.*{n}(?!\d)|{n}\.0\.sw|^{n}$", hrss)
        for n, hrss in (("s19", 39), ("s25", 29), ("s60", 18))
    },
}

PAPER_FIGURES = {
    **{waveform.label: figure for waveform, figure in _TABLE_4.items()},
    **{label: PaperFigure(hrss * 1e-22, _NOTA, 0.2) for label, (_, hrss) in _TABLE_5.items()},
}


def _preset(title: str, waveforms: tuple[Waveform, ...]) -> Preset:
    labels = [waveform.label for waveform in waveforms]
    return Preset(title, waveforms, paper={one: PAPER_FIGURES[one] for one in labels if one in PAPER_FIGURES})


PRESETS = {
    "table2": _preset("Table 2: generic bursts", _TABLE_2),
    "table3": _preset("Table 3: rising and double sweeps", _TABLE_3),
    "table4": _preset("Table 4: the waveforms that the paper found", tuple(_TABLE_4)),
    "table5": Preset(
        "Table 5: supernovae, from your files",
        amplitude="distance",
        paper={label: PAPER_FIGURES[label] for label in _TABLE_5},
        models={label: pattern for label, (pattern, _) in _TABLE_5.items()},
    ),
    "falling": _preset("The paper's grid of falling sweeps", _FALLING),
    "mergers": _preset("Heavy black-hole mergers", (MergerRange(min_total_mass=50, max_total_mass=150),)),
}
