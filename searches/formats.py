"""The formats of tables. Needs no Django, so that a path is checked at once."""

from pathlib import Path
from typing import Literal

from workers.errors import InputError

Rows = Literal["candidates", "injections"]

FORMATS = {"csv": "text/csv", "json": "application/json", "hdf5": "application/x-hdf5"}
INJECTION_FORMATS = {**FORMATS, "xml": "application/xml"}  # LIGO_LW, with a sim_burst table
EXTENSIONS = {".csv": "csv", ".json": "json", ".hdf5": "hdf5", ".h5": "hdf5", ".hdf": "hdf5", ".xml": "xml"}


def format_of(path: Path, rows: Rows = "candidates") -> str:
    offered = FORMATS if rows == "candidates" else INJECTION_FORMATS
    if (found := EXTENSIONS.get(path.suffix.lower(), "")) not in offered:
        *others, last = (f".{name}" for name in offered)
        raise InputError(f"cannot tell the format of {path}: end its name in {', '.join(others)} or {last}")
    return found
