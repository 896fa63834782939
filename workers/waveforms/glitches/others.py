"""The two classes that are no instrumental family: mergers, and whatever fits nowhere else."""

import numpy as np
from scipy import fft

from workers.strain.noise import Array, add_at
from workers.waveforms.glitches.canvas import Canvas, unit
from workers.waveforms.mergers import random_merger


def chirp(c: Canvas) -> Array:
    """A black-hole merger light enough that its sweep shows."""
    wave = random_merger(c.rng, total_mass=(12, 50) if c.chance(0.4) else (45, 95)).polarisations(longest=2.5)
    angle, strain = c.uniform(0, 2 * np.pi), np.zeros(c.duration * wave.rate)
    seen = np.cos(angle) * wave.plus + np.sin(angle) * wave.cross
    add_at(strain, seen, round((c.duration / 2 - wave.centre) * wave.rate))
    return fft.irfft(fft.rfft(strain)[: len(c.frequencies)] * c.sensitivity)


def none_of_the_above(c: Canvas) -> Array:
    """A jumble of unrelated features."""
    strokes = (_patch, _patch, _stacks, _bars, _squiggle, _specks)
    spread = c.log_uniform(0.05, 0.6)
    samples = c.blank()
    for index in range(c.count(2, 4)):
        stroke = strokes[c.rng.integers(len(strokes))]
        time = np.clip(c.rng.normal(0, spread), -1, 1) if index else 0
        samples += c.scatter(0.3) * unit(stroke(c, time))
    return samples


def _pitch(c: Canvas, lowest: float) -> float:
    return c.log_uniform(lowest, min(900, 0.7 * c.top))


def _patch(c: Canvas, time: float) -> Array:
    envelope = c.bell(time, c.log_uniform(0.02, 0.4)) * np.exp(0.6 * c.wobble(0.06))
    return c.rumble(c.band(_pitch(c, 25), c.log_uniform(0.1, 0.6)), envelope)


def _stacks(c: Canvas, time: float) -> Array:
    """Knocks on something with several resonances."""
    lowest = c.log_uniform(50, 160)
    resonances = (c.scatter(0.5) * c.band(lowest * c.log_uniform(1, 5), 0.05) for _ in range(c.count(3, 7)))
    times = [time, *(time + c.rng.uniform(-0.8, 0.8, c.count(0, 5)))]
    return c.pulses(sum(resonances, c.band(lowest, 0.08)), times, [c.scatter(0.4) * c.phase() for _ in times])


def _bars(c: Canvas, time: float) -> Array:
    return c.rumble(c.band(c.log_uniform(13, 45), 0.15), c.bell(time, c.uniform(0.3, 0.7)))


def _squiggle(c: Canvas, time: float) -> Array:
    sigma = c.log_uniform(0.04, 0.35)
    return c.tone(_pitch(c, 35) * np.exp(c.uniform(0.1, 0.4) * c.wobble(0.8 * sigma)), c.bell(time, sigma))


def _specks(c: Canvas, time: float) -> Array:
    middle, spread, samples = _pitch(c, 40), c.log_uniform(0.03, 0.4), c.blank()
    for _ in range(c.count(2, 8)):
        frequency = min(middle * c.scatter(0.6), 0.8 * c.top)
        sigma = min(c.log_uniform(5, 30) / (2 * np.pi * frequency), 0.2)
        samples += c.scatter(0.3) * c.blob(
            time + c.rng.normal(0, spread), frequency, sigma, slope=c.rng.normal(0, 0.1)
        )
    return samples
