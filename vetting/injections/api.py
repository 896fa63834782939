"""The endpoints of injection campaigns."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.core.files import File
from django.db.models import Prefetch, QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django_filters.utils import translate_validation
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from searches.api import CREATED, Endpoint, Listing, as_options
from searches.injections.export import FORMATS
from searches.injections.exposure import check_far, default_far
from searches.injections.options import InjectionOptions
from searches.injections.submit import submit_injections
from searches.models import Campaign, Injection, InjectionObservation
from searches.serializers import CampaignDetailSerializer, UploadSerializer
from vetting.injections import recovery, serializers
from vetting.injections.preview import previewed
from vetting.injections.summary import Sensitivity, api_summary
from vetting.injections.tables import InjectionFilter, table_file
from vetting.serializers import DurationSerializer, SpectrogramsSerializer
from workers.errors import InputError
from workers.injections.presets import PRESETS

NUMBER = r"\d{1,18}"
SENT = {"application/json": InjectionOptions, "multipart/form-data": UploadSerializer}


def _find(member: Any, pk: str) -> Campaign:
    return get_object_or_404(Campaign.objects.visible_to(member), pk=pk, kind=Campaign.Kind.INJECTION)


def _sent(request: Request) -> tuple[Mapping[str, Any], list[File]]:
    """Options alone as JSON, or as a form's field beside the files that they name."""
    if not request.content_type.startswith("multipart/"):
        return as_options(request.data), []
    sent = UploadSerializer(data=request.data)
    sent.is_valid(raise_exception=True)
    return as_options(sent.validated_data["options"]), sent.validated_data["files"]


class InjectionCampaignViewSet(Endpoint):
    parser_classes = [JSONParser, MultiPartParser]
    lookup_value_regex = NUMBER
    queryset = Campaign.objects.none()
    filter_backends = ()

    @extend_schema(request=SENT, responses=CREATED)
    @action(["post"], detail=False)
    def inject(self, request: Request) -> Response:
        """Submit an injection campaign."""
        options, files = _sent(request)
        campaign = submit_injections(self.member, options, uploads=files)
        data = CampaignDetailSerializer(campaign, context={"request": request}).data
        return Response(data, status.HTTP_201_CREATED, headers={"Location": data["url"]})

    @extend_schema(
        request=SENT,
        parameters=[OpenApiParameter("waveform", description="The label of the one to draw")],
        responses=serializers.PreviewSerializer,
    )
    @action(["post"], detail=False, url_path="inject/preview")
    def preview(self, request: Request) -> Response:
        """The cost, the warnings and one waveform of such a campaign. Nothing is stored."""
        shown = previewed(self.member, *_sent(request), shown=request.query_params.get("waveform", ""))
        return Response(serializers.PreviewSerializer(shown).data)

    @extend_schema(responses=serializers.PresetSerializer(many=True))
    @action(detail=False, url_path="inject/presets")
    def presets(self, request: Request) -> Response:
        """The named sets of waveforms."""
        return Response(
            [
                {
                    **{"name": name, "title": preset.title, "models": list(preset.models)},
                    "waveforms": {each.label: each.model_dump() for each in preset.waveforms},
                }
                for name, preset in PRESETS.items()
            ]
        )

    @extend_schema(parameters=[serializers.ReadingSerializer], responses=serializers.EfficiencySerializer)
    @action(detail=True)
    def efficiency(self, request: Request, pk: str) -> Response:
        """Each waveform's curves, 50% and 90% points and rate limits, at a false-alarm rate."""
        campaign, asked = _find(self.member, pk), serializers.ReadingSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        if not campaign.injections.exists():
            raise NotFound("no injection has been through the search yet")
        check_far(campaign, far := asked.validated_data.get("far", default_far(campaign)))
        sensitivity, label = Sensitivity(campaign, far), asked.validated_data.get("waveform")
        if label and label not in sensitivity.labels:
            raise InputError(f"this campaign has no waveform {label!r}")
        summary = api_summary(sensitivity, [label] if label else sensitivity.labels)
        return Response(serializers.EfficiencySerializer(summary).data)


@extend_schema(parameters=[OpenApiParameter("id", int, OpenApiParameter.PATH, description="The campaign")])
class InjectionViewSet(mixins.RetrieveModelMixin, Listing):
    """One campaign's software injections, found or missed, with the filters of the site's list."""

    serializer_class = serializers.InjectionSerializer
    filterset_class = InjectionFilter
    queryset = Injection.objects.none()
    lookup_field = "number"
    lookup_value_regex = NUMBER

    @cached_property
    def chosen(self) -> InjectionFilter:
        campaign = _find(self.member, self.kwargs["pk"])
        filters = InjectionFilter(self.request.query_params, campaign.injections.all(), campaign=campaign)
        if not filters.is_valid():
            raise translate_validation(filters.errors)
        return filters

    def filter_queryset(self, queryset: Any) -> QuerySet:
        views = InjectionObservation.objects.defer("latent")
        return self.chosen.qs.prefetch_related(Prefetch("observations", views))

    def get_serializer_context(self) -> dict[str, Any]:
        far = None if getattr(self, "swagger_fake_view", False) else self.chosen.threshold
        return {**super().get_serializer_context(), "far": far}

    @extend_schema(
        parameters=[OpenApiParameter("table_format", str, OpenApiParameter.PATH, enum=list(FORMATS))],
        responses={(200, media_type): OpenApiTypes.BINARY for media_type in FORMATS.values()},
        filters=True,
    )
    @action(detail=False, url_path=r"table/(?P<table_format>\w+)")
    def table(self, request: Request, pk: str, table_format: str) -> FileResponse:
        """All the filtered injections in one file; `xml` is a sim_burst table."""
        assert self.chosen.campaign
        return table_file(self.chosen.qs, table_format, self.chosen.campaign)

    @extend_schema(parameters=[DurationSerializer], responses=SpectrogramsSerializer)
    @action(detail=True)
    def spectrograms(self, request: Request, pk: str, number: str) -> Response:
        """Each detector's Q-transform of the strain with this injection."""
        injection, asked = self.get_object(), DurationSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        views = recovery.spectrograms(injection, asked.validated_data["duration"])
        reply = {"simulated": injection.campaign.simulated, "detectors": views}
        return Response(SpectrogramsSerializer(reply).data)


router = SimpleRouter()
router.register("campaigns", InjectionCampaignViewSet, "campaign")
router.register(rf"campaigns/(?P<pk>{NUMBER})/injections", InjectionViewSet, "injection")
