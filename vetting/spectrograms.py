"""A candidate's spectrograms, as numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from searches.models import Candidate
from searches.snippets import candidate_snippet
from workers.results import Snippet
from workers.spectrograms.settings import VIEW_DURATIONS


@dataclass(frozen=True)
class Spectrogram:
    ifo: str
    q: float
    times: NDArray  # s from the candidate's time; in a slid pair, from each detector's own
    frequencies: NDArray  # Hz
    energy: NDArray  # (frequencies, times), normalised


def fitting_duration(length: float) -> float:
    """The shortest view that leaves room round a transient of `length` seconds."""
    return next((each for each in VIEW_DURATIONS if each >= 2 * length), VIEW_DURATIONS[-1])


def spectrogram_of(snippet: Snippet, centre: float, duration: float) -> Spectrogram:
    from workers.spectrograms.snippets import snippet_view  # loads SciPy

    view = snippet_view(snippet, centre, duration)
    energy = np.asarray(view.energy, float).round(1)
    return Spectrogram(snippet.ifo, float(view.q), view.times, view.frequencies, energy)


def spectrograms(candidate: Candidate, duration: float) -> dict[str, Spectrogram | None]:
    """By detector; None where neither a snippet nor the strain is at hand."""
    return {each.ifo: _spectrogram(candidate, each.ifo, duration) for each in candidate.observations.all()}


def _spectrogram(candidate: Candidate, ifo: str, duration: float) -> Spectrogram | None:
    if not (found := candidate_snippet(candidate, ifo)):
        return None
    snippet, centre = found
    if candidate.kind != Candidate.Kind.SLID:
        centre = candidate.time  # one origin for all detectors, so that the delay can be seen
    return spectrogram_of(snippet, centre, duration)
