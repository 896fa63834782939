"""Campaigns, the units of work that they are cut into, and what those find.

Times are GPS and intervals half-open, except fields named `*_at`, which are wall-clock times.
"""

import secrets
from typing import Self

from django.conf import settings as site_settings
from django.contrib.auth.models import AnonymousUser
from django.db import models
from django.db.models import Q

from gwweb.accounts.models import User

SECONDS_PER_YEAR = 365.25 * 86400
Visitor = User | AnonymousUser


class ModelBundle(models.Model):
    """This installation's own copy of a model, so that results outlive the file that it came from."""

    sha256 = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=200)
    file = models.CharField(max_length=300)
    manifest = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"{self.name} ({self.sha256[:12]})"


class Stage(models.TextChoices):
    SCAN = "scan", "Scanning the strain"
    FIT = "fit", "Fitting the noise model"
    RANK = "rank", "Ranking zero lag and slides"
    FINISH = "finish", "Working out false-alarm rates"
    TRAIN = "train", "Training"


class CampaignQuerySet(models.QuerySet["Campaign"]):
    def visible_to(self, user: Visitor) -> Self:
        return self.all() if user.is_active else self.none()

    def active(self) -> Self:
        return self.filter(state__in=Campaign.ACTIVE)

    def closed(self) -> Self:
        return self.filter(blind=True, box_opened_at=None)


class Campaign(models.Model):
    """One search or one training. No field tells anything of zero lag, so all may be shown of a closed box."""

    class Kind(models.TextChoices):
        SEARCH = "search"
        TRAINING = "training"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FINISHED = "finished"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)

    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.SEARCH)
    owner = models.ForeignKey(site_settings.AUTH_USER_MODEL, models.PROTECT, related_name="campaigns")
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.SCAN)
    error = models.TextField(blank=True, help_text="Why a failed campaign stopped")

    source = models.JSONField(default=dict, help_text="The strain: files, or a simulation with its seed")
    settings = models.JSONField(default=dict, help_text="Search settings or training settings")
    vetoes = models.JSONField(default=list, help_text="Members' veto lists: name, ifo and segments")
    bundle = models.ForeignKey(
        ModelBundle,
        models.PROTECT,
        null=True,
        related_name="campaigns",
        help_text="The model that a search uses, or that a training made",
    )
    parent = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="children", help_text="Whose scans are ranked again"
    )
    code_version = models.CharField(max_length=64)
    simulated = models.BooleanField(default=False)

    ifos = models.CharField(max_length=32, blank=True, help_text="For example H1,L1")
    start = models.BigIntegerField(null=True)
    end = models.BigIntegerField(null=True)
    problems = models.JSONField(default=list, help_text="Files left out, and why")
    training_overlap = models.FloatField(
        default=0, help_text="Detector-seconds of this search that its model was trained on"
    )

    blind = models.BooleanField(default=False)
    box_opened_at = models.DateTimeField(null=True)
    box_opened_by = models.ForeignKey(
        site_settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="opened_boxes"
    )

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    served_at = models.DateTimeField(null=True, help_text="When a worker last took one of its units")
    finished_at = models.DateTimeField(null=True)

    objects = CampaignQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.pk}: {self.name}"

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def is_finished(self) -> bool:
        return self.state == self.State.FINISHED

    @property
    def is_resumable(self) -> bool:
        return self.state in (self.State.CANCELLED, self.State.FAILED)

    @property
    def box_is_closed(self) -> bool:
        return self.blind and self.box_opened_at is None

    def is_managed_by(self, user: Visitor) -> bool:
        return user.is_active and (user.pk == self.owner_id or user.is_superuser)


class Upload(models.Model):
    """A strain file that was sent to the site."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="uploads")
    file = models.CharField(max_length=300, db_index=True)

    def __str__(self) -> str:
        return self.file


class Unit(models.Model):
    """A piece of one stage, done by one worker under a lease."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="units", db_index=False)
    stage = models.CharField(max_length=16, choices=Stage)
    index = models.PositiveIntegerField(default=0, help_text="A rank unit has the index of its scan")
    start = models.BigIntegerField(null=True)
    end = models.BigIntegerField(null=True)
    job = models.JSONField(default=dict)
    weight = models.FloatField(default=1, help_text="Detector-seconds")

    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(null=True, help_text="Not to be tried again before")
    lease = models.UUIDField(null=True)
    expires_at = models.DateTimeField(null=True)
    worker = models.CharField(max_length=300, blank=True, help_text="host:pid")
    fraction = models.FloatField(default=0)
    seconds = models.FloatField(default=0, help_text="Time that the latest attempt has taken")
    error = models.TextField(blank=True)

    file = models.CharField(max_length=300, blank=True, db_index=True)
    summary = models.JSONField(default=dict, help_text="Read through `searches.results`, which minds the box")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "stage", "index"], name="one_unit")]
        indexes = [models.Index(fields=["state", "campaign", "index"])]

    def __str__(self) -> str:
        return f"{self.stage} unit {self.index} of campaign {self.campaign_id}"


class Span(models.Model):
    """What became of a stretch of time."""

    class Status(models.TextChoices):
        ANALYSED = "analysed"  # by one detector; every second of its data is this or skipped
        SKIPPED = "skipped"
        VETOED = "vetoed"  # analysed, then left out
        LIVE = "live"  # searched by this combination of detectors, after vetoes

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="spans")
    status = models.CharField(max_length=16, choices=Status)
    ifos = models.CharField(max_length=32)
    start = models.FloatField()
    end = models.FloatField()
    reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.ifos} [{self.start}, {self.end}) {self.status}"


class CandidateQuerySet(models.QuerySet["Candidate"]):
    def visible_to(self, user: Visitor) -> Self:
        """The only way to read candidates: of a closed box there are just slid pairs, without their times."""
        if not user.is_active:
            return self.none()
        return self.filter(Q(kind=Candidate.Kind.SLID) | ~Q(campaign__in=Campaign.objects.closed()))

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

    time = models.FloatField(null=True, help_text="GPS; empty for a slid pair of a closed box")
    shift = models.FloatField(null=True, help_text="s; empty for a slid pair of a closed box")
    sealed = models.JSONField(null=True, editable=False, help_text="Those times until then. Never shown")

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
            models.Index(fields=["campaign", "-snr"], name="campaign_by_snr"),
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


class Observation(models.Model):
    """One detector's view of a candidate, reached through it. See `workers.results.Observation`."""

    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="observations", db_index=False)
    ifo = models.CharField(max_length=2)
    time = models.FloatField(null=True, help_text="GPS; empty for a slid pair of a closed box")
    snr = models.FloatField("SNR")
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
        ordering = ["ifo"]
        constraints = [models.UniqueConstraint(fields=["candidate", "ifo"], name="one_observation")]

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
