"""A campaign in a screenful of text."""

from collections.abc import Iterator, Sequence

from gwweb.accounts.models import User
from searches.models import Campaign, Candidate, HardwareInjection
from searches.progress import progress
from searches.results import backgrounds, time_accounting
from searches.wording import far_text, ifar_text, span
from workers.networks.manifest import Evaluation, Manifest
from workers.strain.gps import utc_text

LISTED = 10


def summary(campaign: Campaign, user: User, *, far: float | None = None) -> Iterator[str]:
    state = campaign.state if campaign.is_finished else f"{campaign.state}, {progress(campaign).fraction:.0%}"
    yield f"Campaign {campaign.pk}: {campaign.name} ({state}){'  SIMULATED DATA' * campaign.simulated}"
    if campaign.error:
        yield f"Stopped because {campaign.error}"
    if campaign.bundle:
        yield f"Model {campaign.bundle}, gwweb {campaign.code_version}"
    if campaign.kind == Campaign.Kind.SEARCH:
        yield from _time(campaign)
        yield from _findings(campaign, user)
    elif campaign.kind == Campaign.Kind.INJECTION:
        from gwweb.commands.sensitivity import sensitivity

        yield from sensitivity(campaign, far)
    elif campaign.bundle:
        manifest = Manifest.model_validate(campaign.bundle.manifest)
        for source in manifest.trained_on.sources:
            missing = f"; {source.missing} times had no strain" if source.missing else ""
            events = f": {sum(source.events.values())} events" if source.events else ""
            yield f"Trained on {source.description}{events}{missing}"
        for data, scores in manifest.scores.items():
            yield f"On {data} test events: {headline(scores)}"


def headline(scores: Evaluation) -> str:
    return (
        f"accuracy {scores.accuracy:.1%} over {scores.events} events, "
        f"{scores.macro_accuracy:.1%} as a mean over {len(scores.per_class)} classes"
    )


def aligned(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [["".join(filter(str.isprintable, str(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _time(campaign: Campaign) -> Iterator[str]:
    accounting = time_accounting(campaign)
    yield "\nTime"
    for ifos, seconds in accounting.live.items():
        if "," in ifos:
            yield f"  {ifos}: {seconds:.10g} s of coincident live time"
    for ifo, time in accounting.detectors.items():
        yield f"  {ifo}: {time.analysed:.10g} of {time.supplied:.10g} s analysed"
        yield from (f"    {seconds:.10g} s skipped: {reason}" for reason, seconds in time.skipped.items())
        yield from (f"    {seconds:.10g} s vetoed: {reason}" for reason, seconds in time.vetoed.items())
    for background in backgrounds(campaign):
        yield f"  Background of {background.group}: {span(background.slid_time)} of time slides"
    for title, lines in (("Left out", campaign.problems), ("Failed", progress(campaign).failures)):
        if lines:
            yield f"\n{title}"
            yield from (f"  {line}" for line in lines)


def _findings(campaign: Campaign, user: User) -> Iterator[str]:
    if campaign.box_is_closed:
        yield f"\nThe box is closed. Its owner opens it with `gwweb open-box {campaign.pk}`."
        return
    candidates = Candidate.objects.visible_to(user).filter(campaign=campaign).zero_lag()
    pairs = candidates.filter(kind=Candidate.Kind.COINCIDENT).count()
    yield f"\nCandidates: {pairs} coincident, {candidates.count() - pairs} in one detector"
    best = [
        (
            f"{one.time:.3f}",
            utc_text(one.time)[:19],
            one.ifos,
            f"{one.snr:.1f}",
            f"{one.rank:.1f}",
            far_text(one.far, bool(one.far_is_upper_limit)),
            ifar_text(one.far, bool(one.far_is_upper_limit)),
            one.known_event or ",".join(flag for flag in one.flag_list if flag != "coincident"),
        )
        for one in candidates.best_first()[:LISTED]
    ]
    if best:
        yield from aligned([("GPS", "UTC", "detectors", "SNR", "rank", "FAR", "IFAR", ""), *best])
    if campaign.training_overlap:
        yield f"Beside these FARs: the model was trained on {campaign.training_overlap:.0f} s of this data."
    injections = HardwareInjection.objects.visible_to(user).filter(campaign=campaign)
    if rows := [(f"{one.start:.0f}", one.kind, one.ifos, one.get_outcome_display()) for one in injections]:
        yield "\nHardware injections"
        yield from aligned(rows)
