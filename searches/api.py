"""The endpoints of campaigns, models and known events. They call the same functions as the pages."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from searches import control, results, serializers, submit
from searches.bundles import available_bundles
from searches.filters import CampaignFilter
from searches.known_events import load_known_events
from searches.models import Campaign, KnownEvent, ModelBundle
from searches.options import RankingOptions, SearchOptions, validated
from searches.paging import KeysetPagination, totally_ordered
from searches.text_files import text_of
from searches.views.bundles import bundle_file
from searches.views.events import require_administrator
from workers.errors import InputError
from workers.networks.settings import TrainingSettings

CREATED = {status.HTTP_201_CREATED: serializers.CampaignDetailSerializer}


class Endpoint(viewsets.GenericViewSet):
    """Its refusals carry the same words as the pages'."""

    @property
    def member(self) -> Any:
        return self.request.user

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, InputError):
            exc = exceptions.ValidationError(str(exc))
        elif isinstance(exc, PermissionDenied):
            exc = exceptions.PermissionDenied(str(exc))
        return super().handle_exception(exc)


class Listing(mixins.ListModelMixin, Endpoint):
    pagination_class = KeysetPagination


def as_options(data: Any) -> Mapping[str, Any]:
    if not isinstance(data, Mapping):
        raise InputError("the options must be a JSON object")
    return data


class CampaignViewSet(mixins.RetrieveModelMixin, Listing):
    """Searches, injection campaigns and trainings, newest first."""

    filterset_class = CampaignFilter
    parser_classes = [JSONParser]
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet:
        campaigns = Campaign.objects.visible_to(self.member).select_related(
            "owner", "box_opened_by", "bundle"
        )
        return totally_ordered(campaigns.defer("bundle__manifest"), ["-id"])

    def get_serializer_class(self) -> type:
        return (
            serializers.CampaignSerializer if self.action == "list" else serializers.CampaignDetailSerializer
        )

    def _created(self, campaign: Campaign) -> Response:
        data = self.get_serializer(self.get_queryset().get(pk=campaign.pk)).data
        return Response(data, status.HTTP_201_CREATED, headers={"Location": data["url"]})

    @extend_schema(request=SearchOptions, responses=CREATED)
    def create(self, request: Request) -> Response:
        """Submit a search of simulated data or of files under a data root."""
        return self._created(submit.submit_search(self.member, as_options(request.data)))

    @extend_schema(request=serializers.UploadSerializer, responses=CREATED)
    @action(["post"], detail=False, parser_classes=[MultiPartParser])
    def upload(self, request: Request) -> Response:
        """Submit a search of the strain files sent with it."""
        sent = serializers.UploadSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        options, files = as_options(sent.validated_data["options"]), sent.validated_data["files"]
        return self._created(submit.submit_search(self.member, options, uploads=files))

    @extend_schema(request=TrainingSettings, responses=CREATED)
    @action(["post"], detail=False)
    def train(self, request: Request) -> Response:
        """Submit the training of a model."""
        return self._created(submit.submit_training(self.member, as_options(request.data)))

    @extend_schema(request=RankingOptions, responses=CREATED)
    @action(["post"], detail=True, url_path="rank-again")
    def rank_again(self, request: Request, pk: str) -> Response:
        """Rank a finished search again with more vetoes, as a new campaign."""
        asked = validated(RankingOptions, as_options(request.data))
        return self._created(submit.rank_again(self.get_object(), self.member, **asked.model_dump()))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop a campaign, keeping the work that is done."""
        return Response(self.get_serializer(control.cancel(self.get_object(), self.member)).data)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def resume(self, request: Request, pk: str) -> Response:
        """Go on with a cancelled or failed campaign."""
        return Response(self.get_serializer(control.resume(self.get_object(), self.member)).data)

    @extend_schema(request=None)
    @action(["post"], detail=True, url_path="open-box")
    def open_box(self, request: Request, pk: str) -> Response:
        """Reveal a blind search's candidates for good. Only its owner may."""
        return Response(self.get_serializer(control.open_box(self.get_object(), self.member)).data)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def provenance(self, request: Request, pk: str) -> Response:
        """Source, settings, seed, model and code version."""
        return Response(results.provenance(self.get_object()))

    @extend_schema(responses=serializers.TimeAccountingSerializer)
    @action(detail=True)
    def time(self, request: Request, pk: str) -> Response:
        """Live time, and what became of every other second."""
        return Response(serializers.TimeAccountingSerializer(results.time_accounting(self.get_object())).data)

    @extend_schema(responses=serializers.BackgroundSerializer(many=True), filters=False)
    @action(detail=True, pagination_class=None)
    def background(self, request: Request, pk: str) -> Response:
        """False-alarm rate against rank, for each group of time slides."""
        return Response(
            serializers.BackgroundSerializer(results.backgrounds(self.get_object()), many=True).data
        )

    @extend_schema(responses=serializers.GlitchCountSerializer(many=True), filters=False)
    @action(detail=True, pagination_class=None)
    def glitches(self, request: Request, pk: str) -> Response:
        """Transients by detector, class and time. Empty while the box is closed."""
        counts = results.glitch_counts(self.get_object())
        return Response(serializers.GlitchCountSerializer(counts, many=True).data)

    @extend_schema(responses=serializers.EpochSerializer(many=True), filters=False)
    @action(detail=True, pagination_class=None)
    def curves(self, request: Request, pk: str) -> Response:
        """A training's finished epochs."""
        return Response(results.training_history(self.get_object()))


class ModelViewSet(mixins.RetrieveModelMixin, Listing):
    """Models, newest first. A manifest holds training data, thresholds, scores and confusion matrices."""

    serializer_class = serializers.ModelSerializer
    lookup_field = "sha256"
    lookup_value_regex = "[0-9a-f]{64}"

    def get_queryset(self) -> QuerySet:
        if getattr(self, "swagger_fake_view", False):
            return ModelBundle.objects.none()
        return totally_ordered(available_bundles(), ["-id"])

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def file(self, request: Request, sha256: str) -> FileResponse:
        """The bundle itself, with its example pictures and map."""
        return bundle_file(self.get_object())


class KnownEventViewSet(Listing):
    """The catalogue that names candidates, in time order."""

    serializer_class = serializers.KnownEventSerializer
    queryset = totally_ordered(KnownEvent.objects.all(), ["gps"])
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=serializers.EventTableSerializer, responses={200: serializers.EventTableSerializer}
    )
    def create(self, request: Request) -> Response:
        """Replace the catalogue with this table. Only an administrator may."""
        require_administrator(self.member)
        sent = serializers.EventTableSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        table = sent.validated_data["table"]
        return Response({"events": load_known_events(text_of(table, table.name))})


router = SimpleRouter()
router.register("campaigns", CampaignViewSet, "campaign")
router.register("models", ModelViewSet, "model")
router.register("events", KnownEventViewSet, "event")
