"""Whole seconds of one detector's strain, from any source."""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.strain import frames, hdf5, text
from workers.strain.series import Samples, shown_name
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import FileSpec, Reason, StrainFile

INTERPOLATION_REACH = 32  # samples on each side; exact to 1e-5 up to 0.87 of the Nyquist frequency
MAX_MAGNITUDE = 1e30  # no strain, however it is scaled; anything near it overflows in whitening

_OPENERS: dict[str, Callable[[Path, str], Samples]] = {
    "hdf5": hdf5.Hdf5Samples,
    "frame": frames.open_samples,
    "text": text.open_samples,
}


@dataclass(frozen=True)
class Seconds:
    """Consecutive seconds of strain."""

    start: int
    samples: NDArray[np.float64]  # (seconds, rate); NaN where there are none
    unreadable: dict[int, str]  # by GPS second, the cause

    @property
    def end(self) -> int:
        return self.start + len(self.samples)

    def between(self, start: int, end: int) -> NDArray[np.float64]:
        return self.samples[start - self.start : end - self.start]

    def conditions(self) -> list[tuple[int, int, str]]:
        """Runs of seconds as (start, end, why they cannot be analysed); the reason is empty where they can.

        A constant run counts once it fills a GPS second, so a short gate is left in.
        """
        low, high = self.samples.min(axis=1), self.samples.max(axis=1)
        missing = ~((low > -MAX_MAGNITUDE) & (high < MAX_MAGNITUDE))
        filled = low == high
        constant = filled.copy()
        constant[1:] |= filled[:-1] & (self.samples[1:, 0] == low[:-1])
        constant[:-1] |= filled[1:] & (self.samples[:-1, -1] == low[1:])
        reasons = np.where(
            missing, Reason.NO_DATA.value, np.where(constant, Reason.CONSTANT.value, "")
        ).tolist()
        runs, start = [], self.start
        for reason, seconds in groupby(
            self.unreadable.get(gps, why) for gps, why in enumerate(reasons, self.start)
        ):
            end = start + len(list(seconds))
            runs.append((start, end, reason))
            start = end
        return runs


def unreadable_reason(path: str | Path, cause: object) -> str:
    return f"unreadable file {shown_name(path)}: {cause}"


class Reader:
    """Reads one detector, whose files share a rate and do not overlap. It keeps one file open at a time.

    Seconds that the last read also covered are not read again.
    """

    def __init__(self, source: FileSpec | SimulatedSpec, ifo: str) -> None:
        self._source, self._ifo = source, ifo
        self._files: list[StrainFile] = []
        if isinstance(source, FileSpec):
            self._files = sorted(
                (file for file in source.files if file.ifo == ifo), key=lambda file: file.start
            )
            self.rate = self._files[0].rate
        else:
            self.rate = source.rate
        self._open: tuple[StrainFile, Samples] | None = None
        self._last = Seconds(0, np.empty((0, self.rate)), {})

    @classmethod
    def of_file(cls, file: StrainFile) -> Self:
        return cls(FileSpec(files=(file,)), file.ifo)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()

    def read(self, start: int, end: int) -> Seconds:
        seconds, last = Seconds(start, np.empty((end - start, self.rate)), {}), self._last
        known_start, known_end = max(start, last.start), min(end, last.end)
        if known_start < known_end:
            seconds.between(known_start, known_end)[:] = last.between(known_start, known_end)
            seconds.unreadable.update(
                {gps: why for gps, why in last.unreadable.items() if start <= gps < end}
            )
        else:
            known_start = known_end = end
        for first, stop in ((start, known_start), (known_end, end)):
            if first < stop:
                self._fill(seconds, first, stop)
        self._last = seconds
        return seconds

    def _fill(self, seconds: Seconds, start: int, end: int) -> None:
        if isinstance(self._source, SimulatedSpec):
            from workers.strain.simulated import read_simulated  # loads SciPy and LAL

            seconds.between(start, end)[:] = read_simulated(self._source, self._ifo, start, end).reshape(
                -1, self.rate
            )
            return
        seconds.between(start, end)[:] = np.nan
        for index in range(bisect_right(self._files, start, key=lambda file: file.end), len(self._files)):
            file = self._files[index]
            if file.start >= end:
                break
            self._fill_from(file, seconds, max(start, file.start), min(end, file.end))

    def _fill_from(self, file: StrainFile, seconds: Seconds, start: int, end: int) -> None:
        try:
            seconds.between(start, end)[:] = self._samples(file, start, end).reshape(-1, self.rate)
        except InputError as error:
            if self._open is None or end - start == 1:
                seconds.unreadable.update(
                    dict.fromkeys(range(start, end), unreadable_reason(file.path, error))
                )
                return
            for gps in range(start, end):  # the damage may be local
                self._fill_from(file, seconds, gps, gps + 1)

    def _samples(self, file: StrainFile, start: int, end: int) -> NDArray[np.floating]:
        if self._open is None or self._open[0] is not file:
            self._close()
            self._open = file, _open(file)
        samples = self._open[1]
        whole = math.floor(file.first_sample)
        first, last = whole + (start - file.start) * file.rate, whole + (end - file.start) * file.rate
        if whole == file.first_sample:
            return samples.read(first, last)
        around = samples.read(first - INTERPOLATION_REACH + 1, last + INTERPOLATION_REACH)
        return np.correlate(around.astype(np.float64), _interpolator(file.first_sample - whole))

    def _close(self) -> None:
        if self._open is not None:
            self._open[1].close()
            self._open = None


def _open(file: StrainFile) -> Samples:
    path = Path(file.path)
    try:
        with path.open("rb"):
            size = path.stat().st_size
    except OSError as error:
        raise InputError((error.strerror or "it cannot be opened").lower()) from error
    if file.size and size != file.size:
        raise InputError("it was truncated or replaced after the search was planned")
    return _OPENERS[file.format](path, file.channel)


def _interpolator(fraction: float) -> NDArray[np.float64]:
    """Kaiser-windowed sinc taps that give the value `fraction` of a sample later."""
    lags = np.arange(1 - INTERPOLATION_REACH, INTERPOLATION_REACH + 1) - fraction
    beta = 12.0
    return np.sinc(lags) * np.i0(beta * np.sqrt(1 - (lags / INTERPOLATION_REACH) ** 2)) / np.i0(beta)
