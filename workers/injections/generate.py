"""From an injection's description to its wave, and what is known of a waveform before any is injected."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import fft

from workers.injections import uploads
from workers.injections.families import (
    Gaussian,
    Merger,
    MergerRange,
    RingDown,
    Tabulated,
    Waveform,
    WhiteNoise,
)
from workers.injections.settings import Injection
from workers.spectrograms.conditioning import MAX_RATE, top_of_band
from workers.strain.noise import Array, detector_curve
from workers.waveforms import bursts, mergers
from workers.waveforms.polarisations import Polarisations

ENERGY_LEFT_OUT = 1e-4
LEAST_IN_BAND = 0.5
MAX_WARNINGS = 50

_OUTSIDE = 0.01  # of a waveform's energy in the band
_NOMINAL_HRSS = 1e-22
_TYPICAL_RESPONSE = 0.55  # two detectors' median SNR, over that of one which sees both polarisations in full
_PADDING = 0.5  # s, for whitening to ring in


@dataclass(frozen=True)
class Wave:
    """`hrss` counts the whole wave, even what lies above the band of `polarisations`. `distance` is kpc."""

    polarisations: Polarisations
    hrss: float
    distance: float | None

    def times(self, factor: float) -> "Wave":
        distance = None if self.distance is None else self.distance / factor
        return Wave(self.polarisations.times(factor), self.hrss * factor, distance)


def generate(injection: Injection) -> Wave:
    """The wave at its hrss or distance. One scaled by SNR has an hrss of 1e-22 until it meets the noise."""
    wave = _unscaled(injection)
    if injection.amplitude == "distance" and wave.distance is not None:
        return replace(wave.times(wave.distance / injection.value), distance=injection.value)
    hrss = injection.value if injection.amplitude == "hrss" else _NOMINAL_HRSS
    return replace(wave.times(hrss / wave.hrss), hrss=hrss)


def example(waveform: Waveform, seed: int = 0) -> Injection:
    """A typical injection at network SNR 20."""
    return Injection(
        number=0, waveform=waveform, seed=seed, ra=0, dec=0, psi=0, alpha=0.5, amplitude="snr", value=20
    )


def black_holes(injection: Injection) -> mergers.Merger | None:
    """The masses and spins that a merger's injection has, whether fixed or drawn from its seed."""
    spec = injection.waveform
    if isinstance(spec, Merger):
        merger = mergers.Merger(spec.mass1, spec.mass2, (0, 0, spec.spin1), (0, 0, spec.spin2))
    elif isinstance(spec, MergerRange):
        rng = np.random.default_rng(injection.seed)
        merger = mergers.random_merger(rng, total_mass=(spec.min_total_mass, spec.max_total_mass))
    else:
        return None
    return replace(merger, inclination=math.acos(injection.alpha), phase=injection.phase)


def _unscaled(injection: Injection) -> Wave:
    spec, alpha, phase = injection.waveform, injection.alpha, injection.phase
    if merger := black_holes(injection):
        wave = merger.polarisations()
        return Wave(wave, wave.hrss, 1000 * merger.distance)
    if isinstance(spec, Tabulated):
        wave, distance = uploads.load(spec)
        return Wave(wave, wave.hrss, distance)
    assert not isinstance(spec, Merger | MergerRange)
    if isinstance(spec, Gaussian):
        wave = bursts.gaussian(spec.tau)
    elif isinstance(spec, RingDown):
        wave = bursts.ring_down(spec.frequency, spec.tau, alpha=alpha, phase=phase)
    elif isinstance(spec, WhiteNoise):
        noise = bursts.WhiteNoiseBurst(spec.f_low, spec.bandwidth, spec.tau, injection.seed, alpha)
        wave = noise.polarisations(rate=bursts.rate_for(spec.f_low + spec.bandwidth, spec.tau))
    else:
        rate = bursts.rate_for(spec.highest_frequency, spec.tau)
        wave = bursts.sweeps(spec.frequency, spec.tau, spec.tones, alpha=alpha, phase=phase, rate=rate)
    return Wave(wave, 1.0, None)


