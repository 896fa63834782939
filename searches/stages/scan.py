"""Strain to scores and triggers: the only stage of a search that reads strain or runs the network."""

from functools import lru_cache
from typing import TYPE_CHECKING

from searches import storage
from searches.bundles import open_bundle
from searches.leases import Lease, Outcome
from searches.models import Campaign, ModelBundle, Span
from searches.segments import as_pairs
from searches.sources import scan_job
from workers.errors import InputError
from workers.networks.runtime import use_threads
from workers.search import scan
from workers.settings import SearchSettings

if TYPE_CHECKING:
    from workers.networks.scorer import Scorer


def run(lease: Lease) -> Outcome:
    settings = SearchSettings.model_validate(lease.campaign.settings)
    scanned = scan(scan_job(lease.unit), scorer_of(lease.campaign), settings, on_chunk=lease.renew)
    spans = [Span.of_skip(skip, Span.Status.SKIPPED) for skip in scanned.skips]
    spans += Span.of_segments(scanned.analysed, Span.Status.ANALYSED)
    injections = [
        (kind, ifo, *span)
        for ifo, kinds in scanned.hardware_injections.items()
        for kind, segments in kinds.items()
        for span in as_pairs(segments)
    ]

    def write_rows(campaign: Campaign) -> None:
        campaign.add_spans(spans)

    file = storage.save("scans", "scan.npz", scanned.to_bytes())
    return Outcome(file, {"hardware_injections": injections}, write_rows)


def scorer_of(campaign: Campaign) -> "Scorer":
    assert campaign.bundle
    return _scorer(campaign.bundle, campaign.bundle.sha256)


@lru_cache(maxsize=1)  # a worker's memory must not grow with the number of models
def _scorer(row: ModelBundle, _sha256: str) -> "Scorer":
    try:
        bundle = open_bundle(row)
    except InputError as error:
        raise storage.StorageError(str(error)) from error
    use_threads(1)
    from workers.networks.scorer import Scorer

    return Scorer(bundle)
