"""What each detector records of a passing wave."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from workers.errors import InputError
from workers.strain.noise import Array, NoiseCurve, add_at
from workers.waveforms.polarisations import Polarisations

_MARGIN = 0.25  # s either side, for the delay and for the anti-alias filter to ring down
_ROLL_OFF = 0.05  # of the Nyquist frequency


@dataclass(frozen=True)
class SkyPosition:
    """Right ascension, declination and polarisation angle, in radians."""

    ra: float
    dec: float
    psi: float


@dataclass(frozen=True)
class Projected:
    """One detector's strain for the whole seconds from GPS `start`, with the GPS time of the peak there."""

    samples: Array
    rate: int
    start: int
    arrival: float

    def snr(self, asd: NoiseCurve) -> float:
        """The optimal SNR in noise with this curve, from 10 Hz up."""
        # At least 8 s, so that the narrow lines are resolved.
        size = max(len(self.samples), 8 * self.rate)
        frequencies = fft.rfftfreq(size, 1 / self.rate)
        whitened = (abs(fft.rfft(self.samples, size)) / asd(frequencies))[frequencies >= 10]
        return float(np.sqrt(4 * np.sum(whitened**2) / (size * self.rate)))


def isotropic_sky(rng: np.random.Generator) -> SkyPosition:
    return SkyPosition(rng.uniform(0, 2 * np.pi), math.asin(rng.uniform(-1, 1)), rng.uniform(0, np.pi))


def project(wave: Polarisations, sky: SkyPosition, gps: float, ifo: str, rate: int) -> Projected:
    """The strain at `rate` of a wave whose peak passes the Earth's centre at `gps`.

    The delay is exact to a fraction of a sample, and what lies above the Nyquist frequency is filtered out.
    """
    import lal

    detector, moment = lal.cached_detector_by_prefix[ifo], lal.LIGOTimeGPS(gps)
    sidereal = lal.GreenwichMeanSiderealTime(moment)
    f_plus, f_cross = lal.ComputeDetAMResponse(detector.response, sky.ra, sky.dec, sky.psi, sidereal)
    delay = lal.TimeDelayFromEarthCenter(detector.location, sky.ra, sky.dec, moment)

    start = math.floor(gps - wave.centre - _MARGIN)
    offset = (gps - start) + delay - wave.centre
    seconds = math.ceil(offset + len(wave.plus) / wave.rate + _MARGIN)
    strain = np.zeros(seconds * wave.rate)
    add_at(strain, f_plus * wave.plus + f_cross * wave.cross, 0)

    nyquist = min(rate, wave.rate) // 2
    frequencies = np.arange(seconds * nyquist + 1) / seconds
    passed = np.sin(np.pi / 2 * np.minimum((1 - frequencies / nyquist) / _ROLL_OFF, 1)) ** 2
    spectrum = fft.rfft(strain)[: len(frequencies)] * passed * np.exp(-2j * np.pi * frequencies * offset)
    return Projected(fft.irfft(spectrum, seconds * rate) * (rate / wave.rate), rate, start, gps + delay)


def project_at_snr(
    wave: Polarisations,
    sky: SkyPosition,
    gps: float,
    curves: Mapping[str, NoiseCurve],
    rate: int,
    network_snr: float,
) -> dict[str, Projected]:
    """Project onto each detector in `curves`, so that their SNRs add in quadrature to `network_snr`."""
    seen = {ifo: project(wave, sky, gps, ifo, rate) for ifo in curves}
    unscaled = math.hypot(*(seen[ifo].snr(curve) for ifo, curve in curves.items()))
    if not unscaled > 0:
        raise InputError("the waveform has no power in the detectors' band")
    return {ifo: replace(one, samples=one.samples * (network_snr / unscaled)) for ifo, one in seen.items()}
