"""Generic bursts, each with an hrss of one. Envelopes are ``exp(-t^2 / tau^2)``.

`alpha` is 0 for linear polarisation and 1 or -1 for circular.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from workers.strain.noise import Array
from workers.waveforms.polarisations import Polarisations

RATE = 16384
_TAUS = 5  # the envelope is 1e-11 of its peak there
_DECAYS = 12  # a ring-down is 6e-6 of its peak there
_RINGING = 0.02  # s for which the cut at the top of the band rings


@dataclass(frozen=True)
class SineGaussian:
    frequency: float
    q: float
    alpha: float = 1.0

    def __str__(self) -> str:
        return f"sine-Gaussian, {self.frequency:.0f} Hz, Q {self.q:.0f}"

    def polarisations(self) -> Polarisations:
        tau = self.q / (np.sqrt(2) * np.pi * self.frequency)
        return sweeps(self.frequency, tau, [(1, 0, 0)], alpha=self.alpha)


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

    def polarisations(self, *, rate: int = RATE) -> Polarisations:
        _, envelope = _envelope(self.tau, rate)
        # Long enough that even a narrow band holds many Fourier bins.
        size = fft.next_fast_len(max(len(envelope), int(16 * rate / self.bandwidth)), real=True)
        frequencies = fft.rfftfreq(size, 1 / rate)
        in_band = (frequencies >= self.f_low) & (frequencies < self.f_low + self.bandwidth)
        white = np.random.default_rng(self.seed).standard_normal((2, size))
        plus, cross = fft.irfft(fft.rfft(white) * in_band, size)[:, : len(envelope)] * envelope
        return _elliptical(plus, cross, self.alpha, rate)


def rate_for(highest: float, tau: float) -> int:
    """A sample rate that holds tones up to `highest` Hz, as an envelope of `tau` s broadens them."""
    return max(4096, 2 ** math.ceil(math.log2((highest + 1.3 / tau) / 0.47)))


def sweeps(
    frequency: float,
    tau: float,
    tones: Sequence[tuple[float, float, float]],
    *,
    alpha: float,
    phase: float = 0.0,
    rate: int = RATE,
) -> Polarisations:
    """Linear sweeps under one envelope, with sines for plus and cosines for cross.

    Each of `tones` is an amplitude, the time (s) when it has `frequency` and `phase`, and a slope (Hz/s).
    """
    times, envelope = _envelope(tau, rate)
    plus, cross = np.zeros((2, len(times)))
    for amplitude, start, slope in tones:
        angle = phase + 2 * np.pi * (times - start) * (frequency + slope / 2 * (times - start))
        plus += amplitude * np.sin(angle)
        cross += amplitude * np.cos(angle)
    return _elliptical(plus * envelope, cross * envelope, alpha, rate)


def gaussian(tau: float) -> Polarisations:
    """Plus alone. The hrss of one counts what lies above the band and is left out."""
    half = math.ceil((_TAUS * tau + _RINGING) * RATE)
    frequencies = fft.rfftfreq(fft.next_fast_len(2 * half, real=True), 1 / RATE)
    spectrum = (2 * np.pi * tau**2) ** 0.25 * np.exp(-((np.pi * tau * frequencies) ** 2))
    return _band_limited(np.array([spectrum, 0 * spectrum], complex), frequencies, half)


def ring_down(frequency: float, tau: float, *, alpha: float, phase: float = 0.0) -> Polarisations:
    """From its spectrum, since the sudden start would alias at any rate. The hrss is as for `gaussian`."""
    lead = math.ceil(_RINGING * RATE)
    size = 2 * fft.next_fast_len(lead + math.ceil(_DECAYS * tau * RATE / 2), real=True)
    frequencies = fft.rfftfreq(size, 1 / RATE)
    forward, backward = (
        np.exp(1j * sign * phase) / (1 / tau + 2j * np.pi * (frequencies - sign * frequency))
        for sign in (1, -1)
    )
    plus, cross = (1 + alpha**2) / 2, alpha
    imbalance = (np.exp(2j * phase) / (4 / tau - 8j * np.pi * frequency)).real
    hrss = math.sqrt(plus**2 * (tau / 4 - imbalance) + cross**2 * (tau / 4 + imbalance))
    spectra = np.array([plus * (forward - backward) / 2j, cross * (forward + backward) / 2]) / hrss
    return _band_limited(spectra, frequencies, lead)


def _band_limited(spectra: NDArray[np.complex128], frequencies: Array, lead: int) -> Polarisations:
    """The samples of two Fourier transforms, with time zero `lead` samples in."""
    passed = np.sin(np.pi / 2 * np.minimum((1 - frequencies / (RATE / 2)) / 0.05, 1)) ** 2
    size = round(RATE / frequencies[1])
    plus, cross = np.roll(fft.irfft(spectra * passed, size) * RATE, lead, axis=1)
    return Polarisations(plus, cross, RATE, lead / RATE)


def _envelope(tau: float, rate: int) -> tuple[Array, Array]:
    half = int(np.ceil(_TAUS * tau * rate))
    times = np.arange(-half, half + 1) / rate
    return times, np.exp(-((times / tau) ** 2))


def _elliptical(plus: Array, cross: Array, alpha: float, rate: int) -> Polarisations:
    return Polarisations((1 + alpha**2) / 2 * plus, alpha * cross, rate, len(plus) // 2 / rate).with_hrss(1)
