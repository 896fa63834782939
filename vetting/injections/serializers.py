"""Injections, efficiencies and previews as the API gives them."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.reverse import reverse

from searches.models import Injection, InjectionObservation
from searches.serializers import Links, UtcField, numbers
from vetting.injections.tables import is_found
from vetting.serializers import NamesField, ObservationSerializer, SpectrogramSerializer


class InjectionObservationSerializer(ObservationSerializer):
    class Meta:
        model = InjectionObservation
        fields = ObservationSerializer.Meta.fields


class InjectionSerializer(serializers.ModelSerializer):
    utc = UtcField("time")
    simulated = serializers.BooleanField(
        source="campaign.simulated", help_text="Of the noise that it went into"
    )
    found = serializers.SerializerMethodField(help_text="At the FAR asked for")
    flagged_in_both = NamesField(help_text="The flags that two detectors raise")
    observations = InjectionObservationSerializer(many=True)
    links = serializers.SerializerMethodField()

    class Meta:
        model = Injection
        fields = (
            *("number", "campaign", "simulated", "waveform", "round", "time", "utc", "ra", "dec", "psi"),
            *("hrss", "distance", "snr", "snrs", "arrivals", "drawn"),
            *("found", "far", "far_is_upper_limit", "rank", "recovered_time", "recovered_snr"),
            *("recovered_frequency", "recovered_bandwidth", "recovered_duration", "pair"),
            *("flagged_in_both", "observations", "links"),
        )

    def get_found(self, injection: Injection) -> bool:
        return is_found(injection, self.context["far"])

    @extend_schema_field(Links)
    def get_links(self, injection: Injection) -> dict[str, str]:
        routes = {
            "self": "injection-detail",
            "spectrograms": "injection-spectrograms",
            "page": "vetting:injection",
        }
        key, request = [injection.campaign_id, injection.number], self.context["request"]
        return {name: reverse(route, key, request=request) for name, route in routes.items()}


class ReadingSerializer(serializers.Serializer):
    far = serializers.FloatField(
        required=False, help_text="Hz; by default the campaign's, if it is supported"
    )
    waveform = serializers.CharField(required=False, trim_whitespace=False, help_text="Only this one")


class EfficiencyPointSerializer(serializers.Serializer):
    amplitude = serializers.FloatField()
    found = serializers.IntegerField()
    total = serializers.IntegerField()
    efficiency = serializers.FloatField()
    low = serializers.FloatField(help_text="Wilson's 68% interval")
    high = serializers.FloatField()


class EstimateSerializer(serializers.Serializer):
    value = serializers.FloatField()
    low = serializers.FloatField(help_text="68% interval")
    high = serializers.FloatField()


class CurveSerializer(serializers.Serializer):
    found = serializers.IntegerField()
    total = serializers.IntegerField()
    half = EstimateSerializer(allow_null=True, help_text="Where 50% are found; null if not bracketed")
    ninety = EstimateSerializer(allow_null=True)
    falls = serializers.BooleanField(help_text="Louder injections are found less often")
    points = EfficiencyPointSerializer(many=True)


class PublishedSerializer(serializers.Serializer):
    hrss = serializers.FloatField()
    distance = serializers.FloatField(allow_null=True, help_text="kpc")
    flag = serializers.CharField()


class RateLimitSerializer(serializers.Serializer):
    hrss = serializers.FloatField()
    per_year = serializers.FloatField(help_text="90% upper limit")


class WaveformEfficiencySerializer(serializers.Serializer):
    waveform = serializers.CharField()
    curves = serializers.DictField(
        child=serializers.DictField(child=CurveSerializer()),
        help_text="By criterion (far, gram, density, none_of_the_above), then by hrss, snr or distance",
    )
    published = PublishedSerializer(allow_null=True, help_text="The paper's 50% point")
    rate_limits = RateLimitSerializer(many=True)


class EfficiencySerializer(serializers.Serializer):
    campaign = serializers.IntegerField()
    search = serializers.IntegerField()
    simulated = serializers.BooleanField()
    provisional = serializers.BooleanField(help_text="The campaign has not finished")
    far = serializers.FloatField(help_text="Hz")
    lowest_far = serializers.FloatField(help_text="Hz; the least that the background supports")
    live_time = serializers.FloatField(help_text="s")
    slid_time = serializers.FloatField(help_text="s")
    candidates = serializers.IntegerField(help_text="The search's own pairs at this FAR")
    waveforms = WaveformEfficiencySerializer(many=True)


class PresetSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    waveforms = serializers.DictField(help_text="Each one's parameters, by label")
    models = serializers.ListField(child=serializers.CharField(), help_text="Labels that need your files")


class ExampleSerializer(serializers.Serializer):
    waveform = serializers.CharField(source="label")
    times = numbers(help_text="s from the peak")
    plus = numbers(help_text="Over the peak strain")
    cross = numbers()
    spectrogram = SpectrogramSerializer(
        allow_null=True, help_text="In simulated noise; null outside the band"
    )
    snr = serializers.FloatField(help_text="In that picture")
    hrss = serializers.FloatField(
        allow_null=True, help_text="That typically gives H1 and L1 a network SNR of 12 in O2"
    )
    distance = serializers.FloatField(allow_null=True, help_text="kpc, likewise")


class PreviewSerializer(serializers.Serializer):
    injections = serializers.IntegerField()
    seconds = serializers.FloatField(help_text="Estimated, on one core")
    warnings = serializers.ListField(child=serializers.CharField())
    f_low = serializers.FloatField(help_text="Hz")
    f_high = serializers.FloatField(help_text="Hz")
    rate = serializers.IntegerField(help_text="Hz")
    waveforms = serializers.ListField(child=serializers.CharField())
    example = ExampleSerializer()
