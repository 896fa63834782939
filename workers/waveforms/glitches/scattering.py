"""Glitches from things that swing: scattered light, and other disturbances at low frequency."""

import numpy as np

from workers.strain.noise import Array
from workers.waveforms.glitches.canvas import Canvas, rise, unit


def scattered_light(c: Canvas) -> Array:
    """Stacked arches, one for each bounce of the light, whose frequency follows the scatterer's speed."""
    apex = c.uniform(19, 28) if c.chance(0.75) else c.log_uniform(14, 55)
    spacing = apex if c.chance(0.25) else apex * c.uniform(0.2, 0.5)
    swing = c.log_uniform(2.8, 7.5)
    speed = np.cos(np.pi * np.clip(c.times / swing, -0.5, 0.5))
    speed *= 1 + c.uniform(0, 0.05) * c.wobble(c.uniform(0.5, 1.2))
    wall = min(c.uniform(16, 21), 0.9 * apex)
    envelope = c.bell(c.rng.normal(0, 0.1), c.log_uniform(0.55, 1.8))
    if c.chance(0.12):
        # A scatterer that also vibrates draws ragged arches.
        speed *= np.exp(c.uniform(0.02, 0.07) * c.wobble(c.uniform(0.1, 0.3)))
    fading, samples = c.uniform(0.25, 0.75), c.blank()
    for bounce in range(c.count(2, 4) if c.chance(0.85) else 1):
        frequency = (apex + bounce * spacing) * speed
        level = fading**bounce * c.scatter(0.3) * np.exp(0.25 * c.wobble(0.5))
        samples += c.tone(frequency, level * envelope * speed**2 * rise(frequency, 0.72 * wall, 1.1 * wall))
    if c.chance(0.6):
        # A slower arch, of which only the part over the seismic wall shows.
        foot = c.tone(
            wall * c.uniform(0.98, 1.15) * speed**0.3, c.bell(c.rng.normal(0, 0.15), c.uniform(0.35, 0.7))
        )
        samples = unit(samples) + c.uniform(0.3, 0.9) * unit(foot)
    if c.chance(0.25):
        samples = unit(samples) + c.uniform(0.06, 0.25) * c.blob(0, c.uniform(11, 14), c.uniform(0.3, 0.6))
    return samples


def fast_scattering(c: Canvas) -> Array:
    """Short arches a few times a second, which swell and fade with the microseism."""
    apex = c.uniform(26, 35) if c.chance(0.8) else c.uniform(20, 50)
    period = c.uniform(0.22, 0.29) if c.chance(0.75) else c.uniform(0.2, 0.7)
    swell, group, returns = c.uniform(1.6, 2.6), c.log_uniform(0.2, 0.8), c.chance(0.55)
    lean, sigma = c.rng.normal(0, 0.2), c.uniform(0.034, 0.05) * (28 / apex) ** 0.5
    if period > 0.4:
        sigma *= c.uniform(1, 2)
    samples = c.blank()
    for step in range(-int(2.2 / period), int(2.2 / period) + 1):
        time = step * period + c.rng.normal(0, 0.015)
        distance = min(abs(time - lean), abs(abs(time) - swell) + 0.1 if returns else np.inf)
        level = min(0.45 * np.exp(-0.5 * (distance / group) ** 2) * c.scatter(0.65), 0.95) if step else 1
        level = min(level, c.uniform(10, 20) / c.snr) if step else level
        frequency = apex * (0.82 + 0.18 * level) * c.scatter(0.03)
        samples += level * c.blob(time, frequency, sigma * c.scatter(0.12), arch=c.uniform(0.04, 0.16))
    wall = apex * c.uniform(0.72, 0.88)
    return c.filtered(samples, rise(c.frequencies, 0.75 * wall, 1.1 * wall))


