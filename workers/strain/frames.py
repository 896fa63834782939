"""Strain in frame (GWF) files, read through `frame_process`."""

import atexit
import errno
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from workers.strain.decoded import Blocks, CutShort, DecodedSamples, decoded
from workers.strain.series import Series
from workers.strain.spans import as_tuples

SIGNATURE = b"IGWD\0"


class _Child:
    """One child for all files. It is replaced after anything but a clean answer."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._process: Any = None
        self._lock = threading.Lock()

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(BrokenPipeError), self._process:
                self._process = None

    def _start(self) -> None:
        self.stop()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "workers.strain.frame_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "OPENBLAS_NUM_THREADS": "1"},
        )
        if not self._process.stdout.readline():
            raise RuntimeError("the frame reader did not start; check that LALSuite is installed")

    def ask(self, action: str, path: Path, channel: str | None) -> Generator[Any, None, None]:
        """Yield blocks of samples for "read", and the description of each series for "inspect"."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            requests, replies = self._process.stdin, self._process.stdout
            try:
                request = {"action": action, "path": str(path.absolute()), "channel": channel}
                requests.write(json.dumps(request).encode() + b"\n")
                requests.flush()
                while "samples" in (reply := json.loads(replies.readline() or "{}")):
                    payload = replies.read(8 * reply["samples"])
                    yield np.frombuffer(payload, count=len(payload) // 8)
                if not reply and self._process.wait() == -signal.SIGKILL:  # no fault of the file's
                    raise OSError(errno.ENOMEM, "The frame reader was killed, perhaps for lack of memory")
                if "result" not in reply:
                    raise CutShort(reply.get("error", "it is a damaged frame file"))
            except BaseException:
                self.stop()
                raise
        yield from reply["result"]


_child = _Child()
os.register_at_fork(after_in_child=_child.forget)


@atexit.register
def stop_child() -> None:
    """End the child process. The next frame file starts another."""
    _child.stop()


def inspect(path: Path, channel: str | None) -> list[Series]:
    """The strain series of a file, with the quality masks that GWOSC puts beside them."""
    return [
        Series(**fields | {"failed": {name: as_tuples(spans) for name, spans in fields["failed"].items()}})
        for fields in _child.ask("inspect", path, channel)
    ]


def open_samples(path: Path, channel: str) -> DecodedSamples:
    return decoded(_sample_blocks, path, channel)


def _sample_blocks(path: Path, channel: str) -> Blocks:
    return _child.ask("read", path, channel)
