"""Draw real Gravity Spy pictures above simulated ones, one sheet for each class.

python -m benchmarks.glitch_gallery ../shared/data/gravityspy/images OUT [CLASS ...]

The fifth of the real events that is kept for testing the classifier is never shown.
"""

import argparse
import zlib
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw

from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.settings import ENERGY_CLIP, ViewSettings
from workers.spectrograms.views import render_views, row_frequencies
from workers.waveforms.glitches.classes import GLITCH_CLASSES, NO_GLITCH
from workers.waveforms.training_strain import labelled_strain

RATE = 16384
WIDTH = 170
# The real pictures keep single pixels of larger ones, without averaging, so ours are drawn large too.
ZOOM = 3
VIEWS = ViewSettings(rows=144 * ZOOM, columns=WIDTH * ZOOM)
REAL_BAND = (10.93, 1916)
CAPTION = 12

Picture = tuple[np.ndarray, float]  # energies with the highest frequency first, and seconds shown


def real_pictures(folder: Path, name: str, count: int, rng: np.random.Generator) -> list[Picture]:
    with np.load(folder / f"{name}.npz") as file:
        images, durations, events = file["images"], file["duration"], file["id"]
    allowed = np.flatnonzero([zlib.crc32(str(event).encode()) % 10 < 8 for event in events])
    chosen = sorted(rng.permutation(allowed)[:count], key=lambda index: durations[index])
    return [(images[index] / 10, float(durations[index])) for index in chosen]


def simulated_pictures(name: str, durations: list[float], rng: np.random.Generator) -> Iterator[Picture]:
    frequencies = row_frequencies(VIEWS.rows)
    shown = (frequencies > REAL_BAND[0]) & (frequencies < REAL_BAND[1])
    wanted = cycle(durations)
    while True:
        # Quiet time between them, as in a training chunk, where other classes fill other bands.
        samples, labels = labelled_strain(rng, [name, NO_GLITCH, NO_GLITCH], rate=RATE)
        scan = q_transform(whiten(samples, RATE, VIEWS))
        for label in [label for label in labels if label.name == name][:3]:
            duration = next(wanted)
            energy = render_views(scan, [label.time], VIEWS, duration=duration).energy[0, shown]
            yield energy[::-ZOOM, ::ZOOM], duration


def sheet(rows: list[tuple[str, list[Picture]]], columns: int) -> Image.Image:
    width, height = WIDTH + 2, 142 + CAPTION
    page = Image.new("RGB", (columns * width, len(rows) * height), "white")
    for row, (title, pictures) in enumerate(rows):
        for column, (energy, duration) in enumerate(pictures):
            colours = colormaps["viridis"](energy / ENERGY_CLIP, bytes=True)
            page.paste(Image.fromarray(colours), (column * width, row * height + CAPTION))
            ImageDraw.Draw(page).text(
                (column * width, row * height), f"{title}, {duration:g} s", fill="black"
            )
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("classes", nargs="*", default=GLITCH_CLASSES)
    parser.add_argument("--rows", type=int, default=2, help="of each kind")
    parser.add_argument("--columns", type=int, default=9)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    count, columns = options.rows * options.columns, options.columns
    for name in options.classes:
        rng = np.random.default_rng([options.seed, GLITCH_CLASSES.index(name)])
        real = real_pictures(options.pictures, name, count, rng)
        simulated = list(islice(simulated_pictures(name, [duration for _, duration in real], rng), count))
        rows = [
            (title, pictures[first : first + columns])
            for title, pictures in (("real", real), ("simulated", simulated))
            for first in range(0, len(pictures), columns)
        ]
        sheet(rows, columns).save(options.out / f"{name}.png")


if __name__ == "__main__":
    main()
