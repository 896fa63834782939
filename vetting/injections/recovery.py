"""One injection, in words and in pictures."""

from collections.abc import Iterator

from searches import wording
from searches.injections.recovery import injection_snippet
from searches.models import Candidate, Injection
from vetting.injections.summary import PAPER_CRITERIA
from vetting.injections.tables import is_found
from vetting.reasons import pairing, unusual_picture
from vetting.spectrograms import Spectrogram, spectrogram_of

FAINT_SNR = 4


def spectrograms(injection: Injection, duration: float) -> dict[str, Spectrogram | None]:
    """By detector, round the peak's time at the Earth's centre; None where the strain is not at hand."""
    snippets = {ifo: injection_snippet(injection, ifo) for ifo in sorted(injection.arrivals)}
    return {
        ifo: found and spectrogram_of(found[0], injection.time, duration) for ifo, found in snippets.items()
    }


def account(injection: Injection, candidate: Candidate, far: float) -> Iterator[str]:
    """Sentences on what the search made of it. `candidate` is the injection in that shape."""
    if injection.rank is None:
        yield "The search listed no pair at its time."
    else:
        yield pairing(candidate)
    if injection.far is not None:
        often = "less than once" if injection.far_is_upper_limit else "about once"
        yield (
            f"The search's time slides rank this high {often} in {wording.span(1 / injection.far)}, so at a "
            f"FAR of {wording.once_in(far)} it is {'found' if is_found(injection, far) else 'missed'}."
        )
    if not is_found(injection, far):
        for ifo, snr in injection.snrs.items():
            if snr < FAINT_SNR:
                yield f"It reached {ifo} with an SNR of only {snr:.1f}."
    for observation in candidate.observations.all():
        yield from unusual_picture(observation)
    met = [PAPER_CRITERIA[flag] for flag in injection.flag_list if flag in PAPER_CRITERIA]
    yield f"Of the paper's criteria it meets {', '.join(met) or 'none'} in both detectors."
