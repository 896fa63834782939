"""The list of a campaign's injections, its filters and its downloads."""

import tempfile
from typing import Any

import django_tables2 as tables
from django import forms
from django.db.models import QuerySet
from django.http import FileResponse, Http404
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django_filters import rest_framework as filters
from django_tables2.data import TableQuerysetData

from searches import wording
from searches.injections.export import FORMATS, write_injections
from searches.injections.exposure import check_far, default_far
from searches.models import Campaign, Injection
from searches.paging import totally_ordered
from searches.tables import ONE_LINE, badge, link, two_lines
from vetting.filters import FloatFilter
from vetting.injections.summary import PAPER_CRITERIA
from vetting.tables import heading, number_column, rate_cell
from workers.errors import InputError

SORTABLE = ("number", "time", "waveform", "hrss", "distance", "snr", "far", "rank", "recovered_snr")


class InjectionFilter(filters.FilterSet):
    """Of one campaign's injections, for the list, its downloads and the API."""

    waveform = filters.CharFilter(label="Waveform", strip=False)
    outcome = filters.ChoiceFilter(
        method="with_outcome",
        choices=[("found", "Found"), ("missed", "Missed")],
        label="Outcome",
        empty_label="Any",
    )
    far = FloatFilter(method="unchanged", label="Found at a FAR of (Hz)")
    snr_min = FloatFilter("snr", "gte", label="Injected SNR at least")
    snr_max = FloatFilter("snr", "lte", label="Injected SNR at most")
    sort = filters.OrderingFilter(fields=SORTABLE, method="sorted_by", label="Sort", widget=forms.HiddenInput)

    def __init__(self, *args: Any, campaign: Campaign | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.campaign = campaign
        if campaign:
            self.threshold = default_far(campaign)
            if self.form.is_valid() and (far := self.form.cleaned_data["far"]) is not None:
                try:
                    check_far(campaign, far)
                    self.threshold = far
                except InputError as error:
                    self.form.add_error("far", str(error))

    def filter_queryset(self, queryset: Any) -> QuerySet:
        return super().filter_queryset(totally_ordered(queryset, ["number"]))

    def with_outcome(self, injections: Any, _name: str, outcome: str) -> QuerySet:
        return injections.found(self.threshold) if outcome == "found" else injections.missed(self.threshold)

    def unchanged(self, injections: QuerySet, _name: str, _far: float) -> QuerySet:
        return injections

    def sorted_by(self, injections: QuerySet, _name: str, fields: list[str]) -> QuerySet:
        return totally_ordered(injections, [*filter(None, fields), "number"])


class _AlreadySorted(TableQuerysetData):
    ordering = None

    def order_by(self, aliases: Any) -> None:
        pass


class InjectionTable(tables.Table):
    number = tables.Column("Injection", attrs=ONE_LINE)
    waveform = tables.Column(attrs={"td": {"class": "name"}})
    time = tables.Column(heading("gps", "GPS time and UTC"), attrs=ONE_LINE)
    hrss = number_column(heading("injected_hrss"))
    snr = number_column(heading("optimal_snr", "Injected SNR"))
    recovered_snr = number_column(heading("snr", "Recovered"))
    far = number_column(heading("ifar", "IFAR and FAR"), descending=False)
    flagged_in_both = tables.Column(heading("criteria"), orderable=False)

    def __init__(self, injections: QuerySet, far: float, **options: Any) -> None:
        super().__init__(_AlreadySorted(injections), **options)
        self.threshold = far

    def render_number(self, record: Injection) -> SafeString:
        url = reverse("vetting:injection", args=[record.campaign_id, record.number])
        name = link(f"{url}?far={self.threshold!r}", f"Injection {record.number}")
        return name + badge(*outcome_badge(record, self.threshold))

    def render_time(self, value: float) -> SafeString:
        return two_lines(f"{value:.3f}", wording.utc(value))

    def render_hrss(self, value: float, record: Injection) -> SafeString:
        return two_lines(
            wording.significant(value), wording.kiloparsecs(record.distance) if record.distance else ""
        )

    def render_snr(self, value: float, record: Injection) -> SafeString:
        return two_lines(f"{value:,.1f}", ", ".join(f"{ifo} {snr:,.1f}" for ifo, snr in record.snrs.items()))

    def render_recovered_snr(self, value: float) -> str:
        return f"{value:,.1f}"

    def render_far(self, value: float, record: Injection) -> SafeString:
        return rate_cell(value, record.far_is_upper_limit)

    def render_flagged_in_both(self, record: Injection) -> SafeString | str:
        met = [(PAPER_CRITERIA[flag],) for flag in record.flag_list if flag in PAPER_CRITERIA]
        return format_html_join(" ", '<span class="badge">{}</span>', met) or wording.NOTHING


def is_found(injection: Injection, far: float) -> bool:
    return injection.far is not None and injection.far <= far


def outcome_badge(injection: Injection, far: float) -> tuple[str, str]:
    return ("success", "Found") if is_found(injection, far) else ("error", "Missed")


def table_file(injections: QuerySet, table_format: str, campaign: Campaign) -> FileResponse:
    if table_format not in FORMATS:
        raise Http404
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_injections(injections, file, table_format, campaign=campaign)
    file.seek(0)
    name = f"injections-{campaign.pk}{'-simulated' * campaign.simulated}.{table_format}"
    return FileResponse(file, as_attachment=True, filename=name, content_type=FORMATS[table_format])
