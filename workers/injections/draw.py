"""Which injections a campaign makes. Each round follows from the seed and the rounds before it."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from workers.injections.efficiency import efficiency, is_found
from workers.injections.families import Merger, MergerRange, Waveform
from workers.injections.generate import at_snr_one
from workers.injections.results import Measured
from workers.injections.settings import AMPLITUDE_LIMITS, Injection, InjectionSettings
from workers.strain.noise import Array
from workers.waveforms.projection import isotropic_sky

FIRST_ROUND_SNRS = (3.0, 150.0)  # typical ones in O2 noise; wide enough for any other run's
LOUDEST_SNR = 3000.0

_ROUND_ENDS = {1: (0, 1), 2: (0, 0.4, 1), 3: (0, 0.25, 0.6, 1)}
# Later rounds put these running shares of their injections below these multiples of the 50% point.
_SHARES = (0, 0.55, 0.85, 1)
_MULTIPLES = {"snr": (0.75, 1.3, 2.2, 10), "hrss": (0.6, 1.6, 4.5, 15), "distance": (0.6, 1.6, 5, 15)}
_LEAP = 20.0  # how far a round moves on when the 50% point lay beyond the last


def draw_round(settings: InjectionSettings, round: int, earlier: Sequence[Measured]) -> list[Injection]:
    """The injections of one round, counted from 0, given the results of all rounds before it."""
    if settings.listed:
        return list(settings.listed)
    first, last = (int(share * settings.count) for share in _ROUND_ENDS[settings.rounds][round : round + 2])
    results = defaultdict(list)
    for measured in earlier:
        results[measured.waveform].append(measured)
    injections = []
    for index, waveform in enumerate(settings.waveforms):
        # Keyed by label, so that adding a waveform leaves the draws of the others as they were.
        key = int.from_bytes(hashlib.sha256(waveform.label.encode()).digest()[:8])
        rng = np.random.default_rng((*divmod(settings.seed, 2**32), round, key))
        if settings.values:
            values = np.resize(settings.values, settings.count)
        else:
            spread = (np.arange(last - first) + rng.random(last - first)) / (last - first)
            values = _adaptive(settings, waveform, results[waveform.label] if round else [], spread)
        injections += [
            _oriented(rng, number, waveform, settings, value)
            for number, value in enumerate(values.tolist(), index * settings.count + first)
        ]
    return injections


def _oriented(
    rng: np.random.Generator, number: int, waveform: Waveform, settings: InjectionSettings, value: float
) -> Injection:
    sky, orbits = isotropic_sky(rng), isinstance(waveform, Merger | MergerRange)
    return Injection(
        number=number,
        waveform=waveform,
        seed=int(rng.integers(2**31)),
        ra=sky.ra,
        dec=sky.dec,
        psi=sky.psi,
        alpha=rng.uniform(-1 if orbits else 0, 1),
        phase=rng.uniform(0, 2 * np.pi) if orbits else 0,
        amplitude=settings.amplitude,
        value=value,
    )


def _adaptive(
    settings: InjectionSettings, waveform: Waveform, earlier: list[Measured], spread: Array
) -> Array:
    """Amplitudes for `spread`, which runs from 0 to 1. Loudness is log amplitude, or minus log distance."""
    axis = settings.amplitude
    direction = -1 if axis == "distance" else 1
    if earlier:
        loudness = _closer(settings, earlier, spread, direction)
    else:
        hrss, distance = (1.0, None) if axis == "snr" else at_snr_one(waveform)
        unit = math.log(distance if distance and axis == "distance" else hrss)
        loudness = direction * unit + np.interp(spread, (0, 1), np.log(FIRST_ROUND_SNRS))
    return np.clip(np.exp(direction * loudness), *AMPLITUDE_LIMITS[axis])


def _closer(settings: InjectionSettings, earlier: list[Measured], spread: Array, direction: int) -> Array:
    axis, curve = settings.amplitude, efficiency(earlier, settings.far, settings.amplitude)
    tried = direction * np.log([max(getattr(one, axis), AMPLITUDE_LIMITS[axis][0]) for one in earlier])
    found = np.array([is_found(one, settings.far) for one in earlier])
    leap = math.log(_LEAP)
    if curve.fit is not None and min(found.sum(), (~found).sum()) >= 2:
        centre = direction * math.log(curve.half.value if curve.half else curve.fit.midpoint)
        return centre + np.interp(spread, _SHARES, np.log(_MULTIPLES[axis]))
    if found.mean() > 0.5:
        return np.interp(spread, (0, 1), (tried.min() - leap, tried.min() + 1))
    # Past an SNR that nothing should miss, more amplitude teaches nothing.
    snrs = np.log([max(one.snr, 1e-9) for one in earlier])
    top = min(tried.max() + leap, np.median(tried - snrs) + math.log(LOUDEST_SNR))
    return np.interp(spread, (0, 1), (top - leap - 1, top))
