"""A trained model in one file: a zip of NumPy arrays and a JSON manifest. Nothing in it is code."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from workers.errors import InputError
from workers.networks.events import to_energy
from workers.networks.manifest import FORMAT_VERSION, Manifest

DEFAULT_BUNDLE = Path(__file__).with_name("default.npz")
MANIFEST_NAME = "manifest.json"
MAX_MANIFEST_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES = 16 * 2**30  # the paper's recipe needs about 3 GiB


class StoredArrays(Mapping[str, NDArray]):
    """A bundle's arrays, each read from the file when it is asked for."""

    def __init__(self, path: Path, names: tuple[str, ...]) -> None:
        self._path = path
        self._names = names

    def __getitem__(self, name: str) -> NDArray:
        with np.load(self._path, allow_pickle=False) as archive:
            return archive[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@dataclass(frozen=True)
class Example:
    """A picture from the training set."""

    glitch_class: str
    simulated: bool
    energy: NDArray[np.float32]  # (rows, columns) over 2 s; row 0 is the lowest frequency


@dataclass(frozen=True)
class MapPicture:
    """The training set on the map, and its density there."""

    points: dict[str, NDArray[np.float32]]  # by class, (n, 2)
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    log_density: NDArray[np.float32]  # (len(y), len(x))


@dataclass(frozen=True)
class Bundle:
    path: Path
    sha256: str
    manifest: Manifest
    arrays: Mapping[str, NDArray]

    def examples(self) -> list[Example]:
        """A few pictures of each class, in the order of the classes."""
        stored = (self.arrays[f"examples/{name}"] for name in ("pictures", "labels", "simulated"))
        return [
            Example(self.manifest.classes[label], bool(simulated), to_energy(picture))
            for picture, label, simulated in zip(*stored, strict=True)
        ]

    def map_picture(self) -> MapPicture:
        points, labels, grid, extent = (
            self.arrays[f"map/{name}"] for name in ("points", "labels", "grid", "extent")
        )
        return MapPicture(
            points={name: points[labels == index] for index, name in enumerate(self.manifest.classes)},
            x=np.linspace(extent[0, 0], extent[1, 0], grid.shape[1]),
            y=np.linspace(extent[0, 1], extent[1, 1], grid.shape[0]),
            log_density=grid,
        )


def load_bundle(path: Path | None = None) -> Bundle:
    """Check and open a bundle; by default the one that ships with the package."""
    path = Path(path or DEFAULT_BUNDLE)
    try:
        status = path.stat()
        return _open_checked(path.resolve(), status.st_mtime_ns, status.st_size)
    except InputError:
        raise
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{path.name} is a damaged model bundle: its manifest has a bad {field}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path.name} is not a gwweb model bundle, or is damaged") from error
    except OSError as error:
        raise InputError(f"cannot read the model bundle {path.name}: {error.strerror}") from error


@lru_cache(maxsize=32)
def _open_checked(path: Path, _modified: int, _size: int) -> Bundle:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_BYTES or archive.getinfo(MANIFEST_NAME).file_size > MAX_MANIFEST_BYTES:
            raise InputError(f"{path.name} is too large for a model bundle")
        described = json.loads(archive.read(MANIFEST_NAME))
        if described["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path.name} was made by a newer gwweb; upgrade to use it")
        if archive.testzip():
            raise zipfile.BadZipFile
        names = tuple(name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy"))
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return Bundle(path, sha256, Manifest.model_validate(described), StoredArrays(path, names))


def save_bundle(path: Path, manifest: Manifest, arrays: Mapping[str, NDArray]) -> Bundle:
    """Write a bundle whole or not at all. The same content always gives the same bytes."""
    partial = path.with_name(f"{path.name}.partial")
    with zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST_NAME), manifest.model_dump_json(indent=1))
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            # Large arrays are floats, which take long to deflate and barely shrink.
            member.compress_type = zipfile.ZIP_DEFLATED if array.nbytes < 2**22 else zipfile.ZIP_STORED
            with archive.open(member, "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    partial.replace(path)
    return load_bundle(path)
