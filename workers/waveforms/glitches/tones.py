"""Glitches that are narrow in frequency: excited lines, and beat notes that sweep through the band."""

import numpy as np

from workers.strain.noise import Array
from workers.waveforms.glitches.canvas import Canvas, rise


def whistle(c: Canvas) -> Array:
    """The beat of two drifting radio-frequency oscillators: a W, a V or a U."""
    style, t = c.rng.random(), c.times
    if style < 0.55:
        apex = c.log_uniform(300, 2200) if style < 0.42 else c.log_uniform(2000, 9000)
        half_width = c.log_uniform(0.06, 0.25) * (apex / 800) ** 0.4
        beat = apex * (1 - (t / half_width) ** 2 * (1 + c.uniform(-0.3, 0.3) * np.tanh(t)))
    elif style < 0.77:
        beat = c.log_uniform(8e3, 2e5) * t * np.exp(c.uniform(-1, 1) * t)
    else:
        beat = c.log_uniform(300, 0.9 * c.top) + 1000 * (t / c.log_uniform(0.08, 0.7)) ** 2
        beat *= 1 + c.uniform(0, 0.08) * c.wobble(0.25)
    frequency = abs(beat)
    coupling = rise(frequency, 20, c.uniform(60, 160)) * (1 + frequency / 500) ** c.uniform(-0.8, 0.4)
    return c.tone(beat, coupling * np.exp(0.12 * c.wobble(0.05)))


def wandering_line(c: Canvas) -> Array:
    centre, style = c.log_uniform(0.25 * c.top, 0.85 * c.top), c.rng.random()
    envelope = c.bell(0, c.uniform(1.2, 3)) * np.exp(0.2 * c.wobble(0.15))
    if style < 0.5:
        # Level stretches, which begin and end with a hook as the line drops away.
        centre = c.uniform(0.5, 0.8) * c.top
        drop = np.maximum(c.wobble(c.log_uniform(0.035, 0.15)) - c.uniform(-0.6, 0.4), 0) ** 2
        log_shift = 0.02 * c.wobble(0.06) - c.uniform(0.5, 1.5) * drop
        envelope *= np.exp(-2 * drop)
    elif style < 0.75:
        log_shift = c.uniform(0.15, 0.35) * c.wobble(c.log_uniform(0.02, 0.07)) + 0.2 * c.wobble(0.4) - 0.5
    else:
        log_shift = c.uniform(0.04, 0.25) * c.wobble(c.log_uniform(0.25, 1)) + 0.01 * c.wobble(0.05)
    return c.tone(centre * np.exp(log_shift), envelope)


def air_compressor(c: Canvas) -> Array:
    samples = c.blob(0, c.uniform(45, 53), c.log_uniform(0.04, 0.11), slope=c.rng.normal(0, 0.015))
    if c.chance(0.3):
        samples += c.uniform(2, 4) / c.snr * c.blob(c.rng.normal(0, 0.04), c.uniform(22, 40), 0.07)
    return samples


def power_line(c: Canvas) -> Array:
    frequency, sigma = c.uniform(59, 63), c.log_uniform(0.07, 0.25)
    samples = c.blob(0, frequency, sigma, slope=c.rng.normal(0, 0.01))
    if c.chance(0.25):
        samples += c.uniform(0.1, 0.4) * c.blob(0, 60 * c.count(2, 3), sigma)
    return samples


def violin_mode(c: Canvas) -> Array:
    """Brief excitations either side of the suspension fibres' resonances, near multiples of 500 Hz."""
    fundamental = c.uniform(497, 515)
    harmonics = np.arange(1, 1 + min(3, int(c.top / 540)))
    levels = c.rng.uniform(0.3, 1, len(harmonics)) * (c.rng.random(len(harmonics)) < 0.7)
    levels[c.rng.integers(min(2, len(harmonics)))] = 1
    samples, kick = c.blank(), c.uniform(0.25, 0.6) * c.chance(0.6)
    for time in (0, *c.rng.uniform(-1.6, 1.6, c.count(0, 4))):
        loudness, sigma = (c.uniform(0.35, 0.85) if time else 1), c.log_uniform(0.009, 0.025)
        for harmonic, level in zip(harmonics, levels, strict=True):
            for side in (-1, 1):
                frequency = harmonic * fundamental + side * c.uniform(22, 42)
                samples += loudness * level * c.scatter(0.2) * c.blob(time, frequency, sigma)
        samples += loudness * kick * c.pulse(c.band(c.log_uniform(60, 160), 0.25), time) * 2
    return samples


def lines_1080(c: Canvas) -> Array:
    """A string of dots."""
    frequency, samples = c.uniform(1065, 1095), c.blank()
    for time in (0, *c.rng.uniform(-2, 2, c.count(30, 120))):
        level = c.uniform(0.3, 0.8) if time else 1
        samples += level * c.blob(time, frequency + c.rng.normal(0, 6), c.log_uniform(0.006, 0.025))
    return samples


def ripples_1400(c: Canvas) -> Array:
    frequency = c.uniform(1380, 1620) * (1 + c.uniform(0.002, 0.015) * c.wobble(0.015))
    envelope = c.bell(0, c.log_uniform(0.008, 0.035))
    if c.chance(0.25):
        envelope += c.uniform(0.4, 0.9) * c.bell(c.rng.normal(0, 0.25), c.log_uniform(0.008, 0.03))
    return c.tone(frequency, envelope)
