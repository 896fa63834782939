"""Campaigns, what they were given, and the units of work that they are cut into."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from django.conf import settings as site_settings
from django.contrib.auth.models import AnonymousUser
from django.db import models

from gwweb.accounts.models import User

if TYPE_CHECKING:
    from workers.live_time import Vetoed
    from workers.strain.spec import Skip

Visitor = User | AnonymousUser


class StorageFolder(models.Model):
    """The one row names this database's part of the storage, so its sweep spares another database's files."""

    name = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.name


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
    DRAW = "draw", "Drawing injections"
    INJECT = "inject", "Injecting"


class CampaignQuerySet(models.QuerySet["Campaign"]):
    def visible_to(self, user: Visitor) -> Self:
        return self.all() if user.is_active else self.none()

    def active(self) -> Self:
        return self.filter(state__in=Campaign.ACTIVE)

    def closed(self) -> Self:
        return self.filter(blind=True, box_opened_at=None)


class Campaign(models.Model):
    """A search, a training or a set of injections. No field tells of a closed box's zero lag."""

    class Kind(models.TextChoices):
        SEARCH = "search"
        TRAINING = "training"
        INJECTION = "injection"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FINISHED = "finished"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)
    RESUMABLE = (State.CANCELLED, State.FAILED)

    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.SEARCH)
    owner = models.ForeignKey(site_settings.AUTH_USER_MODEL, models.PROTECT, related_name="campaigns")
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.SCAN)
    error = models.TextField(blank=True, help_text="Why a failed campaign stopped")

    source = models.JSONField(default=dict, help_text="The strain: files, or a simulation with its seed")
    settings = models.JSONField(default=dict, help_text="Of the search, the training or the injections")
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
    search = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="injection_campaigns",
        help_text="Whose data the injections go into, and whose background judges them",
    )
    started_search = models.BooleanField(default=False, help_text="Whether that search was made for these")
    code_version = models.CharField(max_length=64)
    simulated = models.BooleanField(default=False)

    ifos = models.CharField(max_length=32, blank=True, help_text="For example H1,L1")
    start = models.BigIntegerField(null=True)
    end = models.BigIntegerField(null=True)
    problems = models.JSONField(
        default=list, help_text="Files left out and why, or warnings about injections"
    )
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
        return self.state in self.RESUMABLE

    @property
    def box_is_closed(self) -> bool:
        return self.blind and self.box_opened_at is None

    def is_managed_by(self, user: Visitor) -> bool:
        return user.is_active and (user.pk == self.owner_id or user.is_superuser)

    def add_spans(self, spans: Iterable["Span"]) -> None:
        rows = list(spans)
        for span in rows:
            span.campaign = self
        Span.objects.bulk_create(rows, batch_size=500)


class Upload(models.Model):
    """A strain file that was sent to the site, or a waveform file or table of an injection campaign."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="uploads")
    file = models.CharField(max_length=300, db_index=True)
    sha256 = models.CharField(max_length=64, blank=True, help_text="By which waveforms name their file")

    def __str__(self) -> str:
        return self.file


class VetoList(models.Model):
    """Segments that a member wants left out of a campaign."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="veto_lists")
    name = models.CharField(max_length=200)
    ifo = models.CharField(max_length=2, blank=True, help_text="Empty for every detector")
    segments = models.JSONField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Unit(models.Model):
    """A piece of one stage, done by one worker under a lease."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="units", db_index=False)
    stage = models.CharField(max_length=16, choices=Stage)
    index = models.PositiveIntegerField(
        default=0, help_text="For rank, that of its scan; for draw, the round"
    )
    start = models.BigIntegerField(null=True)
    end = models.BigIntegerField(null=True)
    job = models.JSONField(default=dict)
    weight = models.FloatField(default=1, help_text="Detector-seconds, or injections")

    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(null=True, help_text="Not to be tried again before")
    lease = models.UUIDField(null=True)
    expires_at = models.DateTimeField(null=True)
    worker = models.CharField(max_length=300, blank=True, help_text="host:pid")
    fraction = models.FloatField(default=0)
    seconds = models.FloatField(default=0, help_text="Time that the latest attempt has taken")
    error = models.TextField(blank=True)
    code_version = models.CharField(max_length=64, blank=True)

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

    SCAN_FAILED = "the scan failed"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="spans")
    status = models.CharField(max_length=16, choices=Status)
    ifos = models.CharField(max_length=32)
    start = models.FloatField()
    end = models.FloatField()
    reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.ifos} [{self.start}, {self.end}) {self.status}"

    @classmethod
    def of_skip(cls, skip: "Skip | Vetoed", status: Status) -> Self:
        return cls(status=status, ifos=skip.ifo, start=skip.start, end=skip.end, reason=skip.reason)

    @classmethod
    def of_segments(
        cls, segments: Mapping[str, Iterable[Sequence[float]]], status: Status, reason: str = ""
    ) -> list[Self]:
        return [
            cls(status=status, ifos=ifos, start=start, end=end, reason=reason)
            for ifos, spans in segments.items()
            for start, end in spans
        ]
