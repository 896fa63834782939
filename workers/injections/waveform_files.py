"""The columns of a waveform file: text, NPZ or HDF5."""

import math
import re
import zipfile
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import mode

import h5py
import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.strain import hdf5
from workers.strain.noise import Array
from workers.tables import COMMENT, column_key, split_rows, to_number

MAX_NUMBERS = 2**24  # in one file, once inflated
MAX_MODELS = 1000

_MAX_HEAD = 1000  # lines in which the numbers must start
_UNIT = r"(?:cm|s|sec|seconds|ms|msec)?"
_ROLES = {
    "time": re.compile(rf"(?:t|times?)(?:pb|tb|tbounce|postbounce)?{_UNIT}"),
    "plus": re.compile(rf"[rd]?(?:[ha]?plus|[ha]p|h|strain|strainplus)[rd]?{_UNIT}"),
    "cross": re.compile(rf"[rd]?(?:[ha]?cross|[ha][xc]|htimes|straincross)[rd]?{_UNIT}"),
}
_TIME_UNIT = re.compile(r"[\s_(\[/](ms|msec|s|sec|seconds)[)\]]?$", re.IGNORECASE)
_FORTRAN_EXPONENT = str.maketrans("dD", "ee")


@dataclass(frozen=True)
class Columns:
    """One waveform's numbers as the file has them. `time_unit` is "s" or "ms" if a heading says so."""

    plus: NDArray
    cross: NDArray | None = None
    time: NDArray | None = None
    time_unit: str | None = None


def read_columns(path: Path, *, has_step: bool) -> dict[str | None, Columns]:
    """Each waveform by its name in the file, or by None if it is the only one."""
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"PK\x03\x04"):
        return _from_arrays(_npz_arrays(path), has_step)
    if start == hdf5.SIGNATURE:
        return _from_arrays(_hdf5_arrays(path), has_step)
    return {None: _from_text(path.read_text("utf-8-sig", errors="replace"), has_step)}


def _role(heading: str) -> str | None:
    spelled = re.sub(r"^\d+[:.)=]", "", heading).replace("+", "plus").replace("\u00d7", "cross")
    key = column_key(spelled)
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(key)), None)


def _by_heading(headings: Sequence[str], columns: Sequence[NDArray]) -> Columns | None:
    """None unless a heading names the plus polarisation."""
    roles = [_role(heading) for heading in headings]
    if "plus" not in roles:
        return None
    for role in _ROLES:
        if roles.count(role) > 1:
            raise InputError(f"{roles.count(role)} columns are headed as {role}; keep one")
    unknown = [heading for heading, role in zip(headings, roles, strict=True) if heading and not role]
    if unknown and not {"time", "cross"} <= set(roles):
        raise InputError(f"{unknown[0][:40]!r} is not time, hplus or hcross; rename or remove it")
    named = dict(zip(roles, columns, strict=True))
    unit = _time_unit(headings[roles.index("time")]) if "time" in named else None
    return Columns(named["plus"], named.get("cross"), named.get("time"), unit)


def _time_unit(heading: str) -> str | None:
    unit = _TIME_UNIT.search(heading)
    return None if unit is None else "ms" if unit[1].lower().startswith("m") else "s"


def _by_position(columns: NDArray, has_step: bool) -> Columns:
    if len(columns) > 3:
        raise InputError(f"it has {len(columns)} columns; head the ones to use time, hplus and hcross")
    if len(columns) == 1 or (len(columns) == 2 and has_step and (np.diff(columns[0]) < 0).any()):
        return Columns(*columns)
    return Columns(columns[1], columns[2] if len(columns) == 3 else None, columns[0])


