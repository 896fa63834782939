"""The strokes that glitch shapes are drawn with.

Shapes are drawn as they look after whitening, at any amplitude, with their main feature near time zero.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import fft

from workers.strain.noise import Array, NoiseCurve, noise_curves

# Mostly O3, where the shapes of blips were measured.
_REFERENCES = (
    "O1_H1",
    "O2_H1",
    "O2_L1",
    "O3a_H1",
    "O3a_L1",
    "O3a_L1",
    "O3b_H1",
    "O3b_L1",
    "O3b_L1",
    "O3b_V1",
    "O4_L1",
)


@dataclass(frozen=True)
class Canvas:
    """`duration` seconds at `rate` Hz, for a glitch of this `snr` in data that is valid up to `top` Hz."""

    rng: np.random.Generator
    rate: int
    duration: int
    top: float
    snr: float

    @cached_property
    def times(self) -> Array:
        return np.arange(self.duration * self.rate) / self.rate - self.duration / 2

    @cached_property
    def frequencies(self) -> Array:
        """Of the Fourier bins, with the first moved off zero so that logarithms are finite."""
        return np.maximum(fft.rfftfreq(len(self.times), 1 / self.rate), 0.1)

    @cached_property
    def sensitivity(self) -> Array:
        """The smooth whitening filter of a detector picked at random, with a peak of one."""
        curve = _smooth_curve(_REFERENCES[self.rng.integers(len(_REFERENCES))])
        floor = curve.floor(self.frequencies * self.scatter(0.06))
        return floor.min() / floor * rise(self.frequencies, 4, 9)

    def uniform(self, low: float, high: float) -> float:
        return self.rng.uniform(low, high)

    def log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.rng.random()

    def scatter(self, sigma: float) -> float:
        """A log-normal factor."""
        return self.rng.lognormal(0, sigma)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def count(self, fewest: int, most: int) -> int:
        return int(self.rng.integers(fewest, most + 1))

    def sign(self) -> int:
        return 1 if self.chance(0.5) else -1

    def blank(self) -> Array:
        return np.zeros_like(self.times)

    def bell(self, time: float, sigma: float) -> Array:
        """A Gaussian envelope."""
        return np.exp(-0.5 * np.minimum(((self.times - time) / sigma) ** 2, 200))

    def band(self, frequency: float, log_width: float) -> Array:
        """A spectrum that is Gaussian in the logarithm of frequency."""
        return np.exp(-0.5 * np.minimum((np.log(self.frequencies / frequency) / log_width) ** 2, 200))

    def wobble(self, timescale: float) -> Array:
        """A smooth random function of time, with zero mean and unit variance."""
        knots = fft.next_fast_len(int(self.duration / timescale) + 2)
        spectrum = fft.rfft(self.rng.standard_normal(knots))
        return fft.irfft(spectrum, len(self.times)) * len(self.times) / knots

    def tone(self, frequency: Array | float, amplitude: Array) -> Array:
        """A sinusoid of changing frequency (Hz) and amplitude, silenced where it would alias."""
        frequency = np.broadcast_to(frequency, self.times.shape)
        phase = 2 * np.pi * (np.cumsum(frequency) / self.rate + self.rng.random())
        return amplitude * (1 - rise(abs(frequency), 0.46 * self.rate, 0.5 * self.rate)) * np.cos(phase)

    def blob(
        self, time: float, frequency: float, sigma: float, *, slope: float = 0, arch: float = 0
    ) -> Array:
        """A short tone of unit energy, whose log frequency is up by slope - arch after one `sigma`."""
        near = slice(*self.times.searchsorted([time - 5 * sigma, time + 5 * sigma]))
        x = (self.times[near] - time) / sigma
        track = np.minimum(frequency * np.exp(slope * x - arch * x**2), self.rate / 2)
        samples = self.blank()
        samples[near] = np.exp(-0.5 * x**2) * np.cos(
            2 * np.pi * (np.cumsum(track) / self.rate + self.rng.random())
        )
        return samples / np.sqrt(sigma * self.rate * np.sqrt(np.pi) / 2)

    def pulses(self, spectrum: Array, times: list[float], amplitudes: list[complex]) -> Array:
        """Copies of the unit-energy impulse with this spectrum; a complex amplitude turns its phase."""
        train = np.zeros(len(self.times), dtype=complex)
        positions = np.round((np.array(times) + self.duration / 2) * self.rate).astype(int)
        np.add.at(train, positions % len(train), amplitudes)
        filtered = spectrum * fft.fft(train)[: len(spectrum)]
        return fft.irfft(filtered) * np.sqrt(len(spectrum)) / np.linalg.norm(spectrum)

    def pulse(self, spectrum: Array, time: float = 0) -> Array:
        """One impulse of unit energy and random phase."""
        return self.pulses(spectrum, [time], [self.phase()])

    def phase(self) -> complex:
        return np.exp(2j * np.pi * self.rng.random())

    def rumble(self, spectrum: Array, envelope: Array) -> Array:
        """Noise with this spectrum and envelope, of unit energy."""
        return unit(self.filtered(self.rng.standard_normal(len(self.times)) * envelope, spectrum))

    def filtered(self, samples: Array, spectrum: Array) -> Array:
        return fft.irfft(fft.rfft(samples) * spectrum)


@cache
def _smooth_curve(name: str) -> NoiseCurve:
    """Without the bumps of one detector, which would ring in the noise of another."""
    knots = np.geomspace(10, 4096, 200)
    fit = np.polynomial.Polynomial.fit(np.log(knots), np.log(noise_curves()[name].floor(knots)), 7)
    return NoiseCurve(tuple(knots), tuple(np.exp(fit(np.log(knots)))))


def unit(samples: Array) -> Array:
    return samples / np.linalg.norm(samples)


def rise(x: Array, start: float, end: float) -> Array:
    """A smooth step from zero at `start` to one at `end`."""
    part = np.clip((x - start) / (end - start), 0, 1)
    return part**3 * (10 + part * (6 * part - 15))
