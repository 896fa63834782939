"""A cluster's waveform, reconstructed by keeping only the parts of the time-frequency plane that it fills."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from workers.coincidence.clusters import Cluster, cells_per_second
from workers.coincidence.slides import CELLS_PER_SECOND
from workers.spectrograms.conditioning import SEGMENT_SECONDS, Whitened, cut
from workers.spectrograms.tiling import bisquare, half_width

_MAX_SECONDS = 8
_MARGIN_ROWS = 3
_MARGIN_WIDTHS = 0.4  # in units of Q / f
_NOISIEST = 4.0  # times the noise amplitude where the template has its power, at SNR 10 or less
_NOISE_ENERGY = 1.6  # a tile is kept as far as its surroundings exceed this


@dataclass(frozen=True)
class Mask:
    """A time-frequency filter in one Q plane."""

    q: float
    rows: NDArray[np.float64]  # Hz
    row_share: float  # of the band that a row stands for, over its frequency
    f_start: int  # Hz; the band that the rows reach
    seconds: int
    lead_in: float  # s of the filter that lie before its reference time
    weights: NDArray[np.uint8]  # (rows, times), 255 for fully kept

    @property
    def frequencies(self) -> NDArray[np.float64]:
        return self.f_start + np.arange(self.weights.shape[1]) / self.seconds

    @property
    def times(self) -> NDArray[np.float64]:
        """Seconds from the reference time of each sample of a filtered spectrum's inverse FFT."""
        size = self.weights.shape[1]
        return (np.arange(size) * self.seconds / size + self.lead_in) % self.seconds - self.lead_in

    def apply(self, whitened: Whitened, time: float) -> NDArray[np.complex64]:
        """Spectrum of the filtered data, with its phase and the filter both referred to `time`."""
        windows = self.windows()
        return self.synthesise(self.tiles(whitened, time, windows), windows)

    def windows(self) -> NDArray[np.float32]:
        offsets = (self.frequencies - self.rows[:, None]) / half_width(self.rows[:, None], self.q)
        return bisquare(offsets.astype(np.float32))

    def tiles(self, whitened: Whitened, time: float, windows: NDArray[np.float32]) -> NDArray[np.complex64]:
        """Complex tiles (rows, times) round `time`, which may fall between samples."""
        first = round((time - self.lead_in) * whitened.rate)
        spectrum = unit_spectrum(cut(whitened.samples, first, self.seconds * whitened.rate))
        band = cut(spectrum, self.f_start * self.seconds, self.weights.shape[1])
        late = time - self.lead_in - first / whitened.rate
        band *= np.exp(2j * np.pi * self.frequencies * late)
        return fft.ifft(windows * band, norm="forward")

    def synthesise(self, tiles: NDArray[np.complex64], windows: NDArray[np.float32]) -> NDArray[np.complex64]:
        kept = fft.fft(tiles * (self.weights * np.float32(1 / 255)), norm="forward")
        overlap = 256 / 315 * math.sqrt(11) / self.q / self.row_share  # the sum of all rows' squared windows
        turn = np.exp(2j * np.pi * self.frequencies * self.lead_in) / overlap
        return ((kept * windows).sum(axis=0) * turn).astype(np.complex64)


@dataclass(frozen=True)
class Template:
    """What one detector saw. Squared magnitudes of `spectrum` sum to squared SNR."""

    mask: Mask
    spectrum: NDArray[np.complex64]  # at the mask's frequencies, whitened
    asd: NDArray[np.float32]  # `spectrum * asd` is the best estimate of the strain
    energy: float  # squared SNR of the data against this template, noise included
    noise_energy: float  # how much of that is expected from noise
    duration: float  # s; four standard deviations of the energy in time

    def tilt(self) -> float:
        """Correlation of time with frequency over the waveform's energy, from -1 to 1."""
        times, waveform = self.mask.times, fft.ifft(self.spectrum)
        power = np.square(np.abs(self.spectrum))
        time, time_spread = spread(times, np.square(np.abs(waveform)))
        frequency, frequency_spread = spread(self.mask.frequencies, power)
        by_time = fft.fft((times - time) * waveform)
        covariance = np.vdot((self.mask.frequencies - frequency) * self.spectrum, by_time).real
        return float(covariance / max(power.sum() * time_spread * frequency_spread, 1e-9))