def _from_text(text: str, has_step: bool) -> Columns:
    body = next((n for n, line in enumerate(text.splitlines(), 1) if not COMMENT.match(line)), math.inf)
    rows = ((line, _trimmed(cells)) for line, cells in split_rows(text, commented_header=True))
    head = list(islice(rows, _MAX_HEAD))
    counts = [sum(_number(cell) is not None for cell in cells) * (line >= body) for line, cells in head]
    if not any(counts):
        raise InputError("it has no rows of numbers")
    width = mode(len(cells) for (_, cells), count in zip(head, counts, strict=True) if count)
    # A row of the table's width with any number in it is data, so that a damaged first row is no title.
    first = next(n for n, (_, cells) in enumerate(head) if counts[n] and len(cells) in (width, counts[n]))

    headings: list[str] = []
    for line, cells in head[:first]:
        words = _headings(cells, width)
        roles = set(map(_role, words))
        if "plus" in roles and len(words) == width:
            headings = words
        elif "plus" in roles and None not in roles and len(words) > 1:
            raise InputError(f"line {line} has {len(words)} headings over {width} columns")
    used = [place for place in range(width) if not headings or _role(headings[place])]
    titles = {tuple(cells) for _, cells in head[:first]}  # files that were joined repeat them
    columns = _numbers((row for row in chain(head[first:], rows) if tuple(row[1]) not in titles), width, used)
    by_place = dict(zip(used, columns, strict=True))
    named = _by_heading(headings, [by_place.get(place, np.empty(0)) for place in range(len(headings))])
    return named or _by_position(columns, has_step)


def _trimmed(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str) -> float | None:
    return to_number(cell.translate(_FORTRAN_EXPONENT))


def _numbers(rows: Iterable[tuple[int, list[str]]], width: int, used: list[int]) -> Array:
    """The `used` columns, one to a row."""
    numbers = array("d")
    for line, cells in rows:
        if len(cells) > width or len(cells) <= used[-1]:
            raise InputError(f"line {line} has {len(cells)} cells, and most have {width}")
        for place in used:
            if (number := _number(cells[place])) is None:
                raise InputError(f"line {line}: {cells[place][:40]!r} is not a number")
            numbers.append(number)
    return np.reshape(numbers, (-1, len(used))).T


def _headings(cells: list[str], count: int) -> list[str]:
    """Where spaces separate the headings, a unit in brackets belongs to the word before it."""
    return (
        cells if len(cells) == count else re.findall(r"[^\s,;(\[]+(?:\s*[(\[][^)\]]*[)\]])?", " ".join(cells))
    )


def _from_arrays(arrays: dict[str, NDArray], has_step: bool) -> dict[str | None, Columns]:
    groups: dict[str, dict[str, NDArray]] = defaultdict(dict)
    models: dict[str | None, Columns] = {}
    for name, values in arrays.items():
        if values.dtype.kind == "c":
            raise InputError(f"{name[:40]!r} is complex; give hplus and hcross")
        if values.dtype.kind not in "fiu" or values.size < 2:
            continue
        values = values.squeeze()
        if values.ndim == 2:
            models[name] = _by_position(values.T if len(values) > values.shape[1] else values, has_step)
        elif values.ndim == 1:
            group, _, leaf = name.rpartition("/")
            groups[group][leaf] = values
    for group, members in groups.items():
        if found := _by_heading(list(members), list(members.values())):
            models[group] = found
            continue
        clock = next((leaf for leaf in members if _role(leaf) == "time"), "")
        time = members.pop(clock, None)
        if time is None and len(members) > 1 and not has_step:
            raise InputError("no array is named time or hplus; for a catalogue of h+, state the time step")
        for leaf, values in members.items():
            if _role(leaf) == "cross":
                raise InputError(f"it has {leaf[:40]!r} but no hplus")
            models[f"{group}/{leaf}".lstrip("/")] = Columns(values, None, time, _time_unit(clock))
    if not 1 <= len(models) <= MAX_MODELS:
        raise InputError(f"it holds {len(models)} waveforms, and may hold 1 to {MAX_MODELS}")
    return models if len(models) > 1 else {None: models.popitem()[1]}


def _check_size(byte_count: float) -> None:
    if byte_count > 8 * MAX_NUMBERS:
        raise InputError(f"its arrays take over {8 * MAX_NUMBERS >> 20} MB")


def _npz_arrays(path: Path) -> dict[str, Array]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            _check_size(sum(member.file_size + 4096 for member in archive.zip.infolist()))
            return {name: np.asarray(archive[name]) for name in archive.files}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, MemoryError, RuntimeError) as error:
        raise InputError("it is a damaged NPZ file, or holds pickled objects") from error


def _hdf5_arrays(path: Path) -> dict[str, Array]:
    with hdf5.damage_explained(), h5py.File(path, "r", locking=False) as file:
        found = {name: hdf5.own_dataset(file, name) for name in hdf5.object_names(file)}
        numeric = {n: one for n, one in found.items() if one is not None and one.dtype.kind in "fiuc"}
        _check_size(sum(8.0 * (one.size or 0) for one in numeric.values()))
        return {name: np.asarray(one[()]) for name, one in numeric.items()}
