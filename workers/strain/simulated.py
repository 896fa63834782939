"""Simulated detector data: Gaussian noise, glitches and hidden signals.

Every random draw is keyed by the seed, the detector and a cell of the GPS grid, so a slice has the same
samples however and whenever it is read, and nothing grows with the length of the span.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple, get_args

import numpy as np

from workers.errors import InputError
from workers.strain.noise import Array, Noise, NoiseCurve, add_at, detector_curve
from workers.strain.simulated_spec import Ifo, SimulatedSpec
from workers.waveforms.bursts import SineGaussian, WhiteNoiseBurst
from workers.waveforms.glitches.classes import SHAPES, THRESHOLD_SNR, PowerLaw, rate_holds
from workers.waveforms.glitches.synthesis import LONGEST_GLITCH, Glitch, make_glitch
from workers.waveforms.mergers import Merger, random_merger
from workers.waveforms.projection import Projected, SkyPosition, isotropic_sky, project_at_snr

RATE_SWING_PERIOD = (1800.0, 5400.0)

_NOISE, _GLITCH_TIMES, _GLITCH_SHAPE, _GLITCH_RATE, _SIGNALS = range(5)
_GLITCH_CELL = 64
_FAINT_SNR = PowerLaw(5, THRESHOLD_SNR, 2)
_SIGNAL_MARGIN = 4  # s between a signal and the ends of its share of the span
_SIGNAL_REACH = 12  # s; no signal's samples lie further from its peak


class SimulatedGlitch(NamedTuple):
    """The GPS time and noiseless SNR of a glitch's loudest Q tile, with its class."""

    gps: float
    name: str
    snr: float


class HiddenSignal(NamedTuple):
    """`gps` is when the peak passes the Earth's centre; the SNR is the optimal one over all detectors."""

    gps: float
    description: str
    network_snr: float
    waveform: Merger | SineGaussian | WhiteNoiseBurst
    sky: SkyPosition


def read_simulated(spec: SimulatedSpec, ifo: str, start: int, end: int) -> Array:
    """One detector's strain in the whole GPS seconds [start, end)."""
    if not spec.start <= start <= end <= spec.end:
        raise InputError(f"GPS {start} to {end} is not within the simulated {spec.start} to {spec.end}")
    samples = Noise(noise_curve(spec, ifo), spec.rate, _key(spec, _NOISE, ifo), spec.drift).read(start, end)
    for event in _glitches(spec, ifo, start - LONGEST_GLITCH, end + LONGEST_GLITCH):
        glitch = _glitch_strain(spec, ifo, event)
        add_at(samples, glitch.samples, round((event.gps - start - glitch.centre) * spec.rate))
    first, last = (
        (gps - spec.start) * spec.signals / spec.duration
        for gps in (start - _SIGNAL_REACH, end + _SIGNAL_REACH)
    )
    for index in range(max(0, math.floor(first)), min(spec.signals, math.ceil(last))):
        signal = _signal(spec, index)
        if start - _SIGNAL_REACH < signal.gps < end + _SIGNAL_REACH:
            seen = signal_strain(spec, signal)[ifo]
            add_at(samples, seen.samples, (seen.start - start) * spec.rate)
    return samples


def noise_curve(spec: SimulatedSpec, ifo: str) -> NoiseCurve:
    """A detector's curve before any drift. SNRs are stated against it."""
    curve = detector_curve(spec.curve, ifo)
    return curve if spec.lines else curve.without_lines()


def simulated_glitches(spec: SimulatedSpec, ifo: str, start: int, end: int) -> list[SimulatedGlitch]:
    """The glitches centred in [start, end), in time order, the faint ones from SNR 5 included."""
    return _glitches(spec, ifo, max(start, spec.start), min(end, spec.end))


def glitch_rate(spec: SimulatedSpec, ifo: str, gps: float) -> float:
    """The expected number per minute above SNR 7.5."""
    if not spec.varying_glitch_rate:
        return spec.glitches_per_minute
    rng = np.random.default_rng(_key(spec, _GLITCH_RATE, ifo))
    swing = math.log(10) / 2
    phase = 2 * math.pi * (gps / rng.uniform(*RATE_SWING_PERIOD) + rng.random())
    return spec.glitches_per_minute * math.exp(swing * math.sin(phase)) / float(np.i0(swing))


