"""A simulation's output, made ready for injection as in section 6.2 of the first paper."""

import math

import numpy as np
from scipy import interpolate, signal

from workers.errors import InputError
from workers.strain.noise import Array
from workers.waveforms.bursts import RATE
from workers.waveforms.polarisations import Polarisations

HIGH_PASS = 11.0  # Hz
TUKEY_ALPHA = 0.08
LONGEST_TAPER = 0.04  # s at each end, which is the paper's for a waveform of 1 s
MIN_SAMPLES = 16
MAX_DURATION = 30.0
MIN_DURATION = 0.002
LONGEST_STEP = 0.02

_FINEST_RATE = 2**18
_OVERSAMPLING = 4


def prepare(times: Array, strain: Array) -> Polarisations:
    """Resample, high-pass and taper.

    Parameters
    ----------
    times
        (n,) seconds, evenly spaced or not. Where one is repeated, as at a restart, the last sample counts.
    strain
        (2, n) plus and cross.
    """
    steps = np.diff(times)
    if (steps < 0).any():
        row = int(np.argmax(steps < 0))
        raise InputError(
            f"the time goes back from {times[row]:g} to {times[row + 1]:g} s at sample {row + 2}"
        )
    kept = np.append(steps > 0, True)[: len(times)]
    if kept.sum() < 0.9 * len(times):
        raise InputError("over a tenth of the times are repeats; write them with more digits")
    times, strain = times[kept], strain[:, kept]
    _check_sampling(times)

    scale = abs(strain).max()
    if not np.ptp(strain, axis=1).any():
        raise InputError("the strain is constant")
    even = _resample(times - times[0], strain / scale)
    filtered = signal.sosfiltfilt(
        signal.butter(4, HIGH_PASS, "highpass", fs=RATE, output="sos"),
        even,
        padlen=min(even.shape[1] - 1, RATE // 2),
    )
    size = filtered.shape[1]
    tapered = filtered * signal.windows.tukey(size, min(TUKEY_ALPHA, 2 * LONGEST_TAPER * RATE / size))
    if np.sum(tapered**2) < np.sum(filtered**2) / 2:
        raise InputError("most of the signal lies at an end, where it is tapered away; pad it with zeros")
    return Polarisations(tapered[0], tapered[1], RATE, int(np.hypot(*tapered).argmax()) / RATE).times(scale)


def _check_sampling(times: Array) -> None:
    if len(times) < MIN_SAMPLES:
        raise InputError(f"it has {len(times)} samples, and a waveform needs {MIN_SAMPLES}")
    duration = times[-1] - times[0]
    if not MIN_DURATION <= duration <= MAX_DURATION:
        raise InputError(
            f"it lasts {duration:g} s, and a waveform may last {MIN_DURATION:g} to {MAX_DURATION:g} s; "
            "check the unit of time"
        )
    widest = int(np.diff(times).argmax())
    if times[widest + 1] - times[widest] > LONGEST_STEP:
        raise InputError(
            f"it has no sample from {times[widest]:g} to {times[widest + 1]:g} s, and steps may be "
            f"{LONGEST_STEP:g} s at most; check the unit of time"
        )


def _resample(times: Array, strain: Array) -> Array:
    """Interpolate onto a grid finer than the samples, then filter and decimate, so that nothing aliases."""
    duration, step = times[-1], float(np.median(np.diff(times)))
    regular = np.linspace(0, duration, len(times))
    if step > 1 / (2 * RATE) and abs(times - regular).max() < 0.1 * step:
        # A spline alone would weaken what lies near the samples' own Nyquist frequency.
        times = np.linspace(0, duration, _OVERSAMPLING * (len(times) - 1) + 1)
        taps = signal.firwin(48 * _OVERSAMPLING + 1, 1 / _OVERSAMPLING, window=("kaiser", 8))
        strain = signal.resample_poly(strain, _OVERSAMPLING, 1, axis=1, window=taps, padtype="line")
        strain = strain[:, : len(times)]
    rate = min(max(2 ** math.ceil(math.log2(1.5 / step)), RATE), _FINEST_RATE)
    grid = np.arange(int(duration * rate) + 1) / rate
    fine = interpolate.CubicSpline(times, strain, axis=1)(grid)
    if abs(fine).max() > 1.5 * abs(strain).max():  # a spline swings wide between very unequal steps
        fine = interpolate.PchipInterpolator(times, strain, axis=1)(grid)
    return signal.resample_poly(fine, 1, rate // RATE, axis=1, window=("kaiser", 9), padtype="line")
