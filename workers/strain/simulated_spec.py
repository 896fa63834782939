"""What to simulate. The same spec always gives the same samples."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

Ifo = Literal["H1", "L1", "V1", "K1"]
Curve = Literal["O1", "O2", "O3", "O4"]
Rate = Literal[1024, 2048, 4096, 8192, 16384]
SignalFamily = Literal["merger", "sine_gaussian", "white_noise_burst"]

MIN_DURATION = 8
MAX_DURATION = 366 * 86400
MAX_SIGNALS = 100_000
SECONDS_PER_SIGNAL = 16


class SimulatedSpec(BaseModel):
    """Coloured Gaussian noise with glitches and hidden signals."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["simulated"] = "simulated"
    ifos: tuple[Ifo, ...] = Field(("H1", "L1"), min_length=1)
    start: int = Field(1_186_000_896, ge=700_000_000, le=2_000_000_000, description="GPS")
    duration: int = Field(1024, ge=MIN_DURATION, le=MAX_DURATION, description="Seconds")
    rate: Rate = Field(4096, description="Hz")
    seed: int = Field(0, ge=0, lt=2**63)
    curve: Curve = Field("O2", description="The observing run whose noise each detector has")
    lines: bool = Field(True, description="Mains, calibration and violin lines in the noise")
    drift: float = Field(0.0, ge=0, le=0.5, description="Fractional rms of the noise level over minutes")
    glitches_per_minute: float = Field(
        1.2, ge=0, le=30, description="Mean rate above SNR 7.5 in each detector; fainter ones come with them"
    )
    varying_glitch_rate: bool = Field(False, description="Let each detector's glitch rate swing tenfold")
    signals: int = Field(0, ge=0, le=MAX_SIGNALS, description="Hidden signals in the whole span")
    signal_snr: tuple[float, float] = Field((12.0, 30.0), description="Lowest and highest network SNR")
    signal_families: tuple[SignalFamily, ...] = Field(
        ("merger", "sine_gaussian", "white_noise_burst"), min_length=1, description="Taken in turn"
    )

    @property
    def end(self) -> int:
        return self.start + self.duration

    @field_validator("ifos")
    @classmethod
    def _distinct(cls, ifos: tuple[Ifo, ...]) -> tuple[Ifo, ...]:
        if len(set(ifos)) < len(ifos):
            raise ValueError("a detector is named twice")
        return ifos

    @field_validator("signal_snr")
    @classmethod
    def _ordered(cls, snr: tuple[float, float]) -> tuple[float, float]:
        if not 0 < snr[0] <= snr[1] <= 10_000:
            raise ValueError("give the lowest SNR first, both above 0 and at most 10000")
        return snr

    @model_validator(mode="after")
    def _signals_fit(self) -> Self:
        room = self.duration // SECONDS_PER_SIGNAL
        if self.signals > room:
            raise ValueError(
                f"{self.duration} s holds at most {room} hidden signals (one every {SECONDS_PER_SIGNAL} s)"
            )
        return self
