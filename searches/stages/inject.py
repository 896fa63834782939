"""Puts one batch of injections through the search, and judges each against that search's background."""

from functools import lru_cache
from itertools import chain
from typing import Any

from searches.injections.exposure import scan_unit
from searches.injections.stored import injections_from, label_of, stored_injection
from searches.leases import Lease, Outcome
from searches.models import Campaign, Injection, InjectionObservation, Stage
from searches.sources import scan_job
from searches.stages.finish import RATE_FIELDS, pooled_background, rate_values
from searches.stages.inputs import done_units, read_noise, read_scan, vetoes_by_detector
from searches.stages.observations import view_fields
from searches.stages.scan import scorer_of
from workers.coincidence.significance import Significance
from workers.injections.results import Batch, Recovery
from workers.injections.run import run_batch
from workers.results import Candidate
from workers.settings import SearchSettings


def run(lease: Lease) -> Outcome:
    campaign, job = lease.campaign, lease.unit.job
    search = campaign.search
    assert search
    scan, noise = scan_unit(search, job["scan"]), read_noise(search)
    significance = _background(search, done_units(search, Stage.FIT).get().file)
    recoveries = run_batch(
        Batch(job=job["scan"], injections=injections_from(job["injections"], campaign)),
        scan_job(scan),
        scorer_of(search),
        SearchSettings.model_validate(search.settings),
        scanned=read_scan(scan),
        noise=noise,
        vetoes=vetoes_by_detector(search),
        on_chunk=lease.renew,
    )
    rows, observations = [], []
    for one in recoveries:
        found = _found(one.candidate, significance) if one.candidate else {}
        rows.append(
            Injection(campaign=campaign, round=job["round"], scan=scan, **_injected(one, campaign), **found)
        )
        views = [view_fields(seen, noise) for seen in one.observations]
        observations.append([InjectionObservation(injection=rows[-1], **view) for view in views])

    def write_rows(_campaign: Campaign) -> None:
        Injection.objects.bulk_create(rows, batch_size=500)
        InjectionObservation.objects.bulk_create(chain.from_iterable(observations), batch_size=500)

    return Outcome(write_rows=write_rows)


@lru_cache(maxsize=1)
def _background(search: Campaign, _file: str) -> Significance:
    """Keyed by a stored file's name too, which no search in another database has."""
    return pooled_background(search, lambda fraction: None)


def _injected(recovery: Recovery, campaign: Campaign) -> dict[str, Any]:
    injection = recovery.injection
    return {
        **{name: getattr(injection, name) for name in ("number", "ra", "dec", "psi")},
        "waveform": label_of(injection.waveform, campaign),
        "drawn": stored_injection(injection),
        "time": injection.gps,
        "hrss": recovery.hrss,
        "distance": recovery.distance,
        "snr": sum(snr**2 for snr in recovery.snrs.values()) ** 0.5,
        "snrs": {ifo: float(snr) for ifo, snr in recovery.snrs.items()},
        "arrivals": {ifo: float(gps) for ifo, gps in recovery.arrivals.items()},
        "flagged_in_both": ",".join(recovery.flagged_in_both),
    }


def _found(pair: Candidate, significance: Significance) -> dict[str, Any]:
    values = rate_values(significance, pair.group, pair.rank, pair.trials, slid=False)
    rates = dict(zip(RATE_FIELDS, values, strict=False))
    coherence = {name: getattr(pair, name) for name in ("delay", "phase", "correlation")}
    return {
        "rank": pair.rank,
        "far": rates.pop("far", None),
        "far_is_upper_limit": rates.pop("far_is_upper_limit", None),
        **{f"recovered_{name}": getattr(pair, name) for name in Injection.RECOVERED},
        "pair": {
            "ifos": ",".join(pair.ifos),
            "flags": ",".join(pair.flags),
            "group": pair.group,
            "trials": int(pair.trials),
            **{name: None if value is None else float(value) for name, value in coherence.items()},
            **rates,
        },
    }
