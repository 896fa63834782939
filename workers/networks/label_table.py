"""Gravity Spy tables of labelled times, as published or as people save them."""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workers.errors import InputError

MAX_TABLE_BYTES = 512 * 2**20
_HEADER_WITHIN = 20  # lines
# Each column's names, preferred first, without case or punctuation.
_COLUMNS = {
    "time": ("eventtime", "gpstime", "gps", "time", "peaktime"),
    "detector": ("ifo", "detector"),
    "label": ("label", "mllabel", "class"),
}


class LabelledTime(NamedTuple):
    ifo: str
    gps: float
    label: str


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def read_label_tables(paths: Iterable[Path], known_labels: Iterable[str] = ()) -> list[LabelledTime]:
    """Every distinct labelled time, in order. "koi fish" becomes the known or first-seen "Koi_Fish"."""
    spellings = {_plain(label): label for label in known_labels}
    labels: dict[tuple[str, float], str] = {}
    for path in paths:
        for ifo, gps, written in _read(path):
            label = spellings.setdefault(_plain(written), written)
            if (first := labels.setdefault((ifo, round(gps, 3)), label)) != label:
                raise InputError(f"{path.name}: {ifo} at {gps} is labelled both {first} and {label}")
    return [LabelledTime(ifo, gps, label) for (ifo, gps), label in sorted(labels.items())]


def _read(path: Path) -> list[LabelledTime]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path.name}: {getattr(error, 'strerror', None) or error}") from error
    if len(content) > MAX_TABLE_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_TABLE_BYTES >> 20} MiB")
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    header, separator, columns = _find_header(lines, path.name)
    rows = csv.reader(lines[header + 1 :], delimiter=separator, skipinitialspace=True)
    try:
        times = [_labelled_time(row, columns) for row in rows if "".join(row).strip()]
    except (IndexError, ValueError, csv.Error) as error:
        line = header + 1 + rows.line_num
        raise InputError(f"{path.name}, line {line}: expected a GPS time, a detector and a label") from error
    if not times:
        raise InputError(f"{path.name} has no rows")
    return times


def _find_header(lines: list[str], name: str) -> tuple[int, str, list[int]]:
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in ",;\t| ":
            cells = [_plain(cell) for cell in line.split(separator if separator != " " else None)]
            found = [[cells.index(each) for each in names if each in cells] for names in _COLUMNS.values()]
            if all(found):
                return number, separator, [positions[0] for positions in found]
    raise InputError(f"{name} needs columns for the time (event_time or GPStime), ifo and label")


def _labelled_time(row: list[str], columns: list[int]) -> LabelledTime:
    time, ifo, label = (row[column].strip() for column in columns)
    gps = float(time.replace(",", "."))
    if not (math.isfinite(gps) and ifo and _plain(label)):
        raise ValueError(row)
    return LabelledTime(ifo.upper(), gps, label)
