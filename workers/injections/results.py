"""What an injection campaign is divided into, and what becomes of each injection."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from workers.injections.settings import Injection
from workers.results import Candidate, Flag, Observation


class Batch(BaseModel):
    """Injections that go into one scan job's strain together, far enough apart not to affect each other."""

    model_config = ConfigDict(frozen=True)

    job: int  # position among the search's scan jobs
    injections: tuple[Injection, ...]


@dataclass(frozen=True)
class Recovery:
    """One injection, as put in and as seen."""

    injection: Injection  # with its time
    hrss: float  # at the Earth, before the antenna patterns
    distance: float | None  # kpc, for waveforms that have one
    snrs: dict[str, float]  # optimal, by detector, within the searched band
    arrivals: dict[str, float]  # GPS of the waveform's peak, by detector
    candidate: Candidate | None  # the best pair at its time; its FAR comes from the search's background
    observations: tuple[Observation, ...]  # each detector's view of it, whether or not there is a pair
    flagged_in_both: tuple[Flag, ...]  # the first paper's criteria that two detectors meet


@dataclass(frozen=True)
class Measured:
    """The little that efficiencies need of a recovery."""

    waveform: str  # its label
    hrss: float
    distance: float | None
    snr: float  # network
    far: float | None  # Hz; None where no pair was listed
    flagged_in_both: tuple[Flag, ...] = ()