def low_frequency_burst(c: Canvas) -> Array:
    if c.snr > 30 and c.chance(0.4):
        return _mountain(c)
    frequency, gap = c.log_uniform(10, 17), c.uniform(0.25, 0.8)
    sweeping, others = c.chance(0.2), c.rng.choice([-3, -2, -1, 1, 2, 3], c.count(0, 3), replace=False)
    samples = c.blank()
    for step in (0, *others):
        level = c.uniform(0.25, 0.85) if step else 1
        sigma = c.uniform(0.1, 0.18) if sweeping else c.log_uniform(0.035, 0.1)
        slope = c.rng.normal(-0.12, 0.15) if sweeping else c.rng.normal(0, 0.05)
        time = np.clip(step * gap * c.scatter(0.15), -1.8, 1.8)
        samples += level * c.blob(
            time, frequency * c.scatter(0.1), sigma, slope=slope, arch=c.uniform(0, 0.1)
        )
    return samples


def _mountain(c: Canvas) -> Array:
    """Noise that lasts longer the lower its frequency."""
    summit, width = c.uniform(22, 55), c.uniform(0.25, 0.7)
    return sum(
        (
            (11 / frequency) ** 1.3
            * c.rumble(c.band(frequency, 0.18), c.bell(0, width * (11 / frequency) ** 1.2))
            for frequency in np.geomspace(11, summit, 5)
        ),
        c.blank(),
    )


def low_frequency_lines(c: Canvas) -> Array:
    frequency = c.uniform(10.5, 13) if c.chance(0.5) else c.uniform(12, 21)
    envelope = c.bell(0, c.log_uniform(0.3, 1.2)) * np.exp(c.uniform(0, 0.3) * c.wobble(0.8))
    samples = c.tone(frequency * (1 + c.uniform(0, 0.015) * c.wobble(1)), envelope)
    if c.chance(0.2):
        samples += c.uniform(0.3, 0.7) * c.tone(c.uniform(10.5, 18), c.bell(c.rng.normal(0, 0.6), 0.6))
    return samples


def paired_doves(c: Canvas) -> Array:
    """Two-lobed sweeps that rise and fall in turn, as the beam splitter swings at about 0.4 Hz."""
    frequency, ratio, gap = c.uniform(27, 40), c.uniform(1.5, 2), c.uniform(1.0, 1.5)
    direction, samples = c.sign(), c.blank()
    for step in (-1, 0, 1):
        if step and c.chance(0.2):
            continue
        level = c.uniform(0.5, 0.95) if step else 1
        time, slope = step * gap * c.scatter(0.08), direction * (-1) ** step * c.uniform(0.05, 0.2)
        sigma = c.uniform(0.035, 0.065)
        lower = c.blob(time, frequency * c.scatter(0.06), sigma, slope=slope)
        upper = c.blob(time + 0.2 * slope, frequency * ratio, 0.7 * sigma, slope=slope)
        samples += level * (lower + c.uniform(0.55, 1) * upper)
    return samples


def scratchy(c: Canvas) -> Array:
    """A long, quick train of faint blobs in the middle of the band, which rise as they swell."""
    gap, q = c.log_uniform(0.04, 0.08), c.uniform(4.5, 10)
    swell = c.wobble(c.uniform(0.12, 0.3))
    if c.chance(0.5):
        swell = 0.4 * swell + 3 * abs(np.cos(np.pi * c.times / c.uniform(0.35, 0.65))) - 2
    track = c.log_uniform(75, 200) * np.exp(c.uniform(0.03, 0.22) * swell)
    levels = np.exp(c.uniform(0.08, 0.4) * swell) * c.bell(0, c.log_uniform(1, 3))
    times = np.cumsum(gap * c.rng.lognormal(0, c.uniform(0.1, 0.3), int(4.6 / gap))) - 2.3
    samples = c.blank()
    for time, index in zip(times, c.times.searchsorted(times.clip(max=2.5)), strict=True):
        frequency = track[index] * c.scatter(0.1)
        sigma = q / (2 * np.sqrt(2) * np.pi * frequency)
        samples += levels[index] * c.scatter(0.2) * c.blob(time, frequency, sigma, arch=0.06)
    return samples
