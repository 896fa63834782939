"""The catalogue of known events."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.urls import reverse

from gwweb.accounts.models import User
from searches.forms import KnownEventsForm
from searches.models import KnownEvent
from searches.tables import KnownEventTable, paged
from searches.views.common import SubmitView


def require_administrator(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("only an administrator loads the table of known events")


class KnownEvents(SubmitView):
    form_class = KnownEventsForm
    template_name = "searches/events.html"
    http_method_names = ["get", "head", "post"]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        table = paged(self.request, KnownEventTable(KnownEvent.objects.order_by("gps", "name")), per_page=100)
        return super().get_context_data(table=table, **kwargs)

    def post(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        require_administrator(request.user)
        return super().post(request, *args, **kwargs)

    def destination(self, outcome: int) -> str:
        messages.success(self.request, f"Loaded {outcome} events and labelled the candidates at their times.")
        return reverse("searches:events")
