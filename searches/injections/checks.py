"""What is known of an injection campaign before it runs: what will not work, and what it will cost."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

from django.db.models import F, Sum

from searches.injections.exposure import exposure, open_time, unsupported
from searches.models import Campaign, Stage
from searches.segments import joined
from searches.wording import span
from workers.errors import InputError
from workers.injections.settings import MAX_WAVEFORMS, InjectionSettings
from workers.strain.spec import Plan

# CPU seconds on one x86-64 core; docs/commands.md has the measurement.
START_SECONDS = 5.0
INJECTING_COST = 0.007  # for each second of one detector at 4096 Hz
SEARCHING_COST = 0.0035


@dataclass(frozen=True)
class InjectionPlan:
    settings: InjectionSettings
    warnings: list[str]
    seconds: float  # on one core, with what is left of the search
    f_low: float  # Hz; the searched band
    f_high: float
    rate: int  # Hz; the lowest among the data
    live_time: float  # s; at most this, until the search has finished

    @property
    def injections(self) -> int:
        return self.settings.total

    @property
    def cost(self) -> str:
        rounds = f" in {self.settings.rounds} rounds" * (self.settings.rounds > 1)
        return (
            f"{self.injections:,} injections{rounds}: about {span(round(self.seconds), digits=2)} on one core"
        )


def plan_injections(
    settings: InjectionSettings, search: Campaign, new: Plan | None, notes: list[str]
) -> InjectionPlan:
    """`new` is the plan of a `search` that is not yet in the database."""
    from workers.coincidence.clusters import F_LOW
    from workers.injections.generate import band_warnings, extent
    from workers.injections.placement import GAP
    from workers.spectrograms.conditioning import top_of_band

    rate = min(search.source.get("rates") or [search.source["rate"]])
    detectors, f_high = len(search.ifos.split(",")), top_of_band(rate)
    counts = Counter(one.waveform for one in settings.listed) or Counter(settings.waveforms)
    sample = list(counts)[:: math.ceil(len(counts) / MAX_WAVEFORMS)]
    warnings = [*notes, *band_warnings(sample, F_LOW, f_high)]
    if len(sample) < len(counts):
        warnings.append(f"only {len(sample)} of the {len(counts):,} waveforms were checked against the band")
    planned, unsearched = _detector_seconds(search, new)
    live_time = planned / detectors
    if search.is_finished:
        live_time = exposure(search).live_time
        warnings += far_warnings(search, settings.far)
        if timed := [one.gps for one in settings.listed if one.gps is not None]:
            live = joined(chain.from_iterable(open_time(search)))
            warnings += left_out(sum(gps not in live for gps in timed), settings.total, search)
    length = fmean([sum(extent(one)) for one in sample], weights=[counts[one] for one in sample])
    injected = detectors * settings.total * (length + GAP)
    seconds = START_SECONDS + (injected * INJECTING_COST + unsearched * SEARCHING_COST) * max(rate / 4096, 1)
    return InjectionPlan(settings, warnings, seconds, F_LOW, f_high, rate, live_time)


def far_warnings(search: Campaign, far: float) -> list[str]:
    reason = unsupported(search, far)
    return [f"{reason}; that needs a longer search"] if reason else []


def left_out(outside: int, total: int, search: Campaign) -> list[str]:
    """A warning about the injections that have no live time to go into; an error if that is all of them."""
    live = f"the coincident live time of search {search.pk}"
    if outside == total:
        raise InputError(f"none of the injections lies in {live} (GPS {search.start} to {search.end})")
    return [f"{outside:,} of {total:,} injections are left out: they are not in {live}"] if outside else []


def _detector_seconds(search: Campaign, new: Plan | None) -> tuple[float, float]:
    """All of the search's, and those that it has still to scan."""
    if new:
        seconds = sum(job.seconds for job in new.jobs)
        return seconds, seconds
    sums = search.units.filter(stage=Stage.SCAN).aggregate(
        planned=Sum("weight"), left=Sum(F("weight") * (1 - F("fraction")))
    )
    return sums["planned"], sums["left"]
