"""Segment lists that users supply as vetoes."""

import re

from workers.errors import InputError
from workers.strain.spans import union
from workers.strain.spec import EARLIEST_GPS, IFOS
from workers.tables import COMMENT, MAX_TITLE_ROWS, Row, find_columns, split_rows, to_number

MAX_SEGMENTS = 1_000_000

_COLUMNS = {
    "start": ("start", "gps_start", "start_gps", "start_time", "gps_start_time", "t_start", "begin"),
    "end": (
        *("end", "gps_end", "end_gps", "end_time", "gps_end_time", "t_end"),
        *("stop", "gps_stop", "stop_gps", "stop_time", "t_stop"),
    ),
    "duration": ("duration", "length"),
}
_LAYOUTS = "GPS start and end, perhaps with an index before them and the duration after"
_DURATION_TOLERANCE = 1.0  # s; lists round it


def read_segment_list(text: str) -> list[tuple[float, float]]:
    """The GPS segments of a list, sorted and with those that touch joined.

    Columns are found by their headings if there are any, and otherwise by their number. Headings or comments
    alone are an empty list; any other text without segments is refused.
    """
    segments: list[tuple[float, float]] = []
    places: dict[str, int] = {}
    width = titles = 0
    ifos: set[str] = set()
    for line, cells in split_rows(text):
        cells = _without_remark(cells)
        if not _holds_times(cells):
            headings = find_columns(cells, _COLUMNS)
            if "start" in headings and len(headings) > 1:
                places, width = headings, len(cells)
                continue
            titles += 1
            if not segments and not places and titles <= MAX_TITLE_ROWS:
                continue
        if len(cells) == width:
            segments.append(_segment(Row(line, {column: cells[place] for column, place in places.items()})))
        else:
            segments.append(_segment(_by_position(line, cells)))
        ifos.update(cell for cell in cells if cell in IFOS)
        if len(segments) > MAX_SEGMENTS:
            raise InputError(f"the list has over {MAX_SEGMENTS:,} segments")
    if len(ifos) > 1:
        raise InputError(f"the list mixes {' and '.join(sorted(ifos))}; give one list for each detector")
    if not segments and not places and (titles or not text.strip()):
        raise InputError(f"there are no segments in the list; each line needs {_LAYOUTS}")
    return [(start, end) for start, end in union(segments)]


def _without_remark(cells: list[str]) -> list[str]:
    for index, cell in enumerate(cells):
        if "#" in cell and COMMENT.match(cell, cell.index("#")):
            before = cell.partition("#")[0].strip()
            return cells[:index] + ([before] if before else [])
    return cells


def _holds_times(cells: list[str]) -> bool:
    return any(re.match(r"\W*\d{9}", cell) for cell in cells) or all(
        to_number(cell) is not None for cell in cells if cell
    )


def _by_position(line: int, cells: list[str]) -> Row:
    # Lines typed by hand may use another separator than most, and may carry a label or a remark.
    words: list[str] = []
    for cell in cells:
        words += [cell] if len(cells) > 1 and to_number(cell) else re.split(r"[\s,;()\[\]]+", cell)
    numbers = []
    for word in filter(None, words):
        if to_number(word) is not None:
            numbers.append(word)
        elif numbers:
            if not word[0].isalpha():
                numbers = []
            break
    if len(numbers) == 4 or (len(numbers) == 3 and _is_index(*numbers)):
        del numbers[0]
    if len(numbers) not in (2, 3):
        raise InputError(f"line {line} is not a segment: {' '.join(cells)[:60]!r}; it needs {_LAYOUTS}")
    return Row(line, dict(zip(("start", "end", "duration"), numbers, strict=False)))


def _is_index(first: str, second: str, third: str) -> bool:
    """Whether three numbers are index, start and end, rather than start, end and duration."""
    index, start, end = (to_number(number) or 0.0 for number in (first, second, third))
    return index <= MAX_SEGMENTS < start <= end and start - index != end


def _segment(row: Row) -> tuple[float, float]:
    start, duration = row.gps("start"), row.optional_number("duration")
    end = row.gps("end") if "end" in row.cells else start + row.number("duration")
    if end < start:
        raise InputError(f"line {row.line}: the end, {end:.15g}, is before the start, {start:.15g}")
    if 0 < start <= MAX_SEGMENTS < EARLIEST_GPS < end:
        raise InputError(f"line {row.line}: the start, {start:.15g}, is an index, not a GPS time")
    if duration is not None and abs(end - start - duration) > _DURATION_TOLERANCE:
        raise InputError(f"line {row.line}: the duration, {duration:.15g}, is not the end minus the start")
    return start, end
