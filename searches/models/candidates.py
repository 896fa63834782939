"""What searches find."""

import secrets
from typing import Self

from django.db import models
from django.db.models import Q

from searches.models.campaigns import Campaign, Unit, Visitor

SECONDS_PER_YEAR = 365.25 * 86400


class CandidateQuerySet(models.QuerySet["Candidate"]):
    def visible_to(self, user: Visitor) -> Self:
        """The only way to read candidates. A closed box has none: signals top the slid pairs too."""
        return self.exclude(campaign__in=Campaign.objects.closed()) if user.is_active else self.none()

    def zero_lag(self) -> Self:
        return self.exclude(kind=Candidate.Kind.SLID)

    def slid(self) -> Self:
        return self.filter(kind=Candidate.Kind.SLID)

    def best_first(self) -> Self:
        return self.order_by("kind", "-rank", "time", "id")

    def flagged(self, flag: str) -> Self:
        return self.filter(flags__contains=flag)


def new_candidate_id() -> str:
    """Random, since serial numbers would let the candidates of a closed box be counted."""
    return f"{secrets.choice('ghjkmnpqrstvwxyz')}{secrets.token_hex(6)}"


class Candidate(models.Model):
    """See `workers.results.Candidate` for the fields that the search measures."""

    class Kind(models.TextChoices):
        # In alphabetical order, which is also best first.
        COINCIDENT = "coincident"
        SINGLE = "single", "Single detector"
        SLID = "slid", "Time slide"

    id = models.CharField(primary_key=True, max_length=16, default=new_candidate_id, editable=False)
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="+", db_index=False)
    scan = models.ForeignKey(Unit, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)
    ifos = models.CharField(max_length=32)

    time = models.FloatField(help_text="GPS")
    shift = models.FloatField(help_text="s")
    frequency = models.FloatField(help_text="Hz")
    bandwidth = models.FloatField(help_text="Hz")
    duration = models.FloatField(help_text="s")
    snr = models.FloatField("SNR")
    rank = models.FloatField()
    flags = models.CharField(max_length=200, blank=True, help_text="Separated by commas")
    delay = models.FloatField(null=True, help_text="s; second detector minus first")
    phase = models.FloatField(null=True, help_text="rad")
    correlation = models.FloatField(null=True)
    group = models.CharField(max_length=100, blank=True, help_text="The background that it is judged against")
    trials = models.PositiveSmallIntegerField(default=1)

    far = models.FloatField("FAR", null=True, help_text="Hz; empty for one detector or with no background")
    far_is_upper_limit = models.BooleanField(null=True)
    p_value = models.FloatField(null=True)
    distinct_glitches = models.PositiveIntegerField(null=True, help_text="Behind the louder slid pairs")
    far_exclusive = models.FloatField(null=True, help_text="Hz; without louder confident candidates")
    far_exclusive_is_upper_limit = models.BooleanField(null=True)
    p_value_exclusive = models.FloatField(null=True)

    known_event = models.CharField(max_length=100, blank=True)

    objects = CandidateQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["campaign", "kind", "-rank", "time", "id"], name="campaign_best_first"),
            models.Index(fields=["kind", "-rank", "time", "id"], name="best_first"),
            models.Index(fields=["campaign", "time"], name="campaign_by_time"),
            models.Index(fields=["campaign", "far"], name="campaign_by_far"),
            models.Index(fields=["campaign", "-rank"], name="campaign_by_rank"),
            models.Index(fields=["campaign", "-snr"], name="campaign_by_snr"),
            models.Index(fields=["campaign", "frequency"], name="campaign_by_frequency"),
            models.Index(fields=["campaign", "known_event"], name="known", condition=~Q(known_event="")),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def flag_list(self) -> list[str]:
        return self.flags.split(",") if self.flags else []

    @property
    def ifar_years(self) -> float | None:
        return 1 / (self.far * SECONDS_PER_YEAR) if self.far else None


class DetectorView(models.Model):
    """See `workers.results.Observation`."""

    ifo = models.CharField(max_length=2)
    time = models.FloatField(help_text="GPS")
    snr = models.FloatField("SNR", null=True, help_text="Empty where this detector has no trigger")
    hrss = models.FloatField(null=True)
    glitch_class = models.CharField(max_length=100)
    probabilities = models.JSONField(help_text="By class, leaving out those under 1e-4")
    latent = models.BinaryField(help_text="Little-endian float32")
    map_x = models.FloatField()
    map_y = models.FloatField()
    map_density = models.FloatField()
    density = models.FloatField()
    gram = models.FloatField()
    density_percentile = models.FloatField(help_text="Among the campaign's windows; 100 is most unusual")
    gram_percentile = models.FloatField(help_text="Among the campaign's windows; 100 is most unusual")
    flags = models.CharField(max_length=200, blank=True, help_text="Separated by commas")

    class Meta:
        abstract = True


class Observation(DetectorView):
    """One detector's view of a candidate, reached through it."""

    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="observations", db_index=False)

    class Meta:
        ordering = ["ifo"]
        constraints = [models.UniqueConstraint(fields=["candidate", "ifo"], name="one_observation")]
        indexes = [models.Index(fields=["glitch_class", "candidate"], name="by_class")]

    def __str__(self) -> str:
        return f"{self.candidate_id} in {self.ifo}"


class HardwareInjectionQuerySet(models.QuerySet["HardwareInjection"]):
    def visible_to(self, user: Visitor) -> Self:
        return self.exclude(campaign__in=Campaign.objects.closed()) if user.is_active else self.none()


class HardwareInjection(models.Model):
    """A stretch that the strain files mark as holding an injected signal."""

    class Outcome(models.TextChoices):
        FOUND = "found"
        MISSED = "missed"
        NOT_JUDGED = "not_judged", "Cannot be judged for lack of background"
        NOT_SEARCHED = "not_searched", "Outside the coincident live time"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=64)
    ifos = models.CharField(max_length=32)
    start = models.FloatField()
    end = models.FloatField()
    outcome = models.CharField(max_length=16, choices=Outcome)
    candidate = models.ForeignKey(
        Candidate, models.SET_NULL, null=True, related_name="+", help_text="The best pair in the stretch"
    )

    objects = HardwareInjectionQuerySet.as_manager()

    class Meta:
        ordering = ["start", "kind"]

    def __str__(self) -> str:
        return f"{self.kind} at {self.start}"


class KnownEvent(models.Model):
    """A row of the catalogue that the administrator loaded."""

    name = models.CharField(max_length=100, unique=True)
    gps = models.FloatField(db_index=True)
    snr = models.FloatField(null=True)
    total_mass = models.FloatField(null=True, help_text="Solar masses, in the source's frame")
    redshift = models.FloatField(null=True)

    class Meta:
        ordering = ["gps"]

    def __str__(self) -> str:
        return self.name
