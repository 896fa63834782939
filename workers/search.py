"""The search, in the stages that a campaign runs: scan each job, fit the noise once, then rank each scan.

`coincidence.significance.Significance` pools the ranked backgrounds into false-alarm rates.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress
from typing import TYPE_CHECKING

from workers.candidates import Describer, one_per_event
from workers.coincidence.background import summarise
from workers.coincidence.noise_model import NoiseModel, fit
from workers.coincidence.pairs import find_pairs
from workers.coincidence.ranking import RankedPairs, Ranker
from workers.coincidence.significance import Background
from workers.coincidence.slides import Grid
from workers.detector_scan import scan_detector
from workers.flags import Flagger
from workers.live_time import LiveTime, Vetoed
from workers.results import Candidate
from workers.scan_assembly import assemble_scan, searched_cells
from workers.scan_record import Scan, Segment, Vetoes
from workers.settings import SearchSettings
from workers.strain.chunks import Chunk, iter_chunks
from workers.strain.spec import ScanJob, Skip

if TYPE_CHECKING:
    from workers.networks.scorer import Scorer

__all__ = ["Ranked", "fit", "rank", "scan"]

GLITCH_SNR = 7.5  # Gravity Spy's threshold on the loudest tile, for counting glitches

_PAIRING_SHARE = 0.2  # of a scan's time, for reporting progress


@dataclass(frozen=True)
class Ranked:
    candidates: list[Candidate]  # best first
    loud_slides: list[Candidate]
    background: Background
    live: dict[str, list[Segment]]  # after vetoes, by detector and by pair ("H1,L1")
    vetoed: list[Vetoed]
    class_counts: dict[str, dict[str, int]]  # glitches, by detector and class


def scan(
    job: ScanJob,
    scorer: "Scorer",
    settings: SearchSettings,
    *,
    on_chunk: Callable[[float], None] = lambda _: None,
    chunks: Mapping[str, Iterable[Chunk | Skip]] | None = None,
) -> Scan:
    """Read a job's strain, once, or take only the given `chunks` of it.

    `on_chunk` often hears the fraction done, and may raise to stop.
    """
    done = 0.0

    def advance(fraction: float) -> None:
        nonlocal done
        done = min(done + fraction, 1.0)
        on_chunk(done)

    overlap, per_second = scorer.bundle.manifest.views.overlap, (1 - _PAIRING_SHARE) / max(job.seconds, 1)
    pieces = chunks or {ifo: iter_chunks(job, ifo, overlap=overlap) for ifo in job.ifos}
    detectors = {
        ifo: scan_detector(pieces[ifo], scorer, lambda s: advance(s * per_second)) for ifo in job.ifos
    }
    grid = Grid(job.start, job.end)
    cells = searched_cells(job, grid, detectors)
    detectors = {ifo: detector.within(grid, cells[ifo]) for ifo, detector in detectors.items()}

    triggers = {ifo: detector.triggers for ifo, detector in detectors.items()}
    whitened = {ifo: detector.chunks for ifo, detector in detectors.items()}
    per_trigger = _PAIRING_SHARE / max(
        sum(each.table.size for each in triggers.values()) * (len(cells) - 1), 1
    )
    pairs = {
        f"{a},{b}": find_pairs(
            (a, b),
            triggers,
            whitened,
            grid,
            both,
            slides=settings.slides,
            heartbeat=lambda: advance(per_trigger),
        )
        for a, b in combinations(job.ifos, 2)
        if (both := cells[a] & cells[b]).any()
    }
    return assemble_scan(job, scorer.bundle.manifest, detectors, cells, pairs, slides=settings.slides)


def rank(
    scan: Scan,
    noise: NoiseModel,
    settings: SearchSettings,
    *,
    vetoes: Vetoes,
    neighbours: Sequence[Scan] = (),
) -> Ranked:
    """Rank zero lag and slides. Given the touching `neighbours`, an event on a boundary is listed once."""
    time = LiveTime(scan, vetoes)
    flagger = Flagger(scan, noise, settings)
    ranked, own = _rank_and_list(scan, noise, time, flagger, slides=True)
    # Listed in time order, so that both units break a tie the same way.
    before: list[Candidate] = []
    after: list[Candidate] = []
    for other in neighbours:
        _, theirs = _rank_and_list(
            other, noise, LiveTime(other, vetoes), Flagger(other, noise, settings), slides=False
        )
        (before if other.summary.start < scan.summary.start else after).extend(theirs)
    kept = one_per_event(before + own + after)[len(before) :]
    candidates = sorted(compress(own, kept), key=lambda each: (-each.rank, each.time))

    live = time.live | {
        ",".join(pairs.ifos): time.live[pairs.ifos[0]] & time.live[pairs.ifos[1]] for pairs in ranked
    }
    describer = Describer(scan, time, flagger)
    return Ranked(
        candidates=candidates,
        loud_slides=[candidate for pairs in ranked for candidate in describer.loud_slides(pairs)],
        background=summarise(scan, time, ranked, candidates),
        live={name: time.grid.segments(cells) for name, cells in live.items()},
        vetoed=time.vetoed,
        class_counts={ifo: _count_glitches(scan, ifo, time, flagger) for ifo in scan.triggers},
    )


def _rank_and_list(
    scan: Scan, noise: NoiseModel, time: LiveTime, flagger: Flagger, *, slides: bool
) -> tuple[list[RankedPairs], list[Candidate]]:
    ranker, describer = Ranker(scan, noise, time), Describer(scan, time, flagger)
    ranked = [ranker.rank(name, slides=slides) for name in scan.pairs]
    coincident = [candidate for pairs in ranked for candidate in describer.coincident(pairs)]
    outliers = [
        candidate for ifo in scan.triggers for candidate in describer.outliers(ifo, ranker.surprise(ifo))
    ]
    return ranked, coincident + outliers


def _count_glitches(scan: Scan, ifo: str, time: LiveTime, flagger: Flagger) -> dict[str, int]:
    triggers = scan.triggers[ifo]
    counted = (triggers["peak_snr"] >= GLITCH_SNR) & time.quiet(ifo)[triggers["cell"] - time.grid.first]
    return dict(Counter(flagger.classes(scan.centred[ifo][counted]).tolist()))
