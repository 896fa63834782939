"""Labelled Gravity Spy pictures: reading a folder of them, and redrawing them in a model's geometry."""

import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.networks.events import LEVELS_PER_ENERGY, STRIP_SECONDS, Events, part_by_id
from workers.spectrograms.settings import VIEW_DURATIONS, VIEW_FRANGE, ViewSettings

PICTURE_FRANGE = (10.93, 1916.0)  # Hz, the outer edges of the published pictures
MAX_UNPACKED_BYTES = 8 * 2**30  # of one class
_NOISE_LEVEL = 1.15  # the median pixel of noise in our own pictures


@dataclass(frozen=True)
class PicturedEvent:
    id: str
    label: str
    views: dict[float, NDArray[np.uint8]]  # by duration in s; ten times the energy, top row first


@dataclass(frozen=True)
class LabelledPictures:
    events: tuple[PicturedEvent, ...]

    def redrawn(self, views: ViewSettings) -> Events:
        """Every event on one time axis, so that the duration of its pictures is no clue to its class."""
        return Events(
            strips=np.array([_strip(event, views) for event in self.events]),
            labels=np.array([event.label for event in self.events]),
            parts=part_by_id([event.id for event in self.events]),
            simulated=np.zeros(len(self.events), dtype=bool),
        )


def read_pictures(folder: Path) -> LabelledPictures:
    """Read each `<class>.npz`: `images` (n, rows, columns) uint8, and each one's `duration` and `id`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    # Names that start with a dot are what archivers leave beside the real files.
    files = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() == ".npz")
    events = tuple(event for file in files for event in _read_class(file))
    if not events:
        raise InputError(f"{folder} holds no labelled pictures: expected one <class>.npz for each class")
    return LabelledPictures(events)


def _read_class(file: Path) -> list[PicturedEvent]:
    try:
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            with np.load(file, allow_pickle=False) as stored:
                arrays = {name: stored[name] for name in ("images", "duration", "id") if name in stored}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{file.name} is not a readable NumPy archive of plain arrays") from error
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(f"{file.name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
    if missing := [name for name in ("images", "duration", "id") if name not in arrays]:
        raise InputError(f"{file.name} has no array named {missing[0]}")
    images, durations, ids = arrays.values()
    if images.dtype != np.uint8 or images.ndim != 3 or min(images.shape[1:]) < 8:
        raise InputError(f"the images in {file.name} must be uint8, of shape (pictures, rows, columns)")
    if not durations.shape == ids.shape == images.shape[:1]:
        raise InputError(f"{file.name} must have one duration and one id for each image")
    if not np.isin(durations, VIEW_DURATIONS).all():
        raise InputError(f"the durations in {file.name} must be 0.5, 1, 2 or 4 seconds")
    views: dict[str, dict[float, NDArray[np.uint8]]] = defaultdict(dict)
    for image, duration, event in zip(images, durations.tolist(), ids.astype(str).tolist(), strict=True):
        views[event][duration] = image
    return [PicturedEvent(event, file.stem, pictures) for event, pictures in views.items()]


def _strip(event: PicturedEvent, views: ViewSettings) -> NDArray[np.uint8]:
    """Each column comes from the sharpest view that covers it; time that no view covers is blank."""
    strip = np.zeros((views.rows, 2 * views.columns), dtype=np.float32)
    for duration, image in sorted(event.views.items(), reverse=True):
        along_time, covered = _time_weights(image.shape[1], duration, strip.shape[1])
        strip[:, covered] = _frequency_weights(image.shape[0], views.rows) @ image[::-1] @ along_time.T
    strip *= _brightening(event.views[max(event.views)])
    return np.rint(strip).clip(0, 255).astype(np.uint8)


def _brightening(image: NDArray[np.uint8]) -> float:
    """Older pictures were normalised by each row's mean energy, not its median, and so are darker."""
    noise = np.median(image[len(image) // 5 : len(image) // 2]) / LEVELS_PER_ENERGY  # 145 to 680 Hz
    return float(np.clip(_NOISE_LEVEL / max(noise, 0.1), 1, 1 / np.log(2)))


@lru_cache
def _time_weights(size: int, duration: float, columns: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    times = ((np.arange(columns) + 0.5) / columns - 0.5) * STRIP_SECONDS
    covered = np.abs(times) < duration / 2
    scale = size * STRIP_SECONDS / (duration * columns)
    return _resampling((times[covered] / duration + 0.5) * size, scale, size), covered


@lru_cache
def _frequency_weights(size: int, rows: int) -> NDArray[np.float32]:
    (low, high), (picture_low, picture_high) = np.log(VIEW_FRANGE), np.log(PICTURE_FRANGE)
    scale = size * (high - low) / (rows * (picture_high - picture_low))
    first = size * (low - picture_low) / (picture_high - picture_low)
    return _resampling(first + (np.arange(rows) + 0.5) * scale, scale, size)


def _resampling(centres: NDArray[np.float64], width: float, size: int) -> NDArray[np.float32]:
    """Weights that average old pixels over each new one, or interpolate if the new ones are finer.

    `centres` and `width` are in old pixels; beyond the old edges the edge pixel repeats.
    """
    distance = np.abs(np.clip(centres, 0.5, size - 0.5)[:, None] - (np.arange(size) + 0.5))
    weights = np.clip((max(width, 1) + 1) / 2 - distance, 0, 1)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
