"""Files that rows name. Each is written once under a new name, and its name is committed afterwards."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from searches.models import ModelBundle, StorageFolder, Unit, Upload

ORPHAN_AGE = timedelta(days=1)  # far longer than any file waits for its row


class StorageError(OSError):
    """The storage is full, out of reach or has lost a file: no fault of the unit that met it."""


def save(kind: str, name: str, content: bytes | File) -> str:
    """Store a file that keeps `name` as the last part of its own; return that."""
    file = ContentFile(content) if isinstance(content, bytes) else content
    try:
        return default_storage.save(f"{_own_folder()}/{kind}/{secrets.token_hex(8)}/{name}", file, 300)
    except OSError as error:
        raise StorageError(f"cannot write to the file storage: {error.strerror or error}") from error


def read(name: str) -> bytes:
    try:
        with default_storage.open(name) as file:
            return file.read()
    except OSError as error:
        raise StorageError(f"cannot read {name} from the file storage: {error.strerror or error}") from error


def local_path(name: str) -> Path:
    """A stored file on this host's disk, for readers that need a path."""
    with suppress(NotImplementedError):
        return Path(default_storage.path(name))
    copy = settings.GWWEB_HOME / "copies" / name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with default_storage.open(name) as file:
            with tempfile.NamedTemporaryFile(dir=copy.parent, delete=False) as draft:
                shutil.copyfileobj(file, draft)
            Path(draft.name).replace(copy)
    return copy


def delete(name: str) -> None:
    default_storage.delete(name)
    with suppress(OSError):
        default_storage.delete(name.rpartition("/")[0])


def delete_orphans() -> int:
    """Delete old files that no row names, and count them."""
    named = {
        name
        for model in (Unit, Upload, ModelBundle)
        for name in model._default_manager.values_list("file", flat=True)
    }
    cutoff = timezone.now() - ORPHAN_AGE
    deleted = 0
    for name in _files_under(_own_folder()):
        with suppress(FileNotFoundError):  # another host's sweep was quicker
            if name not in named and default_storage.get_modified_time(name) < cutoff:
                delete(name)
                deleted += 1
    return deleted


def _own_folder() -> str:
    return StorageFolder.objects.get_or_create(pk=1, defaults={"name": secrets.token_hex(4)})[0].name


def _files_under(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in files)
    for name in folders:
        yield from _files_under(f"{folder}/{name}")
