"""The files under the paths that a user names."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workers.errors import InputError

MAX_ENTRIES = 200_000  # files and folders; O1 to O4 of three detectors are some 50,000 files


@dataclass(frozen=True)
class Found:
    path: Path
    named: bool  # by the user, as opposed to met in a folder
    problem: str = ""


def walk(paths: Sequence[Path], roots: Sequence[Path] | None) -> list[Found]:
    """Every regular file once, however many names and links lead to it. Hidden entries are left alone.

    With `roots`, nothing is opened or listed that lies outside all of them once links are resolved.
    """
    allowed = None if roots is None else [Path(os.path.realpath(root)) for root in roots]
    found: list[Found] = []
    seen: set[Path] = set()
    waiting = [(Path(path).absolute(), True) for path in reversed(paths)]
    entries = len(waiting)
    while waiting:
        if entries > MAX_ENTRIES:
            raise InputError(f"there are over {MAX_ENTRIES:,} files; name a smaller folder")
        path, named = waiting.pop()
        try:
            target = Path(os.path.realpath(path))
            if allowed is not None and not any(target.is_relative_to(root) for root in allowed):
                found.append(Found(path, named, "it leads outside the allowed data folders"))
            elif target not in seen:
                seen.add(target)
                if target.is_dir():
                    children = sorted(_visible(path), reverse=True)
                    entries += len(children)
                    waiting += [(path / name, False) for name in children]
                elif target.is_file():
                    found.append(Found(path, named))
                elif not target.exists():
                    found.append(Found(path, named, "no such file or folder"))
                elif named:
                    found.append(Found(path, named, "it is not a regular file"))
        except (OSError, ValueError) as error:
            found.append(Found(path, named, (getattr(error, "strerror", None) or "it is not a path").lower()))
    return found


def _visible(folder: Path) -> Iterator[str]:
    with os.scandir(folder) as entries:
        yield from (entry.name for entry in entries if not entry.name.startswith("."))
