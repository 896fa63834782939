"""Puts one scan's zero lag and slides through the noise model, and stores its candidates."""

from itertools import chain

from django.db.models import Q

from searches import storage
from searches.leases import Lease, Outcome
from searches.models import Campaign, Candidate, Observation, Span, Stage, Unit
from searches.stages.inputs import done_units, read_noise, read_scan, vetoes_by_detector
from searches.stages.observations import view_fields
from workers import results
from workers.search import rank
from workers.settings import SearchSettings

MEASURED = "time shift frequency bandwidth duration snr rank delay phase correlation group trials".split()  # noqa: SIM905


def run(lease: Lease) -> Outcome:
    campaign, unit = lease.campaign, lease.unit
    scans = done_units(campaign, Stage.SCAN)
    own = scans.get(index=unit.index)
    scanned = read_scan(own)
    noise = read_noise(campaign)
    ranked = rank(
        scanned,
        noise,
        SearchSettings.model_validate(campaign.settings),
        vetoes=vetoes_by_detector(campaign),
        neighbours=[read_scan(other) for other in scans.filter(Q(end=own.start) | Q(start=own.end))],
    )
    lease.renew(0.9)
    rows: dict[Candidate, list[Observation]] = {}
    for slid, listed in ((False, ranked.candidates), (True, ranked.loud_slides)):
        for found in listed:
            row = _candidate_row(found, campaign, own, slid=slid)
            rows[row] = [Observation(candidate=row, **view_fields(one, noise)) for one in found.observations]
    spans = [Span.of_skip(skip, Span.Status.VETOED) for skip in ranked.vetoed]
    spans += Span.of_segments(ranked.live, Span.Status.LIVE)

    def write_rows(campaign: Campaign) -> None:
        Candidate.objects.bulk_create(rows, batch_size=500)
        Observation.objects.bulk_create(chain.from_iterable(rows.values()), batch_size=500)
        campaign.add_spans(spans)

    vetoed = dict.fromkeys(scanned.analysed, 0.0)
    for skip in ranked.vetoed:
        vetoed[skip.ifo] += skip.end - skip.start
    summary = {
        "class_counts": ranked.class_counts,
        "seconds": {
            ifo: sum(end - start for start, end in analysed) - vetoed[ifo]
            for ifo, analysed in scanned.analysed.items()
        },
    }
    return Outcome(
        storage.save("backgrounds", "slides.npz", ranked.background.to_bytes()), summary, write_rows
    )


def _candidate_row(found: results.Candidate, campaign: Campaign, scan: Unit, *, slid: bool) -> Candidate:
    kind = Candidate.Kind.COINCIDENT if len(found.ifos) > 1 else Candidate.Kind.SINGLE
    return Candidate(
        campaign=campaign,
        scan=scan,
        kind=Candidate.Kind.SLID if slid else kind,
        ifos=",".join(found.ifos),
        flags=",".join(found.flags),
        **{name: getattr(found, name) for name in MEASURED},
    )
