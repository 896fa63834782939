"""Impulsive glitches: blips, their relatives, and the very loud ones.

A single impulse has the strain spectrum ``exp(-gbw (ln f - ln f0)^2 / 2)`` of Bondarescu, Lundgren and
Macas (2023). ``blip_fits.json`` holds our Gaussian mixtures over their fits to real O3 glitches.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from workers.strain.noise import Array
from workers.waveforms.glitches.canvas import Canvas, rise, unit

_SNR_OFFSET = 7.0
_FIT_BOUNDS = ((10.0, 0.25, 7.5), (600.0, 8.0, 300.0))


@cache
def _fits() -> dict[str, dict[str, Array]]:
    table = json.loads(files(__package__).joinpath("blip_fits.json").read_text())
    return {name: {key: np.array(value) for key, value in fit.items()} for name, fit in table.items()}


def fitted_parameters(name: str, rng: np.random.Generator, count: int) -> Array:
    """(count, 3) draws of f0 (Hz), gbw and SNR for Blip, Blip_Low_Frequency or Tomte."""
    fit = _fits()[name]
    parts = rng.choice(len(fit["weights"]), count, p=fit["weights"] / fit["weights"].sum())
    spread = np.linalg.cholesky(fit["covariances"])[parts] @ rng.standard_normal((count, 3, 1))
    return np.clip(np.exp(fit["means"][parts] + spread[..., 0]) + np.array([0, 0, _SNR_OFFSET]), *_FIT_BOUNDS)


def _spectrum(c: Canvas, f0: float, gbw: float) -> Array:
    """Whitened, and slightly dispersed, since real impulses are not quite symmetric in time."""
    spectrum = c.band(f0, gbw**-0.5) * c.sensitivity
    octaves = np.log2(c.frequencies / c.frequencies[spectrum.argmax()])
    return spectrum * np.exp(1j * c.rng.normal(0, 0.12) * octaves**2)


def _fitted_spectrum(c: Canvas, name: str) -> Array:
    """Louder glitches are broader, so take the shape of the draw that is nearest in SNR."""
    draws = fitted_parameters(name, c.rng, 24)
    f0, gbw, _ = draws[abs(np.log(draws[:, 2] / c.snr)).argmin()]
    return _spectrum(c, f0, gbw)


def fitted_blip(name: str, c: Canvas) -> Array:
    counts = _fits()[name]["phases"]
    turn = (c.rng.choice(len(counts), p=counts / counts.sum()) + c.rng.random()) / len(counts) - 0.5
    samples = c.pulses(_fitted_spectrum(c, name), [0], [np.exp(2j * np.pi * turn)])
    if c.chance(0.3):
        # What the fits leave behind in real glitches: a weak second lobe.
        lobe = c.band(c.log_uniform(30, 250 if name == "Blip" else 70), 0.35)
        samples += c.uniform(0.1, 0.3) * c.pulse(lobe * c.sensitivity, c.rng.normal(0, 0.008))
    return samples


def repeating_blips(c: Canvas) -> Array:
    gap, irregularity, reach = c.log_uniform(0.12, 0.6), c.uniform(0.05, 0.6), c.uniform(0.4, 2)
    side = c.sign()
    times = [0.0, side * gap * c.uniform(0.7, 1.2)]
    for direction, time in ((side, times[1]), (-side, 0.0)):
        while abs(time := time + direction * gap * c.scatter(irregularity)) < reach:
            times.append(time)
    visible = min(6.5 / c.snr, 0.9)
    loudest = c.log_uniform(visible, 1)
    levels = [1, loudest] + [c.log_uniform(0.6 * visible, loudest) for _ in times[2:]]
    spectrum = _spectrum(c, c.log_uniform(40, 500), c.log_uniform(0.25, 1.5))
    return c.pulses(spectrum, times, [level * c.phase() for level in levels])


def koi_fish(c: Canvas) -> Array:
    """The fins come from whitening: the notches of the noise's lines ring."""
    if c.chance(0.65):
        samples = c.pulse(_spectrum(c, c.uniform(10, 22), c.log_uniform(0.3, 1.7 if c.snr > 70 else 1.1)))
    else:
        samples = c.pulse(_spectrum(c, c.log_uniform(20, 200), c.log_uniform(0.25, 1.2)))
    belly = c.band(c.uniform(21, 32), c.uniform(0.2, 0.35))
    level = min(max(c.log_uniform(0.05, 0.6), 12 / c.snr), 0.6)
    samples += level * c.pulse(belly, c.rng.normal(0, 0.01))
    if c.snr > 120 and c.chance(0.4):
        # A loud one climbs over the seismic wall, whose lines then ring on both sides of it alike.
        ringing = 1 + sum(c.band(c.uniform(14, 36), 0.06) * c.uniform(-0.9, 0.9) for _ in range(3))
        samples += c.log_uniform(0.08, 0.7) * c.pulse(c.band(c.uniform(15, 26), 0.35) * ringing)
    if c.chance(0.45):
        spread = c.log_uniform(0.08, 0.8)
        for _ in range(c.count(1, 5)):
            follower = _spectrum(c, c.log_uniform(10, 25), c.log_uniform(0.5, 3))
            level = min(c.log_uniform(7, 70) / c.snr, 0.8)
            samples += level * c.pulse(follower, np.clip(c.rng.normal(0.4, 1) * spread, -1.6, 1.6))
    return samples


