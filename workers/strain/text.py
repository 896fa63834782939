"""Strain as text, plain or gzipped: GWOSC's one column, or time and strain as GWpy and PyCBC write them."""

import gzip
import re
import zlib
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.strain.decoded import Blocks, CutShort, DecodedSamples, decoded
from workers.strain.series import MAX_DECODED_SAMPLES, MAX_EXPANSION, NotStrain, Series, named_ifo, one_line
from workers.strain.spec import RATES

MAX_HEADER_LINES = 100
MAX_LINE_LENGTH = 4096
FREELY_COMPRESSED_BYTES = 2**25

_BLOCK_LENGTH = 2**20
_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)"
_ROW = re.compile(rf"\s*{_NUMBER}(?:\s+{_NUMBER})?\s*", re.IGNORECASE | re.ASCII)
_SEPARATORS = str.maketrans(',;"', "   ")
_FOREIGN = "it is not an HDF5, frame or text file of strain"


@dataclass(frozen=True)
class _Layout:
    header_lines: int
    columns: int
    ifo: str | None
    start: float | None
    rate: float | None
    count: int | None  # the samples that the header promises


def inspect(path: Path, channel: str | None) -> list[Series]:
    """The file's series. Only a file whose header does not give its length is read through."""
    with closing(_line_blocks(path)) as blocks:
        layout = _layout(next(blocks, []))
    count = layout.count
    if count is None:
        samples = open_samples(path, "")
        if samples.damage:
            raise InputError(samples.damage)
        count = samples.count
    return [Series("", count, layout.ifo, layout.start, layout.rate)]


def open_samples(path: Path, channel: str) -> DecodedSamples:
    return decoded(_sample_blocks, path, channel)


def _line_blocks(path: Path) -> Generator[list[str], None, None]:
    with path.open("rb") as file:
        compressed = file.read(2) == b"\x1f\x8b"
    allowance = FREELY_COMPRESSED_BYTES + MAX_EXPANSION * path.stat().st_size
    opener = gzip.open if compressed else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            while block := stream.read(_BLOCK_LENGTH):
                rest = stream.readline(MAX_LINE_LENGTH)
                if len(rest) == MAX_LINE_LENGTH:
                    raise NotStrain(_FOREIGN)
                allowance -= len(block)
                if allowance < 0:
                    raise InputError(f"it unpacks to over {MAX_EXPANSION} times its size")
                yield (block + rest).translate(_SEPARATORS).splitlines()
    except EOFError as error:
        raise CutShort("it is truncated, as after an interrupted download") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError("it is a damaged gzip file") from error


def _is_row(line: str) -> bool:
    return len(line) < 100 and _ROW.fullmatch(line) is not None


def _layout(lines: list[str]) -> _Layout:
    header_lines = next((i for i, line in enumerate(lines[:MAX_HEADER_LINES]) if _is_row(line)), None)
    header = "\n".join(
        line[:200] for line in lines[: MAX_HEADER_LINES if header_lines is None else header_lines]
    )
    if re.search(r"<(!doctype|html|head|body)", header, re.IGNORECASE):
        raise NotStrain("it is a web page, not strain; the download probably failed")
    stated_rate = re.search(r"(\d+\.?\d*)\s+samples\s+per\s+second", header, re.IGNORECASE)
    span = re.search(r"starting\s+GPS\s+(\d+\.?\d*)\s+duration\s+(\d+\.?\d*)", header, re.IGNORECASE)
    if header_lines is None:
        raise InputError("it has a GWOSC header but no samples") if span else NotStrain(_FOREIGN)
    columns = len(lines[header_lines].split())
    rate = float(stated_rate[1]) if stated_rate else None
    start = float(span[1]) if span else None
    count = round(min(float(span[2]) * rate, 2.0**62)) if span and rate else None
    if count is not None and count > MAX_DECODED_SAMPLES:
        raise InputError(f"its header promises over {MAX_DECODED_SAMPLES:,} samples")
    if columns == 2:
        times = _parse(lines[header_lines:], columns, first_line=header_lines + 1)[:, 0]
        if len(times) < 2 or not 0 < times[-1] - times[0] < len(times) / 16:
            raise NotStrain("it has two columns, and the first is not the time of each sample")
        start, rate = float(times[0]), (len(times) - 1) / float(times[-1] - times[0])
        # Printed times are rounded. Every one of them is checked against this rate later.
        rate = next((usual for usual in RATES if abs(rate / usual - 1) < 1e-3), rate)
    elif not span and not all(_is_row(line) or not line.strip() for line in lines[header_lines:][:10]):
        raise NotStrain(_FOREIGN)
    # An older header names the release too, and its "V1" is not Virgo.
    ifo = re.search(r"\bfor ([A-Z]\d)(?![A-Za-z0-9])", header)
    return _Layout(header_lines, columns, ifo[1] if ifo else named_ifo(header), start, rate, count)


def _parse(lines: list[str], columns: int, *, first_line: int) -> NDArray[np.float64]:
    try:
        # The extra row fixes the number of columns, also where the block holds only comments.
        return np.loadtxt(chain(["0 " * columns], lines), ndmin=2)[1:]
    except ValueError as error:
        for number, line in enumerate(lines, first_line):
            row = line.partition("#")[0]
            if row.strip() and not (_is_row(row) and len(row.split()) == columns):
                raise CutShort(f"line {number} is not a sample: '{one_line(line[:40])}'") from error
        raise CutShort(_FOREIGN) from error


def _sample_blocks(path: Path, channel: str) -> Blocks:
    blocks = _line_blocks(path)
    first = next(blocks, [])
    layout = _layout(first)
    line, count = layout.header_lines + 1, 0
    for lines in chain([first[layout.header_lines :]], blocks):
        rows = _parse(lines, layout.columns, first_line=line)
        if layout.columns == 2 and layout.start is not None and layout.rate:
            slips = (rows[:, 0] - layout.start) * layout.rate - np.arange(count, count + len(rows))
            if not (np.abs(slips) < 0.5).all():
                raise InputError("its times are not evenly spaced, or are printed with too few digits")
        line, count = line + len(lines), count + len(rows)
        if count > (limit := layout.count or MAX_DECODED_SAMPLES):
            source = "that its header promises" if layout.count else "allowed"
            raise InputError(f"it holds more than the {limit:,} samples {source}")
        yield rows[:, -1]
    if layout.count and count < layout.count:
        raise CutShort(f"it is truncated: {count:,} samples where its header promises {layout.count:,}")
