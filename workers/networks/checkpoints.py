"""Saved state from which an interrupted training run goes on."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.networks.events import Events


def checkpoint_path(folder: Path, kind: str, *depends_on: object) -> Path:
    """A file named for all that its content depends on, so that other settings never pick it up."""
    return folder / f"{kind}-{hashlib.sha256(repr(depends_on).encode()).hexdigest()[:16]}.npz"


def save_arrays(path: Path, arrays: Mapping[str, NDArray]) -> None:
    """Write whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    partial.replace(path)


def kept_events(path: Path, draw: Callable[[], Events]) -> Events:
    """The events stored at `path`, drawn first if they are not there yet."""
    if not path.exists():
        save_arrays(path, draw().arrays())
    return Events.load(path)
