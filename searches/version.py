"""Which code made a result."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import workers


@cache
def code_version() -> str:
    """The release and a hash of the science code, which tells apart checkouts between releases."""
    digest = hashlib.sha256()
    for path in sorted(Path(workers.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{version('gwweb')}+{digest.hexdigest()[:8]}"
