"""What a scan keeps of its strain: enough to rank it, with any vetoes, without reading the strain again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from workers.archive import pack, unpack
from workers.networks.manifest import Thresholds
from workers.results import Snippet
from workers.strain.spec import Skip, Span

Segment = tuple[float, float]  # GPS, half-open
Vetoes = Mapping[str, list[Segment]]  # by detector


class DetectorSummary(BaseModel):
    analysed: list[Span]
    rate: int  # of the whitened data
    f_high: float
    vetoed: dict[str, list[Segment]]  # by quality flag
    hardware_injections: dict[str, list[Segment]]  # by kind
    snippet_starts: list[int] = []


class ScanSummary(BaseModel):
    start: int
    end: int
    classes: tuple[str, ...]
    thresholds: Thresholds
    slides: bool
    detectors: dict[str, DetectorSummary]
    skips: tuple[Skip, ...]


@dataclass(frozen=True)
class Scan:
    """Tables are keyed by detector, and `pairs` by two detectors joined with a comma."""

    summary: ScanSummary
    windows: dict[str, NDArray[np.void]]  # every 2 s; see `windows.window_dtype`
    triggers: dict[str, NDArray[np.void]]  # see `triggers.TRIGGER`
    centred: dict[str, NDArray[np.void]]  # a window centred on each trigger
    pairs: dict[str, NDArray[np.void]]  # see `pairs.PAIR`
    snippets: dict[str, NDArray[np.float16]]  # (snippets, samples)

    @property
    def analysed(self) -> dict[str, list[Span]]:
        return {ifo: detector.analysed for ifo, detector in self.summary.detectors.items()}

    @property
    def skips(self) -> tuple[Skip, ...]:
        return self.summary.skips

    @property
    def hardware_injections(self) -> dict[str, dict[str, list[Segment]]]:
        return {ifo: detector.hardware_injections for ifo, detector in self.summary.detectors.items()}

    def snippet(self, ifo: str, gps: float) -> Snippet | None:
        """Whitened data round `gps`, if it was kept."""
        if detector := self.summary.detectors.get(ifo):
            for start, samples in zip(detector.snippet_starts, self.snippets[ifo], strict=True):
                if abs(gps - start - samples.size / detector.rate / 2) <= 0.75:
                    return Snippet(ifo, start, detector.rate, samples.astype(np.float32), detector.f_high)
        return None

    def to_bytes(self) -> bytes:
        return pack(self.summary, **{name: getattr(self, name) for name in _TABLES})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        summary, tables = unpack(data, ScanSummary, *_TABLES)
        return cls(summary, *tables)


_TABLES = ("windows", "triggers", "centred", "pairs", "snippets")
