"""The columns of a waveform file: text, NPZ or HDF5."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.strain import hdf5
from workers.strain.noise import Array
from workers.tables import COMMENT, MAX_TITLE_ROWS, column_key, split_rows, to_number

MAX_NUMBERS = 2**24  # in one file, once inflated
MAX_MODELS = 1000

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
    titles: list[list[str]] = []
    rows: list[list[float | None]] = []
    lines = enumerate(text.splitlines(), 1)
    body = next((number for number, line in lines if not COMMENT.match(line)), 0)
    for line, cells in split_rows(text, commented_header=True):
        while not cells[-1]:
            cells.pop()
        numbers = [to_number(cell.translate(_FORTRAN_EXPONENT)) for cell in cells]
        if None not in numbers and line >= body > 0:
            if rows and len(numbers) != len(rows[0]):
                raise InputError(f"line {line} has {len(numbers)} numbers, and those above {len(rows[0])}")
            rows.append(numbers)
        elif not rows and (line < body or not body or numbers[0] is None):
            titles.append(cells)
            if len(titles) > 10 * MAX_TITLE_ROWS:
                break
        elif cells not in titles:
            raise InputError(f"line {line}: {cells[numbers.index(None)][:40]!r} is not a number")
    if not rows:
        raise InputError("it has no rows of numbers")
    columns = np.array(rows).T
    for cells in reversed(titles):
        headings = _headings(cells, len(columns))
        if len(headings) == len(columns) and (found := _by_heading(headings, list(columns))):
            return found
    return _by_position(columns, has_step)


def _headings(cells: list[str], count: int) -> list[str]:
    """Where spaces separate the headings, a unit in brackets belongs to the word before it."""
    return (
        cells if len(cells) == count else re.findall(r"[^\s,;(\[]+(?:\s*[(\[][^)\]]*[)\]])?", " ".join(cells))
    )


def _from_arrays(arrays: dict[str, NDArray], has_step: bool) -> dict[str | None, Columns]:
    groups: dict[str, dict[str, NDArray]] = defaultdict(dict)
    models: dict[str | None, Columns] = {}
    for name, array in arrays.items():
        if array.dtype.kind == "c":
            raise InputError(f"{name[:40]!r} is complex; give hplus and hcross")
        if array.dtype.kind not in "fiu" or array.size < 2:
            continue
        array = array.squeeze()
        if array.ndim == 2:
            models[name] = _by_position(array.T if len(array) > array.shape[1] else array, has_step)
        elif array.ndim == 1:
            group, _, leaf = name.rpartition("/")
            groups[group][leaf] = array
    for group, members in groups.items():
        if found := _by_heading(list(members), list(members.values())):
            models[group] = found
            continue
        clock = next((leaf for leaf in members if _role(leaf) == "time"), "")
        time = members.pop(clock, None)
        if time is None and len(members) > 1 and not has_step:
            raise InputError("no array is named time or hplus; for a catalogue of h+, state the time step")
        for leaf, array in members.items():
            if _role(leaf) == "cross":
                raise InputError(f"it has {leaf[:40]!r} but no hplus")
            models[f"{group}/{leaf}".lstrip("/")] = Columns(array, None, time, _time_unit(clock))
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
    with hdf5._explained(), h5py.File(path, "r", locking=False) as file:
        found = {name: hdf5._dataset(file, name) for name in hdf5._object_names(file)}
        numeric = {n: one for n, one in found.items() if one is not None and one.dtype.kind in "fiuc"}
        _check_size(sum(8.0 * (one.size or 0) for one in numeric.values()))
        return {name: np.asarray(one[()]) for name, one in numeric.items()}
