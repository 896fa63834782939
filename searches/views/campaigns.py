"""Listing, submitting, following and steering campaigns."""

import json
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from gwweb.accounts.models import User
from searches import results
from searches.figures.training import training_curves
from searches.filters import CampaignFilter
from searches.forms import RankAgainForm, SearchForm, TrainingForm
from searches.models import Campaign
from searches.progress import progress
from searches.tables import CampaignTable, paged
from searches.views.common import Request, SubmitView, find_campaign, main_page
from workers.errors import InputError
from workers.networks.settings import Epoch


@require_safe
def campaign_list(request: Request) -> HttpResponse:
    campaigns = Campaign.objects.visible_to(request.user).select_related("owner").defer("source", "problems")
    filters = CampaignFilter(request.GET, campaigns)
    table = paged(request, CampaignTable(filters.qs), per_page=25)
    context = {
        "table": table,
        "form": filters.form,
        "has_campaigns": campaigns.exists(),
        "is_live": any(row.record.is_active for row in table.paginated_rows),
    }
    return render(request, "searches/campaigns.html", context)


def _progress_context(request: Request, campaign: Campaign) -> dict[str, Any]:
    return {
        "campaign": campaign,
        "progress": progress(campaign),
        "may_manage": campaign.is_managed_by(request.user),
    }


@require_safe
def overview(request: Request, pk: int) -> HttpResponse:
    campaign = find_campaign(request, pk)
    provenance = results.provenance(campaign)
    context = _progress_context(request, campaign) | {
        "provenance": provenance,
        "provenance_json": json.dumps(provenance, indent=2, ensure_ascii=False),
    }
    if campaign.kind == Campaign.Kind.TRAINING:
        return render(request, "searches/training.html", context)
    if campaign.kind == Campaign.Kind.INJECTION:
        return render(request, "injections/overview.html", context)
    return render(request, "searches/search.html", context | {"time": results.time_accounting(campaign)})


@require_safe
def live_progress(request: Request, pk: int) -> HttpResponse:
    """Polled while a campaign runs. When it stops, the browser moves on to what there is to see."""
    campaign = find_campaign(request, pk)
    if request.htmx and not campaign.is_active:
        return HttpResponseClientRedirect(main_page(campaign))
    return render(request, "searches/progress.html", _progress_context(request, campaign))


@require_safe
def curves(request: Request, pk: int) -> HttpResponse:
    history = results.training_history(find_campaign(request, pk, kind=Campaign.Kind.TRAINING))
    return JsonResponse(training_curves([Epoch.model_validate(epoch) for epoch in history]))


@require_POST
def steer(request: Request, pk: int, action: Callable[[Campaign, User], Campaign]) -> HttpResponse:
    campaign = find_campaign(request, pk)
    try:
        action(campaign, request.user)
    except InputError as error:
        messages.error(request, str(error))
    return redirect(main_page(campaign))


class NewSearch(SubmitView):
    form_class = SearchForm
    template_name = "searches/new_search.html"


class NewTraining(SubmitView):
    form_class = TrainingForm
    template_name = "searches/new_training.html"


class RankAgain(SubmitView):
    form_class = RankAgainForm
    template_name = "searches/rank_again.html"

    def get_form_kwargs(self) -> dict[str, Any]:
        campaign = find_campaign(self.request, self.kwargs["pk"], kind=Campaign.Kind.SEARCH)
        self.extra_context = {"campaign": campaign}
        return super().get_form_kwargs() | {"campaign": campaign}
