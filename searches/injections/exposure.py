"""What a search offers to injections: the time that they can go into, and a background to judge them."""

import math
from collections import defaultdict
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from itertools import combinations

from igwn_segments import segment, segmentlist

from searches.models import Campaign, Candidate, Span, Stage, Unit
from searches.results import backgrounds
from searches.segments import as_pairs, joined
from searches.wording import far_text, span
from workers.errors import InputError

LEAST_SHARE = 0.1  # of the live time; a smaller group's short background does not limit the FAR of the rest


@dataclass(frozen=True)
class Exposure:
    live_time: float  # s in which two or more detectors were searched
    slid_time: float  # s of time slides
    lowest_far: float  # Hz; the least that those can vouch for, rounded up. Infinite without slides


def exposure(campaign: Campaign) -> Exposure:
    """Of a search, or of the one that an injection campaign uses."""
    search = campaign.search or campaign
    live = _live_by_pair(search)
    slid = [group for group in backgrounds(search) if group.slid_time > 0]
    lowest = math.inf
    if slid:
        least = min(LEAST_SHARE * sum(one.live_time for one in slid), max(one.live_time for one in slid))
        shortest = min(group.slid_time for group in slid if group.live_time >= least)
        lowest = float(Context(2, ROUND_CEILING).create_decimal(_most_trials(live) / shortest))
    coincident = joined(one for segments in live.values() for one in segments)
    return Exposure(float(abs(coincident)), sum(group.slid_time for group in slid), lowest)


def default_far(campaign: Campaign) -> float:
    """The false-alarm rate that was asked for, or the nearest that the background supports."""
    return max(campaign.settings["far"], exposure(campaign).lowest_far)


def check_far(campaign: Campaign, far: float) -> None:
    if not 0 < far <= 1:
        raise InputError("the false-alarm rate must be above 0 and at most 1 Hz")
    if reason := unsupported(campaign, far):
        raise InputError(reason)


def unsupported(campaign: Campaign, far: float) -> str:
    """Why the background cannot vouch for this false-alarm rate; empty if it can."""
    offered = exposure(campaign)
    if far >= offered.lowest_far:
        return ""
    if not offered.slid_time:
        return "the search has no time slides, so no false-alarm rate can be told"
    return (
        f"{span(offered.slid_time)} of time slides support a false-alarm rate down to "
        f"{far_text(offered.lowest_far)}, not {far_text(far)}"
    )


def zero_lag_count(campaign: Campaign, far: float) -> int:
    """The search's own pairs with this false-alarm rate or less, apart from hardware injections."""
    pairs = Candidate.objects.visible_to(campaign.owner).filter(
        campaign=campaign.search or campaign, kind=Candidate.Kind.COINCIDENT, far__lte=far
    )
    return pairs.exclude(flags__contains="hardware_injection").count()


def check_injectable(search: Campaign) -> None:
    """Refuse a search, finished or not, that cannot judge injections."""
    named = f"search {search.pk}" if search.pk else "the search"
    if search.kind != Campaign.Kind.SEARCH:
        raise InputError(f"campaign {search.pk} is not a search")
    if search.box_is_closed:
        raise InputError(f"the box of {named} is closed, and injections could betray what is in it")
    if search.is_resumable:
        cause = f"failed ({search.error})" if search.error else "was cancelled"
        raise InputError(f"{named} {cause}; it has to be resumed first")
    if not search.settings["slides"]:
        raise InputError(f"{named} has no time slides to judge injections by; search again with them")
    if "," not in search.ifos:
        raise InputError(f"{named} has only {search.ifos}, and injections are found as pairs of detectors")
    if search.is_finished and not (offered := exposure(search)).slid_time:
        raise InputError(
            f"{named} has {offered.live_time:g} s of coincident live time, too little for time slides"
        )


def open_time(search: Campaign) -> list[list[tuple[float, float]]]:
    """For each scan, the coincident live time outside hardware injections."""
    scans = list(
        search.units.filter(stage=Stage.SCAN).order_by("index").values_list("start", "end", "summary")
    )
    taken = [mark[2:] for *_, summary in scans for mark in summary.get("hardware_injections", ())]
    free = joined(one for segments in _live_by_pair(search).values() for one in segments) - joined(taken)
    return [as_pairs(segmentlist([segment(start, end)]) & free) for start, end, _ in scans]


def scan_unit(search: Campaign, index: int) -> Unit:
    return search.units.get(stage=Stage.SCAN, index=index)


def _live_by_pair(search: Campaign) -> dict[str, segmentlist]:
    spans = defaultdict(list)
    live = search.spans.filter(status=Span.Status.LIVE, ifos__contains=",")
    for ifos, start, end in live.values_list("ifos", "start", "end"):
        spans[ifos].append((start, end))
    return {ifos: joined(pairs) for ifos, pairs in spans.items()}


def _most_trials(live: dict[str, segmentlist]) -> int:
    """The most detector pairs that were searched at once, by which a false-alarm rate is multiplied."""
    for count in (6, 3):  # the pairs among four and three detectors
        for first, *others in combinations(live.values(), count):
            for other in others:
                first = first & other
            if abs(first):
                return count
    return 1
