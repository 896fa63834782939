"""What a search hands back: candidates and what each detector saw of them."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Flag(StrEnum):
    """Why a candidate is listed."""

    COINCIDENT = "coincident"
    DENSITY = "density"
    GRAM = "gram"
    CHIRP = "chirp"
    NONE_OF_THE_ABOVE = "none_of_the_above"
    HARDWARE_INJECTION = "hardware_injection"


@dataclass(frozen=True)
class Observation:
    """One detector's view of a candidate."""

    ifo: str
    time: float  # GPS
    snr: float | None  # None for a detector outside the candidate's `ifos` that has no trigger then
    hrss: float | None  # strain / sqrt(Hz), within the searched band; None where nothing was reconstructed
    glitch_class: str
    probabilities: dict[str, float]
    latent: NDArray[np.float32]
    position: tuple[float, float]  # on the map
    map_density: float  # the paper's log density on the map alone
    density: float  # log density that also sees latent distance; low is unusual
    gram: float  # high is unusual
    flags: tuple[Flag, ...]


@dataclass(frozen=True)
class Candidate:
    """A coincident transient, a single-detector outlier, or a time-slid pair from the background."""

    time: float  # GPS, in the first of `ifos`
    ifos: tuple[str, ...]  # the pair, or the one detector
    frequency: float  # Hz
    bandwidth: float  # Hz
    duration: float  # s
    snr: float
    rank: float  # higher is better; compare pairs with pairs and singles with singles
    flags: tuple[Flag, ...]
    observations: tuple[Observation, ...]  # `ifos` first, then any other detector that had data
    delay: float | None = None  # s; arrival in the second detector minus arrival in the first
    phase: float | None = None  # rad
    correlation: float | None = None
    shift: float = 0.0  # s by which the second detector was slid; zero for a real candidate
    group: str = ""  # names the background that the candidate is judged against
    trials: int = 1  # detector pairs that were searched at this time


@dataclass(frozen=True)
class FalseAlarmRate:
    """How often noise alone ranks at least as high."""

    far: float  # Hz
    is_upper_limit: bool  # no slid pair ranks as high
    p_value: float  # chance of at least one such false alarm in the whole campaign
    distinct_glitches: int  # single-detector triggers that the louder slid pairs rest on


@dataclass(frozen=True)
class Snippet:
    """A few whitened seconds of one detector; zeros where there was no data."""

    ifo: str
    start: float  # GPS
    rate: int
    samples: NDArray[np.float32]
    f_high: float  # Hz; top of the valid band
