"""Chunks of strain with glitches at known times, for training a classifier."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workers.spectrograms.settings import WINDOW_SECONDS
from workers.strain.noise import Array, Noise, NoiseCurve, add_at, random_noise_model
from workers.waveforms.glitches.classes import SHAPES, rate_holds
from workers.waveforms.glitches.synthesis import make_glitch

CHUNK_SECONDS = 64
MAX_SHIFT = 1.0  # s by which a window may be moved off its glitch

_STIRRINGS = ("Low_Frequency_Burst", "Low_Frequency_Lines", "Fast_Scattering", "Scattered_Light")
_CLEARANCE = WINDOW_SECONDS / 2 + MAX_SHIFT
_EDGE = 1.0  # s at each end of a chunk that whitening spoils
# Shares of a chunk that glitches may touch before they bias its noise estimate. One class keeps to one band.
_MAX_BUSY = 0.4
_MAX_BUSY_BY_CLASS = 0.1


class Label(NamedTuple):
    """A glitch's loudest tile: seconds from the chunk's start, class, and SNR without noise."""

    time: float
    name: str
    snr: float


def labelled_strain(
    rng: np.random.Generator, classes: Sequence[str], *, rate: int, background: Array | None = None
) -> tuple[Array, list[Label]]:
    """One chunk with as many glitches as fit, taken from `classes` in random order.

    A window within `MAX_SHIFT` of a label shows no other label's glitch.

    Parameters
    ----------
    classes
        A name that is given twice is twice as likely. Those that `rate` cannot hold are left out.
    background
        Real noise at `rate` to add the glitches to, of any length from 8 s; it is not changed.
        By default, 64 s of simulated noise with a random curve.
    """
    if background is None:
        curve = random_noise_model(rng)
        samples = _restless_noise(rng, curve, rate)
    else:
        curve, samples = NoiseCurve.measure(background, rate), np.array(background, dtype=np.float64)
    names = [name for name in classes if rate_holds(name, rate)]
    seconds = len(samples) / rate

    labels: list[Label] = []
    queue: list[str] = []
    busy = dict.fromkeys(names, 0.0)
    last_centre, last_trace = -np.inf, _EDGE
    while names and sum(busy.values()) < _MAX_BUSY:
        queue = queue or [names[index] for index in rng.permutation(len(names))]
        name = queue.pop()
        # People label the clearer examples, and the faintest teach little: take the louder of two.
        snr = max(SHAPES[name].draw_snr(rng) for _ in range(2)) if name in SHAPES else 0
        glitch = make_glitch(name, rng, rate, curve, snr=snr)
        before, after = glitch.centre - glitch.extent[0], glitch.extent[1] - glitch.centre
        earliest = max(last_trace + _CLEARANCE, last_centre + _CLEARANCE + before, _EDGE + before)
        offset = round((earliest + rng.uniform(0, 1) - glitch.centre) * rate)
        centre = offset / rate + glitch.centre
        if centre + max(after, _CLEARANCE) > seconds - _EDGE:
            break
        add_at(samples, glitch.samples, offset)
        labels.append(Label(centre, name, glitch.snr))
        last_centre, last_trace = centre, centre + after
        busy[name] += (before + after) / seconds
        if busy[name] > _MAX_BUSY_BY_CLASS:
            names, queue = ([other for other in each if other != name] for each in (names, queue))
    return samples, labels


def _restless_noise(rng: np.random.Generator, curve: NoiseCurve, rate: int) -> Array:
    """Real noise drifts, and often stirs at low frequency without amounting to a glitch."""
    noise = Noise(curve, rate, (int(rng.integers(2**63)),), drift=rng.uniform(0, 0.2))
    samples = noise.read(0, CHUNK_SECONDS)
    if rng.random() < 0.4:
        for name in rng.choice(_STIRRINGS, rng.integers(3, 12)):
            stirring = make_glitch(name, rng, rate, curve, snr=rng.uniform(2.5, 4.2))
            add_at(samples, stirring.samples, int(rng.integers(len(samples) - len(stirring.samples))))
    return samples
