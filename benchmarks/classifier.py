"""A model on real data that it was not trained on.

python -m benchmarks.classifier DATA_FOLDER [--model BUNDLE]
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.timing import cpu_seconds  # isort: skip

import numpy as np
from numpy.typing import NDArray

from workers.networks.augmentation import shifted
from workers.networks.bundle import load_bundle
from workers.networks.events import Part, part_by_id
from workers.networks.pictures import LabelledPictures, read_pictures
from workers.networks.scorer import Scorer
from workers.networks.scores import NO_GLITCH, Scores
from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.views import Views, render_views
from workers.strain.chunks import Chunk, iter_chunks
from workers.strain.excerpts import chunk_at
from workers.strain.files import find_strain
from workers.strain.noise import Noise, random_noise_model
from workers.strain.plan import plan_search
from workers.strain.spec import RATES, DataSelection
from workers.windows import grid_centres, within_data

COMMON_CLASSES = ("Blip", "Fast_Scattering", "Koi_Fish", "Scattered_Light", "Whistle")
LONG_VIEW_CLASSES = ("Fast_Scattering", "Koi_Fish", "Scattered_Light")
OFFSETS = np.array([-0.7, -0.35, 0.35, 0.7])  # s
QUIET_SNR = 6
# `reconditioned` and the long noise file were used in tuning; `other_formats` repeats `gwosc`.
TEST_FOLDERS = ("gwosc", "repacked", "downsampled")


@dataclass(frozen=True)
class Model:
    scorer: Scorer

    def named(self, scores: Scores) -> NDArray[np.str_]:
        return np.array(self.scorer.bundle.manifest.classes)[scores.predicted]

    def classify(self, energy: NDArray[np.float32]) -> NDArray[np.str_]:
        return self.named(self.scorer.score(energy))

    def flags(self, scores: Scores) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        thresholds = self.scorer.bundle.manifest.thresholds
        return scores.density < thresholds.density, scores.gram > thresholds.gram

    def draw(self, samples: NDArray, rate: int, centres: NDArray[np.float64]) -> Views:
        views = self.scorer.bundle.manifest.views
        return render_views(q_transform(whiten(samples, rate, views)), centres, views)


def share(right: NDArray[np.bool_]) -> str:
    return f"{right.sum()}/{right.size} = {right.mean():.3f}"


def real_pictures(model: Model, pictures: LabelledPictures) -> None:
    views = model.scorer.bundle.manifest.views
    parts = part_by_id([event.id for event in pictures.events])
    test = [e for e, part in zip(pictures.events, parts, strict=True) if part == Part.TEST]
    common = LabelledPictures(tuple(e for e in test if e.label in COMMON_CLASSES))
    events = common.redrawn(views)
    predicted = model.classify(events.centred())
    print("Test pictures of the five common classes:", share(predicted == events.labels))
    print(
        "  mistakes:",
        dict(Counter(f"{a} as {b}" for a, b in zip(events.labels, predicted, strict=True) if a != b)),
    )

    long = events[np.isin(events.labels, LONG_VIEW_CLASSES)]
    moved = [model.classify(shifted(long, np.full(len(long), offset))) == long.labels for offset in OFFSETS]
    print("  classes with only 4 s views, in off-centre 2 s windows:", share(np.array(moved)))
    others = [e for e in common.events if e.label not in LONG_VIEW_CLASSES]
    for duration in (0.5, 1, 2, 4):
        alone = tuple(replace(e, views={duration: e.views[duration]}) for e in others if duration in e.views)
        events = LabelledPictures(alone).redrawn(views)
        predicted = model.classify(events.centred())
        confounded = np.isin(predicted, LONG_VIEW_CLASSES).sum()
        print(
            f"  Blip and Whistle from the {duration} s view alone:", share(predicted == events.labels), end=""
        )
        print(f"; {confounded} given a class that has only 4 s views")

    new = LabelledPictures(
        tuple(e for e in pictures.events if e.label not in model.scorer.bundle.manifest.classes)
    )
    known = [
        e for e in test if e.label not in (NO_GLITCH, "None_of_the_Above", *{e.label for e in new.events})
    ]
    unseen, seen = (
        model.scorer.score(s.redrawn(views).centred()) for s in (new, LabelledPictures(tuple(known)))
    )
    density, gram = unseen.density[:, None] < seen.density, unseen.gram[:, None] - seen.gram
    gram_area = (gram > 0).mean() + (gram == 0).mean() / 2
    print(f"  {len(unseen)} events of new classes: AUROC {density.mean():.2f} density, {gram_area:.2f} Gram")
    print("  known test glitches flagged by density, by Gram:", *map(share, model.flags(seen)))


def real_glitch_series(model: Model, data: Path) -> None:
    with np.load(data / "glitches/o3_whitened.npz") as stored:
        labels, series, rate = stored["label"], stored["whitened"], int(stored["sample_rate"])
    predicted = np.array([model.classify(model.draw(each, rate, 5 + OFFSETS).energy) for each in series])
    print("Real glitch series, off centre:", share(predicted == labels[:, None]))
    for label in np.unique(labels):
        print(f"  {label}:", dict(Counter(predicted[labels == label].ravel().tolist()).most_common()))


def real_chunks(data: Path) -> Iterator[Chunk]:
    for file in (file for folder in TEST_FOLDERS for file in sorted((data / "strain" / folder).iterdir())):
        for job in plan_search(find_strain([file])[0], DataSelection(include_single=True)).jobs:
            yield from (each for each in iter_chunks(job, job.ifos[0]) if isinstance(each, Chunk))


def real_windows(model: Model, data: Path) -> NDArray[np.float32]:
    """Every window of the search's grid, with no cut on SNR. Returns the pictures."""
    drawn, rates = [], []
    for chunk in real_chunks(data):
        drawn.append(
            model.draw(chunk.samples, chunk.rate, within_data(grid_centres(chunk), chunk) - chunk.start)
        )
        rates += [chunk.rate] * len(drawn[-1].q)
    energy, snr = np.concatenate([each.energy for each in drawn]), np.concatenate([v.peak_snr for v in drawn])
    scores, quiet = model.scorer.score(energy), snr <= QUIET_SNR
    print(f"Real windows: {len(snr)}, of which {(~quiet).sum()} have a tile above SNR {QUIET_SNR}")
    for rate in sorted(set(rates)):
        rows = quiet & (np.array(rates) == rate)
        print(f"  quiet at {rate} Hz called {NO_GLITCH}:", share(model.named(scores[rows]) == NO_GLITCH))
    for name, unusual, flagged in zip(
        ("density", "Gram"), (-scores.density, scores.gram), model.flags(scores), strict=True
    ):
        print(f"  {name}: {quiet[np.argsort(-unusual)[:20]].sum()} of the top 20 are quiet;", end=" ")
        print(f"{flagged.sum()} flagged, {(flagged & quiet).sum()} of them quiet")
    return energy[np.argsort(-snr)[:96]]


