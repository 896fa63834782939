"""Seeded white noise with known pulses in it."""

import numpy as np

NOISE_RMS = 1e-21


def white_noise(seconds, rate, seed=0):
    return np.random.default_rng(seed).normal(scale=NOISE_RMS, size=seconds * rate)


def pulse(seconds, rate, *, time, snr, frequency=150.0, q=9.0, phase=0.0, sweep=0.0):
    """A sine-Gaussian with this optimal SNR in `white_noise`; `sweep` is in Hz/s."""
    t = np.arange(seconds * rate) / rate - time
    envelope = np.exp(-((t * np.sqrt(2) * np.pi * frequency / q) ** 2))
    wave = envelope * np.cos(2 * np.pi * (frequency + sweep * t / 2) * t + phase)
    return wave * (snr * NOISE_RMS / np.linalg.norm(wave))
