"""A whole injection campaign in one process, with no database: for notebooks, benchmarks and tests."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workers.coincidence.significance import Significance
from workers.in_memory import DEFAULT_SETTINGS, SearchResult
from workers.injections.draw import draw_round
from workers.injections.placement import place
from workers.injections.results import Measured, Recovery
from workers.injections.run import run_batch
from workers.injections.settings import InjectionSettings
from workers.live_time import LiveTime
from workers.settings import SearchSettings
from workers.strain.spec import ScanJob

if TYPE_CHECKING:
    from workers.networks.scorer import Scorer


def inject_all(
    injections: InjectionSettings,
    jobs: Sequence[ScanJob],
    search: SearchResult,
    scorer: "Scorer",
    settings: SearchSettings = DEFAULT_SETTINGS,
) -> list[tuple[Recovery, Measured]]:
    """Inject into the `jobs` of a finished search that had no uploaded vetoes."""
    live = [LiveTime(scan, {}).injectable() for scan in search.scans]
    done: list[tuple[Recovery, Measured]] = []
    for number in range(injections.rounds):
        drawn = draw_round(injections, number, [measured for _, measured in done])
        for batch in place(drawn, live, seed=injections.seed, round=number)[0]:
            scanned = search.scans[batch.job]
            found = run_batch(
                batch, jobs[batch.job], scorer, settings, scanned=scanned, noise=search.noise, vetoes={}
            )
            done += [(each, measure(each, search.significance)) for each in found]
    return done


def measure(recovery: Recovery, significance: Significance) -> Measured:
    pair = recovery.candidate
    rate = significance.false_alarm_rate(pair.group, pair.rank, trials=pair.trials) if pair else None
    return Measured(
        waveform=recovery.injection.waveform.label,
        hrss=recovery.hrss,
        distance=recovery.distance,
        snr=math.hypot(*recovery.snrs.values()),
        far=rate.far if rate else None,
        flagged_in_both=recovery.flagged_in_both,
    )
