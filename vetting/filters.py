"""The one filter language of the candidate list, its downloads and the API."""

from typing import Any

from django import forms
from django.core.validators import MaxValueValidator
from django.db.models import BigIntegerField, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field

from searches.models import SECONDS_PER_YEAR, Candidate, HardwareInjection, ModelBundle, Observation
from searches.paging import totally_ordered
from searches.wording import class_name
from vetting.reasons import FLAG_LABELS
from workers.errors import InputError
from workers.strain.gps import parse_time
from workers.strain.spec import IFOS

BEST_FIRST = ("kind", "-rank", "time")
SORTABLE = (
    *("time", "campaign", "kind", "ifos", "rank", "far", "p_value", "snr"),
    *("frequency", "bandwidth", "duration", "correlation", "delay"),
)


class TimeField(forms.CharField):
    def clean(self, value: Any) -> float | None:
        text = super().clean(value)
        try:
            return parse_time(text) if text else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class TimeFilter(filters.CharFilter):
    field_class = TimeField


class FloatFilter(filters.NumberFilter):
    field_class = forms.FloatField


class IdFilter(filters.NumberFilter):
    field_class = forms.IntegerField

    def get_max_validator(self) -> MaxValueValidator:
        return MaxValueValidator(BigIntegerField.MAX_BIGINT)


@extend_schema_field(OpenApiTypes.STR)
class ClassFilter(filters.ChoiceFilter):
    """Its choices come from the database, so the schema cannot list them."""


def class_choices() -> list[tuple[str, str]]:
    """The classes of every model."""
    names = set().union(*ModelBundle.objects.values_list("manifest__classes", flat=True))
    return [(name, class_name(name)) for name in sorted(names)]


class CandidateFilter(filters.FilterSet):
    campaign = IdFilter("campaign_id", label="Campaign", min_value=1, widget=forms.HiddenInput)
    kind = filters.ChoiceFilter(
        choices=Candidate.Kind.choices,
        label="Kind",
        empty_label="All but slides",
    )
    start = TimeFilter("time", "gte", label="From (GPS or UTC)")
    end = TimeFilter("time", "lt", label="Before (GPS or UTC)")
    ifar_min = FloatFilter(method="at_least_ifar", label="IFAR at least (yr)", min_value=1e-12)
    snr_min = FloatFilter("snr", "gte", label="SNR at least")
    snr_max = FloatFilter("snr", "lte", label="SNR at most")
    far_max = FloatFilter("far", "lte", label="FAR at most (Hz)")
    frequency_min = FloatFilter("frequency", "gte", label="Frequency from (Hz)")
    frequency_max = FloatFilter("frequency", "lte", label="Frequency to (Hz)")
    ifo = filters.ChoiceFilter(
        "ifos", "contains", choices=[(ifo, ifo) for ifo in IFOS], label="Detector", empty_label="Any"
    )
    flag = filters.ChoiceFilter(
        method="with_flag", choices=list(FLAG_LABELS.items()), label="Flag", empty_label="Any"
    )
    glitch_class = ClassFilter(
        method="with_class", choices=class_choices, label="Class in any detector", empty_label="Any"
    )
    known_event = filters.CharFilter(lookup_expr="icontains", label="Known event")
    sort = filters.OrderingFilter(fields=SORTABLE, method="sorted_by", label="Sort", widget=forms.HiddenInput)

    def filter_queryset(self, queryset: Any) -> QuerySet:
        if not self.form.cleaned_data.get("kind"):
            queryset = queryset.zero_lag()
        return super().filter_queryset(totally_ordered(queryset, BEST_FIRST))

    def at_least_ifar(self, candidates: QuerySet, _name: str, years: float) -> QuerySet:
        return candidates.filter(far__lte=1 / (years * SECONDS_PER_YEAR))

    def with_flag(self, candidates: Any, _name: str, flag: str) -> QuerySet:
        return candidates.flagged(flag)

    def with_class(self, candidates: QuerySet, _name: str, name: str) -> QuerySet:
        return candidates.filter(pk__in=Observation.objects.filter(glitch_class=name).values("candidate"))

    def sorted_by(self, candidates: QuerySet, _name: str, fields: list[str]) -> QuerySet:
        """Ties, such as the candidates that share a limit on their FAR, stay best first."""
        columns = [field.replace("campaign", "campaign_id") for field in fields if field]
        return totally_ordered(candidates, (*columns, *BEST_FIRST))


class HardwareInjectionFilter(filters.FilterSet):
    campaign = IdFilter("campaign_id", min_value=1)
    outcome = filters.ChoiceFilter(choices=HardwareInjection.Outcome.choices)
