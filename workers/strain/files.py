"""Find the strain in files and folders, and say what is wrong with the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from workers.errors import InputError
from workers.strain import frames, hdf5, text
from workers.strain.folders import walk
from workers.strain.names import FileName, parse_name
from workers.strain.reading import INTERPOLATION_REACH, Reader, unreadable_reason
from workers.strain.series import NotStrain, Series, one_line, shown_name
from workers.strain.spans import clip, union
from workers.strain.spec import IFOS, MAX_GPS, MIN_STRETCH_SECONDS, RATES, FileSpec, Reason, Skip, StrainFile

Format = Literal["hdf5", "frame", "text"]

_INSPECTORS = {"hdf5": hdf5.inspect, "frame": frames.inspect, "text": text.inspect}
_BINARY_SUFFIXES = {".hdf5", ".hdf", ".h5", ".gwf"}
_TEXT_SUFFIXES = {".txt", ".dat", ".csv", ".gz"}
_TIME_TOLERANCE = 1e-6  # s; a GPS time in a float is only good to 0.2 microseconds
_CHECKED_SAMPLES = 2**21  # longer frames and texts are first decoded by the worker that scans them


@dataclass(frozen=True)
class _Hints:
    ifo: str | None
    start: float | None
    rate: float | None
    channel: str | None


class _Unusable(InputError):
    """Strain that reads well but holds nothing to analyse."""

    def __init__(self, message: str, file: StrainFile, reason: str) -> None:
        super().__init__(message)
        self.skip = Skip(ifo=file.ifo, start=file.start, end=file.end, reason=reason)


def find_strain(
    paths: Sequence[Path],
    *,
    ifo: str | None = None,
    start: float | None = None,
    rate: float | None = None,
    channel: str | None = None,
    roots: Sequence[Path] | None = None,
) -> tuple[FileSpec, tuple[str, ...]]:
    """Describe the strain in `paths`, which are files or folders.

    Parameters
    ----------
    ifo, start, rate, channel
        Hints (GPS of the first sample; Hz), used only where neither a file's content nor its name says.
    roots
        The folders outside which nothing is read, even through a link. A server must give them.

    Returns
    -------
    The usable strain, and a line for each file that is left out. Raises InputError if all are.
    """
    hints = _Hints(ifo.strip().upper() if ifo else None, start, rate, channel)
    files: list[StrainFile] = []
    left_out: list[Skip] = []
    problems: list[str] = []
    for found in walk(paths, roots):
        name = parse_name(found.path.name)
        suffix = found.path.suffix.lower()
        expected = (
            found.named or suffix in _BINARY_SUFFIXES or (suffix in _TEXT_SUFFIXES and bool(name.duration))
        )
        try:
            if found.problem:
                raise InputError(found.problem)
            if expected or suffix in _TEXT_SUFFIXES or name.duration:
                usable, unusable = _inspect(found.path, name, hints)
                files += usable
                left_out += [error.skip for error in unusable]
                problems += [f"{shown_name(found.path)}: {error}" for error in unusable]
        except (InputError, OSError) as error:
            if isinstance(error, NotStrain) and not expected:
                continue
            cause = (error.strerror or "it cannot be read").lower() if isinstance(error, OSError) else error
            problems.append(f"{shown_name(found.path)}: {cause}")
            if name.ifo in IFOS and name.start and name.duration:
                first, reason = int(name.start), unreadable_reason(found.path, cause)
                left_out.append(Skip(ifo=name.ifo, start=first, end=first + name.duration, reason=reason))
    if not files:
        raise InputError(_nothing_usable(paths, problems))
    files.sort(key=lambda file: (file.start, file.ifo, file.path))
    return FileSpec(files=tuple(files), left_out=tuple(left_out)), tuple(problems)


def _nothing_usable(paths: Sequence[Path], problems: list[str]) -> str:
    if not problems:
        where = f" in {shown_name(Path(paths[0]).absolute())}" if len(paths) == 1 else ""
        return f"no strain files (HDF5, frame or text) were found{where}"
    others = len(problems) - 1
    return problems[0] + (f" ({others} more cannot be used either)" if others else "")


def _inspect(path: Path, name: FileName, hints: _Hints) -> tuple[list[StrainFile], list[_Unusable]]:
    if not str(path).isprintable():
        raise InputError("its path has characters that cannot be stored; rename it")
    with path.open("rb") as stream:
        head = stream.read(8)
    if not head:
        raise NotStrain("it is empty")
    kind: Format = (
        "hdf5" if head == hdf5.SIGNATURE else "frame" if head.startswith(frames.SIGNATURE) else "text"
    )
    usable, unusable = [], []
    found = _INSPECTORS[kind](path, hints.channel)
    for series in [series for series in found if series.ifo in (*IFOS, None)] or found:
        file = _describe(path, kind, series, name, hints)
        try:
            if kind == "hdf5":
                _check_content(file)
            elif series.count <= _CHECKED_SAMPLES:
                _check_content(file, to_the_end=True)
            usable.append(file)
        except _Unusable as error:
            unusable.append(error)
    return usable, unusable


def _describe(path: Path, kind: Format, series: Series, name: FileName, hints: _Hints) -> StrainFile:
    ifo = series.ifo or name.ifo or hints.ifo
    stated_rate = next((rate for rate in (series.rate, name.rate, hints.rate) if rate is not None), None)
    # GWpy and PyCBC write zero when they were given no time, and a negative time is counted from an event.
    starts = [
        start for start in (series.start, name.start, hints.start) if start is not None and not start < 0
    ]
    start = next((start for start in starts if start != 0), 0.0 if starts else None)
    if ifo is None or start is None or stated_rate is None:
        facts = {"detector": ifo, "GPS start": start, "sample rate": stated_rate}
        unknown = [fact for fact, value in facts.items() if value is None]
        raise InputError(
            f"it does not say its {' or '.join(unknown)}; give {'them' if unknown[1:] else 'it'}"
        )
    if ifo not in IFOS:
        raise InputError(f"its detector is {one_line(ifo)}; only {', '.join(IFOS)} can be searched")
    rate = next((rate for rate in RATES if math.isclose(stated_rate, rate, rel_tol=1e-9)), None)
    if rate is None:
        usual = ", ".join(map(str, RATES))
        raise InputError(f"its sample rate is {stated_rate:.10g} Hz; resample it to one of {usual} Hz")
    if not 0 <= start <= MAX_GPS - series.count / rate:
        raise InputError(f"its start, {start:g}, is not a GPS time")
    if series.rate is None and name.duration and abs(series.count / rate - name.duration) >= 1:
        held = f"{series.count / rate:g} s at {rate} Hz"
        raise InputError(f"it holds {held} where its name says {name.duration} s: truncated, or another rate")
    first, end, first_sample = _whole_seconds(start, rate, series.count)
    if end <= first:
        raise InputError(
            f"it is too short: {series.count / rate:.3g} s, and a stretch needs {MIN_STRETCH_SECONDS} s"
        )
    shift = 0 if series.start is None else math.floor(start) - math.floor(series.start)  # masks move with it
    failed = {
        flag: clip([(a + shift, b + shift) for a, b in spans], first, end)
        for flag, spans in series.failed.items()
    }
    return StrainFile(
        path=str(path),
        format=kind,
        ifo=ifo,
        start=first,
        end=end,
        rate=rate,
        size=path.stat().st_size,
        channel=series.channel,
        release=name.release,
        first_sample=first_sample,
        failed=failed,
    )


def _whole_seconds(start: float, rate: int, count: int) -> tuple[int, int, float]:
    """The whole seconds that the samples cover, and the index of the first one's start.

    Samples that miss the whole seconds are interpolated when read, which needs a few more on each side.
    """
    second = math.floor(start)
    lead = (start - second) * rate  # samples from `second` to the first one
    reach = INTERPOLATION_REACH
    if abs(lead - round(lead)) < _TIME_TOLERANCE * rate:
        lead, reach = round(lead), 0
    first = math.ceil((lead + reach) / rate)
    return second + first, second + math.floor((lead + count - reach) / rate), first * rate - lead


def _check_content(file: StrainFile, *, to_the_end: bool = False) -> None:
    """Read until a second turns up that can be analysed, which is nearly always the first."""
    with Reader.of_file(file) as reader:
        if to_the_end and (causes := reader.read(file.end - 1, file.end).unreadable):
            reason = causes.popitem()[1]
            raise _Unusable(reason.removeprefix(unreadable_reason(file.path, "")), file, reason)
        reasons, zeros = set(), True
        for start, end in union([(file.start, file.end)]) - union(file.failed.get("DATA", ())):
            for first, last in [
                (start, start + 1),
                *((gps, min(gps + 32, end)) for gps in range(start + 1, end, 32)),
            ]:
                seconds = reader.read(first, last)
                reasons |= {reason for _, _, reason in seconds.conditions()}
                if "" in reasons:
                    return
                zeros = zeros and not seconds.samples.any()
    if damage := reasons - {Reason.CONSTANT, Reason.NO_DATA}:
        raise _Unusable(min(damage).removeprefix(unreadable_reason(file.path, "")), file, min(damage))
    if Reason.CONSTANT in reasons:
        raise _Unusable(f"its strain is {'all zeros' if zeros else 'constant'}", file, Reason.CONSTANT.value)
    if reasons:
        raise _Unusable("its strain is NaN or infinite in every second", file, Reason.NO_DATA.value)
