"""The folders of the server that members may have searched."""

from pathlib import Path

from django.conf import settings

from workers.errors import InputError


def data_roots() -> list[Path]:
    return [Path(root).resolve() for root in settings.GWWEB_DATA_ROOTS]


def _is_allowed(path: str | Path) -> bool:
    """Whether `path` lies under a data root once its links are followed."""
    return any(Path(path).resolve().is_relative_to(root) for root in data_roots())


def allowed_path(text: str | Path) -> Path:
    """The file or folder that a member means by a path, whole or relative to a data root."""
    if not data_roots():
        raise InputError("no folder of this server is open to members; see GWWEB_DATA_ROOTS")
    try:
        allowed = [(root / text).resolve() for root in data_roots() if _is_allowed(root / text)]
        found = list(dict.fromkeys(path for path in allowed if path.exists()))
    except (OSError, RuntimeError) as error:  # RuntimeError is a loop of links
        raise InputError(f"{text} is not a path that can be read") from error
    if not allowed:
        raise InputError(f"{text} is outside the data roots that the administrator has allowed")
    if not found:
        raise InputError(f"{text} does not exist")
    if len(found) > 1:
        raise InputError(f"{text} is in more than one data root; give its whole path")
    return found[0]