def extremely_loud(c: Canvas) -> Array:
    style = c.rng.random()
    if style < 0.2:
        return _saturated_shelf(c)
    broadband = c.band(c.log_uniform(25, 200), c.uniform(1, 2)) * c.sensitivity ** c.uniform(0.2, 0.7)
    if style < 0.45:
        start, length = c.uniform(-0.3, 0), c.log_uniform(0.25, 2.8)
        decay = np.exp(-np.maximum(c.times - start, 0) / length * c.uniform(0, 5))
        gate = rise(c.times, start - 0.02, start) * (1 - rise(c.times, start + 0.7 * length, start + length))
        return c.rumble(broadband, gate * decay * np.exp(0.7 * c.wobble(0.1)))
    # An impulse that saturates the controls, which then kick back and settle.
    spread = c.log_uniform(0.03, 0.35)
    times = [0.0] + [c.rng.normal(0.5, 0.8) * spread for _ in range(c.count(1, 6))]
    levels = [c.phase()] + [c.log_uniform(0.02, 0.7) * c.phase() for _ in times[1:]]
    settling = c.rumble(
        c.band(c.uniform(12, 35), c.uniform(0.3, 0.7)), c.bell(spread, c.log_uniform(0.06, 0.4))
    )
    return c.pulses(broadband, times, levels) + c.log_uniform(0.05, 0.7) * settling


def _saturated_shelf(c: Canvas) -> Array:
    """A swing so large that scattered light fills everything under a dome."""
    dome = c.log_uniform(90, 450) * c.bell(0, c.uniform(0.35, 0.9)) * np.exp(0.1 * c.wobble(0.25))
    samples = c.blank()
    for frequency in np.geomspace(13, 450, 14):
        envelope = rise(dome, 0.8 * frequency, 1.6 * frequency)
        if envelope.any():
            samples += c.rumble(c.band(frequency, 0.12), envelope) * envelope.max() / frequency
    return samples


def light_modulation(c: Canvas) -> Array:
    """Sharp spikes, with a disturbance below 30 Hz beside them."""
    spread = c.log_uniform(0.012, 0.45)
    times = [0.0] + [c.rng.normal(0, spread) for _ in range(c.count(1, 4) * c.chance(0.6))]
    levels = [c.phase()] + [c.log_uniform(0.15, 0.9) * c.phase() for _ in times[1:]]
    spikes = c.pulses(_spectrum(c, c.log_uniform(30, 300), c.log_uniform(0.2, 0.9)), times, levels)
    side, time, low = (1 if c.chance(0.75) else -1), c.uniform(0, 0.35), c.blank()
    for step in range(c.count(1, 4)):
        hump = c.band(c.uniform(10, 19), c.uniform(0.12, 0.35))
        low += c.scatter(0.4) * 0.7**step * c.pulse(hump, side * time)
        time += c.uniform(0.15, 0.35)
    if c.snr > 35 and c.chance(0.6):
        tail = c.rumble(c.band(c.uniform(15, 30), 0.5), c.bell(side * 0.15, c.uniform(0.08, 0.3)))
        low = unit(low) + tail
    return spikes + max(c.log_uniform(0.15, 1.8), 8 / c.snr) * unit(low)


def helix(c: Canvas) -> Array:
    """Groups of close pairs of faint pulses, whose interference twists like two strands."""
    knot = c.uniform(105, 150)
    spectrum = c.band(c.uniform(40, 90), c.uniform(1.1, 1.7)) * rise(c.frequencies, 14, 32)
    spectrum += c.uniform(0.4, 1.2) * (c.band(knot, 0.1) + 0.7 * c.band(c.uniform(1.8, 2.2) * knot, 0.1))
    spectrum *= 1 - rise(c.frequencies, 300, c.uniform(500, 900))
    centres = [0.0, c.sign() * c.uniform(0.12, 0.25), *c.rng.uniform(-2, 2, c.count(4, 14))]
    times, levels = [], []
    for centre, level in zip(centres, [1, *c.rng.uniform(0.65, 1, len(centres) - 1)], strict=True):
        gap = c.uniform(0.014, 0.038)
        times += [centre - gap / 2, centre + gap / 2]
        levels += [level * c.phase(), level * c.uniform(0.7, 1.1) * c.phase()]
    return c.pulses(spectrum, times, levels)
