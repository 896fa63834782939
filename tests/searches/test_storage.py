import os
from pathlib import Path

from django.core.files.storage import default_storage

from searches import storage
from searches.models import StorageFolder
from tests.campaigns import submitted


def aged(name):
    os.utime(default_storage.path(name), (0, 0))
    return name


def test_the_sweep_deletes_only_this_databases_old_unnamed_files(member, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    of_another_database = aged(storage.save("scans", "scan.npz", b"1"))
    StorageFolder.objects.all().delete()
    campaign = submitted(member)
    named, orphan = (aged(storage.save("scans", "scan.npz", b"2")) for _ in range(2))
    awaiting_its_row = storage.save("scans", "scan.npz", b"3")
    campaign.units.update(file=named)

    kept = [of_another_database, named, awaiting_its_row, aged(campaign.bundle.file)]
    assert storage.delete_orphans() == 1
    assert all(map(default_storage.exists, kept))
    assert not Path(default_storage.path(orphan)).parent.exists()


def test_a_storage_without_paths_is_copied_for_readers_that_need_one(db, monkeypatch, tmp_path, settings):
    class ObjectStore:
        def path(self, name):
            raise NotImplementedError

        def open(self, name):
            return default_storage.open(name)

    name = storage.save("uploads", "strain.hdf5", b"strain")
    monkeypatch.setattr(storage, "default_storage", ObjectStore())
    assert storage.local_path(name).read_bytes() == b"strain"
    assert storage.local_path(name) != Path(default_storage.path(name))
