"""Times are GPS and intervals half-open, except fields named `*_at`, which are wall-clock times."""

from searches.models.campaigns import (
    Campaign,
    ModelBundle,
    Span,
    Stage,
    StorageFolder,
    Unit,
    Upload,
    VetoList,
    Visitor,
)
from searches.models.candidates import (
    SECONDS_PER_YEAR,
    Candidate,
    CandidateQuerySet,
    HardwareInjection,
    KnownEvent,
    Observation,
)
from searches.models.injections import Injection, InjectionObservation, InjectionQuerySet

__all__ = [
    "SECONDS_PER_YEAR",
    "Campaign",
    "Candidate",
    "CandidateQuerySet",
    "HardwareInjection",
    "Injection",
    "InjectionObservation",
    "InjectionQuerySet",
    "KnownEvent",
    "ModelBundle",
    "Observation",
    "Span",
    "Stage",
    "StorageFolder",
    "Unit",
    "Upload",
    "VetoList",
    "Visitor",
]
