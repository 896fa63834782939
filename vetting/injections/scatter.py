"""Choosing the injections that a plot draws one by one."""

import random

from django.db.models import Prefetch
from django.http import Http404
from django.urls import reverse

from searches.bundles import open_bundle
from searches.figures.common import Figure, unavailable
from searches.models import Campaign, InjectionObservation, Stage, Unit
from vetting.figures import injections as figures
from vetting.injections.threshold import Reading
from workers.errors import InputError

MOST_POINTS = 1000
LOUDEST_MISSED = 100
PLOTS = ("in-time", "in-detectors", "map", *figures.PARAMETERS)


def scatter_figure(reading: Reading, plot: str) -> Figure:
    if plot not in PLOTS:
        raise Http404
    campaign, asked = reading.campaign, reading.cleaned_data
    shown = _shown(campaign, asked.get("waveform", ""), reading.threshold, seen=plot in ("map", "hrss"))
    if not shown.injections:
        return unavailable("This campaign has no injection of that waveform.")
    if plot == "in-time":
        scans = Unit.objects.filter(campaign=campaign.search_id, stage=Stage.SCAN).order_by("index")
        return figures.in_time(shown, asked.get("axis") or "snr", scans.values_list("pk", "start", "end"))
    if plot == "in-detectors":
        return figures.in_detectors(shown)
    if plot != "map":
        return figures.recovered(shown, plot)
    assert campaign.bundle
    try:
        return figures.on_map(shown, open_bundle(campaign.bundle).map_picture())
    except InputError as error:
        return unavailable(str(error))


def _shown(campaign: Campaign, label: str, far: float, *, seen: bool) -> figures.Shown:
    """All of one waveform's, or else its loudest misses and a random choice of the rest."""
    rows = campaign.injections.filter(waveform=label)
    if len(ids := list(rows.values_list("pk", flat=True))) > MOST_POINTS:
        loud = rows.missed(far).order_by("-snr").values_list("pk", flat=True)[:LOUDEST_MISSED]
        rows = rows.filter(pk__in={*loud, *random.Random(0).sample(ids, MOST_POINTS - LOUDEST_MISSED)})
    if seen:
        views = InjectionObservation.objects.only("injection", "map_x", "map_y", "hrss")
        rows = rows.prefetch_related(Prefetch("observations", views))
    listing = reverse("vetting:injections", args=[campaign.pk])
    return figures.Shown(
        list(rows), far, lambda number: f"{listing}{number}/?far={far!r}", campaign.simulated
    )
