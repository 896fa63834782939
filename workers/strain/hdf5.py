"""Strain in HDF5, as GWOSC, GWpy and PyCBC lay it out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.strain.series import (
    MAX_EXPANSION,
    MAX_FLAGS,
    Series,
    channel_ifo,
    choose_channels,
    failed_flags,
    one_line,
)
from workers.strain.spec import Span

SIGNATURE = b"\x89HDF\r\n\x1a\n"
MAX_OBJECTS = 10_000
MAX_STORAGE_CHUNK_BYTES = 2**29  # the library inflates a whole storage chunk to read any of it
MAX_METADATA_BYTES = 2**24
FREELY_COMPRESSED_SAMPLES = 2**26  # a 4096 s file at 16384 Hz may be nearly all gap

_GWOSC_STRAIN = "strain/Strain"
_GWOSC_MASKS = (
    ("quality/simple/DQmask", "quality/simple/DQShortnames"),
    ("quality/injections/Injmask", "quality/injections/InjShortnames"),
)
_TIME_ATTRIBUTES = (("Xstart", "Xspacing"), ("x0", "dx"), ("start_time", "delta_t"))  # GWOSC, GWpy, PyCBC
_SECONDS = ("s", "second", "seconds", "")


def inspect(path: Path, channel: str | None) -> list[Series]:
    """The strain series of a file, from its metadata alone."""
    with damage_explained(), h5py.File(path, "r", locking=False) as file:
        strain = own_dataset(file, _GWOSC_STRAIN)
        found = _other_series(file, channel) if strain is None else [_gwosc_series(file, strain)]
    if (
        sum(series.count for series in found)
        > FREELY_COMPRESSED_SAMPLES + MAX_EXPANSION * path.stat().st_size // 8
    ):
        raise InputError(f"it claims over {MAX_EXPANSION} times more data than its size can hold")
    return found


class Hdf5Samples:
    """A dataset, read in slices."""

    def __init__(self, path: Path, channel: str) -> None:
        with damage_explained():
            self._file = h5py.File(path, "r", locking=False)
            dataset = own_dataset(self._file, channel)
            if dataset is None:
                raise InputError("its strain is gone")
            if (
                _storage_chunk_bytes(dataset) > 2**20
            ):  # too large for the default cache, so inflated at every read
                cache = _storage_chunk_bytes(dataset)
                self._file.close()
                self._file = h5py.File(path, "r", locking=False, rdcc_nbytes=cache)
                dataset = own_dataset(self._file, channel)
            self._dataset: h5py.Dataset = dataset

    def read(self, first: int, last: int) -> NDArray[np.floating]:
        with damage_explained():
            samples = self._dataset[first:last]
        if len(samples) < last - first:
            raise InputError("it is truncated")
        return samples

    def close(self) -> None:
        self._file.close()


@contextmanager
def damage_explained() -> Iterator[None]:
    """h5py reports damage through many exception types, with texts that hold the server's paths."""
    try:
        yield
    except InputError:
        raise
    except (OSError, RuntimeError, KeyError, TypeError, ValueError, OverflowError) as error:
        if "truncated file" in str(error):
            raise InputError("it is truncated, as after an interrupted download") from error
        raise InputError("it is a damaged HDF5 file") from error


def own_dataset(file: h5py.File, name: str) -> h5py.Dataset | None:
    """The dataset at `name`. Links and outside storage are refused: they can lead into any file."""
    node = file
    for part in name.split("/"):
        link = node.get(part, getlink=True) if isinstance(node, h5py.Group) else None
        if link is None:
            return None
        if not isinstance(link, h5py.HardLink):
            raise InputError(f"{one_line(name)} is an HDF5 link, and links are not followed")
        node = node[part]
    if not isinstance(node, h5py.Dataset):
        return None
    if node.is_virtual or node.external:
        raise InputError(f"{one_line(name)} keeps its data in other files, which are not opened")
    if _storage_chunk_bytes(node) > MAX_STORAGE_CHUNK_BYTES:
        raise InputError(f"{one_line(name)} is stored in chunks of over {MAX_STORAGE_CHUNK_BYTES >> 20} MB")
    return node


