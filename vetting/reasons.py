"""Why a candidate is listed, in words."""

from collections.abc import Iterator

from searches import wording
from searches.models import Candidate, Observation
from workers.results import Flag

FLAG_LABELS: dict[str, str] = {
    Flag.COINCIDENT.value: "Coincident",
    Flag.DENSITY.value: "Density outlier",
    Flag.GRAM.value: "Gram outlier",
    Flag.CHIRP.value: "Chirp",
    Flag.NONE_OF_THE_ABOVE.value: "None of the Above",
    Flag.HARDWARE_INJECTION.value: "Hardware injection",
}


def reasons(candidate: Candidate) -> Iterator[str]:
    """Sentences on the pair, on each detector's picture, and on what the candidate is worth."""
    if Flag.HARDWARE_INJECTION in candidate.flag_list:
        yield "The strain files mark this time as a hardware injection: a test signal, not one from the sky."
    if candidate.kind != Candidate.Kind.SINGLE:
        yield pairing(candidate)
    for observation in candidate.observations.all():
        if observation.ifo in candidate.ifos or observation.snr:
            yield from unusual_picture(observation)
    if Flag.NONE_OF_THE_ABOVE in candidate.flag_list:
        yield "In two detectors at once, the network's class is None of the Above."
    yield _significance(candidate)
    if candidate.known_event:
        yield f"It lies at the time of {candidate.known_event}; the catalogue plays no part in its rank."


def pairing(candidate: Candidate) -> str:
    first, second = candidate.ifos.split(",")
    if candidate.kind == Candidate.Kind.SLID:
        shift = f"by {abs(candidate.shift):.2f} s"
        together = f"Transients in {first} and {second} line up only once {second} is slid {shift}"
    else:
        together = f"{first} and {second} both have excess power at this time"
    if candidate.correlation is None or candidate.delay is None:
        return f"{together}."
    order = "before" if candidate.delay < 0 else "after"
    return (
        f"{together}. Their waveforms agree best, with a correlation of {candidate.correlation:.2f}, if "
        f"{second} sees it {abs(candidate.delay) * 1000:.1f} ms {order} {first}."
    )


def unusual_picture(observation: Observation) -> Iterator[str]:
    flags, ifo = observation.flags.split(","), observation.ifo
    if Flag.CHIRP in flags:
        probability = wording.probability_text(observation.probabilities.get("Chirp", 0))
        yield f"The network calls the picture in {ifo} a chirp (probability {probability})."
    if Flag.DENSITY in flags:
        yield (
            f"Few training pictures resemble the one in {ifo}: its density of {observation.density:.1f} is "
            f"lower than that of {wording.percent(observation.density_percentile / 100)} of the campaign's "
            "windows."
        )
    if Flag.GRAM in flags:
        yield (
            f"The picture in {ifo} excites the network unlike the training examples of its class "
            f"({wording.class_name(observation.glitch_class)}): its Gram score of "
            f"{wording.significant(observation.gram)} is higher than that of "
            f"{wording.percent(observation.gram_percentile / 100)} of the campaign's windows."
        )


def _significance(candidate: Candidate) -> str:
    if candidate.kind == Candidate.Kind.SINGLE:
        return "One detector cannot tell a signal from a new kind of glitch, so it has no false-alarm rate."
    if candidate.kind == Candidate.Kind.SLID:
        return "It cannot be one signal. It is among the loudest of the background that candidates must beat."
    if candidate.far is None:
        if candidate.campaign.is_finished:
            return "It has no false-alarm rate, because the campaign has no time slides for this data."
        return "Its false-alarm rate will be known when the campaign has finished."
    wait, chance = wording.span(1 / candidate.far), wording.p_value_text(candidate.p_value)
    if candidate.far_is_upper_limit:
        return (
            f"No slid pair ranks as high, so noise does this less than once in {wait}. "
            "A longer search has more background, and could tighten that limit."
        )
    return (
        f"Noise alone ranks this high about once in {wait}, so the chance of at least one such pair in this "
        f"campaign is {chance}."
    )
