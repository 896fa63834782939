"""The filters of the campaign list and of its endpoint."""

from django_filters import rest_framework as filters

from searches.models import Campaign


class CampaignFilter(filters.FilterSet):
    name = filters.CharFilter(lookup_expr="icontains", label="Name contains")
    owner = filters.CharFilter("owner__username", "iexact", label="Owner")
    kind = filters.ChoiceFilter(choices=Campaign.Kind.choices, label="Kind", empty_label="Any")
    state = filters.ChoiceFilter(choices=Campaign.State.choices, label="State", empty_label="Any")