def _storage_chunk_bytes(dataset: h5py.Dataset) -> int:
    return int(np.prod(dataset.chunks or 0, dtype=float)) * dataset.dtype.itemsize


def _metadata(file: h5py.File, name: str) -> NDArray[Any] | None:
    dataset = own_dataset(file, name)
    if dataset is None:
        return None
    if dataset.nbytes > MAX_METADATA_BYTES or (dataset.dtype.hasobject and dataset.size > MAX_FLAGS):
        raise InputError(f"{name} is far larger than in any GWOSC file")
    return np.ravel(dataset[()])


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _is_series(dataset: h5py.Dataset) -> bool:
    return dataset.ndim == 1 and dataset.dtype.kind == "f"


def _timing(dataset: h5py.Dataset) -> tuple[float | None, float | None]:
    """Start and sample rate."""
    attributes = dataset.attrs
    for start_name, spacing_name in _TIME_ATTRIBUTES:
        if spacing_name in attributes:
            spacing = float(np.ravel(attributes[spacing_name])[0])
            start = float(np.ravel(attributes[start_name])[0]) if start_name in attributes else None
            return start, 1 / spacing if spacing else np.inf
    return None, None


def _gwosc_series(file: h5py.File, strain: h5py.Dataset) -> Series:
    if not _is_series(strain):
        raise InputError(f"{_GWOSC_STRAIN} is not a series of real numbers")
    start, rate = _timing(strain)
    if start is None and (stated := _metadata(file, "meta/GPSstart")) is not None and stated.size:
        start = float(stated[0])
    failed: dict[str, tuple[Span, ...]] = {}
    for mask_name, names_name in _GWOSC_MASKS:
        mask, names = _metadata(file, mask_name), _metadata(file, names_name)
        if mask is None:
            continue
        if names is None or start is None:
            raise InputError(f"{mask_name} cannot be read without {names_name} and a start time")
        if rate and abs(len(mask) - len(strain) / rate) >= 1:
            raise InputError(f"{mask_name} covers {len(mask)} s, but the strain {len(strain) / rate:g} s")
        failed |= failed_flags([_text(name) for name in names[:MAX_FLAGS]], mask, int(start))
    detector = _metadata(file, "meta/Detector")
    ifo = _text(detector[0]).strip().upper() if detector is not None and detector.size else None
    return Series(_GWOSC_STRAIN, len(strain), ifo or None, start, rate, failed)


def object_names(file: h5py.File) -> list[str]:
    """`visit` follows no soft or external link, and stops once it is given a value."""
    names: list[str] = []

    def note(name: str | bytes) -> bool | None:
        names.append(_text(name))
        return len(names) > MAX_OBJECTS or None

    if file.visit(note):
        raise InputError(f"it holds over {MAX_OBJECTS:,} objects")
    return names


def _other_series(file: h5py.File, channel: str | None) -> list[Series]:
    by_label: dict[str, list[Series]] = {}
    for name in object_names(file):
        dataset = own_dataset(file, name)
        if dataset is None or not _is_series(dataset):
            continue
        if "delta_f" in dataset.attrs or _text(dataset.attrs.get("xunit", "s")) not in _SECONDS:
            continue
        label = re.sub(r"/\d+$", "", name)  # one dataset for each stretch, as in H1/1238205077
        ifo = channel_ifo(_text(dataset.attrs.get("channel", ""))) or channel_ifo(name)
        by_label.setdefault(label, []).append(Series(name, len(dataset), ifo, *_timing(dataset)))
    timed = [label for label, found in by_label.items() if found[0].rate is not None]
    chosen = choose_channels(timed or by_label, channel)
    if not chosen:
        raise InputError("it is an HDF5 file with no strain series of its own")
    return [series for label in chosen for series in by_label[label]]
