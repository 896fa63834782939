"""The waveforms that can be injected. docs/waveforms.md has their formulae."""

import math
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

MAX_TAU = 8.0  # s
MAX_SWEEP_FREQUENCY = 25_000.0  # Hz, reached in the envelope's tail
_FADED = 4  # taus; a Gaussian envelope is 1e-7 of its peak there

Frequency = Annotated[float, Field(ge=5, le=8000, description="Hz")]
Quality = Annotated[float, Field(ge=1, le=10_000, description="Quality factor")]
Mass = Annotated[float, Field(ge=1, le=1000, description="Solar masses, in the detector's frame")]
Units = Literal["cm", "strain"]
TimeUnit = Literal["s", "ms"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Gaussian(Frozen):
    family: Literal["gaussian"] = "gaussian"
    tau: float = Field(ge=1e-5, le=0.1, description="Seconds")

    @property
    def label(self) -> str:
        return f"Gaussian {1000 * self.tau:g} ms"


class _Enveloped(Frozen):
    frequency: Frequency
    q: Quality

    @property
    def tau(self) -> float:
        return self.q / (math.sqrt(2) * math.pi * self.frequency)

    @property
    def tones(self) -> tuple[tuple[float, float, float], ...]:
        """Of each: amplitude, the time (s) when it has `frequency` and no phase, and its slope (Hz/s)."""
        return ((1.0, 0.0, 0.0),)

    @property
    def highest_frequency(self) -> float:
        edges = (-_FADED * self.tau, _FADED * self.tau)
        return max(abs(self.frequency + slope * (t - start)) for _, start, slope in self.tones for t in edges)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.tau > MAX_TAU:
            raise ValueError(f"Q {self.q:g} at {self.frequency:g} Hz gives a tau over {MAX_TAU:g} s")
        if self.highest_frequency > MAX_SWEEP_FREQUENCY:
            raise ValueError(f"the sweep passes {MAX_SWEEP_FREQUENCY:g} Hz before it fades")
        return self


class SineGaussian(_Enveloped):
    family: Literal["sine_gaussian"] = "sine_gaussian"

    @property
    def label(self) -> str:
        return f"sine-Gaussian {self.frequency:g} Hz Q{self.q:g}"


class FallingSweep(_Enveloped):
    family: Literal["falling_sweep"] = "falling_sweep"

    @property
    def tones(self) -> tuple[tuple[float, float, float], ...]:
        return ((1.0, 0.0, -self.frequency / 2 / self.tau),)

    @property
    def label(self) -> str:
        return f"falling sweep {self.frequency:g} Hz Q{self.q:g}"


class RisingSweep(_Enveloped):
    family: Literal["rising_sweep"] = "rising_sweep"
    f1: Frequency

    @property
    def tones(self) -> tuple[tuple[float, float, float], ...]:
        return ((1.0, -math.sqrt(2) * self.tau, (self.f1 - self.frequency) / self.tau),)

    @property
    def label(self) -> str:
        return f"rising sweep {self.frequency:g} to {self.f1:g} Hz Q{self.q:g}"


class DoubleSweep(_Enveloped):
    family: Literal["double_sweep"] = "double_sweep"
    f1: Frequency
    f2: Frequency
    ratio: float = Field(gt=0, le=100, description="Amplitude of the sweep to f2 over that of the one to f1")

    @property
    def tones(self) -> tuple[tuple[float, float, float], ...]:
        ends = ((1.0, self.f1), (self.ratio, self.f2))
        return tuple((amplitude, -self.tau, (end - self.frequency) / self.tau) for amplitude, end in ends)

    @property
    def label(self) -> str:
        ends = f"{self.f1:g} and {self.f2:g} Hz (a {self.ratio:g})"
        return f"double sweep {self.frequency:g} to {ends} Q{self.q:g}"


class RingDown(Frozen):
    family: Literal["ring_down"] = "ring_down"
    frequency: Frequency
    tau: float = Field(ge=1e-4, le=2, description="Seconds")

    @property
    def label(self) -> str:
        return f"ring-down {self.frequency:g} Hz {1000 * self.tau:g} ms"


class WhiteNoise(Frozen):
    """Each injection draws its own noise."""

    family: Literal["white_noise"] = "white_noise"
    f_low: float = Field(ge=0, le=4000, description="Hz")
    bandwidth: float = Field(ge=1, le=3000, description="Hz")
    tau: float = Field(ge=1e-3, le=4, description="Seconds")

    @property
    def label(self) -> str:
        return f"white noise {self.f_low:g} to {self.f_low + self.bandwidth:g} Hz {1000 * self.tau:g} ms"


class Merger(Frozen):
    """Black holes of fixed masses, with spins along the orbit's axis."""

    family: Literal["merger"] = "merger"
    mass1: Mass
    mass2: Mass
    spin1: float = Field(0.0, ge=-0.99, le=0.99, description="Along the orbit's axis")
    spin2: float = Field(0.0, ge=-0.99, le=0.99, description="Along the orbit's axis")

    @property
    def label(self) -> str:
        spins = f", spins {self.spin1:g} and {self.spin2:g}" if self.spin1 or self.spin2 else ""
        return f"merger {self.mass1:g} + {self.mass2:g} solar masses{spins}"

    @model_validator(mode="after")
    def _modelled(self) -> Self:
        if not 1 / 18 <= self.mass1 / self.mass2 <= 18:
            raise ValueError("IMRPhenomPv2 holds for mass ratios up to 18")
        if not 5 <= self.mass1 + self.mass2 <= 1000:
            raise ValueError("the total mass must be from 5 to 1000 solar masses")
        return self


class MergerRange(Frozen):
    """Each injection draws its own: log-uniform total mass, ratio to 4, isotropic spins to 0.8."""

    family: Literal["merger_range"] = "merger_range"
    min_total_mass: float = Field(ge=5, le=1000, description="Solar masses, in the detector's frame")
    max_total_mass: float = Field(ge=5, le=1000, description="Solar masses, in the detector's frame")

    @property
    def label(self) -> str:
        return f"mergers of {self.min_total_mass:g} to {self.max_total_mass:g} solar masses"

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_total_mass > self.max_total_mass:
            raise ValueError("the lowest total mass is above the highest")
        return self


class FileUnits(Frozen):
    """What a waveform file's numbers mean. Nothing is guessed."""

    units: Units = Field(description="Strain times distance in cm, or plain strain")
    reference_distance: float | None = Field(None, ge=1e-6, le=1e9, description="kpc, of plain strain")
    time_unit: TimeUnit = "s"
    time_step: float | None = Field(None, ge=1e-8, le=100, description="For a file without times")

    @model_validator(mode="after")
    def _one_distance(self) -> Self:
        if self.units == "cm" and self.reference_distance is not None:
            raise ValueError("strain times distance in cm takes no reference distance")
        return self


class Tabulated(FileUnits):
    """A waveform in a file, which `uploads.read_waveforms` has checked."""

    family: Literal["tabulated"] = "tabulated"
    name: str = Field(min_length=1, max_length=120)
    path: str = Field(min_length=1, max_length=4096)
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    model: str | None = Field(None, max_length=200, description="Its name in a file that holds several")

    @property
    def label(self) -> str:
        return self.name


Sweep = SineGaussian | FallingSweep | RisingSweep | DoubleSweep
Waveform = Gaussian | Sweep | RingDown | WhiteNoise | Merger | MergerRange | Tabulated
WaveformSpec = Annotated[Waveform, Field(discriminator="family")]
WAVEFORM: TypeAdapter[Waveform] = TypeAdapter(WaveformSpec)


def has_distance(waveform: Waveform) -> bool:
    if isinstance(waveform, Tabulated):
        return waveform.units == "cm" or waveform.reference_distance is not None
    return isinstance(waveform, Merger | MergerRange)
