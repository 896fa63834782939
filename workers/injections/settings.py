"""What an injection campaign puts into the data."""

import math
from collections import Counter
from typing import Literal, Self

from pydantic import Field, model_validator

from workers.injections.families import Frozen, Waveform, WaveformSpec, has_distance
from workers.strain.spec import MAX_GPS

Amplitude = Literal["hrss", "distance", "snr"]

ONE_PER_YEAR = 1 / (365.25 * 86400)
MAX_WAVEFORMS = 200
MAX_INJECTIONS = 200_000
MIN_ADAPTIVE_COUNT = 20
THREE_ROUNDS_FROM = 90  # injections of each waveform
AMPLITUDE_LIMITS = {"hrss": (1e-26, 1e-16), "distance": (1e-4, 1e8), "snr": (0.1, 1e4)}
AMPLITUDE_NAMES = {"hrss": "hrss (1/√Hz)", "distance": "distance (kpc)", "snr": "network SNR"}


class Injection(Frozen):
    """One signal. These fields fix its strain."""

    number: int = Field(ge=0, lt=2**31)
    waveform: WaveformSpec
    seed: int = Field(0, ge=0, lt=2**53, description="Of the noise or the black holes that a waveform draws")
    gps: float | None = Field(None, ge=0, le=MAX_GPS, description="When the peak passes the Earth's centre")
    ra: float = Field(ge=-2 * math.pi, le=2 * math.pi + 1e-4, description="Radians")
    dec: float = Field(ge=-math.pi / 2 - 1e-4, le=math.pi / 2 + 1e-4, description="Radians")
    psi: float = Field(ge=-2 * math.pi, le=2 * math.pi + 1e-4, description="Radians")
    alpha: float = Field(1.0, ge=-1, le=1, description="Ellipticity, or the cosine of a merger's inclination")
    phase: float = Field(0.0, ge=-4 * math.pi, le=4 * math.pi, description="Radians, of a tone or an orbit")
    amplitude: Amplitude
    value: float

    @model_validator(mode="after")
    def _scalable(self) -> Self:
        _check_amplitudes(self.amplitude, (self.value,), (self.waveform,))
        return self


class InjectionSettings(Frozen):
    waveforms: tuple[WaveformSpec, ...] = Field((), max_length=MAX_WAVEFORMS)
    amplitude: Amplitude = Field("hrss", description="hrss in 1/√Hz, distance in kpc, or network SNR")
    values: tuple[float, ...] = Field(
        (), max_length=100, description="Amplitudes to take in turn; with none, they close in on 50% found"
    )
    count: int = Field(300, ge=1, le=MAX_INJECTIONS, description="Injections of each waveform, in all")
    seed: int = Field(0, ge=0, lt=2**63)
    far: float = Field(ONE_PER_YEAR, gt=0, le=1, description="Hz; the false-alarm rate that counts as found")
    listed: tuple[Injection, ...] = Field((), max_length=MAX_INJECTIONS, description="In place of draws")

    @property
    def rounds(self) -> int:
        """Each round is drawn once the one before has been measured."""
        if self.listed or self.values:
            return 1
        return 3 if self.count >= THREE_ROUNDS_FROM else 2

    @property
    def total(self) -> int:
        return len(self.listed) or self.count * len(self.waveforms)

    @property
    def injected_waveforms(self) -> tuple[Waveform, ...]:
        """The distinct waveforms, whether drawn or listed."""
        return self.waveforms or tuple(dict.fromkeys(injection.waveform for injection in self.listed))

    @property
    def scaled_by(self) -> Amplitude:
        """What sets the amplitudes. A table that mixes several counts as SNR, which supports least."""
        kinds = {injection.amplitude for injection in self.listed} or {self.amplitude}
        return kinds.pop() if len(kinds) == 1 else "snr"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.waveforms) == bool(self.listed):
            raise ValueError("give either waveforms or a table of injections")
        if self.listed:
            if self.values:
                raise ValueError("a table of injections has its own amplitudes")
            if len({injection.number for injection in self.listed}) < len(self.listed):
                raise ValueError("two listed injections have the same number")
            return self
        [(label, times)] = Counter(waveform.label for waveform in self.waveforms).most_common(1)
        if times > 1:
            raise ValueError(f"two waveforms are named {label!r}")
        if self.total > MAX_INJECTIONS:
            raise ValueError(f"that is {self.total:,} injections; a campaign takes {MAX_INJECTIONS:,}")
        if self.count < len(self.values):
            raise ValueError(f"{self.count} injections cannot cover {len(self.values)} amplitudes")
        if not self.values and self.count < MIN_ADAPTIVE_COUNT:
            raise ValueError(f"finding the 50% point takes {MIN_ADAPTIVE_COUNT} injections; give amplitudes")
        _check_amplitudes(self.amplitude, self.values, self.waveforms)
        return self


def _check_amplitudes(
    amplitude: Amplitude, values: tuple[float, ...], waveforms: tuple[Waveform, ...]
) -> None:
    low, high = AMPLITUDE_LIMITS[amplitude]
    for value in values:
        if not low <= value <= high:
            raise ValueError(
                f"the {AMPLITUDE_NAMES[amplitude]} must be from {low:g} to {high:g}, not {value:g}"
            )
    for waveform in waveforms:
        if amplitude == "distance" and not has_distance(waveform):
            raise ValueError(f"{waveform.label} has no distance; scale it by hrss or SNR")
