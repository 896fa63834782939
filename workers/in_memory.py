"""A whole search in one process, with no database: for notebooks, benchmarks and tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workers.coincidence.noise_model import NoiseModel
from workers.coincidence.significance import Significance
from workers.results import Candidate, FalseAlarmRate
from workers.scan_record import Scan, Vetoes
from workers.search import Ranked, fit, rank, scan
from workers.settings import SearchSettings
from workers.strain.plan import plan_search
from workers.strain.spec import SourceSpec

if TYPE_CHECKING:
    from workers.networks.scorer import Scorer

DEFAULT_SETTINGS = SearchSettings()


@dataclass(frozen=True)
class SearchResult:
    scans: Sequence[Scan]
    noise: NoiseModel
    ranked: list[Ranked]
    significance: Significance

    @property
    def candidates(self) -> list[Candidate]:
        """Best first."""
        return sorted((each for unit in self.ranked for each in unit.candidates), key=lambda each: -each.rank)

    def false_alarm_rate(self, candidate: Candidate, *, exclusive: bool = False) -> FalseAlarmRate | None:
        group, trials = candidate.group, candidate.trials
        return self.significance.false_alarm_rate(group, candidate.rank, trials=trials, exclusive=exclusive)


def scan_all(source: SourceSpec, scorer: "Scorer", settings: SearchSettings = DEFAULT_SETTINGS) -> list[Scan]:
    return [scan(job, scorer, settings) for job in plan_search(source, settings.selection).jobs]


def rank_all(
    scans: Sequence[Scan], settings: SearchSettings = DEFAULT_SETTINGS, *, vetoes: Vetoes | None = None
) -> SearchResult:
    noise = fit(scans, vetoes or {})
    by_start = {each.summary.start: each for each in scans}
    by_end = {each.summary.end: each for each in scans}
    ranked = []
    for each in scans:
        touching = [by_end.get(each.summary.start), by_start.get(each.summary.end)]
        ranked.append(
            rank(each, noise, settings, vetoes=vetoes or {}, neighbours=list(filter(None, touching)))
        )
    return SearchResult(scans, noise, ranked, Significance(unit.background for unit in ranked))