@lru_cache(maxsize=4096)
def extent(waveform: Waveform) -> tuple[float, float]:
    """Seconds before and after the peak that hold all but 1e-4 of the energy, once whitened by O2 noise."""
    if isinstance(waveform, MergerRange):
        # Unequal masses with large spins along the orbit last longest.
        longest = [
            extent(Merger(mass1=0.8 * total, mass2=0.2 * total, spin1=0.8, spin2=0.8))
            for total in (waveform.min_total_mass, waveform.max_total_mass)
        ]
        return max(before for before, _ in longest), max(after for _, after in longest)
    wave = generate(example(waveform)).polarisations
    frequencies, spectra = _spectra(wave)
    energy = np.sum(fft.irfft(spectra * _weights(frequencies)) ** 2, axis=0)
    shares = np.cumsum(energy) / energy.sum()
    first, last = np.searchsorted(shares, [ENERGY_LEFT_OUT / 2, 1 - ENERGY_LEFT_OUT / 2]) / wave.rate
    peak = _PADDING + wave.centre
    least = 2.2 * waveform.tau if isinstance(waveform, WhiteNoise) else 0.0  # whatever noise is drawn
    return max(float(peak - first), least), max(float(last - peak), least)


@lru_cache(maxsize=4096)
def at_snr_one(waveform: Waveform) -> tuple[float, float | None]:
    """Roughly the hrss and distance at which the two LIGO detectors, as in O2, have a network SNR of one."""
    wave = generate(example(waveform))
    frequencies, spectra = _spectra(wave.polarisations)
    power = np.sum(abs(spectra * _weights(frequencies)) ** 2) * frequencies[1]
    snr = max(_TYPICAL_RESPONSE * 2 * math.sqrt(power), 1e-6)
    return wave.hrss / snr, None if wave.distance is None else wave.distance * snr


def band_warnings(waveforms: Iterable[Waveform], f_low: float, f_high: float) -> list[str]:
    """A line for each waveform with under half of its energy (hrss squared) from `f_low` to `f_high` Hz."""
    band, lines = f"the searched band, {f_low:g} to {f_high:g} Hz", []
    for waveform in waveforms:
        wave = generate(example(waveform))
        frequencies, spectra = _spectra(wave.polarisations)
        shares = 2 * np.sum(abs(spectra / wave.hrss) ** 2, axis=0) * frequencies[1]
        shares[0] /= 2
        below = shares[frequencies < f_low].sum()
        inside = shares[frequencies <= f_high].sum() - below
        # Any merger's inspiral reaches below the band, however well the rest is seen.
        if inside >= (_OUTSIDE if isinstance(waveform, Merger | MergerRange) else LEAST_IN_BAND):
            continue
        side = "below" if below > 1 - inside - below else "above"
        if inside < _OUTSIDE:
            lines.append(f"{waveform.label} lies {side} {band}")
        else:
            lines.append(
                f"{waveform.label} lies mostly {side} {band}, which holds {inside:.0%} of its energy"
            )
        if len(lines) == MAX_WARNINGS:
            return [*lines, "the waveforms after these were not checked"]
    return lines


def _spectra(wave: Polarisations) -> tuple[Array, np.ndarray]:
    """Frequencies, and the (2, n) Fourier transforms of the wave with `_PADDING` before and after."""
    padding = round(_PADDING * wave.rate)
    size = 2 * fft.next_fast_len(len(wave.plus) // 2 + padding + 1, real=True)
    padded = np.pad([wave.plus, wave.cross], ((0, 0), (padding, 0)))
    return fft.rfftfreq(size, 1 / wave.rate), fft.rfft(padded, size) / wave.rate


def _weights(frequencies: Array) -> Array:
    """Whitening over the widest band that is ever searched, with soft edges so that it hardly rings."""
    edges = np.clip((frequencies - 8) / 8, 0, 1) * np.clip((top_of_band(MAX_RATE) - frequencies) / 100, 0, 1)
    return np.sin(np.pi / 2 * edges) ** 2 / detector_curve("O2", "H1").floor(frequencies)
