"""A batch of injections through the search's own scan and ranking."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from workers.candidates import Describer, one_per_event
from workers.coincidence.noise_model import NoiseModel
from workers.coincidence.ranking import Ranker
from workers.flags import Flagger
from workers.injections.generate import extent
from workers.injections.results import Batch, Recovery
from workers.injections.strain import Added, InjectedStrain
from workers.live_time import LiveTime
from workers.results import Candidate, Flag
from workers.scan_record import Scan, Vetoes
from workers.search import scan
from workers.settings import SearchSettings
from workers.strain.spec import ScanJob

if TYPE_CHECKING:
    from workers.networks.scorer import Scorer

MATCH_SECONDS = 0.1  # beyond the ends of a waveform

_PAPER_FLAGS = (Flag.DENSITY, Flag.GRAM, Flag.CHIRP, Flag.NONE_OF_THE_ABOVE)
_OWN_RANK = 2.0  # by which a pair must beat one that the data held already, to be the injection's doing


def run_batch(
    batch: Batch,
    job: ScanJob,
    scorer: "Scorer",
    settings: SearchSettings,
    *,
    scanned: Scan,
    noise: NoiseModel,
    vetoes: Vetoes,
    on_chunk: Callable[[float], None] = lambda _: None,
) -> list[Recovery]:
    """Inject and recover. `settings`, `scanned`, `noise` and `vetoes` are the search's own."""
    strain = InjectedStrain(batch.injections, job, scorer.bundle.manifest.views)
    seconds = sum(chunk.valid_end - chunk.valid_start for own in strain.chunks.values() for chunk in own)
    injected = scan(
        job,
        scorer,
        settings.model_copy(update={"slides": False}),
        chunks=strain.chunks,
        on_chunk=lambda done: on_chunk(min(done * job.seconds / max(seconds, 1), 1)),
    )
    time = LiveTime(injected, vetoes)
    ranker = Ranker(injected, noise, time, uninjected=scanned)
    describer = Describer(injected, time, Flagger(injected, noise, settings))
    pairs = [each for name in injected.pairs for each in describer.coincident(ranker.rank(name))]
    pairs = list(compress(pairs, one_per_event(pairs)))

    # A real event in the data must not pass for an injection that lands on it.
    clean = Ranker(scanned, noise, LiveTime(scanned, vetoes))
    for there in (clean.rank(name, slides=False) for name in scanned.pairs):
        pairs = [
            each
            for each in pairs
            if each.rank
            > _OWN_RANK
            + there.rank[np.abs(there.times[:, 0] - each.time) < MATCH_SECONDS].max(initial=-np.inf)
        ]
    return [_recovery(added, pairs, describer) for added in strain.added]


def _recovery(added: Added, pairs: Sequence[Candidate], describer: Describer) -> Recovery:
    before, after = (seconds + MATCH_SECONDS for seconds in extent(added.injection.waveform))
    matches = [
        each for each in pairs if -before <= each.time - added.arrivals.get(each.ifos[0], np.inf) <= after
    ]
    seen = tuple(
        describer.seen(ifo, arrival, before=before, after=after) for ifo, arrival in added.arrivals.items()
    )
    raised = Counter(flag for each in seen for flag in each.flags)
    return Recovery(
        **vars(added),
        candidate=max(matches, key=lambda each: each.rank, default=None),
        observations=seen,
        flagged_in_both=tuple(flag for flag in _PAPER_FLAGS if raised[flag] > 1),
    )
