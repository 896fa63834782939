"""Tables of text as people save them: any common separator, comments, titles, empty rows."""

import csv
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from workers.errors import InputError
from workers.strain.gps import parse_time
from workers.strain.spec import MAX_GPS

MAX_CHARACTERS = 2**28
MAX_TITLE_ROWS = 50

_MISSING = {"", "-", "--", "—", "na", "n/a", "nan", "null", "none"}
# A spreadsheet's error value, such as #REF!, is a damaged cell and must not hide its row.
COMMENT = re.compile(r'\s*(?:$|"?%|"?#(?!N/A|NAME\?|[A-Z/0]+!))')
_EXPONENT = re.compile(r"\d[.,](\d{1,8})[eE]\+?0?([89])")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[,. '\u00a0\u202f])\d{3}(?:(?P=mark)\d{3})+(?:[.,]\d+)?")


@dataclass(frozen=True)
class Row:
    """The cells of one line, under the caller's names for the columns."""

    line: int
    cells: dict[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def optional_number(self, column: str) -> float | None:
        return None if self.text(column).lower() in _MISSING else self.number(column)

    def number(self, column: str) -> float:
        value = to_number(self.text(column))
        if value is None:
            raise InputError(f"line {self.line}: the {column}, {self.text(column)[:40]!r}, is not a number")
        return value

    def gps(self, column: str) -> float:
        """A time that is given as GPS or as UTC."""
        cell = self.text(column)
        value = to_number(cell)
        if value is not None and (rounded := _EXPONENT.fullmatch(cell)) and len(rounded[1]) < int(rounded[2]):
            raise InputError(f"line {self.line}: the {column}, {cell}, has lost digits, as in a spreadsheet")
        if value is not None and 0 <= value <= MAX_GPS:
            return value
        try:
            return parse_time(cell)
        except InputError as error:
            raise InputError(f"line {self.line}: the {column} {error}") from error


def to_number(cell: str) -> float | None:
    """A finite number, which may have a decimal comma or be grouped like 1,126,259,462.4; otherwise None."""
    try:
        value = float(cell)
    except ValueError:
        if grouped := _GROUPED.fullmatch(cell):
            cell = cell.replace(grouped["mark"], "")
        try:
            value = float(cell.replace(",", ".").replace("\u2212", "-"))
        except ValueError:
            return None
    return value if math.isfinite(value) else None


def split_rows(text: str, *, commented_header: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The number and the stripped cells of each line that holds something other than a comment.

    With `commented_header`, comments above the first row are rows too, since a header is often one of them.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the table is over {MAX_CHARACTERS >> 20} MB")
    if "\0" in text:
        raise InputError("the table is not plain text; save it as CSV in UTF-8")
    lines = text.removeprefix("\ufeff").splitlines()
    separator = _separator(lines)
    first = next((index for index, line in enumerate(lines) if not COMMENT.match(line)), len(lines))
    above = [
        line.lstrip("#% ") if commented_header and line.count('"') % 2 == 0 else "" for line in lines[:first]
    ]
    body = ("" if COMMENT.match(line) else line for line in lines[first:])
    cleaned = (line.strip() if separator == " " else line for part in (above, body) for line in part)
    if separator == " ":
        cleaned = (line.replace("\t", " ") for line in cleaned)
    reader = csv.reader((line + "\n" for line in cleaned), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} cannot be read as a row of a table: {error}") from error


def _separator(lines: list[str]) -> str:
    """The first separator that most rows hold. The comma comes last, since it may be a decimal mark."""
    rows = (line for line in lines if not COMMENT.match(line))
    sample = [
        re.sub(r'"[^"]*"', "", line[:10_000].partition(" #")[0]).strip(" ") for line in islice(rows, 200)
    ]
    sample = [line for line in sample if re.search(r"\d", line)] or sample
    for separator in ";\t|,":
        if sum(separator in line for line in sample) * 2 >= max(len(sample), 1):
            return separator
    return " "


def column_key(name: str) -> str:
    """A column's name without case, punctuation or a unit in brackets."""
    return re.sub(r"[^a-z0-9]", "", re.sub(r"[(\[].*", "", name.lower()))


def find_columns(header: Sequence[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Where each of `columns` is in `header`, by the first of its spellings that is there."""
    keys = [column_key(cell) for cell in header]
    found = {}
    for column, spellings in columns.items():
        if present := [key for key in map(column_key, spellings) if key in keys]:
            found[column] = keys.index(present[0])
    return found


def read_table(text: str, columns: Mapping[str, Sequence[str]], *, required: Sequence[str]) -> Iterator[Row]:
    """The rows under the first line that names every `required` column.

    Parameters
    ----------
    columns
        For each column that the caller wants, the headings that it may have, best first. Others are ignored.
    """
    rows = split_rows(text, commented_header=True)
    missing = list(required)
    for _, header in islice(rows, MAX_TITLE_ROWS):
        places = find_columns(header, columns)
        missing = min(missing, [column for column in required if column not in places], key=len)
        if not missing:
            break
    else:
        wanted = " and ".join(f"no {column} column ({', '.join(columns[column][:3])})" for column in missing)
        raise InputError(f"the table has {wanted}")
    yield from labelled_rows(rows, header, places)


def labelled_rows(
    rows: Iterator[tuple[int, list[str]]], header: list[str], places: dict[str, int]
) -> Iterator[Row]:
    """Keep the cells at `places` of each row under `header`."""
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"line {line} has {len(cells)} cells under {len(header)} headings")
        if cells != header:  # tables that were joined repeat it
            yield Row(line, {column: cells[place] for column, place in places.items() if place < len(cells)})
