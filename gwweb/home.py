"""The folder that holds an installation's own files."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def home_folder() -> Path:
    """`GWWEB_HOME`, made on first use and readable by its owner alone."""
    home = Path(os.environ.get("GWWEB_HOME") or "~/.gwweb").expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def stored_secret_key(home: Path) -> str:
    """This installation's secret key, drawn on first use."""
    path = home / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # A link appears whole and never replaces, so processes that start together agree on one key.
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text()
