"""CPU time on one core, as ratios to baselines measured in the same run.

python -m benchmarks.speed [spectrograms] [scores] [search] [scaling]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import timing  # isort: skip

import numpy as np
from gwpy.timeseries import TimeSeries
from scipy import signal

from tests.strain_files import write_gwosc_hdf5
from workers.in_memory import rank_all, scan_all
from workers.networks.bundle import load_bundle
from workers.networks.scorer import Scorer
from workers.networks.untrained import untrained_scorer
from workers.scan_record import Scan
from workers.search import fit, rank, scan
from workers.settings import SearchSettings
from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.settings import ViewSettings
from workers.spectrograms.views import render_views
from workers.strain.files import find_strain
from workers.strain.plan import plan_search
from workers.strain.simulated import read_simulated
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import UNIT_SECONDS

RATE = 4096
SPEC = SimulatedSpec(seed=77, start=289_600 * UNIT_SECONDS, duration=UNIT_SECONDS, rate=RATE)
GWPY_TOP = 1290  # Hz; GWpy stops every plane here at this rate, while ours go on to 1700 Hz
CENTRES = np.arange(31) * 2 + 2.0
GWPY_STRIDE = 62  # s that the baselines gain from each 64 s chunk
SAMPLED_CHUNKS = 30  # of the 132 that GWpy would need for the whole search
CHUNK = read_simulated(SPEC, "H1", SPEC.start, SPEC.start + 64)
WHITENED = whiten(CHUNK, RATE)


def gwpy_best() -> None:
    series = TimeSeries(WHITENED.samples.astype(float), sample_rate=RATE)
    series.q_transform(whiten=False, qrange=(4, 64), frange=(10, GWPY_TOP), logf=True, fres=299, tres=2 / 299)


def report(name: str, ours: float, baseline: float, unit: str) -> None:
    print(
        f"{name}: {baseline / ours:.1f} times faster ({ours:.3g} against {baseline:.3g} {unit})", flush=True
    )


def spectrograms() -> None:
    """One 64 s chunk to 31 views."""

    def ours(top: float, settings: ViewSettings) -> None:
        render_views(q_transform(WHITENED, frange=(10, top)), CENTRES, settings)

    cases = {
        "as the search runs it": lambda: ours(np.inf, ViewSettings()),
        "in GWpy's band": lambda: ours(GWPY_TOP, ViewSettings()),
        "in GWpy's band, 299 x 299": lambda: ours(GWPY_TOP, ViewSettings(rows=299, columns=299)),
    }
    baseline, *times = timing.cpu_seconds(gwpy_best, *cases.values(), repeats=10)
    for name, seconds in zip(cases, times, strict=True):
        report(f"Q-transform and views, {name}", seconds, baseline, "s a chunk")


def paper_recipe() -> Callable[[], None]:
    """One chunk of one detector through GWpy with Gravity Spy's settings, ResNet152V2 and 26 Gram layers."""
    paper = untrained_scorer("paper")

    def papers() -> None:
        series = TimeSeries(CHUNK - CHUNK.mean(), sample_rate=RATE).highpass(20)
        series *= signal.windows.tukey(series.size, 2 / 64)
        energy = series.q_transform(qrange=(4, 64), frange=(10, GWPY_TOP), tres=0.002, fres=0.5).value
        # Picking pixels out is far cheaper than the plotting that Gravity Spy does.
        rows = (np.geomspace(10, GWPY_TOP - 1, 299) * 2 - 20).astype(int)
        columns = ((CENTRES[:, None] + np.linspace(-1, 1, 299)) * 500).astype(int)
        paper.score(np.clip(energy[columns[:, None, :], rows[:, None]], 0, 25.5).astype(np.float32))

    return papers


def scores() -> None:
    """Strain to class, map position, density and Gram deviation."""
    compact = Scorer(load_bundle())
    views = compact.bundle.manifest.views
    centres = CENTRES[: (64 - views.overlap) // 2]

    def ours() -> None:
        compact.score(render_views(q_transform(whiten(CHUNK, RATE, views)), centres, views).energy)

    (baseline,), (seconds,) = (
        timing.cpu_seconds(paper_recipe(), repeats=2),
        timing.cpu_seconds(ours, repeats=10),
    )
    report("strain to scores", seconds / (2 * centres.size), baseline / GWPY_STRIDE, "s per second")


def search() -> None:
    """Two detectors' bulk files of 4096 s, through reading, slides and storage, to false-alarm rates."""
    scorer = Scorer(load_bundle())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = [
            write_gwosc_hdf5(
                folder,
                ifo,
                SPEC.start,
                samples=read_simulated(SPEC, ifo, SPEC.start, SPEC.end),
                compression="gzip",
            )
            for ifo in SPEC.ifos
        ]
        slid_time = {}

        def whole(settings: SearchSettings) -> None:
            (scanned,) = scan_all(find_strain(paths)[0], scorer, settings)
            (folder / "scan").write_bytes(scanned.to_bytes())
            result = rank_all([Scan.from_bytes((folder / "scan").read_bytes())], settings)
            (folder / "background").write_bytes(result.ranked[0].background.to_bytes())
            for candidate in result.candidates:
                result.false_alarm_rate(candidate)
            slid_time[settings.slides] = sum(each.slid_time for each in result.significance.groups.values())

        tasks = [lambda slides=slides: whole(SearchSettings(slides=slides)) for slides in (False, True)]
        sampled, unslid, slid = timing.cpu_seconds(
            lambda: [gwpy_best() for _ in range(SAMPLED_CHUNKS)], *tasks, repeats=2
        )
        stored = sum((folder / file).stat().st_size for file in ("scan", "background"))
    report(
        "whole search, against GWpy's Q-transform alone",
        slid,
        sampled / SAMPLED_CHUNKS * 2 * SPEC.duration / GWPY_STRIDE,
        "s",
    )
    print(f"{SPEC.duration / slid:.0f} times real time; slides multiply the cost by {slid / unslid:.2f}")
    print(f"a day gives {slid_time[True] / SPEC.duration / 365.25:.0f} years of background", end=" ")
    print(f"and stores {stored * 86400 / SPEC.duration / 1e6:.0f} MB")


def scaling() -> None:
    """Cost per second and peak memory for one hour and for ten, simulation included."""
    scorer, settings = Scorer(load_bundle()), SearchSettings()
    for hours in (1, 10):
        started = time.process_time()
        jobs = plan_search(SPEC.model_copy(update={"duration": 3600 * hours}), settings.selection).jobs
        stored = [scan(job, scorer, settings).to_bytes() for job in jobs]
        noise = fit(map(Scan.from_bytes, stored), {})
        for index, own in enumerate(stored):
            touching = [
                Scan.from_bytes(other) for other in stored[max(index - 1, 0) : index + 2] if other is not own
            ]
            rank(Scan.from_bytes(own), noise, settings, vetoes={}, neighbours=touching)
        cost = (time.process_time() - started) / hours / 3.6
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{hours} h: {cost:.2f} ms per second of data, peak memory {peak:.2f} GiB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (spectrograms, scores, search, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    for chosen in parser.parse_args().parts or parts:
        parts[chosen]()
