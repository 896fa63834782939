"""From what a member supplied to the strain that a search reads, and back from a stored unit."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import default_storage

from searches import storage
from searches.data_roots import allowed_path, data_roots
from searches.models import Unit
from searches.options import SearchOptions
from workers.errors import InputError
from workers.strain.spec import FileSpec, ScanJob

LISTED_PATHS = 100


def store_upload(upload: File) -> str:
    """Keep an upload under its own name, which may be all that tells its detector and time."""
    if upload.size > settings.GWWEB_MAX_UPLOAD_BYTES:
        limit = settings.GWWEB_MAX_UPLOAD_BYTES // 2**20
        raise InputError(f"{upload.name} is over the limit of {limit} MB; search it from a data root")
    try:
        name = default_storage.get_valid_name(Path(upload.name or "").name)
    except SuspiciousFileOperation:
        name = "strain"
    return storage.save("uploads", name, upload)


def find_files(
    options: SearchOptions, uploads: Sequence[str], *, trusted: bool
) -> tuple[FileSpec, list[str]]:
    """The strain in the named paths and stored uploads, and what was left out."""
    from workers.strain.files import find_strain

    uploaded = [storage.local_path(name) for name in uploads]
    paths = [Path(text).expanduser().absolute() if trusted else allowed_path(text) for text in options.paths]
    paths += uploaded
    ifo: str = options.file_ifo
    if not ifo and len(options.ifos) == 1 and len(paths) == 1 and not paths[0].is_dir():
        ifo = options.ifos[0].upper()  # one file searched for one detector can only be that detector's
    spec, problems = find_strain(
        paths,
        ifo=ifo or None,
        start=options.file_start,
        rate=options.file_rate,
        channel=options.channel or None,
        roots=None if trusted else [*data_roots(), *(path.resolve().parent for path in uploaded)],
    )
    return spec, list(problems)


def describe_files(spec: FileSpec, options: SearchOptions, uploads: Sequence[str]) -> dict[str, Any]:
    """A summary that stays small for thousands of files; each unit holds its own in full."""
    return {
        "kind": "files",
        "paths": [*options.paths, *(Path(name).name for name in uploads)][:LISTED_PATHS],
        "file_count": len({file.path for file in spec.files}),
        "rates": sorted({file.rate for file in spec.files}),
        "channels": sorted({file.channel for file in spec.files} - {""})[:LISTED_PATHS],
        "releases": sorted({file.release for file in spec.files} - {""}),
    }


def stored_job(job: ScanJob, uploads: Sequence[str]) -> dict[str, Any]:
    """A job as JSON. Uploads go by their relative names in the storage, which hold on every host."""
    names = {storage.local_path(name).resolve(): name for name in uploads}
    stored = job.model_dump(mode="json")
    return _with_paths(stored, lambda path: names.get(Path(path).resolve(), path)) if names else stored


def scan_job(unit: Unit) -> ScanJob:
    return ScanJob.model_validate(
        _with_paths(
            unit.job, lambda path: path if Path(path).is_absolute() else str(storage.local_path(path))
        )
    )


def _with_paths(job: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    if job["source"]["kind"] != "files":
        return job
    files = [{**file, "path": change(file["path"])} for file in job["source"]["files"]]
    return {**job, "source": {**job["source"], "files": files}}
