"""Tables of injections, as CSV or LIGO_LW. A table that is written here loads as the same injections."""

import csv
import io
import math
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, get_args

from pydantic import ValidationError

from workers.errors import InputError
from workers.injections.families import Tabulated, Waveform
from workers.injections.settings import MAX_INJECTIONS, Amplitude, Injection
from workers.injections.sim_burst import read_sim_burst, sim_burst_xml
from workers.tables import Row, column_key, read_table

__all__ = ["CSV_COLUMNS", "csv_row", "injections_csv", "read_injections", "sim_burst_xml"]

MAX_BYTES = 2**28  # once inflated

_FAMILIES = {column_key(kind.model_fields["family"].default): kind for kind in get_args(Waveform)}
_PARAMETERS = tuple(
    dict.fromkeys(
        name
        for kind in _FAMILIES.values()
        for name in kind.model_fields
        if kind is not Tabulated and name != "family"
    )
)
_ORIENTATION = ("ra", "dec", "psi", "alpha", "phase")
CSV_COLUMNS = ("number", "name", "gps", *_ORIENTATION, "seed", "scaled_by", "value", "family", *_PARAMETERS)

_HEADINGS = {
    **{column: (column,) for column in (*CSV_COLUMNS, *get_args(Amplitude), "inclination")},
    "family": ("family", "waveform"),
    "gps": ("gps", "time", "geocent_time", "gps_time", "utc"),
    "frequency": ("frequency", "f0"),
    "psi": ("psi", "polarisation", "polarization"),
    "snr": ("snr", "network_snr"),
}
_SMALL = (*_ORIENTATION, "tau", "ratio")  # never in the thousands
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")
_OTHER_UNIT = re.compile(
    r"\b(?:(?:ra|dec|psi|phase|inclination) *[(\[](?:deg|°|h)|tau *[(\[]ms|distance *[(\[][mg]?pc"
    r"|(?:frequency|f0) *[(\[]khz)\w*[)\]]",
    re.IGNORECASE,
)


def read_injections(data: bytes, *, files: Sequence[Tabulated] = ()) -> tuple[Injection, ...]:
    """Load CSV or a `sim_burst` table, gzipped or not. Rows may name any of the waveforms in `files`."""
    if data.startswith(b"\x1f\x8b"):
        data = _inflate(data)
    if len(data) > MAX_BYTES:
        raise InputError(f"the table is over the limit of {MAX_BYTES >> 20} MB")
    text = data.decode("utf-8-sig", errors="replace")
    by_name = {file.name: file for file in files}
    injections: dict[int, Injection] = {}
    for place, fields in read_sim_burst(text) if text.lstrip().startswith("<") else _read_csv(text):
        with _at(place):
            if isinstance(name := fields["waveform"], str):
                if name not in by_name:
                    raise InputError(f"no waveform file was given for {name[:120]!r}")
                fields["waveform"] = by_name[name]
            injection = Injection(**fields)
            if injections.setdefault(injection.number, injection) is not injection:
                raise InputError(f"the number {injection.number} is used twice")
        if len(injections) > MAX_INJECTIONS:
            raise InputError(f"the table has over {MAX_INJECTIONS:,} injections")
    if not injections:
        raise InputError("the table has no injections")
    return tuple(injections.values())


def csv_row(injection: Injection) -> dict[str, Any]:
    """A cell for each of `CSV_COLUMNS`. A waveform from a file is named, and its path is left out."""
    cells = {**injection.model_dump(), **injection.waveform.model_dump()}
    cells |= {"name": injection.waveform.label, "scaled_by": injection.amplitude}
    return {column: cells.get(column) for column in CSV_COLUMNS}


def injections_csv(
    injections: Sequence[Injection], *, extra: Mapping[str, Sequence[Any]] | None = None
) -> str:
    """`extra` adds columns with a cell for each injection, which loading ignores."""
    extra = extra or {}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*CSV_COLUMNS, *(f"recovered_{name}" if name in CSV_COLUMNS else name for name in extra)])
    for injection, *more in zip(injections, *extra.values(), strict=True):
        writer.writerow(map(_inert, (*csv_row(injection).values(), *more)))
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r'")) else cell


def _inflate(data: bytes) -> bytes:
    stream = zlib.decompressobj(wbits=31)
    try:
        data = stream.decompress(data, MAX_BYTES + 1)
    except zlib.error as error:
        raise InputError("the table is a damaged gzip file") from error
    if len(data) <= MAX_BYTES and (not stream.eof or stream.unused_data.strip(b"\0")):
        raise InputError("the table is a gzip file that is cut short or in several parts")
    return data


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        field = "" if problem["type"] == "value_error" else f"{problem['loc'][-1]}: "
        raise InputError(f"{place}: {field}{problem['msg'].removeprefix('Value error, ')}") from error
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _read_csv(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if heading := _OTHER_UNIT.search(text, 0, 10_000):
        raise InputError(f"the table has {heading[0]!r}; give radians, seconds, Hz and kpc")
    for index, row in enumerate(read_table(text, _HEADINGS, required=("family", "ra", "dec", "psi"))):
        given = _numbers(row, ("number", "seed", *_ORIENTATION))
        if "alpha" not in given and (inclination := row.optional_number("inclination")) is not None:
            given["alpha"] = math.cos(inclination)
        gps = row.gps("gps") if row.text("gps") else None
        counted = {"number": index, "seed": given.get("number", index)}
        yield (
            f"line {row.line}",
            {**counted, **given, **_amplitude(row), "gps": gps, "waveform": _waveform(row)},
        )


def _numbers(row: Row, columns: Sequence[str]) -> dict[str, float]:
    for column in columns:
        if column not in _SMALL and _THOUSANDS_OR_DECIMALS.fullmatch(cell := row.text(column)):
            raise InputError(f"line {row.line}: the {column}, {cell}, is ambiguous; write it without a comma")
    return {column: value for column in columns if (value := row.optional_number(column)) is not None}


def _amplitude(row: Row) -> dict[str, Any]:
    if row.text("scaled_by"):
        return {"amplitude": row.text("scaled_by").lower(), **_numbers(row, ["value"])}
    given = _numbers(row, get_args(Amplitude))
    if len(given) != 1:
        raise InputError(f"line {row.line} needs exactly one of hrss, distance and snr")
    return dict(zip(("amplitude", "value"), given.popitem(), strict=True))


def _waveform(row: Row) -> dict[str, Any] | str:
    """A waveform's fields, or the name of one that is in a file."""
    kind = _FAMILIES.get(column_key(row.text("family")))
    if kind is None:
        known = ", ".join(kind.model_fields["family"].default for kind in _FAMILIES.values())
        raise InputError(f"line {row.line}: the family, {row.text('family')[:40]!r}, is not one of {known}")
    if kind is Tabulated:
        return row.text("name").removeprefix("'")
    parameters = _numbers(row, [name for name in kind.model_fields if name != "family"])
    return {"family": kind.model_fields["family"].default, **parameters}
