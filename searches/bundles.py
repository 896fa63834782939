"""The models that this installation holds, each known by the hash of its file."""

from pathlib import Path

from django.core.files import File
from django.db.models import Q, QuerySet

from searches import storage
from searches.models import ModelBundle
from workers.errors import InputError
from workers.networks.bundle import Bundle, load_bundle

SHORTEST_HASH = 6


def register_bundle(path: Path | None = None) -> ModelBundle:
    """Keep a copy of a bundle file, by default the shipped one. A lost or damaged copy is replaced."""
    bundle = load_bundle(path)
    known = ModelBundle.objects.filter(sha256=bundle.sha256).first()
    if known and _is_intact(known):
        return known
    with bundle.path.open("rb") as file:
        name = storage.save("models", f"{bundle.sha256[:12]}.npz", File(file))
    described = {"name": bundle.manifest.name, "manifest": bundle.manifest.model_dump(mode="json")}
    return ModelBundle.objects.update_or_create(sha256=bundle.sha256, defaults={"file": name, **described})[0]


def default_bundle() -> ModelBundle:
    return register_bundle()


def available_bundles() -> QuerySet[ModelBundle]:
    default_bundle()
    return ModelBundle.objects.all()


def find_bundle(reference: str) -> ModelBundle:
    """The model with this name, hash or start of a hash. An empty reference means the shipped one."""
    if not reference:
        return default_bundle()
    wanted = Q(name=reference)
    if len(reference) >= SHORTEST_HASH:
        wanted |= Q(sha256__startswith=reference.lower())
    found = list(available_bundles().filter(wanted))
    if not found:
        raise InputError(f"there is no model {reference}; `gwweb models` lists them")
    if len(found) > 1:
        hashes = ", ".join(row.sha256[:12] for row in found)
        raise InputError(f"several models answer to {reference}; choose one by its hash: {hashes}")
    return found[0]


def open_bundle(row: ModelBundle) -> Bundle:
    """The stored copy, checked against its hash."""
    try:
        bundle = load_bundle(storage.local_path(row.file))
        if bundle.sha256 == row.sha256:
            return bundle
    except (InputError, OSError):
        pass
    raise InputError(f"the stored copy of model {row} is lost or damaged; `gwweb models FILE` restores it")


def _is_intact(row: ModelBundle) -> bool:
    try:
        open_bundle(row)
    except InputError:
        return False
    return True
