"""From a class's whitened shape to strain of a given loudness in given noise."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from workers.errors import InputError
from workers.spectrograms.conditioning import MAX_RATE, top_of_band
from workers.spectrograms.row_fft import inverse_fft_rows
from workers.spectrograms.settings import QRANGE, VIEW_FRANGE
from workers.spectrograms.tiling import RowGroup, highest_frequency, plane_qs, tile_plane
from workers.strain.noise import Array, NoiseCurve
from workers.waveforms.glitches.canvas import Canvas, rise
from workers.waveforms.glitches.classes import NO_GLITCH, SHAPES, rate_holds

LONGEST_GLITCH = max(kind.duration for kind in SHAPES.values())

_EDGE = 0.5  # s at each end that the colouring filter rings into
_PICTURE_TOP = 1900.0  # Hz; a glitch must be as loud as claimed where every picture can show it
_NOTCH_WIDTH = 0.45  # Hz; whitening resolves no line more finely
_TRACE_SNR = 3.0
_PROFILE_RATE = 8


@dataclass(frozen=True)
class Glitch:
    """A transient in strain. Times are seconds from its first sample.

    Attributes
    ----------
    centre, snr
        Time and SNR of its loudest Q tile without noise, which is how Gravity Spy's tables describe a glitch.
    optimal_snr
        What a matched filter would find; far above `snr` for a long or many-part glitch.
    extent
        The span outside which it leaves no trace in a spectrogram.
    """

    samples: Array
    centre: float
    snr: float
    optimal_snr: float
    extent: tuple[float, float]


def make_glitch(
    name: str, rng: np.random.Generator, rate: int, asd: NoiseCurve, *, snr: float | None = None
) -> Glitch:
    """Draw a glitch of one class for noise with the curve `asd`, with an SNR typical of it unless given."""
    if not rate_holds(name, rate):
        raise InputError(f"{name} glitches lie above the band of data at {rate} Hz")
    if name == NO_GLITCH:
        return Glitch(np.zeros(rate), 0.5, 0.0, 0.0, (0.5, 0.5))
    kind = SHAPES[name]
    snr = kind.draw_snr(rng) if snr is None else snr
    canvas = Canvas(
        rng, min(rate, kind.canvas_rate), kind.duration, min(top_of_band(rate), _PICTURE_TOP), snr
    )
    frequencies = canvas.frequencies

    inside = kind.duration / 2 - abs(canvas.times)
    spectrum = fft.rfft(kind.shape(canvas) * rise(inside, _EDGE, 2 * _EDGE))
    nyquist = canvas.rate / 2
    spectrum *= rise(frequencies, 5, 10) * (
        1 - rise(frequencies, min(top_of_band(rate), 0.9 * nyquist), nyquist)
    )
    floor = asd.floor(frequencies)
    whitened = spectrum * floor / asd.blurred(_NOTCH_WIDTH)(frequencies)

    centre, profile = _loudest_tiles(whitened, kind.duration, canvas.rate, rate, _TRACE_SNR / snr)
    scale = snr / profile.max()
    traces = np.flatnonzero(profile * scale >= min(_TRACE_SNR, snr / 2)) / _PROFILE_RATE
    # The search's whitening filter is only an estimate, and its errors spread a very loud glitch further.
    echo = 1.6 * np.log10(max(snr / 100, 1))
    extent = (traces[0] - echo, traces[-1] + 1 / _PROFILE_RATE + echo)

    samples = fft.irfft(spectrum * floor, kind.duration * rate) * (scale * rate / np.sqrt(2 * canvas.rate))
    ramp = rise(np.arange(int(_EDGE * rate)) / rate, 0, _EDGE)
    samples[: len(ramp)] *= ramp
    samples[-len(ramp) :] *= ramp[::-1]
    optimal_snr = scale * np.linalg.norm(whitened) / np.sqrt(len(whitened) - 1)
    return Glitch(samples, centre, snr, float(optimal_snr), extent)


def _loudest_tiles(
    whitened: Array, duration: int, rate: int, data_rate: int, faintest: float
) -> tuple[float, Array]:
    """The time of a whitened spectrum's loudest Q tile, and the highest tile SNR against time.

    Rows that cannot reach the fraction `faintest` of the loudest are skipped.
    """
    spectrum = (whitened / abs(whitened).max()).astype(np.complex64)
    centre, profile = 0.0, np.zeros(duration * _PROFILE_RATE)
    for group in _row_groups(duration, rate, min(data_rate, MAX_RATE)):
        rows = [spectrum[bins] * window for bins, window in zip(group.bins, group.windows, strict=True)]
        least = faintest * profile.max()
        if rows := [row for row in rows if abs(row).sum() > least]:
            length = max(group.tiles, len(profile))
            tiles = abs(inverse_fft_rows(rows, len(rows), length, like=spectrum)).max(axis=0)
            if tiles.max() > profile.max():
                centre = float(tiles.argmax() * duration / len(tiles))
            profile = np.maximum(profile, tiles.reshape(len(profile), -1).max(axis=1))
    return centre, profile * np.sqrt(2) * abs(whitened).max()


@cache
def _row_groups(duration: int, rate: int, data_rate: int) -> list[RowGroup]:
    top = min(top_of_band(data_rate), _PICTURE_TOP)
    return [
        group
        for q in plane_qs(QRANGE)
        for group in tile_plane(
            q, (VIEW_FRANGE[0], min(top, highest_frequency(q, rate))), duration, rate
        ).groups
    ]
