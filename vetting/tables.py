"""The candidate table, in the few selections of columns that pages need."""

from collections.abc import Iterable
from typing import Any

import django_tables2 as tables
from django.db.models import Prefetch, QuerySet
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django_tables2.data import TableQuerysetData

from searches import wording
from searches.glossary import term
from searches.models import Campaign, Candidate, Observation
from searches.tables import NUMBER, ONE_LINE, badge, link, two_lines
from searches.templatetags.physics import detectors
from vetting.reasons import FLAG_LABELS
from workers.results import Flag


def with_related(candidates: QuerySet, *, brief: bool = True) -> QuerySet:
    """Fetch campaigns and observations in one query each. A campaign's list of files can be megabytes."""
    observations = Observation.objects.defer("latent", *(["probabilities"] if brief else []))
    campaigns = Campaign.objects.only("name", "simulated", "state", "training_overlap")
    return candidates.prefetch_related(
        Prefetch("observations", observations), Prefetch("campaign", campaigns)
    )


class AlreadySorted(TableQuerysetData):
    """Rows that the filters have sorted: the table only shows the order and links to others."""

    ordering = None

    def order_by(self, aliases: Any) -> None:
        pass

    def __getitem__(self, page: slice) -> QuerySet:
        # Skipping earlier pages by their ids alone reads an index instead of every row.
        rows = Candidate.objects.filter(pk__in=self.data.values("pk")[page])
        return with_related(rows.order_by(*self.data.query.order_by))


def number_column(header: str, *, descending: bool = True, **options: Any) -> tables.Column:
    return tables.Column(header, attrs=NUMBER, initial_sort_descending=descending, **options)


def heading(key: str, label: str = "") -> SafeString:
    return term(key, label, focusable=False)


class CandidateTable(tables.Table):
    time = tables.Column(heading("gps", "GPS time and UTC"), attrs=ONE_LINE)
    far = number_column(heading("ifar", "IFAR and FAR"), descending=False)
    far_exclusive = number_column(heading("exclusive"), orderable=False)
    p_value = number_column(heading("p_value"), descending=False)
    distinct_glitches = number_column(heading("glitches", "Glitches"), orderable=False)
    rank = number_column(heading("rank"))
    snr = number_column(heading("snr"))
    frequency = number_column("Frequency")
    duration = number_column("Duration")
    correlation = number_column(heading("correlation"))
    ifos = tables.Column(heading("class", "Detectors and classes"), attrs=ONE_LINE)
    campaign = tables.Column(attrs={"td": {"class": "name"}})
    flags = tables.Column("Labels", empty_values=(), orderable=False)

    @property
    def mixes_campaigns(self) -> bool:
        """If not, the page says once, at its top, what holds for the whole campaign."""
        return "campaign" not in self.exclude

    def render_time(self, record: Candidate) -> SafeString:
        url = reverse("vetting:candidate", args=[record.pk])
        name = link(url, f"{record.time:.3f}")
        if self.mixes_campaigns and record.campaign.simulated:
            name += badge("simulated", "Simulated")
        return two_lines(name, wording.utc(record.time))

    def render_campaign(self, value: Campaign) -> SafeString:
        url = reverse("vetting:results", args=[value.pk])
        return link(url, value.name)

    def render_ifos(self, record: Candidate) -> SafeString:
        seen = (each for each in record.observations.all() if each.ifo in record.ifos)
        return format_html_join(
            "",
            "<div>{} {}</div>",
            ((detectors(each.ifo), wording.class_name(each.glitch_class)) for each in seen),
        )

    def render_rank(self, value: float) -> str:
        return wording.rank_text(value)

    def render_snr(self, value: float) -> str:
        return f"{value:,.1f}"

    def render_far(self, value: float, record: Candidate) -> SafeString:
        return rate_cell(value, record.far_is_upper_limit)

    def render_far_exclusive(self, value: float, record: Candidate) -> SafeString:
        return rate_cell(value, record.far_exclusive_is_upper_limit)

    def render_p_value(self, value: float, record: Candidate) -> str:
        return wording.p_value_text(value, record.far_is_upper_limit)

    def render_frequency(self, value: float) -> str:
        return f"{value:.0f} Hz"

    def render_duration(self, value: float) -> str:
        return wording.span(value)

    def render_correlation(self, value: float) -> str:
        return f"{value:.2f}"

    def render_flags(self, record: Candidate) -> SafeString:
        shown = list(badges(record))
        if self.mixes_campaigns:
            if record.campaign.training_overlap and record.far is not None:
                shown.append(("warning", "Overlaps training"))
            if not record.campaign.is_finished:
                shown.append(("warning", "Provisional"))
        return format_html_join(" ", '<span class="badge {}">{}</span>', shown)


def rate_cell(far: float, is_limit: bool | None) -> SafeString:
    return two_lines(wording.ifar_text(far, is_limit), wording.far_text(far, is_limit))


def badges(candidate: Candidate) -> Iterable[tuple[str, str]]:
    """Tone and text of each label of a candidate."""
    if candidate.kind == Candidate.Kind.SLID:
        yield "warning", f"Slid by {candidate.shift:.2f} s"
    if candidate.known_event:
        yield "success", candidate.known_event
    for flag in candidate.flag_list:
        if flag != Flag.COINCIDENT:
            yield "warning" if flag == Flag.HARDWARE_INJECTION else "", FLAG_LABELS.get(flag, flag)
