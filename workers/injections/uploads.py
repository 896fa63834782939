"""Waveforms that members supply as files."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PurePath

import numpy as np

from workers.errors import InputError
from workers.injections.families import FileUnits, Tabulated
from workers.injections.waveform_files import Columns, read_columns
from workers.waveforms.polarisations import Polarisations
from workers.waveforms.tabulated import prepare

MAX_BYTES = 2**26
MAX_FILES = 1000
MAX_TOTAL_DURATION = 1000.0  # s, of one file's waveforms
CM_PER_KPC = 3.0856775814913673e21
SUFFIXES = (".txt", ".dat", ".csv", ".tsv", ".asc", ".npz", ".h5", ".hdf5", ".hdf")

_NAME_LENGTH = 120
# No wave at the Earth is this strong, and no source's strain times distance in cm is this weak.
_STRAIN_OR_CM = 1e-10


def read_waveforms(path: Path, units: FileUnits, *, name: str | None = None) -> list[Tabulated]:
    """Check a file and describe each waveform in it. The file must stay where it is.

    `name` is the file's name as its owner knows it, if it is stored under another.
    """
    name = "".join(filter(str.isprintable, name or path.name)) or "waveform"
    stem = PurePath(name).stem if PurePath(name).suffix.lower() in SUFFIXES else name
    stated = units.model_dump(include=set(FileUnits.model_fields))
    found, duration = [], 0.0
    with _named(name):
        sha256 = _digest(path)
        for model, columns in read_columns(path, has_step=units.time_step is not None).items():
            if model is not None and not (0 < len(model) < _NAME_LENGTH - 20 and model.isprintable()):
                raise InputError(f"{model[:40]!r} cannot be the name of a waveform")
            with _named(model):
                wave = _prepared(columns, units)
            if (duration := duration + len(wave.plus) / wave.rate) > MAX_TOTAL_DURATION:
                raise InputError(f"its waveforms last over {MAX_TOTAL_DURATION:g} s in all")
            ending = f" {model}" if model else ""
            label = stem[: _NAME_LENGTH - len(ending)] + ending
            found.append(
                Tabulated(name=label, path=str(path.absolute()), sha256=sha256, model=model, **stated)
            )
    return found


def read_waveform_folder(folder: Path, units: FileUnits) -> tuple[list[Tabulated], list[str]]:
    """The waveforms of the files directly in `folder`, and why any file was left out."""
    with _named(folder.name):
        paths = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
        if len(paths) > MAX_FILES:
            raise InputError(f"it holds over {MAX_FILES} files")
    found, problems = [], []
    for path in paths:
        try:
            found += read_waveforms(path, units)
        except InputError as error:
            problems.append(str(error))
    return found, problems


@lru_cache(maxsize=128)
def load(waveform: Tabulated) -> tuple[Polarisations, float | None]:
    """The prepared strain, and the distance in kpc at which it holds."""
    path = Path(waveform.path)
    with _named(waveform.name):
        if _digest(path) != waveform.sha256:
            raise InputError("its file has changed since it was checked")
        models = read_columns(path, has_step=waveform.time_step is not None)
        if waveform.model not in models:
            raise InputError("it is not in its file")
        wave = _prepared(models[waveform.model], waveform)
    if waveform.units == "cm":
        return wave.times(1 / CM_PER_KPC), 1.0
    return wave, waveform.reference_distance


@contextmanager
def _named(name: str | None) -> Iterator[None]:
    prefix = f"{name}: " if name else ""
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}{error}") from error
    except OSError as error:
        raise InputError(f"{prefix}it cannot be read ({error.strerror or 'damaged'})") from error


def _digest(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES >> 20} MB")
    if not path.is_file():
        raise InputError("it is not a file")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _prepared(columns: Columns, units: FileUnits) -> Polarisations:
    if columns.time_unit not in (None, units.time_unit):
        raise InputError(f"its heading gives time in {columns.time_unit}, but {units.time_unit} was stated")
    if columns.time is not None:
        times = columns.time
    elif units.time_step is not None:
        times = np.arange(len(columns.plus)) * units.time_step
    else:
        raise InputError("it has no times; add them, or state the time step")
    cross = np.zeros(len(columns.plus)) if columns.cross is None else columns.cross
    if not len(times) == len(columns.plus) == len(cross):
        raise InputError("its times and polarisations differ in length")
    table = np.array([times, columns.plus, cross], float)
    if not (usable := abs(table) < 1e100).all():
        raise InputError(f"sample {int(usable.all(axis=0).argmin()) + 1} is not a finite number")
    peak = abs(table[1:]).max()
    if units.units == "cm" and 0 < peak < _STRAIN_OR_CM:
        raise InputError(f"its peak of {peak:.2g} looks like plain strain, not strain times distance in cm")
    if units.reference_distance is not None and peak > _STRAIN_OR_CM:
        raise InputError(f"its peak of {peak:.2g} is too large for plain strain; is it in cm?")
    if 0 < peak < 1e-100:
        raise InputError(f"its peak of {peak:.2g} is too small to scale")
    return prepare(table[0] * (1e-3 if units.time_unit == "ms" else 1), table[1:])
