"""The tables of campaigns and of known events."""

import django_tables2 as tables
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString

from searches import wording
from searches.glossary import term
from searches.models import Campaign, KnownEvent
from searches.progress import progress
from searches.templatetags.physics import detectors, numbered
from searches.views.common import main_page

NUMBER = {"cell": {"class": "number"}}
ONE_LINE = {"td": {"class": "nowrap"}}


def two_lines(first: str, second: str) -> SafeString:
    return format_html("{}<small>{}</small>", first, second)


def link(url: str, text: str) -> SafeString:
    return format_html('<a href="{}">{}</a>', url, text)


def badge(tone: str, text: str) -> SafeString:
    return format_html(' <span class="badge {}">{}</span>', tone, text)


def paged(request: HttpRequest, table: tables.Table, *, per_page: int) -> tables.Table:
    """The page and order that the address asks for. Its size is not the address's to choose."""
    tables.RequestConfig(request, paginate=False).configure(table)
    table.paginator = Paginator(table.rows, per_page)
    table.page = table.paginator.get_page(request.GET.get("page"))
    return table


class CampaignTable(tables.Table):
    name = tables.Column("Campaign", attrs={"td": {"class": "name"}})
    state = tables.Column(attrs=ONE_LINE)
    ifos = tables.Column("Detectors")
    start = tables.Column(term("gps", "Data from"), attrs=ONE_LINE)
    owner = tables.Column()
    created_at = tables.DateTimeColumn(verbose_name="Submitted (UTC)", format="Y-m-d H:i", attrs=ONE_LINE)

    class Meta:
        orderable = False

    def render_name(self, record: Campaign) -> SafeString:
        name = link(main_page(record), record.name)
        if record.kind == Campaign.Kind.INJECTION:
            name += badge("injected", "Injections")
        if record.simulated:
            name += badge("simulated", "Simulated")
        if record.box_is_closed:
            name += badge("warning", "Box closed")
        return two_lines(name, numbered(record))

    def render_state(self, record: Campaign) -> SafeString:
        state = badge(record.state, record.get_state_display())
        if record.state == Campaign.State.RUNNING:
            state += format_html(' <progress value="{}"></progress>', f"{progress(record).fraction:.3f}")
        return state

    def render_ifos(self, value: str) -> SafeString:
        return detectors(value)

    def render_start(self, value: int) -> SafeString:
        return two_lines(f"GPS {value}", wording.utc(value))


class KnownEventTable(tables.Table):
    name = tables.Column("Event", attrs={"td": {"class": "name"}})
    gps = tables.Column(term("gps", "GPS time and UTC"), attrs=ONE_LINE)
    snr = tables.Column("Catalogue SNR", attrs=NUMBER)
    total_mass = tables.Column("Total source mass (M☉)", attrs=NUMBER)
    redshift = tables.Column(attrs=NUMBER)

    class Meta:
        orderable = False

    def render_name(self, record: KnownEvent) -> SafeString:
        return link(f"{reverse('vetting:candidates')}?{urlencode({'known_event': record.name})}", record.name)

    def render_gps(self, value: float) -> SafeString:
        return two_lines(f"{value:.1f}", wording.utc(value))

    def render_snr(self, value: float) -> str:
        return wording.significant(value)

    render_total_mass = render_snr
