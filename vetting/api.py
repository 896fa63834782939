"""The endpoints of candidates and hardware injections."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django_filters.utils import translate_validation
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from searches.api import Listing
from searches.formats import FORMATS
from searches.models import Candidate, HardwareInjection
from searches.paging import totally_ordered
from vetting import serializers
from vetting.downloads import table_file
from vetting.filters import CandidateFilter, HardwareInjectionFilter
from vetting.spectrograms import spectrograms
from vetting.tables import with_related


class CandidateViewSet(mixins.RetrieveModelMixin, Listing):
    """Candidates, best first, with the filters of the site's list. Slid pairs are listed with `kind=slid`."""

    filterset_class = CandidateFilter
    lookup_value_regex = r"[a-z0-9]{1,16}"

    def get_queryset(self) -> QuerySet:
        return with_related(Candidate.objects.visible_to(self.member), brief=False)

    def get_object(self) -> Any:
        """Without the list's filters, which leave out slid pairs."""
        return get_object_or_404(self.get_queryset(), pk=self.kwargs["pk"])

    def get_serializer_class(self) -> type:
        return (
            serializers.CandidateSerializer
            if self.action == "list"
            else serializers.CandidateDetailSerializer
        )

    @extend_schema(
        parameters=[OpenApiParameter("table_format", str, OpenApiParameter.PATH, enum=list(FORMATS))],
        responses={(200, media_type): OpenApiTypes.BINARY for media_type in FORMATS.values()},
        filters=True,
    )
    @action(detail=False, url_path=r"table/(?P<table_format>\w+)")
    def table(self, request: Request, table_format: str) -> FileResponse:
        """All the filtered candidates in one file, as `gwweb search --out` writes it."""
        filters = CandidateFilter(request.query_params, Candidate.objects.visible_to(self.member))
        if not filters.is_valid():
            raise translate_validation(filters.errors)
        return table_file(filters, table_format, self.member)

    @extend_schema(parameters=[serializers.DurationSerializer], responses=serializers.SpectrogramsSerializer)
    @action(detail=True)
    def spectrograms(self, request: Request, pk: str) -> Response:
        """Each detector's Q-transform round the candidate."""
        candidate, asked = self.get_object(), serializers.DurationSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        views = spectrograms(candidate, asked.validated_data["duration"])
        reply = {"simulated": candidate.campaign.simulated, "detectors": views}
        return Response(serializers.SpectrogramsSerializer(reply).data)


class HardwareInjectionViewSet(Listing):
    """The hardware injections that finished searches met, and what became of each."""

    serializer_class = serializers.HardwareInjectionSerializer
    filterset_class = HardwareInjectionFilter

    def get_queryset(self) -> QuerySet:
        return totally_ordered(HardwareInjection.objects.visible_to(self.member), ["start"])


router = SimpleRouter()
router.register("candidates", CandidateViewSet, "candidate")
router.register("hardware-injections", HardwareInjectionViewSet, "hardware-injection")
