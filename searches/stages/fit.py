"""Freezes the noise model that every rank unit of the campaign uses."""

from collections.abc import Iterator

from searches import storage
from searches.leases import Lease, Outcome
from searches.models import Stage
from searches.stages.inputs import done_units, read_scan, vetoes_by_detector
from workers.scan_record import Scan
from workers.search import fit


def run(lease: Lease) -> Outcome:
    units = list(done_units(lease.campaign, Stage.SCAN))

    def scans() -> Iterator[Scan]:
        for count, unit in enumerate(units):
            lease.renew(count / len(units))
            yield read_scan(unit)

    noise = fit(scans(), vetoes_by_detector(lease.campaign))
    return Outcome(storage.save("noise", "noise.npz", noise.to_bytes()))
