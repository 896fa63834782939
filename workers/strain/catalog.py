"""Tables of catalogued events: GWOSC's CSV, or any table of names and times."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from workers.errors import InputError
from workers.strain.spec import EARLIEST_GPS
from workers.tables import Row, labelled_rows, read_table, split_rows, to_number

MAX_ROWS = 100_000
MAX_NAME_LENGTH = 64

_COLUMNS = {
    "name": ("name", "common_name", "event", "event_name", "superevent_id", "id"),
    "time": ("gps", "gps_time", "event_time", "t_0", "geocent_time", "time", "utc"),
    "version": ("version",),
    "SNR": ("network_matched_filter_snr", "network_snr", "snr"),
    "total mass": ("total_mass_source", "total_mass"),
    "first mass": ("mass_1_source", "mass_1"),
    "second mass": ("mass_2_source", "mass_2"),
    "redshift": ("redshift", "z"),
}
_SAME_EVENT_SECONDS = 2.0


@dataclass(frozen=True)
class KnownEvent:
    name: str
    gps: float
    snr: float | None = None  # of the network
    total_mass: float | None = None  # solar masses, in the source's frame
    redshift: float | None = None


def read_event_table(text: str) -> list[KnownEvent]:
    """The events in time order. An event's latest version counts; earlier ones fill what it lacks."""
    by_name: dict[str, list[Row]] = defaultdict(list)
    for count, row in enumerate(_rows(text)):
        name = row.text("name")
        if count >= MAX_ROWS:
            raise InputError(f"the table has over {MAX_ROWS:,} rows")
        if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(
                f"line {row.line}: an event needs a name of 1 to {MAX_NAME_LENGTH} printable characters"
            )
        by_name[name].append(row)
    if not by_name:
        raise InputError("the table has headings but no events")
    return sorted((_merged(name, rows) for name, rows in by_name.items()), key=lambda event: event.gps)


def _rows(text: str) -> Iterator[Row]:
    """Two columns need no headings, since the time is the one that is a GPS time."""
    _, first = next(split_rows(text), (0, []))
    times = [(to_number(cell) or 0) > EARLIEST_GPS for cell in first]
    if times in ([False, True], [True, False]):
        columns = ["time" if is_time else "name" for is_time in times]
        return labelled_rows(
            split_rows(text), columns, {column: place for place, column in enumerate(columns)}
        )
    return read_table(text, _COLUMNS, required=("name", "time"))


def _merged(name: str, rows: list[Row]) -> KnownEvent:
    rows = sorted(rows, key=lambda row: (_version(row), row.line), reverse=True)
    gps = rows[0].gps("time")
    for row in rows[1:]:
        if abs(row.gps("time") - gps) > _SAME_EVENT_SECONDS:
            raise InputError(f"lines {row.line} and {rows[0].line} give {name} two different times")
    values = [(row.optional_number("SNR"), _total_mass(row), row.optional_number("redshift")) for row in rows]
    latest = [
        next((value for value in column if value is not None), None) for column in zip(*values, strict=True)
    ]
    return KnownEvent(name, gps, *latest)


def _version(row: Row) -> float:
    return Row(row.line, {"version": row.text("version").lstrip("vV")}).optional_number("version") or 0


def _total_mass(row: Row) -> float | None:
    first, second = row.optional_number("first mass"), row.optional_number("second mass")
    return row.optional_number("total mass") or (round(first + second, 6) if first and second else None)
