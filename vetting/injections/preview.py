"""What a campaign would cost, and what one of its waveforms looks like, before anything is stored."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.files import File
from numpy.typing import NDArray

from gwweb.accounts.models import User
from searches.injections.checks import InjectionPlan
from searches.injections.submit import preview_injections
from vetting.spectrograms import Spectrogram, fitting_duration, spectrogram_of
from workers.injections.families import Waveform

IFO, CURVE = "H1", "O2"
GPS = 1_186_000_904.0
NOISE_SECONDS = 32
SHOWN_SNR = 20
REACH_SNR = 12
MOST_HRSS = 1e-18  # a waveform that needs more shows only its leakage into the band
DRAWN_SAMPLES = 3000


@dataclass(frozen=True)
class Example:
    """One draw of a waveform, as loud as its picture needs."""

    label: str
    times: NDArray  # s from the peak
    plus: NDArray  # over the peak strain
    cross: NDArray
    spectrogram: Spectrogram | None  # None for a waveform outside the band
    snr: float
    hrss: float | None  # that typically gives a network SNR of 12; None if it is not well inside the band
    distance: float | None  # kpc, likewise
    ifo: str = IFO
    curve: str = CURVE


@dataclass(frozen=True)
class Preview:
    injections: int
    seconds: float
    warnings: Sequence[str]
    f_low: float
    f_high: float
    rate: int
    waveforms: list[str]
    example: Example


def previewed(user: User, options: Mapping[str, Any], uploads: Sequence[File], *, shown: str = "") -> Preview:
    """`shown` is the label of the waveform to draw; by default the first."""
    with preview_injections(user, options, uploads=uploads) as plan:
        waveforms = {waveform.label: waveform for waveform in plan.settings.injected_waveforms}
        example = _example(waveforms.get(shown) or next(iter(waveforms.values())), plan)
    return Preview(
        plan.injections,
        plan.seconds,
        plan.warnings,
        plan.f_low,
        plan.f_high,
        plan.rate,
        [*waveforms],
        example,
    )


def _example(waveform: Waveform, plan: InjectionPlan) -> Example:
    # These load SciPy.
    from workers.injections import generate
    from workers.spectrograms.conditioning import whiten
    from workers.spectrograms.snippets import cut_snippet
    from workers.strain.noise import Noise, add_at, detector_curve
    from workers.waveforms.projection import SkyPosition, project

    injection, (before, after) = generate.example(waveform), generate.extent(waveform)
    wave, rate = generate.generate(injection), plan.rate
    seen = project(
        wave.polarisations, SkyPosition(injection.ra, injection.dec, injection.psi), GPS, IFO, rate
    )
    start = int(GPS) - NOISE_SECONDS // 2
    noise = Noise(detector_curve(CURVE, IFO).without_lines(), rate, (0,)).read(start, start + NOISE_SECONDS)
    signal, asd = np.zeros_like(noise), whiten(noise, rate).asd
    add_at(signal, seen.samples, (seen.start - start) * rate)

    # A long signal spreads its SNR over many tiles, and would not show at that of a short one.
    snr = round(SHOWN_SNR * math.sqrt(max(1, (before + after) / 2)), -1)
    in_band = float(np.linalg.norm(whiten(signal, rate, asd=asd).samples))
    shape = _shape(wave.polarisations, before, after)
    if wave.hrss * snr >= MOST_HRSS * in_band:
        return Example(waveform.label, *shape, None, 0, None, None)
    snippet = cut_snippet(IFO, whiten(noise + signal * snr / in_band, rate, asd=asd), start, seen.arrival)
    view = spectrogram_of(snippet, seen.arrival, fitting_duration(max(before, after)))
    if generate.band_warnings([waveform], plan.f_low, plan.f_high):
        return Example(waveform.label, *shape, view, snr, None, None)
    hrss, distance = generate.at_snr_one(waveform)
    return Example(waveform.label, *shape, view, snr, hrss * REACH_SNR, distance and distance / REACH_SNR)


def _shape(wave: Any, before: float, after: float) -> tuple[NDArray, NDArray, NDArray]:
    """Times, plus and cross. Where there are too many, each stretch keeps its extremes: that cannot alias."""
    times = np.arange(wave.plus.size) / wave.rate - wave.centre
    margin = max(0.1 * (before + after), 0.002)
    inside = (times >= -before - margin) & (times <= after + margin)
    rows = np.stack([times, wave.plus, wave.cross])[:, inside]
    rows[1:] /= np.abs(rows[1:]).max()
    if rows.shape[1] > DRAWN_SAMPLES:
        starts = np.linspace(0, rows.shape[1], DRAWN_SAMPLES // 2, endpoint=False).astype(int)
        extremes = [each.reduceat(rows, starts, axis=1) for each in (np.minimum, np.maximum)]
        rows = np.stack(extremes, axis=-1).reshape(3, -1)
    return rows[0], rows[1], rows[2]
