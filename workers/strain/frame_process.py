"""The child process in which LALFrame reads frame files.

A damaged frame can crash or hang the C library, and a whole channel passes through its memory, so it is kept
out of the site and the worker. Requests are lines of JSON on standard input. The answer to each is any number
of lines ``{"samples": n}``, each followed by n float64 values, and then a ``result`` or an ``error``.
"""

import json
import os
import re
import resource
import signal
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import lalframe
import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.strain.names import parse_name
from workers.strain.series import MAX_DECODED_SAMPLES, Series, channel_ifo, choose_channels, failed_flags
from workers.strain.spans import as_tuples, union
from workers.strain.spec import USUAL_FLAGS, Span

MAX_CPU_SECONDS = 120
MAX_MEMORY_BYTES = 4 * 2**30

_BLOCK_SAMPLES = 2**18
_TYPES = ("REAL8", "REAL4", "INT4", "UINT4")
_LONG_SAMPLES = 2**21
_MASK_CHANNEL = re.compile(r"(?:LOSC|GWOSC).*(DQ|INJ)MASK$")
# Where a frame has lost the names of its bits: every release since O1 begins with these.
_USUAL_BITS = {
    "DQ": list(USUAL_FLAGS),
    "INJ": ["NO_CBC_HW_INJ", "NO_BURST_HW_INJ", "NO_DETCHAR_HW_INJ", "NO_CW_HW_INJ", "NO_STOCH_HW_INJ"],
}


class _FrameFile:
    def __init__(self, descriptor: int, name: str) -> None:
        # The library would split a real path at spaces and expand wildcards in it.
        source = f"/dev/fd/{descriptor}"
        self._file = lalframe.FrFileOpenURL(source)
        self._raw = lalframe.FrameUFrFileOpen(source, "r")
        self._contents = lalframe.FrameUFrTOCRead(self._raw)
        self._frames = lalframe.FrFileQueryNFrame(self._file)
        self._named_extent = self._extent_by_name(name, os.fstat(descriptor).st_size)

    def series(self, hint: str | None) -> list[Series]:
        names = [
            getattr(lalframe, f"FrameUFrTOCQuery{kind}Name")(self._contents, index)
            for kind in ("Proc", "Sim", "Adc")
            for index in range(getattr(lalframe, f"FrameUFrTOCQuery{kind}N")(self._contents))
        ]
        masks = {name: match[1] for name in names if (match := _MASK_CHANNEL.search(name))}
        found = []
        for channel in choose_channels([name for name in names if name not in masks], hint):
            ifo = channel_ifo(channel)
            start, spacing, count = self._named_extent or self._extent(channel, 0)
            if self._frames > 1:
                last_start, _, last_count = self._extent(channel, self._frames - 1)
                count = round((last_start - start) / spacing) + last_count
            if count > MAX_DECODED_SAMPLES:
                raise InputError(f"it holds over {MAX_DECODED_SAMPLES:,} samples")
            failed: dict[str, tuple[Span, ...]] = {}
            for mask, kind in masks.items():
                if channel_ifo(mask) == ifo:
                    unit = lalframe.FrameUFrChanVectorQueryUnitY(
                        lalframe.FrameUFrChanRead(self._raw, mask, 0)
                    )
                    named = {int(bit): name for bit, name in re.findall(r"(\d+):(\w+)", unit or "")}
                    bits = [named.get(bit, "") for bit in range(32)] if named else _USUAL_BITS[kind]
                    failed |= self._failed(mask, bits)
            found.append(Series(channel, count, ifo, start, 1 / spacing, failed))
        if not found:
            raise InputError("it is a frame file with no strain channel")
        return found

    def blocks(self, channel: str) -> Iterator[NDArray[np.floating]]:
        """The channel's samples, with NaN between frames that do not touch."""
        position = 0
        for index in range(self._frames):
            series = self._read(channel, index)
            if index == 0:
                start, spacing = series.epoch + 0, series.deltaT
                if self._named_extent not in (None, (float(start), spacing, series.data.length)):
                    raise InputError("its samples are not at the rate that its name gives; rename it")
            exact = float(series.epoch - start) / spacing
            gap = round(exact) - position
            if gap < 0 or abs(exact - round(exact)) > 0.01 or series.deltaT != spacing:
                raise InputError("its frames overlap or are sampled differently")
            position += gap + series.data.length
            if position > MAX_DECODED_SAMPLES:
                raise InputError(f"it holds over {MAX_DECODED_SAMPLES:,} samples")
            for samples in (np.broadcast_to(np.nan, gap), series.data.data):
                for first in range(0, len(samples), _BLOCK_SAMPLES):
                    yield samples[first : first + _BLOCK_SAMPLES]

    def _read(self, channel: str, index: int) -> Any:
        for kind in _TYPES:  # asking for the type costs as much as reading
            try:
                return getattr(lalframe, f"FrFileRead{kind}TimeSeries")(self._file, channel, index)
            except RuntimeError as error:
                if "unknown type" not in str(error):
                    raise
        raise InputError("its channel is not a series of real numbers")

    def _extent_by_name(self, name: str, size: int) -> tuple[float, float, int] | None:
        """The extent of a long file whose size bears out the rate in its name.

        The library tells a rate only after inflating the whole channel, which takes seconds.
        """
        rate = parse_name(name).rate
        if not rate or self._frames != 1:
            return None
        count = round(lalframe.FrFileQueryDt(self._file, 0) * rate)
        if count <= _LONG_SAMPLES or not 0.8 < size / (8 * count) < 1.05:
            return None
        start = lalframe.FrameUFrTOCQueryGTimeModf(self._contents, 0)
        return float(sum(start)), 1 / rate, count

    def _extent(self, channel: str, index: int) -> tuple[float, float, int]:
        series = self._read(channel, index)
        return float(series.epoch), series.deltaT, series.data.length

    def _failed(self, channel: str, bits: list[str]) -> dict[str, tuple[Span, ...]]:
        failed: dict[str, list[Span]] = {}
        for index in range(self._frames):
            mask = self._read(channel, index)
            if mask.deltaT != 1:
                raise InputError("its quality mask is not sampled at 1 Hz")
            for name, spans in failed_flags(
                bits, np.nan_to_num(mask.data.data), mask.epoch.gpsSeconds
            ).items():
                failed.setdefault(name, []).extend(spans)
        return {name: as_tuples(union(spans)) for name, spans in failed.items()}


def _send(replies: BinaryIO, reply: dict[str, Any], payload: bytes = b"") -> None:
    replies.write(json.dumps(reply).encode() + b"\n")
    replies.write(payload)
    replies.flush()


def _answer(replies: BinaryIO, action: str, path: str, channel: str) -> list[dict[str, Any]]:
    with Path(path).open("rb") as file:
        frames = _FrameFile(file.fileno(), Path(path).name)
        if action == "inspect":
            return [asdict(series) for series in frames.series(channel)]
        for block in frames.blocks(channel):
            _send(replies, {"samples": len(block)}, block.astype(np.float64).tobytes())
    return []


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the library prints to standard output
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for stop in (signal.SIGINT, signal.SIGTERM):  # the parent may finish its unit first; this ends with it
        signal.signal(stop, signal.SIG_IGN)
    _send(replies, {"result": []})
    for request in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        try:
            _send(replies, {"result": _answer(replies, **json.loads(request))})
        except InputError as error:
            _send(replies, {"error": str(error)})
        except (RuntimeError, OSError, ArithmeticError, ValueError, MemoryError):
            _send(replies, {"error": "it is a truncated or damaged frame file"})
            return  # the library's state is no longer to be trusted


if __name__ == "__main__":
    main()