def simulated_quiet_windows(model: Model) -> None:
    """For the two highest rates, of which there is no real strain."""
    rng = np.random.default_rng(1)
    for rate in RATES[-2:]:
        noises = (Noise(random_noise_model(rng), rate, (seed,), drift=0.1) for seed in range(20))
        drawn = [model.draw(noise.read(0, 64), rate, np.arange(3.0, 62, 2)) for noise in noises]
        quiet = np.concatenate([each.energy[each.peak_snr <= QUIET_SNR] for each in drawn])
        print(
            f"Simulated quiet windows at {rate} Hz called {NO_GLITCH}:",
            share(model.classify(quiet) == NO_GLITCH),
        )


def real_mergers(model: Model, data: Path) -> None:
    called = {}
    with (data / "strain/index.csv").open() as index:
        rows = [row for row in csv.DictReader(index) if row["file"].startswith(TEST_FOLDERS)]
    for row in rows:
        gps = float(row["event_gps"])
        if chunk := chunk_at(find_strain([data / "strain" / row["file"]])[0], row["detector"], gps):
            view = model.draw(chunk.samples, chunk.rate, np.array([gps - chunk.start]))
            if view.peak_snr[0] > 7.5 and abs(chunk.start + view.peak_time[0] - gps) < 0.3:
                called[f"{row['content']} {row['detector']}"] = str(model.classify(view.energy)[0])
    print("Mergers with a tile above SNR 7.5:", called)


def batches_and_speed(model: Model, energy: NDArray[np.float32]) -> None:
    together = model.scorer.score(energy)
    alone = Scores.concatenate([model.scorer.score(picture[None]) for picture in energy])
    gaps = {name: float(np.abs(values - vars(alone)[name]).max()) for name, values in vars(together).items()}
    print("Largest change between alone and in a batch:", gaps)
    (seconds,) = cpu_seconds(lambda: model.scorer.score(energy[:32]), repeats=20)
    print(f"32 windows take {1000 * seconds:.1f} ms of one core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    model = Model(Scorer(load_bundle(arguments.model)))
    real_pictures(model, read_pictures(arguments.data / "gravityspy/images"))
    real_glitch_series(model, arguments.data)
    loudest = real_windows(model, arguments.data)
    simulated_quiet_windows(model)
    real_mergers(model, arguments.data)
    batches_and_speed(model, loudest)