def reconstruct(cluster: Cluster, whitened: Whitened, cell_time: float) -> Template:
    """Wiener-filter the neighbourhood of a cluster. `cell_time` is seconds from the chunk's start."""
    region, inside = _region(cluster, cell_time)
    windows = region.windows()
    tiles = region.tiles(whitened, cell_time, windows)
    energy = np.square(np.abs(tiles)) / (2 * np.sum(windows**2, axis=1, keepdims=True))

    # Judging a tile by its surroundings keeps faint parts of a signal and drops chance peaks.
    samples_per_second = inside.shape[1] / region.seconds
    width = cluster.q / float(cluster.loudest["frequency"]) * samples_per_second
    surroundings = ndimage.uniform_filter(energy, (3, 2 * int(0.15 * width) + 1), mode="nearest")
    weights = inside * np.maximum(1 - _NOISE_ENERGY / np.maximum(surroundings, 1e-9), 0)
    region.weights[:] = np.round(255 * weights)

    spectrum = region.synthesise(tiles, windows)
    cells = region.rows[:, None] * region.row_share / samples_per_second * weights
    kept_energy = 2 * float(np.sum(cells * energy))
    by_time = np.sum(cells * weights * energy, axis=0)
    times = np.arange(by_time.size) / samples_per_second
    return Template(
        mask=region,
        spectrum=spectrum,
        asd=_trusted(_continuum(whitened.asd_at(cell_time), region.frequencies), spectrum),
        energy=kept_energy**2 / max(2 * float(by_time.sum()), 1e-9),
        noise_energy=2 * float(cells.sum()),
        duration=4 * spread(times, by_time)[1],
    )


def unit_spectrum(samples: NDArray[np.floating]) -> NDArray[np.complex64]:
    """Spectrum of whitened samples, scaled so that squared magnitudes sum to squared SNR."""
    return fft.rfft(samples.astype(np.float32, copy=False)) * np.float32(math.sqrt(2 / samples.size))


def spread(positions: NDArray, weights: NDArray) -> tuple[float, float]:
    """Weighted mean and standard deviation."""
    shares = weights / max(float(weights.sum()), 1e-30)
    mean = float(shares @ positions)
    return mean, math.sqrt(float(shares @ np.square(positions - mean)))


def asd_at(asd: NDArray[np.floating], frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.interp(frequencies * SEGMENT_SECONDS, np.arange(asd.size), asd)


def _continuum(asd: NDArray[np.float64], frequencies: NDArray[np.float64]) -> NDArray[np.float32]:
    """Without lines: the template holds only noise there, which must not be scaled up by them."""
    reached = asd[: int(frequencies[-1] * SEGMENT_SECONDS) + 32]
    floor = np.minimum(reached, ndimage.median_filter(reached, 49, mode="nearest"))
    return asd_at(floor, frequencies).astype(np.float32)


def _trusted(asd: NDArray[np.float32], spectrum: NDArray[np.complex64]) -> NDArray[np.float32]:
    """Fade out frequencies far noisier than the template's own, where a trace of noise is a huge strain."""
    power = np.square(np.abs(spectrum))
    typical = np.quantile(asd, 0.5, weights=power + 1e-12, method="inverted_cdf")
    limit = _NOISIEST * typical * max(1, math.sqrt(power.sum()) / 10)
    return asd / (1 + np.minimum(asd / limit, 1e4) ** 4)


def _region(cluster: Cluster, cell_time: float) -> tuple[Mask, NDArray[np.bool_]]:
    """An empty mask large enough for the cluster, and which of its tiles lie in or near the cluster."""
    runs = cluster.runs
    lowest = max(int(runs["row"].min()) - _MARGIN_ROWS, 0)
    rows = cluster.frequencies[lowest : runs["row"].max() + _MARGIN_ROWS + 1]
    margin = _MARGIN_WIDTHS * cluster.q / runs["frequency"]
    starts, ends = runs["start"] - margin - cell_time, runs["end"] + margin - cell_time

    needed = ends.max() - starts.min() + 2 * margin.max() + 2 / CELLS_PER_SECOND
    seconds = min(2 ** max(math.ceil(math.log2(needed)), 0), _MAX_SECONDS)
    before = np.clip((seconds - starts.min() - ends.max()) / 2, seconds / 16, seconds * 15 / 16)
    lead_in = round(before * CELLS_PER_SECOND) / CELLS_PER_SECOND
    f_start = math.floor(rows[0] - half_width(rows[0], cluster.q))
    band = rows[-1] + half_width(rows[-1], cluster.q) - f_start
    samples_per_second = 2 ** max(math.ceil(math.log2(band)), 5)

    length = seconds * samples_per_second
    first, last = (np.clip((edge + lead_in) * samples_per_second, 0, length) for edge in (starts, ends))
    steps = np.zeros((rows.size, length + 1), dtype=np.int16)
    np.add.at(steps, (runs["row"] - lowest, first.astype(int)), 1)
    np.add.at(steps, (runs["row"] - lowest, np.ceil(last).astype(int)), -1)
    near_in_time = steps.cumsum(axis=1)[:, :-1] > 0
    inside = ndimage.maximum_filter1d(near_in_time, 2 * _MARGIN_ROWS + 1, axis=0, mode="constant")

    row_share = float(cells_per_second(cluster.frequencies)[0] / cluster.frequencies[0])
    weights = np.zeros(inside.shape, dtype=np.uint8)
    return Mask(cluster.q, rows, row_share, f_start, seconds, lead_in, weights), inside
