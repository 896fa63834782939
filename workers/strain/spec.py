"""Where strain comes from and how a search of it is divided. Stored as JSON; quick to import."""

import re
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from workers.strain.simulated_spec import SimulatedSpec

IFOS = ("H1", "L1", "V1", "K1")
RATES = (1024, 2048, 4096, 8192, 16384)  # Hz
UNIT_SECONDS = 4096  # jobs lie within the cells of this GPS grid
CHUNK_SECONDS = 64
MIN_STRETCH_SECONDS = 7
EDGE_SECONDS = 1  # lost to the whitening filter at each true end of a stretch
EARLIEST_GPS = 500_000_000  # 1995; tells a time of real data from other numbers
MAX_GPS = 2**31 - 1  # as far as LAL counts
# The first bits of GWOSC's quality mask in every release since O1.
USUAL_FLAGS = ("DATA", "CBC_CAT1", "CBC_CAT2", "CBC_CAT3", "BURST_CAT1", "BURST_CAT2", "BURST_CAT3")

Span = tuple[int, int]  # GPS seconds, half-open


class Reason(StrEnum):
    """Why seconds were not analysed, apart from the reasons that name a flag or a file."""

    NOT_SELECTED = "detector not selected"
    OUTSIDE = "outside the requested span"
    NO_DATA = "no data"
    CONSTANT = "constant data"
    TWO_RELEASES = "two releases of one stretch"
    TOO_SHORT = "too short"
    FILTER_EDGE = "filter edge"
    ALONE = "no other detector"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Skip(_Frozen):
    """Seconds of one detector that were supplied but not analysed."""

    ifo: str
    start: int
    end: int
    reason: str


class StrainFile(_Frozen):
    """The whole seconds of one detector's strain that a file holds."""

    path: str
    format: Literal["hdf5", "frame", "text"]
    ifo: str
    start: int
    end: int
    rate: int  # Hz
    size: int = 0  # bytes, to notice a file that was replaced after planning
    channel: str = ""  # the frame channel or HDF5 dataset
    release: str = ""  # such as "LOSC V2"; empty where the file does not say
    first_sample: float = 0.0  # index of the sample at `start`; fractional where samples miss whole seconds
    failed: dict[str, tuple[Span, ...]] = {}  # for each flag of the file's masks, where its bit is clear


class FileSpec(_Frozen):
    """Strain in files."""

    kind: Literal["files"] = "files"
    files: tuple[StrainFile, ...]
    left_out: tuple[Skip, ...] = ()  # the seconds of unusable files, where those are known


SourceSpec = Annotated[FileSpec | SimulatedSpec, Field(discriminator="kind")]


class DataSelection(_Frozen):
    """Which of the supplied data to search."""

    ifos: tuple[str, ...] = ()  # empty: all that are found
    include_single: bool = False
    start: int | None = Field(default=None, ge=0, le=MAX_GPS)
    end: int | None = Field(default=None, ge=0, le=MAX_GPS)
    require: tuple[str, ...] = ("DATA", "BURST_CAT1")  # flags that define the analysed time
    veto: tuple[str, ...] = ("BURST_CAT2",)  # flags that remove candidates and live time

    @field_validator("ifos")
    @classmethod
    def _known_detectors(cls, ifos: tuple[str, ...]) -> tuple[str, ...]:
        named = {ifo.strip().upper() for ifo in ifos}
        if unknown := sorted(named.difference(IFOS)):
            raise ValueError(f"{unknown[0]} is not a detector; choose from {', '.join(IFOS)}")
        return tuple(ifo for ifo in IFOS if ifo in named)

    @field_validator("require", "veto")
    @classmethod
    def _flag_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(dict.fromkeys(name.strip().upper() for name in names))
        for name in names:
            if not re.fullmatch(r"\w{1,64}", name):
                raise ValueError(f"{name!r} is not the name of a quality flag, such as BURST_CAT2")
        return names

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.start is not None and self.end is not None and self.end <= self.start:
            raise ValueError("the end must be after the start")
        return self


class ScanJob(_Frozen):
    """One unit of a search: a span within one cell of the GPS grid."""

    start: int
    end: int
    source: SourceSpec  # only the files that this job reads
    ifos: tuple[str, ...]
    selection: DataSelection
    spans: dict[str, tuple[Span, ...]]  # by detector, the seconds to analyse
    stretches: dict[
        str, tuple[Span, ...]
    ]  # by detector, the unbroken data round them; may pass `start` and `end`

    @property
    def seconds(self) -> int:
        """Detector-seconds to analyse."""
        return sum(end - start for spans in self.spans.values() for start, end in spans)


class Plan(_Frozen):
    """Every supplied second, either in a job or in a skip."""

    jobs: tuple[ScanJob, ...]
    skips: tuple[Skip, ...]
    problems: tuple[str, ...] = ()  # data left out, and why
    ifos: tuple[str, ...]
    simulated: bool = False
