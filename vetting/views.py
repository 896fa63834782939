"""Looking at results: a search's summary, the candidate list with its downloads, and one candidate."""

from django.http import FileResponse, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from searches import results as search_results
from searches.formats import FORMATS
from searches.models import Campaign, Candidate
from searches.tables import paged
from searches.views.common import Request, find_campaign, main_page
from vetting.downloads import table_file
from vetting.figures.spectrograms import candidate_figure
from vetting.filters import CandidateFilter
from vetting.reasons import reasons
from vetting.serializers import DurationSerializer
from vetting.spectrograms import fitting_duration, spectrograms
from vetting.summary import search_summary
from vetting.tables import AlreadySorted, CandidateTable, badges
from workers.spectrograms.settings import VIEW_DURATIONS

PER_PAGE = 50


@require_safe
def results(request: Request, pk: int) -> HttpResponse:
    campaign = find_campaign(request, pk)
    if campaign.kind != Campaign.Kind.SEARCH:
        return redirect(main_page(campaign))
    context = {"campaign": campaign, "time": search_results.time_accounting(campaign)}
    if campaign.is_finished:
        context |= search_summary(campaign, request.user)
    return render(request, "vetting/results.html", context)


@require_safe
def candidate_list(request: Request) -> HttpResponse:
    filters = CandidateFilter(request.GET, Candidate.objects.visible_to(request.user))
    # Showing everything in spite of a mistyped filter would pass for its result.
    candidates = filters.qs if filters.is_valid() else Candidate.objects.none()
    asked = filters.form.cleaned_data
    campaign = find_campaign(request, asked["campaign"]) if asked.get("campaign") else None
    if campaign and campaign.kind == Campaign.Kind.INJECTION:
        return redirect("vetting:injections", campaign.pk)
    hidden = ["far_exclusive", "distinct_glitches", *(["campaign"] if campaign else ["duration"])]
    table = CandidateTable(AlreadySorted(candidates), exclude=hidden)
    context = {
        "campaign": campaign,
        "table": paged(request, table, per_page=PER_PAGE),
        "form": filters.form,
        "formats": FORMATS,
        "slid": asked.get("kind") == Candidate.Kind.SLID,
        "filtered": len({*filters.form.changed_data} - {"campaign", "sort"} | {*filters.errors}),
        "unfiltered_url": f"{request.path}?campaign={campaign.pk}" if campaign else request.path,
    }
    return render(request, "vetting/candidates.html", context)


@require_safe
def download(request: Request, table_format: str) -> HttpResponse | FileResponse:
    filters = CandidateFilter(request.GET, Candidate.objects.visible_to(request.user))
    if not filters.is_valid():
        return HttpResponseBadRequest(filters.errors.as_text(), content_type="text/plain; charset=utf-8")
    return table_file(filters, table_format, request.user)


def _find_candidate(request: Request, pk: str) -> Candidate:
    candidates = Candidate.objects.visible_to(request.user).select_related("campaign__bundle")
    return get_object_or_404(
        candidates.defer("campaign__bundle__manifest").prefetch_related("observations"), pk=pk
    )


@require_safe
def candidate_page(request: Request, pk: str) -> HttpResponse:
    candidate = _find_candidate(request, pk)
    kinds: dict[str, str] = {Candidate.Kind.SLID: "Slid pair", Candidate.Kind.SINGLE: "Outlier"}
    context = {
        "candidate": candidate,
        "campaign": candidate.campaign,
        "title": candidate.known_event or f"{kinds.get(candidate.kind, 'Candidate')} {candidate.pk}",
        "badges": badges(candidate),
        "observations": candidate.observations.all(),
        "reasons": reasons(candidate),
        "durations": VIEW_DURATIONS,
        "duration": fitting_duration(candidate.duration),
    }
    return render(request, "vetting/candidate.html", context)


@require_safe
def spectrogram_plot(request: Request, pk: str) -> HttpResponse:
    candidate = _find_candidate(request, pk)
    asked = DurationSerializer(data=request.GET)
    if not asked.is_valid():
        return JsonResponse(asked.errors, status=400)
    return JsonResponse(
        candidate_figure(candidate, spectrograms(candidate, asked.validated_data["duration"]))
    )
