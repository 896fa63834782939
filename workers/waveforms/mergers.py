"""Black-hole mergers, from LALSimulation's IMRPhenomPv2."""

from dataclasses import dataclass

import numpy as np

from workers.waveforms.polarisations import Polarisations

Spin = tuple[float, float, float]

_F_LOW = 15.0
_F_REFERENCE = 20.0
_FADE_IN = 0.5  # s


@dataclass(frozen=True)
class Merger:
    """Masses are solar masses as the detector sees them, angles radians, and the distance Mpc."""

    mass1: float
    mass2: float
    spin1: Spin = (0, 0, 0)
    spin2: Spin = (0, 0, 0)
    inclination: float = 0.0
    phase: float = 0.0
    distance: float = 1000.0

    def __str__(self) -> str:
        return f"merger, {self.mass1:.0f} + {self.mass2:.0f} solar masses"

    def polarisations(self, *, longest: float = 8.0) -> Polarisations:
        """The wave from 15 Hz, or from `longest` seconds before its peak if that is later."""
        import lal
        import lalsimulation

        masses = (self.mass1 * lal.MSUN_SI, self.mass2 * lal.MSUN_SI)
        f_low = max(_F_LOW, lalsimulation.SimInspiralChirpStartFrequencyBound(1.5 * longest, *masses))
        # The model ends at 0.2 / M, which is under 2048 Hz from 20 solar masses up.
        rate = 4096 if self.mass1 + self.mass2 >= 20 else 16384
        orbit = (self.distance * 1e6 * lal.PC_SI, self.inclination, self.phase, 0, 0, 0)
        sampling = (1 / rate, f_low, _F_REFERENCE)
        series = lalsimulation.SimInspiralTD(
            *masses, *self.spin1, *self.spin2, *orbit, *sampling, None, lalsimulation.IMRPhenomPv2
        )
        both = np.array([one.data.data for one in series])
        peak = int(np.hypot(*both).argmax())
        first = max(0, peak - int(longest * rate))
        both = both[:, first:]
        if first:
            fade = int(_FADE_IN * rate)
            both[:, :fade] *= np.sin(np.pi / 2 * np.arange(fade) / fade) ** 2
        return Polarisations(both[0], both[1], rate, (peak - first) / rate)


def random_merger(rng: np.random.Generator, *, total_mass: tuple[float, float]) -> Merger:
    """Log-uniform in total mass, with mass ratios to 4, and isotropic in orientation and in spins to 0.8."""
    total, ratio = np.exp(rng.uniform(*np.log(total_mass))), rng.uniform(0.25, 1)
    directions = rng.standard_normal((2, 3))
    spins = directions / np.linalg.norm(directions, axis=1, keepdims=True) * rng.uniform(0, 0.8, (2, 1))
    spin1, spin2 = (tuple(spin) for spin in spins.tolist())
    inclination, phase = np.arccos(rng.uniform(-1, 1)), rng.uniform(0, 2 * np.pi)
    return Merger(total / (1 + ratio), total * ratio / (1 + ratio), spin1, spin2, inclination, phase)
