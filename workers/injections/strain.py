"""Adding injections to the very chunks that the search analysed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from workers.coincidence.clusters import F_LOW
from workers.coincidence.templates import asd_at
from workers.detector_scan import InjectedChunk
from workers.errors import InputError
from workers.injections.generate import extent, generate
from workers.injections.settings import Injection
from workers.results import Snippet
from workers.spectrograms.conditioning import DEFAULT_VIEWS, Whitened, top_of_band, whiten
from workers.spectrograms.settings import ViewSettings
from workers.spectrograms.snippets import cut_snippet
from workers.strain.chunks import chunk_around
from workers.strain.noise import add_at
from workers.strain.spec import ScanJob
from workers.waveforms.projection import Projected, SkyPosition, project

_MARGIN = 1.0  # s analysed on each side of a waveform, for its windows


@dataclass(frozen=True)
class Added:
    """An injection at its final amplitude. Dictionaries hold the detectors that had data."""

    injection: Injection
    hrss: float
    distance: float | None
    snrs: dict[str, float]
    arrivals: dict[str, float]


class InjectedStrain:
    """The chunks of one job that hold some injections, by detector and in time order."""

    def __init__(self, injections: Sequence[Injection], job: ScanJob, views: ViewSettings) -> None:
        self.chunks = {ifo: _read_chunks(injections, job, ifo, views.overlap) for ifo in job.ifos}
        self._views = views
        self._noise: dict[tuple[str, int], Whitened] = {}
        self.added = [self._add(injection) for injection in injections]

    def chunk_at(self, ifo: str, gps: float) -> InjectedChunk | None:
        return next((each for each in self.chunks[ifo] if each.valid_start <= gps < each.valid_end), None)

    def noise(self, chunk: InjectedChunk) -> Whitened:
        key = chunk.ifo, chunk.valid_start
        if key not in self._noise:
            self._noise[key] = whiten(chunk.samples, chunk.rate, self._views)
        return self._noise[key]

    def _add(self, injection: Injection) -> Added:
        assert injection.gps is not None
        wave, sky = generate(injection), SkyPosition(injection.ra, injection.dec, injection.psi)
        seen, snrs = {}, {}
        for ifo in self.chunks:
            if chunk := self.chunk_at(ifo, injection.gps):
                seen[ifo] = project(wave.polarisations, sky, injection.gps, ifo, chunk.rate)
                snrs[ifo] = _optimal_snr(seen[ifo], self.noise(chunk).asd_at(injection.gps - chunk.start))
        scale = 1.0
        if injection.amplitude == "snr" and seen:
            if not any(snrs.values()):
                raise InputError(
                    f"{injection.waveform.label} has no power in the data's band to scale by SNR"
                )
            scale = injection.value / math.hypot(*snrs.values())
        for ifo, projected in seen.items():
            scaled = projected.samples * scale
            for chunk in self.chunks[ifo]:
                add_at(chunk.signals, scaled, (projected.start - chunk.start) * chunk.rate)
        return Added(
            injection=injection,
            hrss=wave.hrss * scale,
            distance=wave.distance and wave.distance / scale,
            snrs={ifo: snr * scale for ifo, snr in snrs.items()},
            arrivals={ifo: projected.arrival for ifo, projected in seen.items()},
        )


def injected_snippets(
    injection: Injection, job: ScanJob, views: ViewSettings = DEFAULT_VIEWS
) -> dict[str, Snippet]:
    """Whitened data round one injection, without its neighbours, for each detector that had data."""
    strain, snippets = InjectedStrain([injection], job, views), {}
    for ifo, arrival in strain.added[0].arrivals.items():
        if chunk := strain.chunk_at(ifo, injection.gps or 0):
            noise = strain.noise(chunk)
            whitened = whiten(
                chunk.samples + chunk.signals, chunk.rate, views, asd=noise.asd, levels=noise.levels
            )
            snippets[ifo] = cut_snippet(ifo, whitened, chunk.start, arrival)
    return snippets


def _read_chunks(
    injections: Sequence[Injection], job: ScanJob, ifo: str, overlap: int
) -> list[InjectedChunk]:
    seconds: set[int] = set()
    for injection in injections:
        (before, after), gps = extent(injection.waveform), injection.gps or 0
        seconds.update(range(math.floor(gps - before - _MARGIN), math.ceil(gps + after + _MARGIN)))
    chunks: list[InjectedChunk] = []
    for second in sorted(seconds):
        if chunks and second < chunks[-1].valid_end:
            continue
        if chunk := chunk_around(job, ifo, second, overlap=overlap):
            chunks.append(InjectedChunk(**vars(chunk), signals=np.zeros(chunk.samples.size)))
    return chunks


def _optimal_snr(projected: Projected, asd: NDArray[np.float64]) -> float:
    size, rate = projected.samples.size, projected.rate
    frequencies = fft.rfftfreq(size, 1 / rate)
    searched = (frequencies >= F_LOW) & (frequencies <= top_of_band(rate))
    whitened = np.abs(fft.rfft(projected.samples)[searched]) / asd_at(asd, frequencies[searched])
    return float(np.sqrt(4 * np.sum(whitened**2) / (size * rate)))
