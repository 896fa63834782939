"""The formats of a table of candidates. Needs no Django, so that a path is checked at once."""

from pathlib import Path

from workers.errors import InputError

FORMATS = {"csv": "text/csv", "json": "application/json", "hdf5": "application/x-hdf5"}
EXTENSIONS = {".csv": "csv", ".json": "json", ".hdf5": "hdf5", ".h5": "hdf5", ".hdf": "hdf5"}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in EXTENSIONS:
        raise InputError(f"cannot tell the format of {path}: end its name in .csv, .json or .hdf5")
    return EXTENSIONS[path.suffix.lower()]
