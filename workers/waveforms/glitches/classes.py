"""Gravity Spy's classes: how each is drawn, how loud it is and how common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from workers.errors import InputError
from workers.strain.noise import Array
from workers.waveforms.glitches import blips, others, scattering, tones
from workers.waveforms.glitches.canvas import Canvas

NO_GLITCH = "No_Glitch"
THRESHOLD_SNR = 7.5


@dataclass(frozen=True)
class PowerLaw:
    """SNRs between two bounds, of which the number above any value falls as its power `-index`."""

    low: float
    high: float
    index: float

    def __call__(self, rng: np.random.Generator) -> float:
        return rng.uniform(self.high**-self.index, self.low**-self.index) ** (-1 / self.index)


@dataclass(frozen=True)
class GlitchClass:
    shape: Callable[[Canvas], Array]
    draw_snr: Callable[[np.random.Generator], float]
    share: float  # of a detector's glitches above THRESHOLD_SNR
    duration: int = 8  # s of canvas
    canvas_rate: int = 8192  # Hz; more would add nothing
    lowest_rate: int = 1024  # Hz; of data that can hold it
    only_loud: bool = False  # a faint one would belong to another class

    def draw_snr_above_threshold(self, rng: np.random.Generator) -> float:
        """`draw_snr` can be lower, since a long glitch is plain to see even when all its tiles are faint."""
        while (snr := self.draw_snr(rng)) < THRESHOLD_SNR:
            pass
        return snr


def _fitted(name: str, share: float) -> GlitchClass:
    def draw_snr(rng: np.random.Generator) -> float:
        return float(blips.fitted_parameters(name, rng, 1)[0, 2])

    return GlitchClass(partial(blips.fitted_blip, name), draw_snr, share, duration=4)


SHAPES = {
    "1080Lines": GlitchClass(tones.lines_1080, PowerLaw(6.5, 16, 5), 0.005, lowest_rate=4096),
    "1400Ripples": GlitchClass(
        tones.ripples_1400, PowerLaw(7.5, 30, 3.5), 0.01, duration=4, lowest_rate=4096
    ),
    "Air_Compressor": GlitchClass(
        tones.air_compressor, PowerLaw(7.5, 35, 2.5), 0.01, duration=4, canvas_rate=512
    ),
    "Blip": _fitted("Blip", 0.2),
    "Blip_Low_Frequency": _fitted("Blip_Low_Frequency", 0.13),
    "Chirp": GlitchClass(others.chirp, PowerLaw(7.5, 60, 2.2), 0, canvas_rate=4096),
    "Extremely_Loud": GlitchClass(blips.extremely_loud, PowerLaw(250, 10_000, 1), 0.025, only_loud=True),
    "Fast_Scattering": GlitchClass(scattering.fast_scattering, PowerLaw(8, 80, 1.4), 0.11, canvas_rate=512),
    "Helix": GlitchClass(blips.helix, PowerLaw(6.5, 25, 4), 0.005, canvas_rate=2048),
    "Koi_Fish": GlitchClass(blips.koi_fish, PowerLaw(35, 700, 0.9), 0.06, only_loud=True),
    "Light_Modulation": GlitchClass(blips.light_modulation, PowerLaw(10, 300, 0.8), 0.01, only_loud=True),
    "Low_Frequency_Burst": GlitchClass(
        scattering.low_frequency_burst, PowerLaw(8, 200, 1.1), 0.04, canvas_rate=512
    ),
    "Low_Frequency_Lines": GlitchClass(
        scattering.low_frequency_lines, PowerLaw(7.5, 60, 2.2), 0.03, canvas_rate=512
    ),
    "None_of_the_Above": GlitchClass(others.none_of_the_above, PowerLaw(8, 80, 2), 0.015, canvas_rate=4096),
    "Paired_Doves": GlitchClass(scattering.paired_doves, PowerLaw(9, 70, 1.6), 0.005, canvas_rate=512),
    "Power_Line": GlitchClass(tones.power_line, PowerLaw(7.5, 100, 2.4), 0.015, duration=4, canvas_rate=512),
    "Repeating_Blips": GlitchClass(blips.repeating_blips, PowerLaw(8.5, 70, 1.9), 0.015),
    "Scattered_Light": GlitchClass(scattering.scattered_light, PowerLaw(9, 120, 1), 0.09, canvas_rate=1024),
    "Scratchy": GlitchClass(scattering.scratchy, PowerLaw(6.2, 50, 3.8), 0.01, canvas_rate=1024),
    "Tomte": _fitted("Tomte", 0.17),
    "Violin_Mode": GlitchClass(tones.violin_mode, PowerLaw(7.5, 50, 2.8), 0.01, lowest_rate=2048),
    "Wandering_Line": GlitchClass(tones.wandering_line, PowerLaw(6, 30, 4), 0.005, lowest_rate=2048),
    "Whistle": GlitchClass(tones.whistle, PowerLaw(5.5, 80, 1.9), 0.03, duration=4, lowest_rate=2048),
}
GLITCH_CLASSES = tuple(sorted([*SHAPES, NO_GLITCH]))


def rate_holds(name: str, rate: int) -> bool:
    """Whether data at this sample rate can show the class."""
    if name not in GLITCH_CLASSES:
        raise InputError(f"the simulator has no glitch class {name!r}")
    return name == NO_GLITCH or rate >= SHAPES[name].lowest_rate
