"""Injections and what became of them, in tables of their own: no list of candidates can hold one."""

from typing import Self

from django.db import models

from searches.models.campaigns import Campaign, Unit, Visitor
from searches.models.candidates import DetectorView


class InjectionQuerySet(models.QuerySet["Injection"]):
    def visible_to(self, user: Visitor) -> Self:
        return self.all() if user.is_active else self.none()

    def found(self, far: float) -> Self:
        """Those that gave a pair with this false-alarm rate (Hz) or less."""
        return self.filter(far__lte=far)

    def missed(self, far: float) -> Self:
        return self.exclude(far__lte=far)


class Injection(models.Model):
    """One signal that went through the search. See `workers.injections.results.Recovery`."""

    RECOVERED = ("time", "snr", "frequency", "bandwidth", "duration")

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="injections", db_index=False)
    number = models.PositiveIntegerField(help_text="Within its campaign")
    round = models.PositiveSmallIntegerField(default=0)
    scan = models.ForeignKey(Unit, models.PROTECT, related_name="+", help_text="The search's own, there")

    waveform = models.CharField(max_length=300, help_text="Its label")
    drawn = models.JSONField(help_text="Everything needed to make it again")
    time = models.FloatField(help_text="GPS of its peak at the Earth's centre")
    ra = models.FloatField("right ascension", help_text="rad")
    dec = models.FloatField("declination", help_text="rad")
    psi = models.FloatField("polarisation angle", help_text="rad")
    hrss = models.FloatField(help_text="At the Earth, before the antenna patterns")
    distance = models.FloatField(null=True, help_text="kpc, for waveforms that have one")
    snr = models.FloatField("SNR", help_text="Optimal, of the network, within the searched band")
    snrs = models.JSONField(help_text="Optimal, by detector")
    arrivals = models.JSONField(help_text="GPS of its peak, by detector")

    # The best pair at its time. All are empty where there is none.
    rank = models.FloatField(null=True)
    far = models.FloatField("FAR", null=True, help_text="Hz, against the search's background")
    far_is_upper_limit = models.BooleanField(null=True)
    recovered_time = models.FloatField(null=True, help_text="GPS, in the pair's first detector")
    recovered_snr = models.FloatField("recovered SNR", null=True)
    recovered_frequency = models.FloatField(null=True, help_text="Hz")
    recovered_bandwidth = models.FloatField(null=True, help_text="Hz")
    recovered_duration = models.FloatField(null=True, help_text="s")
    pair = models.JSONField(null=True, help_text="The other fields that a candidate has")

    flagged_in_both = models.CharField(
        max_length=200, blank=True, help_text="The first paper's criteria that it meets, separated by commas"
    )

    objects = InjectionQuerySet.as_manager()

    class Meta:
        ordering = ["campaign", "number"]
        constraints = [models.UniqueConstraint(fields=["campaign", "number"], name="one_injection")]

    def __str__(self) -> str:
        return f"injection {self.number} of campaign {self.campaign_id}"

    @property
    def flag_list(self) -> list[str]:
        return self.flagged_in_both.split(",") if self.flagged_in_both else []


class InjectionObservation(DetectorView):
    """One detector's view of an injection, whether or not it gave a pair."""

    injection = models.ForeignKey(Injection, models.CASCADE, related_name="observations", db_index=False)

    class Meta:
        ordering = ["ifo"]
        constraints = [models.UniqueConstraint(fields=["injection", "ifo"], name="one_injection_observation")]

    def __str__(self) -> str:
        return f"{self.injection_id} in {self.ifo}"
