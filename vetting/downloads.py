"""A filtered list of candidates as a file, for the page and the API."""

import tempfile
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, Http404

from searches.export import FORMATS, write_table
from searches.models import Campaign, Visitor
from vetting.filters import CandidateFilter


def table_file(filters: CandidateFilter, table_format: str, user: Visitor) -> FileResponse:
    """The rows that pass the valid `filters`. The file's name, like its rows, marks simulated data."""
    if table_format not in FORMATS:
        raise Http404
    candidates: QuerySet = filters.qs
    chosen = filters.form.cleaned_data["campaign"]
    # A chosen campaign describes itself even if no row is left.
    wanted: Any = [chosen] if chosen else candidates.order_by().values("campaign")
    campaigns = list(
        Campaign.objects.visible_to(user).filter(pk__in=wanted).select_related("owner", "bundle")
    )
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_table(candidates, file, table_format, campaigns=campaigns)
    file.seek(0)
    name = f"campaign-{chosen}" if chosen else "candidates"
    mark = "-simulated" if any(campaign.simulated for campaign in campaigns) else ""
    filename = f"{name}{mark}.{table_format}"
    return FileResponse(file, as_attachment=True, filename=filename, content_type=FORMATS[table_format])
