"""The search on simulated strain: are its false-alarm rates true, and what does the network add?

python -m benchmarks.simulated_data calibration [gaussian] [glitchy] [varying]
python -m benchmarks.simulated_data ablation
"""

import argparse

from benchmarks import timing  # noqa: F401  # isort: skip

import numpy as np
from scipy.stats import poisson

from workers.coincidence.ranking import RankedPairs, Ranker
from workers.in_memory import rank_all, scan_all
from workers.live_time import LiveTime
from workers.networks.bundle import load_bundle
from workers.networks.scorer import Scorer
from workers.scan_record import Scan
from workers.search import fit
from workers.settings import SearchSettings
from workers.strain.simulated import hidden_signals
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import UNIT_SECONDS

YEAR = 365.25 * 86400
START = 289_700 * UNIT_SECONDS
SEEDS = range(1, 11)  # the ranking was tuned on seeds from 1000 up
IFARS = (60, 600, 3600)
NOISES = {
    "gaussian": {"glitches_per_minute": 0},
    "glitchy": {},
    "varying": {"varying_glitch_rate": True, "drift": 0.1},
}


def calibration(scorer: Scorer, noises: list[str]) -> None:
    """Ten signal-free campaigns of 2.4 hours for each kind of noise."""
    for name in noises or NOISES:
        counts, live_time = np.zeros(len(IFARS), dtype=int), 0.0
        for seed in SEEDS:
            spec = SimulatedSpec(seed=seed, start=START, duration=8640, **NOISES[name])
            result = rank_all(scan_all(spec, scorer))
            rates = [result.false_alarm_rate(each) for each in result.candidates if len(each.ifos) > 1]
            counts += [sum(rate.far <= 1 / ifar for rate in rates) for ifar in IFARS]
            live_time += sum(each.live_time for each in result.significance.groups.values())
        for ifar, count in zip(IFARS, counts, strict=True):
            low, high = poisson.interval(0.99, live_time / ifar)
            print(
                f"| {name} | {ifar} s | {count} | {live_time / ifar:.0f} | {low:.0f} to {high:.0f} |",
                flush=True,
            )


def ablation(scorer: Scorer) -> None:
    """The share of signals found at 1 false alarm a year in glitchy noise, under three statistics."""
    background = scan_all(SimulatedSpec(seed=21, start=START, duration=4 * UNIT_SECONDS), scorer)
    noise = fit(background, {})
    years = sum(each.slid_time for each in rank_all(background).significance.groups.values()) / YEAR
    spec = SimulatedSpec(
        seed=22, start=START + 86400, duration=6 * UNIT_SECONDS, signals=6 * 102, signal_snr=(8, 24)
    )
    injected, signals = scan_all(spec, scorer, SearchSettings(slides=False)), hidden_signals(spec)
    snr = np.array([signal.network_snr for signal in signals])
    family = np.array([type(signal.waveform).__name__ for signal in signals])

    def ranked(scans: list[Scan], network: bool) -> list[RankedPairs]:
        return [Ranker(each, noise, LiveTime(each, {}), network=network).rank("H1,L1") for each in scans]

    statistics = {
        "coherent SNR alone": (True, lambda unit: unit.pairs["snr"]),
        "with rarity by frequency, bandwidth and duration": (False, lambda unit: unit.rank),
        "with the network's scores too": (True, lambda unit: unit.rank),
    }
    print(f"{years:.0f} years of background, {len(signals)} signals; share found, and network SNR at 50%")
    for name, (network, statistic) in statistics.items():
        slides, zero_lag = ranked(background, network), ranked(injected, network)
        values = np.concatenate([statistic(unit) for unit in slides])
        weights = np.concatenate([2.0 ** unit.pairs["level"] * (unit.pairs["shift"] != 0) for unit in slides])
        order = np.argsort(-values)
        threshold = values[order][np.searchsorted(weights[order].cumsum() + 1, years)]
        times = np.concatenate([unit.times[statistic(unit) > threshold, 0] for unit in zero_lag])
        found = np.array([np.any(np.abs(times - signal.gps) < 0.7) for signal in signals])
        members = {each: family == each for each in np.unique(family)}
        cells = [
            f"{name}: {found[own].mean():.0%}, {half_point(found[own], snr[own])}"
            for name, own in members.items()
        ]
        print(f"| {name} | {found.mean():.0%} | {' | '.join(cells)} |", flush=True)


def half_point(found: np.ndarray, snr: np.ndarray) -> str:
    """Where the likeliest sigmoid in log SNR, with a free width and plateau, passes one half."""
    middle, slope, plateau = (
        grid.reshape(-1, 1)
        for grid in np.meshgrid(np.geomspace(6, 40, 200), np.geomspace(2, 30, 12), np.linspace(0.7, 0.995, 8))
    )
    chance = plateau / (1 + (middle / snr) ** slope)
    best = np.log(np.where(found, chance, 1 - chance)).sum(axis=1).argmax()
    half = (middle[best] * (2 * plateau[best] - 1) ** (-1 / slope[best])).item()
    return f"{half:.1f}" if snr.min() < half < snr.max() else "not reached"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["calibration", "ablation"])
    parser.add_argument("noises", nargs="*", help=", ".join(NOISES))
    arguments = parser.parse_args()
    model = Scorer(load_bundle())
    calibration(model, arguments.noises) if arguments.study == "calibration" else ablation(model)
