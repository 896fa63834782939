"""The whitened data round a candidate, for pages to draw."""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from searches import storage
from searches.models import Candidate, Stage, Unit
from searches.sources import scan_job
from workers.errors import InputError
from workers.results import Snippet
from workers.spectrograms.settings import ViewSettings

if TYPE_CHECKING:
    from workers.scan_record import Scan


def candidate_snippet(candidate: Candidate, ifo: str) -> tuple[Snippet, float] | None:
    """One detector's snippet and the candidate's time in it; None if neither it nor the strain is at hand."""
    gps = {observation.ifo: observation.time for observation in candidate.observations.all()}.get(ifo)
    if gps is None:
        return None
    scans = Unit.objects.filter(campaign=candidate.campaign_id, stage=Stage.SCAN, state=Unit.State.DONE)
    unit = scans.filter(start__lte=gps, end__gt=gps).first() or candidate.scan
    snippet = _snippet(unit, ifo, gps)
    return (snippet, gps) if snippet else None


def _snippet(unit: Unit, ifo: str, gps: float) -> Snippet | None:
    from workers.spectrograms.snippets import snippet_from_strain

    with suppress(storage.StorageError):
        if kept := _scan(unit.file).snippet(ifo, gps):
            return kept
    assert unit.campaign.bundle
    views = ViewSettings.model_validate(unit.campaign.bundle.manifest["views"])
    try:
        return snippet_from_strain(scan_job(unit), ifo, gps, views)
    except (InputError, OSError):
        return None


@lru_cache(maxsize=4)
def _scan(name: str) -> "Scan":
    from workers.scan_record import Scan

    return Scan.from_bytes(storage.read(name))
