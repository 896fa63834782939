import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from workers.errors import InputError
from workers.networks.bundle import DEFAULT_BUNDLE, MANIFEST_NAME, load_bundle, save_bundle
from workers.waveforms.glitches.classes import GLITCH_CLASSES


def with_manifest(path, **changes):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(MANIFEST_NAME, json.dumps(load_bundle().manifest.model_dump() | changes))
    return path


def test_the_shipped_bundle_holds_what_the_models_page_shows():
    bundle = load_bundle()
    manifest = bundle.manifest
    assert manifest.classes == GLITCH_CLASSES
    assert set(manifest.scores) == {"real", "simulated"}
    assert {example.glitch_class for example in bundle.examples()} == set(GLITCH_CLASSES)
    assert all(example.simulated for example in bundle.examples())  # the real ones are not ours to pass on
    picture = bundle.map_picture()
    area = np.diff(picture.x)[0] * np.diff(picture.y)[0]
    assert np.exp(picture.log_density).sum() * area == pytest.approx(1, abs=0.01)
    assert all(len(points) for points in picture.points.values())


def test_saving_the_same_content_gives_the_same_bytes(tmp_path):
    shipped = load_bundle()
    first, second = (save_bundle(tmp_path / name, shipped.manifest, shipped.arrays) for name in "ab")
    assert (first.sha256, first.manifest) == (second.sha256, shipped.manifest)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"<html>Not found</html>",
        lambda data: pickle.dumps({"weights": 1}),
        lambda data: data[: len(data) // 2],
        lambda data: data[:500_000] + bytes(64) + data[500_064:],
    ],
)
def test_a_damaged_or_foreign_file_is_refused(tmp_path, damage):
    (path := tmp_path / "model.npz").write_bytes(damage(DEFAULT_BUNDLE.read_bytes()))
    with pytest.raises(InputError, match=r"model\.npz is not a gwweb model bundle"):
        load_bundle(path)


def test_other_causes_are_named(tmp_path):
    np.savez(tmp_path / "plain.npz", weights=np.ones(3))
    for path, message in [
        (tmp_path / "absent.npz", "No such file"),
        (tmp_path / "plain.npz", "not a gwweb model bundle"),
        (with_manifest(tmp_path / "new.npz", format_version=2), "newer gwweb"),
        (with_manifest(tmp_path / "odd.npz", recipe="huge"), "bad recipe"),
    ]:
        with pytest.raises(InputError, match=message):
            load_bundle(path)


def test_arrays_that_do_not_fit_the_manifest_are_refused(tmp_path):
    from workers.networks.scorer import Scorer

    shipped = load_bundle()
    fewer = shipped.manifest.model_copy(update={"classes": ("Blip", "Chirp")})
    with pytest.raises(InputError, match="do not fit its manifest"):
        Scorer(save_bundle(tmp_path / "model.npz", fewer, shipped.arrays))


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("load_bundle().examples()", {"keras", "scipy"}),
        ("from workers.networks.scorer import Scorer; Scorer(load_bundle())", {"gwpy", "lal", "umap"}),
    ],
)
def test_loading_is_silent_and_imports_no_more_than_it_needs(code, absent):
    script = f"import sys; from workers.networks.bundle import load_bundle; {code}; print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not absent & set(result.stdout.split())
    assert result.stderr == ""
