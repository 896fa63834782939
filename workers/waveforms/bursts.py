"""Generic bursts, each with an hrss of one. Envelopes are ``exp(-t^2 / tau^2)``."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from workers.strain.noise import Array
from workers.waveforms.polarisations import Polarisations

RATE = 16384
_TAUS = 5  # the envelope is 1e-11 of its peak there


@dataclass(frozen=True)
class SineGaussian:
    """`alpha` is 0 for linear polarisation and 1 for circular."""

    frequency: float
    q: float
    alpha: float = 1.0

    def __str__(self) -> str:
        return f"sine-Gaussian, {self.frequency:.0f} Hz, Q {self.q:.0f}"

    def polarisations(self) -> Polarisations:
        times, envelope = _envelope(self.q / (np.sqrt(2) * np.pi * self.frequency))
        phase = 2 * np.pi * self.frequency * times
        return _elliptical(envelope * np.sin(phase), envelope * np.cos(phase), self.alpha)


@dataclass(frozen=True)
class WhiteNoiseBurst:
    """Two independent series, flat from `f_low` to `f_low + bandwidth`, under an envelope of `tau` s."""

    f_low: float
    bandwidth: float
    tau: float
    seed: int
    alpha: float = 1.0

    def __str__(self) -> str:
        band = f"{self.f_low:.0f} to {self.f_low + self.bandwidth:.0f} Hz"
        return f"white-noise burst, {band}, {1000 * self.tau:.0f} ms"

    def polarisations(self) -> Polarisations:
        _, envelope = _envelope(self.tau)
        # Long enough that even a narrow band holds many Fourier bins.
        size = fft.next_fast_len(max(len(envelope), int(16 * RATE / self.bandwidth)), real=True)
        frequencies = fft.rfftfreq(size, 1 / RATE)
        in_band = (frequencies >= self.f_low) & (frequencies < self.f_low + self.bandwidth)
        white = np.random.default_rng(self.seed).standard_normal((2, size))
        plus, cross = fft.irfft(fft.rfft(white) * in_band, size)[:, : len(envelope)] * envelope
        return _elliptical(plus, cross, self.alpha)


def _envelope(tau: float) -> tuple[Array, Array]:
    half = int(np.ceil(_TAUS * tau * RATE))
    times = np.arange(-half, half + 1) / RATE
    return times, np.exp(-((times / tau) ** 2))


def _elliptical(plus: Array, cross: Array, alpha: float) -> Polarisations:
    return Polarisations((1 + alpha**2) / 2 * plus, alpha * cross, RATE, len(plus) // 2 / RATE).with_hrss(1)
