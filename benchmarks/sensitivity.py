"""What the search finds at 1 false alarm a year, beside the first paper's tables.

python -m benchmarks.sensitivity DATA_FOLDER glitchy|gaussian|real|packing|speed
"""

import argparse
import tempfile
from contextlib import nullcontext
from pathlib import Path

from benchmarks import timing  # isort: skip

import numpy as np

from benchmarks.held_out_glitches import held_out_glitches
from benchmarks.real_data import POOLED, coincident_stretches, pool_h1_l1, without_repeats
from benchmarks.speed import paper_recipe
from tests.strain_files import write_gwosc_hdf5
from workers.in_memory import DEFAULT_SETTINGS, SearchResult, rank_all, scan_all
from workers.injections.efficiency import efficiency
from workers.injections.families import FileUnits, SineGaussian, Waveform, WhiteNoise
from workers.injections.in_memory import inject_all
from workers.injections.presets import PAPER_FIGURES, PRESETS
from workers.injections.results import Measured
from workers.injections.settings import ONE_PER_YEAR, InjectionSettings
from workers.injections.strain import InjectedStrain
from workers.injections.uploads import read_waveform_folder, read_waveforms
from workers.networks.bundle import load_bundle
from workers.networks.scorer import Scorer
from workers.search import rank
from workers.settings import SearchSettings
from workers.strain.files import find_strain
from workers.strain.plan import plan_search
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import UNIT_SECONDS, FileSpec, ScanJob

START = 289_800 * UNIT_SECONDS
FAST_RATE = 8192  # Hz, for waveforms that reach beyond the 1700 Hz of the usual rate
SHORT = (SineGaussian(frequency=235, q=9), WhiteNoise(f_low=100, bandwidth=100, tau=0.1))


def searched(spec: SimulatedSpec, scorer: Scorer) -> tuple[tuple[ScanJob, ...], SearchResult]:
    return plan_search(spec, DEFAULT_SETTINGS.selection).jobs, rank_all(scan_all(spec, scorer))


def needs_fast_rate(waveform: Waveform) -> bool:
    return max(getattr(waveform, name, 0) for name in ("frequency", "f1")) >= 1400


def half_point(measured: list[Measured], far: float, axis: str, scale: float = 1) -> str:
    half = efficiency(measured, far, axis).half
    return f"{half.value / scale:.3g} ± {(half.high - half.low) / 2 / scale:.1g}" if half else "not bracketed"


def print_rows(measured: list[Measured], far: float) -> None:
    for label in dict.fromkeys(sorted(each.waveform for each in measured)):
        own = [each for each in measured if each.waveform == label]
        paper, by_distance = PAPER_FIGURES.get(label), own[0].distance and "merger" not in label.lower()
        amplitude = (
            f"{half_point(own, far, 'distance')} kpc" if by_distance else half_point(own, far, "hrss", 1e-22)
        )
        theirs = (f"{paper.distance} kpc" if paper.distance else f"{paper.hrss / 1e-22:.0f}") if paper else ""
        print(f"| {label} | {half_point(own, far, 'snr')} | {amplitude} | {theirs} |", flush=True)


def simulated(scorer: Scorer, data: Path, options: argparse.Namespace) -> None:
    glitchy = options.study == "glitchy"
    files, _ = read_waveform_folder(data / "supernovae", FileUnits(units="cm"))
    catalogue = data / "supernovae/catalog_abdikamalov2014_all92.npz"
    files += read_waveforms(catalogue, FileUnits(units="cm", time_step=1e-5))
    supernovae = PRESETS["table5"].with_files(files)[0].waveforms
    bursts = dict.fromkeys(w for name in ("table4", "table2", "mergers") for w in PRESETS[name].waveforms)
    with held_out_glitches(data) if glitchy else nullcontext():
        for rate in options.rates:
            noise = {} if glitchy else {"glitches_per_minute": 0}
            spec = SimulatedSpec(
                seed=options.seed, start=START, duration=2 * UNIT_SECONDS, rate=rate, **noise
            )
            jobs, search = searched(spec, scorer)
            years = sum(each.slid_time for each in search.significance.groups.values()) * ONE_PER_YEAR
            print(f"\n{rate} Hz, {years:.1f} years of background\n| waveform | SNR | hrss (1e-22) | paper |")
            own = tuple(w for w in bursts if needs_fast_rate(w) == (rate == FAST_RATE))
            groups = {"hrss": own, "distance": supernovae * (rate != FAST_RATE)}
            for amplitude, waveforms in groups.items():
                if waveforms:
                    settings = InjectionSettings(
                        waveforms=waveforms, amplitude=amplitude, count=options.count, seed=options.seed
                    )
                    print_rows([each for _, each in inject_all(settings, jobs, search, scorer)], ONE_PER_YEAR)

            values = tuple(np.geomspace(50, 1000, 12))
            settings = InjectionSettings(
                waveforms=own + groups["distance"],
                amplitude="snr",
                values=values,
                count=24,
                seed=options.seed + 1,
            )
            loud = [m for r, m in inject_all(settings, jobs, search, scorer) if min(r.snrs.values()) >= 6]
            missed = [(each.waveform, round(each.snr)) for each in loud if (each.far or 1) > ONE_PER_YEAR]
            print(
                f"SNR 50 to 1000: {len(loud) - len(missed)} of {len(loud)} found; missed {missed}", flush=True
            )