def hidden_signals(spec: SimulatedSpec) -> list[HiddenSignal]:
    """Every hidden signal, in time order. Each lies at random within an equal share of the span."""
    return [_signal(spec, index) for index in range(spec.signals)]


@lru_cache(maxsize=8)
def signal_strain(spec: SimulatedSpec, signal: HiddenSignal) -> dict[str, Projected]:
    """What each detector records of a hidden signal."""
    curves: dict[str, NoiseCurve] = {ifo: noise_curve(spec, ifo) for ifo in spec.ifos}
    return project_at_snr(
        signal.waveform.polarisations(), signal.sky, signal.gps, curves, spec.rate, signal.network_snr
    )


def _key(spec: SimulatedSpec, stream: int, ifo: str) -> tuple[int, ...]:
    if ifo not in spec.ifos:
        raise InputError(f"{ifo} is not among the simulated detectors ({', '.join(spec.ifos)})")
    return (*divmod(spec.seed, 2**32), stream, get_args(Ifo).index(ifo))


def _glitches(spec: SimulatedSpec, ifo: str, start: int, end: int) -> list[SimulatedGlitch]:
    cells = range(start // _GLITCH_CELL, -(-end // _GLITCH_CELL)) if spec.glitches_per_minute else ()
    return [
        event for cell in cells for event in _glitches_in_cell(spec, ifo, cell) if start <= event.gps < end
    ]


@lru_cache(maxsize=16)
def _glitches_in_cell(spec: SimulatedSpec, ifo: str, cell: int) -> list[SimulatedGlitch]:
    rng = np.random.default_rng((*_key(spec, _GLITCH_TIMES, ifo), cell))
    expected = glitch_rate(spec, ifo, (cell + 0.5) * _GLITCH_CELL) * _GLITCH_CELL / 60
    names, shares = _class_mix(spec.rate)
    events = []
    for faint in (False, True):
        for index in rng.choice(len(names), rng.poisson(expected), p=shares):
            kind = SHAPES[names[index]]
            gps = cell * _GLITCH_CELL + int(rng.integers(_GLITCH_CELL * spec.rate)) / spec.rate
            if not (faint and kind.only_loud):
                events.append(
                    SimulatedGlitch(
                        gps, names[index], (_FAINT_SNR if faint else kind.draw_snr_above_threshold)(rng)
                    )
                )
    return sorted(events)


@cache
def _class_mix(rate: int) -> tuple[list[str], Array]:
    names = [name for name in SHAPES if rate_holds(name, rate)]
    shares = np.array([SHAPES[name].share for name in names])
    return names, shares / shares.sum()


@lru_cache(maxsize=32)
def _glitch_strain(spec: SimulatedSpec, ifo: str, event: SimulatedGlitch) -> Glitch:
    rng = np.random.default_rng((*_key(spec, _GLITCH_SHAPE, ifo), round(event.gps * spec.rate)))
    return make_glitch(event.name, rng, spec.rate, noise_curve(spec, ifo), snr=event.snr)


def _signal(spec: SimulatedSpec, index: int) -> HiddenSignal:
    rng = np.random.default_rng((*divmod(spec.seed, 2**32), _SIGNALS, spec.start, index))
    share = spec.duration / spec.signals
    gps = spec.start + index * share + rng.uniform(_SIGNAL_MARGIN, share - _SIGNAL_MARGIN)
    snr, sky = _log_uniform(rng, *spec.signal_snr), isotropic_sky(rng)
    waveform = _random_waveform(rng, spec.signal_families[index % len(spec.signal_families)], spec.rate)
    return HiddenSignal(gps, str(waveform), snr, waveform, sky)


def _random_waveform(
    rng: np.random.Generator, family: str, rate: int
) -> Merger | SineGaussian | WhiteNoiseBurst:
    if family == "merger":
        return random_merger(rng, total_mass=(20, 150))
    highest = min(800, 0.3 * rate)
    if family == "sine_gaussian":
        return SineGaussian(_log_uniform(rng, 50, highest), _log_uniform(rng, 4, 40), rng.random())
    f_low, bandwidth = _log_uniform(rng, 40, highest / 2), _log_uniform(rng, 30, highest / 2)
    return WhiteNoiseBurst(
        f_low, bandwidth, _log_uniform(rng, 0.01, 0.1), int(rng.integers(2**63)), rng.random()
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
