"""Slices of formats that can only be decoded whole: decoded once, into a nameless temporary file."""

import os
import tempfile
import weakref
from collections.abc import Callable, Generator
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError

Blocks = Generator[NDArray[np.float64], None, None]
Decoder = Callable[[Path, str], Blocks]

_KEPT_FILES = 9  # a job's own file and its two neighbours, for three detectors


class CutShort(InputError):
    """Damage that leaves the samples before it trustworthy."""


class DecodedSamples:
    """As much of a series as could be decoded, and the cause if that is not all of it."""

    def __init__(self, blocks: Blocks) -> None:
        self._store = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self._store.close)
        self.count = 0
        self.damage = ""
        try:
            for block in blocks:
                self._store.write(np.ascontiguousarray(block).data)
                self.count += len(block)
        except CutShort as error:
            self.damage = str(error)
        except InputError as error:
            self.count, self.damage = 0, str(error)
        finally:
            blocks.close()
        self._store.flush()

    def read(self, first: int, last: int) -> NDArray[np.floating]:
        if last > self.count:
            raise InputError(self.damage or "it is truncated")
        return np.frombuffer(os.pread(self._store.fileno(), 8 * (last - first), 8 * first))

    def close(self) -> None:
        """The next reader of this file finds it still decoded."""


def decoded(decoder: Decoder, path: Path, channel: str) -> DecodedSamples:
    status = path.stat()
    return _decoded(decoder, path, channel, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=_KEPT_FILES)
def _decoded(decoder: Decoder, path: Path, channel: str, version: tuple[int, ...]) -> DecodedSamples:
    return DecodedSamples(decoder(path, channel))
