"""What the pages share: finding a campaign and sending a form."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.generic import FormView
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from gwweb.accounts.models import User
from searches.models import Campaign
from workers.errors import InputError

RESULT_PAGES: dict[str, str] = {
    Campaign.Kind.SEARCH.value: "vetting:results",
    Campaign.Kind.INJECTION.value: "vetting:efficiency",
}


class Request(HttpRequest):
    """A request that has passed the middleware, which lets in only members."""

    user: User
    htmx: HtmxDetails


def find_campaign(request: Request, pk: int, **conditions: Any) -> Campaign:
    campaigns = Campaign.objects.visible_to(request.user).select_related("owner", "box_opened_by")
    return get_object_or_404(campaigns, pk=pk, **conditions)


def main_page(campaign: Campaign) -> str:
    """Results once there are any, and progress until then."""
    page = campaign.is_finished and RESULT_PAGES.get(campaign.kind)
    return reverse(page or "searches:campaign", args=[campaign.pk])


class SubmitView(FormView):
    """Calls the form's `submit`. Through htmx only the error is sent back, so chosen files stay chosen."""

    request: Request

    def destination(self, outcome: Any) -> str:
        return main_page(outcome)

    def form_valid(self, form: Any) -> HttpResponse:
        try:
            url = self.destination(form.submit(self.request.user))
        except InputError as error:
            form.add_error(None, str(error))
            return self.form_invalid(form)
        return HttpResponseClientRedirect(url) if self.request.htmx else redirect(url)

    def form_invalid(self, form: Any) -> HttpResponse:
        if self.request.htmx:
            return render(self.request, "components/form_errors.html", {"form": form})
        return super().form_invalid(form)
