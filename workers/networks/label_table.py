"""Gravity Spy tables of labelled times, as published or as people save them."""

import gzip
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workers.errors import InputError
from workers.strain.spec import IFOS
from workers.tables import MAX_CHARACTERS, Row, column_key, read_table

_COLUMNS = {
    "time": ("event_time", "GPStime", "gps", "time"),
    "ifo": ("ifo", "detector"),
    "label": ("label", "ml_label", "class"),
}


class LabelledTime(NamedTuple):
    ifo: str
    gps: float
    label: str


def read_label_tables(paths: Iterable[Path], known_labels: Iterable[str] = ()) -> list[LabelledTime]:
    """Every distinct labelled time, sorted. "koi fish" becomes the known or first-seen "Koi_Fish"."""
    spellings = {column_key(label): label for label in known_labels}
    labels: dict[tuple[str, float], str] = {}
    for path in paths:
        try:
            for row in read_table(_text(path), _COLUMNS, required=tuple(_COLUMNS)):
                ifo, gps, written = _labelled_time(row)
                label = spellings.setdefault(column_key(written), written)
                if (first := labels.setdefault((ifo, gps), label)) != label:
                    raise InputError(f"line {row.line}: {ifo} at {gps} is labelled both {first} and {label}")
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from error
    if not labels:
        raise InputError("the table of labelled times has no rows")
    return [LabelledTime(ifo, gps, label) for (ifo, gps), label in sorted(labels.items())]


def _text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_CHARACTERS + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from error
    if len(content) > MAX_CHARACTERS:
        raise InputError(f"the table is over {MAX_CHARACTERS >> 20} MB")
    return content.decode(errors="replace")


def _labelled_time(row: Row) -> LabelledTime:
    if (ifo := row.text("ifo").upper()) not in IFOS:
        raise InputError(f"line {row.line}: {ifo[:40]!r} is not a detector; choose from {', '.join(IFOS)}")
    if not column_key(row.text("label")):
        raise InputError(f"line {row.line} has no label")
    # Tables give one event's time to different precisions.
    return LabelledTime(ifo, round(row.gps("time"), 3), row.text("label"))