def real(scorer: Scorer, data: Path, options: argparse.Namespace) -> None:
    """The same waveforms in the real stretches and in simulated noise, at 1 false alarm in 10 days."""
    stretches = [
        s
        for s in without_repeats(coincident_stretches(data, scorer))
        if list(s.alone.scans[0].analysed) == ["H1", "L1"]
    ]
    search = rank_all([scan for each in stretches for scan in each.alone.scans])
    jobs = [job for each in stretches for job in plan_search(each.source, DEFAULT_SETTINGS.selection).jobs]
    pooled, far = pool_h1_l1(search), 1 / (10 * 86400)
    print(
        f"{pooled.groups[POOLED].slid_time / 86400:.0f} days of background\n| waveform | real | simulated |"
    )
    waveforms = (*SHORT, *PRESETS["mergers"].waveforms)
    settings = InjectionSettings(
        waveforms=waveforms,
        amplitude="snr",
        values=tuple(np.geomspace(5, 25, 25)),
        count=options.count,
        seed=options.seed,
    )
    in_real = [
        Measured(
            m.waveform,
            m.hrss,
            m.distance,
            m.snr,
            r.candidate and pooled.false_alarm_rate(POOLED, r.candidate.rank).far,
        )
        for r, m in inject_all(settings, jobs, search, scorer)
    ]
    spec = SimulatedSpec(seed=options.seed, start=START, duration=2400, rate=1024)
    in_simulated = [each for _, each in inject_all(settings, *searched(spec, scorer), scorer)]
    for label in (waveform.label for waveform in waveforms):
        cells = [
            half_point([m for m in each if m.waveform == label], far, "snr")
            for each in (in_real, in_simulated)
        ]
        print(f"| {label} | {' | '.join(cells)} |")


def packing(scorer: Scorer, data: Path, options: argparse.Namespace) -> None:
    """Each packed injection again on its own: in files, through the unmodified scan, near the threshold."""
    jobs, search = searched(
        SimulatedSpec(seed=options.seed, start=START, duration=UNIT_SECONDS, rate=2048), scorer
    )
    values = tuple(np.linspace(9, 14, 11))
    settings = InjectionSettings(
        waveforms=SHORT, amplitude="snr", values=values, count=options.count // 2, seed=options.seed
    )
    outcomes, unslid = [], SearchSettings(slides=False)
    for recovery, measured in inject_all(settings, jobs, search, scorer):
        strain = InjectedStrain([recovery.injection], jobs[0], scorer.bundle.manifest.views)
        with tempfile.TemporaryDirectory() as folder:
            for ifo in strain.chunks:
                chunk = strain.chunk_at(ifo, recovery.injection.gps)
                write_gwosc_hdf5(
                    folder, ifo, chunk.start, samples=chunk.samples + chunk.signals, rate=chunk.rate
                )
            files: FileSpec = find_strain([Path(folder)])[0]
            ranked = [rank(each, search.noise, unslid, vetoes={}) for each in scan_all(files, scorer, unslid)]
        pairs = [
            c
            for unit in ranked
            for c in unit.candidates
            if c.group and abs(c.time - recovery.injection.gps) < 0.4
        ]
        alone = min((search.false_alarm_rate(each).far for each in pairs), default=1)
        outcomes.append([(measured.far or 1) <= ONE_PER_YEAR, alone <= ONE_PER_YEAR])
    packed, single = np.transpose(outcomes)
    differ = np.sum(packed != single)
    print(f"of {len(outcomes)}: {packed.sum()} found packed, {single.sum()} alone, {differ} differ")


def speed(scorer: Scorer, data: Path, options: argparse.Namespace) -> None:
    jobs, search = searched(SimulatedSpec(seed=options.seed, start=START, duration=1024), scorer)
    settings = InjectionSettings(waveforms=SHORT, values=(1e-22, 2e-22, 4e-22), count=120)
    ours, chunk = timing.cpu_seconds(
        lambda: inject_all(settings, jobs, search, scorer), paper_recipe(), repeats=2
    )
    rate = settings.total / ours
    print(f"{rate:.1f} injections a second: {rate * 2 * chunk:.0f} times the paper's recipe")


if __name__ == "__main__":
    studies = {"glitchy": simulated, "gaussian": simulated, "real": real, "packing": packing, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--count", type=int, default=200, help="injections of each waveform")
    parser.add_argument("--rates", type=int, nargs="+", default=[4096, FAST_RATE])
    parser.add_argument("--seed", type=int, default=51, help="the search was tuned on seeds from 1000 up")
    arguments = parser.parse_args()
    studies[arguments.study](Scorer(load_bundle()), arguments.data, arguments)
