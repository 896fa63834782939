"""The search on real strain: catalogued events, their pooled background, and pairs of real glitches.

python -m benchmarks.real_data DATA_FOLDER
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from benchmarks import timing  # noqa: F401  # isort: skip

import numpy as np
from scipy.stats import poisson

from tests.strain_files import write_gwosc_hdf5
from workers.coincidence.significance import Background, Significance
from workers.in_memory import DEFAULT_SETTINGS, SearchResult, rank_all, scan_all
from workers.networks.bundle import load_bundle
from workers.networks.scorer import Scorer
from workers.results import Candidate
from workers.search import rank
from workers.strain.catalog import read_event_table
from workers.strain.files import find_strain
from workers.strain.spec import FileSpec

DAY = 86400
POOLED = "all real stretches"
EVENT_SECONDS = 0.5  # a long inspiral is loudest some way before its merger


@dataclass
class Stretch:
    folder: str
    event: str
    gps: float
    source: FileSpec
    alone: SearchResult  # searched as a campaign of its own

    @property
    def span(self) -> tuple[int, int]:
        return self.alone.scans[0].summary.start, self.alone.scans[-1].summary.end

    def found_in(self, candidates: list[Candidate]) -> Candidate | None:
        return next(
            (c for c in candidates if len(c.ifos) > 1 and abs(c.time - self.gps) < EVENT_SECONDS), None
        )


def coincident_stretches(data: Path, scorer: Scorer) -> list[Stretch]:
    files = defaultdict(list)
    with (data / "strain/index.csv").open() as index:
        for row in csv.DictReader(index):
            if row["event_gps"]:
                path = data / "strain" / row["file"]
                # The other formats hold several releases of one event, which must not be mixed.
                release = path.name.split("_", 1)[1] if path.parent.name == "other_formats" else ""
                files[path.parent.name, row["content"], float(row["event_gps"]), release].append(path)
    sources = {key: find_strain(paths)[0] for key, paths in files.items() if len(paths) > 1}
    return [Stretch(*key[:3], source, rank_all(scan_all(source, scorer))) for key, source in sources.items()]


def without_repeats(stretches: list[Stretch]) -> list[Stretch]:
    """One version of each time: the original release, or else the longest."""
    kept: list[Stretch] = []
    for each in sorted(stretches, key=lambda s: (s.folder != "gwosc", s.span[0] - s.span[1])):
        if all(each.span[1] <= other.span[0] or other.span[1] <= each.span[0] for other in kept):
            kept.append(each)
    return kept


def pool_h1_l1(result: SearchResult) -> Significance:
    """A campaign keeps runs and sample rates apart; these few seconds are worth pooling regardless."""
    return Significance(
        Background(*({POOLED: table[group]} for table in vars(unit.background).values()))
        for unit in result.ranked
        for group in unit.background.groups
        if group.startswith("H1,L1")
    )


def ifar_text(significance: Significance, candidate: Candidate) -> str:
    rate = significance.false_alarm_rate(candidate.group, candidate.rank, trials=candidate.trials)
    return f"{'> ' * rate.is_upper_limit}{1 / rate.far / 3600:.3g} h"


def tabulate_events(
    data: Path, stretches: list[Stretch], together: SearchResult, pooled: Significance
) -> None:
    catalog = read_event_table((data / "catalog/gwosc_event-versions.csv").read_text())
    print(
        "| event | catalogue SNR | data | detectors | place | rank | IFAR alone | IFAR pooled |\n"
        + "|---" * 8
        + "|"
    )
    rows = []
    for each in stretches:
        snr = next((event.snr or 0 for event in catalog if abs(event.gps - each.gps) < 1), 0)
        ifos = ",".join(each.alone.scans[0].analysed)
        outliers = [c for c in each.alone.candidates if abs(c.time - each.gps) < EVENT_SECONDS]
        cells = [f"{outliers[0].ifos[0]} outlier" if outliers else "not listed", "", "", ""]
        if found := each.found_in(each.alone.candidates):
            place = [c.time for c in each.alone.candidates].index(found.time) + 1
            joint = (
                each.found_in(together.candidates)
                if any(s is each.alone.scans[0] for s in together.scans)
                else None
            )
            usable = joint and joint.ifos == ("H1", "L1")
            in_pool = ifar_text(pooled, replace(joint, group=POOLED)) if usable else ""
            cells = [place, f"{found.rank:.1f}", ifar_text(each.alone.significance, found), in_pool]
        rows.append(
            (-snr, f"| {each.event} | {snr or ''} | {each.folder} | {ifos} | {' | '.join(map(str, cells))} |")
        )
    print("\n".join(row for _, row in sorted(rows)))


def count_the_rest(stretches: list[Stretch], together: SearchResult, pooled: Significance) -> None:
    exposure = pooled.groups[POOLED]
    print(f"\n{exposure.live_time:.0f} s of H1 and L1 give {exposure.slid_time / DAY:.1f} days of background")
    ifars = np.array(
        [
            1 / pooled.false_alarm_rate(POOLED, c.rank, exclusive=True).far
            for c in together.candidates
            if c.ifos == ("H1", "L1") and all(abs(c.time - each.gps) > 1 for each in stretches)
        ]
    )
    for ifar in (60, 600, 3600):
        low, high = poisson.interval(0.99, exposure.live_time / ifar)
        expected = f"expected {exposure.live_time / ifar:.1f}, 99% interval {low:.0f} to {high:.0f}"
        print(f"other candidates above an IFAR of {ifar} s: {np.sum(ifars >= ifar)} ({expected})")


def glitch_pairs(data: Path, scorer: Scorer, reference: Stretch, together: SearchResult) -> None:
    """Every pair of different real glitches, each in its own noise, one in H1 and one in L1."""
    series = np.load(data / "glitches/o3_whitened.npz")["whitened"].astype(float) * 1e-23
    rng, start, rate = np.random.default_rng(0), 1_240_000_000, 4096
    alone, pooled = [], []
    with tempfile.TemporaryDirectory() as folder:
        for pair in combinations(range(len(series)), 2):
            first, second = rng.permutation(pair)
            delayed = np.roll(series[second], round(rng.uniform(-0.01, 0.01) * rate))
            strain = {"H1": series[first], "L1": delayed}
            paths = [write_gwosc_hdf5(folder, ifo, start, samples=x, rate=rate) for ifo, x in strain.items()]
            (scanned,) = scan_all(find_strain(paths)[0], scorer)
            with_others = rank(scanned, together.noise, DEFAULT_SETTINGS, vetoes={})
            for best, result in ((alone, rank_all([scanned])), (pooled, with_others)):
                best.append(max((c.rank for c in result.candidates), default=0))
    for name, ranks, result in (
        ("as campaigns of their own", alone, reference.alone),
        ("under the pooled noise model", pooled, together),
    ):
        above = np.sum(np.array(ranks) > reference.found_in(result.candidates).rank)
        print(
            f"glitch pairs above {reference.event}, {name}: {above} of {len(ranks)}",
            f"({above / len(ranks):.1%})",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-glitch-pairs", action="store_true")
    arguments = parser.parse_args()
    scorer = Scorer(load_bundle())
    stretches = coincident_stretches(arguments.data, scorer)
    together = rank_all([scanned for each in without_repeats(stretches) for scanned in each.alone.scans])
    pooled = pool_h1_l1(together)
    tabulate_events(arguments.data, stretches, together, pooled)
    count_the_rest(stretches, together, pooled)
    if not arguments.no_glitch_pairs:
        glitch_pairs(arguments.data, scorer, next(s for s in stretches if s.event == "GW170814"), together)


if __name__ == "__main__":
    main()
