"""Candidates and hardware injections as the API gives them."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.reverse import reverse

from searches.models import Candidate, HardwareInjection, Observation
from searches.serializers import Links, UtcField
from vetting.reasons import reasons
from workers.spectrograms.settings import VIEW_DURATIONS


class NamesField(serializers.ListField):
    """Names that are stored with commas between them."""

    child = serializers.CharField()

    def to_representation(self, data: str) -> list[str]:  # type: ignore[override]
        return data.split(",") if data else []


class ObservationSerializer(serializers.ModelSerializer):
    flags = NamesField()

    class Meta:
        model = Observation
        fields = (
            *("ifo", "time", "snr", "hrss", "glitch_class", "probabilities", "flags"),
            *("density", "density_percentile", "gram", "gram_percentile", "map_density", "map_x", "map_y"),
        )


class CandidateSerializer(serializers.ModelSerializer):
    url = serializers.HyperlinkedIdentityField("candidate-detail")
    utc = UtcField("time")
    flags = NamesField()
    simulated = serializers.BooleanField(source="campaign.simulated")
    provisional = serializers.SerializerMethodField(help_text="Its campaign has not finished")
    training_overlap = serializers.FloatField(
        source="campaign.training_overlap", help_text="Seconds of its campaign that the model was trained on"
    )
    ifar_years = serializers.FloatField(allow_null=True)
    observations = ObservationSerializer(many=True)
    links = serializers.SerializerMethodField()

    class Meta:
        model = Candidate
        fields = (
            *("id", "url", "campaign", "simulated", "provisional", "kind", "ifos", "time", "utc", "shift"),
            *("frequency", "bandwidth", "duration", "snr", "rank", "delay", "phase", "correlation"),
            *("far", "far_is_upper_limit", "ifar_years", "p_value", "distinct_glitches", "group", "trials"),
            *("far_exclusive", "far_exclusive_is_upper_limit", "p_value_exclusive", "training_overlap"),
            *("flags", "known_event", "observations", "links"),
        )

    def get_provisional(self, candidate: Candidate) -> bool:
        return not candidate.campaign.is_finished

    @extend_schema_field(Links)
    def get_links(self, candidate: Candidate) -> dict[str, str]:
        request = self.context["request"]
        return {
            "campaign": reverse("campaign-detail", [candidate.campaign_id], request=request),
            "spectrograms": reverse("candidate-spectrograms", [candidate.pk], request=request),
            "page": reverse("vetting:candidate", [candidate.pk], request=request),
        }


class CandidateDetailSerializer(CandidateSerializer):
    reasons = serializers.SerializerMethodField(help_text="Why it is listed, in words")

    class Meta:
        model = Candidate
        fields = (*CandidateSerializer.Meta.fields, "reasons")

    def get_reasons(self, candidate: Candidate) -> list[str]:
        return list(reasons(candidate))


class DurationSerializer(serializers.Serializer):
    duration = serializers.FloatField(default=1, help_text="0.5, 1, 2 or 4 s")

    def validate_duration(self, duration: float) -> float:
        if duration not in VIEW_DURATIONS:
            raise serializers.ValidationError("a view is 0.5, 1, 2 or 4 s long")
        return duration


class SpectrogramSerializer(serializers.Serializer):
    ifo = serializers.CharField()
    q = serializers.FloatField()
    times = serializers.ListField(child=serializers.FloatField(), help_text="s from the candidate")
    frequencies = serializers.ListField(child=serializers.FloatField(), help_text="Hz")
    energy = serializers.JSONField(help_text="Normalised; one row for each frequency")


class SpectrogramsSerializer(serializers.Serializer):
    simulated = serializers.BooleanField()
    detectors = serializers.DictField(
        child=SpectrogramSerializer(allow_null=True), help_text="Null where the strain is no longer at hand"
    )


class HardwareInjectionSerializer(serializers.ModelSerializer):
    utc = UtcField("start")
    candidate = serializers.HyperlinkedRelatedField("candidate-detail", read_only=True, allow_null=True)  # type: ignore[var-annotated]

    class Meta:
        model = HardwareInjection
        fields = ("campaign", "kind", "ifos", "start", "end", "utc", "outcome", "candidate")
