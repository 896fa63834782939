"""Campaigns, models and known events as the API gives them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.reverse import reverse

from searches.models import Campaign, KnownEvent, ModelBundle
from searches.progress import progress
from searches.views.common import main_page
from workers.strain.gps import utc_text

Links = serializers.DictField(child=serializers.URLField())
PARTS = {"search": ["time", "background", "glitches"], "training": ["curves"], "injection": ["efficiency"]}


class UtcField(serializers.CharField):
    """A GPS time as UTC text."""

    def __init__(self, source: str) -> None:
        super().__init__(source=source, read_only=True, allow_null=True)

    def to_representation(self, value: Any) -> str:
        return utc_text(value)


def _seconds_by_name(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.FloatField(), help_text=help_text)


def numbers(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), **options)


class ProgressSerializer(serializers.Serializer):
    fraction = serializers.FloatField()
    seconds_left = serializers.FloatField(allow_null=True)
    text = serializers.CharField()
    units_done = serializers.IntegerField(help_text="Of the present stage")
    units = serializers.IntegerField()
    failures = serializers.ListField(child=serializers.CharField())


class CampaignSerializer(serializers.ModelSerializer):
    url = serializers.HyperlinkedIdentityField("campaign-detail")
    owner = serializers.CharField(source="owner.username")
    model = serializers.CharField(source="bundle.sha256", allow_null=True)
    start_utc = UtcField("start")
    end_utc = UtcField("end")
    box_is_closed = serializers.BooleanField()
    box_opened_by = serializers.CharField(source="box_opened_by.username", allow_null=True)
    links = serializers.SerializerMethodField()

    class Meta:
        model = Campaign
        fields = (
            *(
                "id",
                "url",
                "name",
                "kind",
                "owner",
                "state",
                "stage",
                "error",
                "simulated",
                "model",
                "parent",
                "search",
            ),
            *("ifos", "start", "end", "start_utc", "end_utc", "problems", "training_overlap"),
            *("blind", "box_is_closed", "box_opened_at", "box_opened_by"),
            *("created_at", "started_at", "finished_at", "links"),
        )

    @extend_schema_field(Links)
    def get_links(self, campaign: Campaign) -> dict[str, str]:
        request = self.context["request"]
        searched = campaign.kind == Campaign.Kind.SEARCH
        links = {
            part: reverse(f"campaign-{part}", [campaign.pk], request=request)
            for part in ["provenance", *PARTS[campaign.kind]]
        }
        for name in ("candidate", "hardware-injection") if searched else ():
            links[f"{name.replace('-', '_')}s"] = (
                f"{reverse(f'{name}-list', request=request)}?campaign={campaign.pk}"
            )
        if campaign.kind == Campaign.Kind.INJECTION:
            links["injections"] = reverse("injection-list", [campaign.pk], request=request)
        if campaign.bundle:
            links["model"] = reverse("model-detail", [campaign.bundle.sha256], request=request)
        return links | {"page": request.build_absolute_uri(main_page(campaign))}


class CampaignDetailSerializer(CampaignSerializer):
    progress = serializers.SerializerMethodField()

    class Meta:
        model = Campaign
        fields = (*CampaignSerializer.Meta.fields, "progress")

    @extend_schema_field(ProgressSerializer)
    def get_progress(self, campaign: Campaign) -> dict[str, Any]:
        return ProgressSerializer(progress(campaign)).data


class UploadSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    options = serializers.JSONField(binary=True, default=dict, help_text="The options, as JSON")


class DetectorTimeSerializer(serializers.Serializer):
    supplied = serializers.FloatField()
    analysed = serializers.FloatField()
    skipped = _seconds_by_name("By reason; with `analysed` they add up to `supplied`")
    vetoed = _seconds_by_name("By reason; a part of `analysed`")


class TimeAccountingSerializer(serializers.Serializer):
    live = _seconds_by_name("Searched after vetoes, by combination of detectors")
    detectors = serializers.DictField(child=DetectorTimeSerializer())


class BackgroundSerializer(serializers.Serializer):
    group = serializers.CharField()
    live_time = serializers.FloatField(help_text="s")
    slid_time = serializers.FloatField(help_text="s")
    ranks = numbers()
    fars = numbers(help_text="Hz")
    exclusive_ranks = numbers(allow_null=True, help_text="Without confident candidates; null in a closed box")
    exclusive_fars = numbers(allow_null=True)


class GlitchCountSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    ifo = serializers.CharField()
    seconds = serializers.FloatField(help_text="Analysed and not vetoed")
    counts = serializers.DictField(
        child=serializers.IntegerField(), help_text="Loudest tile above SNR 7.5, by class"
    )


class EpochSerializer(serializers.Serializer):
    epoch = serializers.IntegerField()
    loss = serializers.FloatField()
    accuracy = serializers.FloatField()
    validation_loss = serializers.FloatField()
    validation_accuracy = serializers.FloatField()


class ModelSerializer(serializers.ModelSerializer):
    url = serializers.HyperlinkedIdentityField("model-detail", lookup_field="sha256")
    file = serializers.HyperlinkedIdentityField("model-file", lookup_field="sha256")
    page = serializers.HyperlinkedIdentityField("searches:model", lookup_field="sha256")

    class Meta:
        model = ModelBundle
        fields = ("sha256", "url", "name", "created_at", "file", "page", "manifest")


class KnownEventSerializer(serializers.ModelSerializer):
    utc = UtcField("gps")

    class Meta:
        model = KnownEvent
        fields = ("name", "gps", "utc", "snr", "total_mass", "redshift")


class EventTableSerializer(serializers.Serializer):
    table = serializers.FileField(write_only=True)
    events = serializers.IntegerField(read_only=True)
