"""Simulated glitches, drawn by the search's own spectrogram code."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.networks.checkpoints import checkpoint_path, kept_events
from workers.networks.events import STRIP_SECONDS, Events, Part, part_by_class
from workers.networks.progress import Reporter
from workers.networks.real_noise import RealNoise
from workers.networks.sampling import QUIET_WEIGHT
from workers.networks.scores import NO_GLITCH
from workers.networks.settings import TrainingSettings
from workers.networks.strips import draw_strips
from workers.spectrograms.settings import ViewSettings
from workers.waveforms.glitches.classes import rate_holds
from workers.waveforms.training_strain import labelled_strain

_BLOCK = 50  # events of each class between checkpoints
_RATES = (1024, 2048, 4096, 8192)  # whitening turns 16384 Hz into 8192 Hz
_RATE_CHANCES = (0.1, 0.1, 0.5, 0.3)
_REAL_NOISE_CHANCE = 0.1
_SHORT_CHANCE = 0.3  # of a quiet chunk; a short one has a rougher spectrum and so a rougher picture
_LOUDEST_QUIET_SNR = 6.5


def simulated_events(
    names: Sequence[str],
    settings: TrainingSettings,
    views: ViewSettings,
    noise: RealNoise,
    *,
    checkpoints: Path,
    report: Reporter,
) -> Events:
    """`settings.simulated_events` of each class, and several times as many of No_Glitch."""
    blocks, total = [], settings.simulated_events
    for start in range(0, total, _BLOCK):
        count = min(_BLOCK, total - start)
        path = checkpoint_path(
            checkpoints, "simulated", names, count, start, settings.seed, views, noise.spans
        )
        on_chunk = partial(
            report, "pictures", start / total, f"Simulating glitches: {start} of {total} a class"
        )
        rng = np.random.default_rng([settings.seed, start])
        blocks.append(kept_events(path, partial(_block, names, count, views, noise, rng, on_chunk)))
    return Events.concatenate(blocks)


def _block(
    names: Sequence[str],
    count: int,
    views: ViewSettings,
    noise: RealNoise,
    rng: np.random.Generator,
    on_chunk: Callable[[], None],
) -> Events:
    """Classes share chunks, so that what one does to the noise estimate is no clue to it."""
    wanted = Counter({name: count * (QUIET_WEIGHT if name == NO_GLITCH else 1) for name in names})
    strips, labels, on_real_noise = [], [], []
    while pool := list(+wanted):
        on_chunk()
        background = noise.draw(rng) if noise.spans and rng.random() < _REAL_NOISE_CHANCE else None
        rate = background.rate if background else int(rng.choice(_RATES, p=_RATE_CHANCES))
        if not any(rate_holds(name, rate) for name in pool):
            continue
        samples, glitches = labelled_strain(
            rng, pool, rate=rate, background=background.samples if background else None
        )
        if pool == [NO_GLITCH] and rng.random() < _SHORT_CHANCE:
            samples = samples[: int(rng.integers(8, 33)) * rate]
            glitches = [each for each in glitches if each.time < len(samples) / rate - STRIP_SECONDS / 2]
        if not glitches:
            continue
        drawn, peak_snr = draw_strips(samples, rate, [each.time for each in glitches], views)
        for glitch, strip, snr in zip(glitches, drawn, peak_snr, strict=True):
            # Real noise has glitches of its own.
            if wanted[glitch.name] and (glitch.name != NO_GLITCH or snr < _LOUDEST_QUIET_SNR):
                wanted[glitch.name] -= 1
                strips.append(strip)
                labels.append(glitch.name)
                on_real_noise.append(background is not None)
    return _split(np.array(strips), np.array(labels), np.array(on_real_noise), rng)


def _split(
    strips: NDArray[np.uint8],
    labels: NDArray[np.str_],
    on_real_noise: NDArray[np.bool_],
    rng: np.random.Generator,
) -> Events:
    """Real noise is used many times over, so it stays out of the validation and test parts."""
    parts = np.full(len(labels), Part.TRAIN, dtype=np.int8)
    parts[~on_real_noise] = part_by_class(labels[~on_real_noise], rng)
    return Events(strips, labels, parts, np.ones(len(labels), dtype=bool))
