"""What the readers of all formats have in common."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.strain.spans import spans_where
from workers.strain.spec import IFOS, Span

MAX_DECODED_SAMPLES = 2**27  # of a frame or text file: twice 4096 s at 16384 Hz
MAX_EXPANSION = 50  # real strain hardly compresses: 1.1 times as binary, 2.5 times as text
MAX_FLAGS = 63
MAX_FLAG_CHANGES = 200_000

_IFO = re.compile(rf"(?<![A-Z0-9])({'|'.join(IFOS)})(?![A-Z0-9])", re.IGNORECASE)
_STRAIN_CHANNEL = re.compile("strain|hrec|hoft", re.IGNORECASE)


class NotStrain(InputError):
    """A file of some other kind, as opposed to a damaged strain file."""


@dataclass(frozen=True)
class Series:
    """What a file's content says about one time series in it. None is what it does not say."""

    channel: str
    count: int  # samples
    ifo: str | None
    start: float | None  # GPS of the first sample
    rate: float | None  # Hz
    failed: dict[str, tuple[Span, ...]] = field(default_factory=dict)


class Samples(Protocol):
    """An open series."""

    def read(self, first: int, last: int) -> NDArray[np.floating]:
        """Samples [first, last), or an InputError that says why not."""

    def close(self) -> None: ...


def one_line(text: str) -> str:
    """Text out of a file or its name, made fit for a message."""
    return "".join(letter if letter.isprintable() else "?" for letter in text[:200])


def shown_name(path: str | Path) -> str:
    return one_line(Path(path).name)


def named_ifo(text: str) -> str | None:
    """The detector that a channel name or a line names, if it names exactly one."""
    named = {name.upper() for name in _IFO.findall(text)}
    return named.pop() if len(named) == 1 else None


def channel_ifo(channel: str) -> str | None:
    """The detector of a channel. Its prefix may name one that cannot be searched, such as G1."""
    prefix = re.match(r"([A-Z]\d):", channel)
    return prefix[1] if prefix else named_ifo(channel)


def choose_channels(channels: Collection[str], hint: str | None) -> list[str]:
    """The strain channel of each detector among those of one file.

    `hint` is a comma-separated list of names, with or without the detector's prefix.
    """
    hinted = {name.strip().upper() for name in (hint or "").split(",")}
    by_ifo = defaultdict(list)
    for channel in channels:
        by_ifo[channel_ifo(channel)].append(channel)
    hints = [name for name in channels if hinted & {name.upper(), name.upper().partition(":")[2] or ","}]
    likely = [name for name in channels if _STRAIN_CHANNEL.search(name)]
    chosen = []
    for names in by_ifo.values():
        best = [name for name in hints if name in names] or [name for name in likely if name in names]
        if not hints and not likely:
            best = names
        if len(best) > 1:
            listed = one_line(", ".join(sorted(best)[:5]))
            raise InputError(f"it holds {len(best)} channels that may be strain ({listed}); give the channel")
        chosen += best
    return chosen


def failed_flags(names: Sequence[str], mask: NDArray[np.integer], start: int) -> dict[str, tuple[Span, ...]]:
    """Where each named bit of a 1 Hz GWOSC mask is clear. A set bit means good."""
    bits = mask.astype(np.int64)
    if np.bitwise_count(bits[1:] ^ bits[:-1]).sum() > MAX_FLAG_CHANGES:
        raise InputError(f"its quality flags change over {MAX_FLAG_CHANGES:,} times")
    common = int(np.bitwise_and.reduce(bits))
    return {
        name.strip().upper(): () if common >> bit & 1 else spans_where(bits >> bit & 1 == 0, start)
        for bit, name in enumerate(names[:MAX_FLAGS])
        if name
    }
