"""Submitting injections, and looking at what became of them."""

from typing import Any
from urllib.parse import urlencode

from django.http import FileResponse, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST, require_safe

from searches.figures.common import unavailable
from searches.injections.recovery import as_candidate
from searches.models import Campaign, Injection
from searches.tables import paged
from searches.views.common import Request, SubmitView, find_campaign
from vetting.figures.injections import PARAMETERS
from vetting.figures.spectrograms import GONE, spectrogram_figure
from vetting.figures.waveform import noise_figure, waveform_figure
from vetting.injections import recovery
from vetting.injections.forms import InjectionForm
from vetting.injections.preview import previewed
from vetting.injections.scatter import LOUDEST_MISSED, MOST_POINTS, scatter_figure
from vetting.injections.summary import page_summary
from vetting.injections.tables import InjectionFilter, InjectionTable, outcome_badge, table_file
from vetting.injections.threshold import Reading
from vetting.serializers import DurationSerializer
from vetting.spectrograms import fitting_duration
from vetting.views import PER_PAGE
from workers.errors import InputError
from workers.spectrograms.settings import VIEW_DURATIONS

DOWNLOADS = {"csv": "CSV", "xml": "sim_burst", "json": "JSON", "hdf5": "HDF5"}


class NewInjections(SubmitView):
    form_class = InjectionForm
    template_name = "injections/new.html"

    def get_form_kwargs(self) -> dict[str, Any]:
        initial = {"search": self.request.GET["search"]} if "search" in self.request.GET else {}
        return super().get_form_kwargs() | {"user": self.request.user, "initial": initial}


@require_POST
def preview(request: Request) -> HttpResponse:
    form = InjectionForm(request.POST, request.FILES, user=request.user)
    context: dict[str, Any] = {"form": form}
    if form.is_valid() and not form.is_empty:
        try:
            shown = previewed(
                request.user, form.options(), form.all_uploads(), shown=request.POST.get("shown", "")
            )
            context |= {
                "preview": shown,
                "waveform_figure": waveform_figure(shown.example),
                "noise_figure": noise_figure(shown.example),
            }
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "injections/preview.html", context)


def _campaign(request: Request, pk: int) -> Campaign:
    return find_campaign(request, pk, kind=Campaign.Kind.INJECTION)


def _frame(request: Request, campaign: Campaign, far: float) -> dict[str, Any]:
    """A chosen false-alarm rate stays chosen from page to page."""
    same_far = f"?{urlencode({'far': far})}" if "far" in request.GET else ""
    return {"campaign": campaign, "far": far, "same_far": same_far}


@require_safe
def efficiency(request: Request, pk: int) -> HttpResponse:
    reading = Reading(request.GET, _campaign(request, pk), request.user)
    context = _frame(request, reading.campaign, reading.threshold)
    context["form"] = reading
    if reading.campaign.injections.exists():
        context |= page_summary(reading)
        context |= {
            "plot_query": urlencode(
                {"far": reading.threshold, "waveform": context["label"], "axis": context["axis"]}
            ),
            "parameters": PARAMETERS,
            "is_thinned": context["own"].curve(context["label"], "snr").total > MOST_POINTS,
            "most_points": MOST_POINTS,
            "loudest_missed": LOUDEST_MISSED,
            "downloads": DOWNLOADS,
        }
    return render(request, "injections/results.html", context)


@require_safe
def scatter_plot(request: Request, pk: int, plot: str) -> HttpResponse:
    reading = Reading(request.GET, _campaign(request, pk), request.user)
    if reading.errors:
        return JsonResponse(reading.errors, status=400)
    return JsonResponse(scatter_figure(reading, plot))


def _filters(request: Request, pk: int) -> tuple[Campaign, InjectionFilter]:
    campaign = _campaign(request, pk)
    return campaign, InjectionFilter(request.GET, campaign.injections.all(), campaign=campaign)


@require_safe
def injection_list(request: Request, pk: int) -> HttpResponse:
    campaign, filters = _filters(request, pk)
    injections = filters.qs if filters.is_valid() else campaign.injections.none()
    table = InjectionTable(injections.defer("drawn", "pair"), filters.threshold)
    context = _frame(request, campaign, filters.threshold) | {
        "table": paged(request, table, per_page=PER_PAGE),
        "form": filters.form,
        "labels": campaign.injections.order_by("waveform").values_list("waveform", flat=True).distinct(),
        "filtered": len({*filters.form.changed_data} - {"far", "sort"} | {*filters.errors}),
        "downloads": DOWNLOADS,
    }
    return render(request, "injections/list.html", context)


@require_safe
def download(request: Request, pk: int, table_format: str) -> HttpResponse | FileResponse:
    campaign, filters = _filters(request, pk)
    try:
        if not filters.is_valid():
            raise InputError(filters.errors.as_text())
        return table_file(filters.qs, table_format, campaign)
    except InputError as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")


def _injection(request: Request, pk: int, number: int) -> Injection:
    return get_object_or_404(_campaign(request, pk).injections, number=number)


@require_safe
def injection_page(request: Request, pk: int, number: int) -> HttpResponse:
    injection = _injection(request, pk, number)
    reading = Reading(request.GET, injection.campaign, request.user)
    candidate = as_candidate(injection)
    observations = candidate.observations.all()
    hidden = ("family", "name", "path")
    context = _frame(request, injection.campaign, reading.threshold) | {
        **{"injection": injection, "candidate": candidate, "observations": observations, "form": reading},
        "outcome": outcome_badge(injection, reading.threshold),
        "account": recovery.account(injection, candidate, reading.threshold),
        "parameters": {
            k: v for k, v in injection.drawn["waveform"].items() if k not in hidden and v is not None
        },
        "injected_snrs": [injection.snrs.get(each.ifo) for each in observations],
        "durations": VIEW_DURATIONS,
        "duration": fitting_duration(injection.recovered_duration or 0.5),
    }
    return render(request, "injections/injection.html", context)


@require_safe
def spectrogram_plot(request: Request, pk: int, number: int) -> HttpResponse:
    injection, asked = _injection(request, pk, number), DurationSerializer(data=request.GET)
    if not asked.is_valid():
        return JsonResponse(asked.errors, status=400)
    views = recovery.spectrograms(injection, asked.validated_data["duration"])
    if not any(views.values()):
        return JsonResponse(unavailable(f"The pictures are made from the strain, and {GONE}."))
    origin, simulated = f"GPS {injection.time:.3f}", injection.campaign.simulated
    return JsonResponse(spectrogram_figure(views, origin=origin, simulated=simulated, injected=True))
