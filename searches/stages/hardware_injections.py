"""Whether the search found the signals that were put into the detectors on purpose."""

from collections import defaultdict

from searches.models import Campaign, Candidate, HardwareInjection, Span, Stage, Unit
from searches.segments import joined

CHANCE = 0.01  # found means that noise would put so good a pair in the marked stretch less often than this


def tabulate_hardware_injections(campaign: Campaign) -> None:
    marked = defaultdict(list)
    scans = campaign.units.filter(stage=Stage.SCAN, state=Unit.State.DONE)
    for summary in scans.values_list("summary", flat=True):
        for kind, ifo, start, end in summary["hardware_injections"]:
            marked[kind].append((ifo, start, end))
    pairs = Candidate.objects.filter(campaign=campaign, kind=Candidate.Kind.COINCIDENT).order_by("-rank")
    live = campaign.spans.filter(status=Span.Status.LIVE, ifos__contains=",")
    for kind, marks in marked.items():
        for start, end in joined(mark[1:] for mark in marks):
            best = pairs.filter(time__gte=start, time__lt=end).first()
            if best:
                outcome = _judged(best, end - start)
            elif live.filter(start__lt=end, end__gt=start).exists():
                outcome = HardwareInjection.Outcome.MISSED
            else:
                outcome = HardwareInjection.Outcome.NOT_SEARCHED
            ifos = ",".join(sorted({ifo for ifo, first, _ in marks if start <= first < end}))
            HardwareInjection.objects.create(
                campaign=campaign, kind=kind, ifos=ifos, start=start, end=end, outcome=outcome, candidate=best
            )


def _judged(pair: Candidate, seconds: float) -> HardwareInjection.Outcome:
    """Noise makes pairs too, so only enough background tells them from the signal."""
    if pair.far is not None and pair.far * seconds < CHANCE:
        return HardwareInjection.Outcome.FOUND
    if pair.far is None or pair.far_is_upper_limit:
        return HardwareInjection.Outcome.NOT_JUDGED
    return HardwareInjection.Outcome.MISSED
