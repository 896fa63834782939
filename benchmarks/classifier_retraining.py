"""The measures of the compact recipe that need retraining: cross-validation, and classes left out.

python -m benchmarks.classifier_retraining {folds,unseen} DATA_FOLDER WORK_FOLDER

Both train on half the shipped model's simulated set, for fewer epochs, and resume from WORK_FOLDER.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks import timing  # noqa: F401  # isort: skip

import numpy as np
from sklearn.metrics import roc_auc_score

from workers.networks.augmentation import as_searched
from workers.networks.batches import predict_batches
from workers.networks.bundle import Bundle, load_bundle
from workers.networks.evaluation import tally
from workers.networks.events import Events, Part
from workers.networks.fitting import fit_network
from workers.networks.manifest import TrainedOn
from workers.networks.progress import Reporter
from workers.networks.scorer import Scorer
from workers.networks.scores import NO_GLITCH, NONE_OF_THE_ABOVE
from workers.networks.settings import TrainingSettings
from workers.networks.training import first_network, train_on_events
from workers.networks.training_set import gather_events

FOLDS = 5
COMMON_CLASSES = ("Blip", "Fast_Scattering", "Koi_Fish", "Scattered_Light", "Whistle")
# Look-alikes are in different runs, so that each class that is left out still has its nearest rivals.
LEFT_OUT = (
    ("Blip", "Power_Line", "Scattered_Light", "Whistle", "1400Ripples", "Paired_Doves"),
    ("Blip_Low_Frequency", "Air_Compressor", "Helix", "Violin_Mode", "Extremely_Loud", "Low_Frequency_Lines"),
    ("Tomte", "Chirp", "Scratchy", "1080Lines", "Light_Modulation"),
    ("Koi_Fish", "Fast_Scattering", "Wandering_Line", "Repeating_Blips", "Low_Frequency_Burst"),
)


def silent() -> Reporter:
    return Reporter(lambda _: None)


def all_events(data: Path, work: Path) -> Events:
    settings = TrainingSettings(
        simulated_per_class=500,
        pictures=(data / "gravityspy/images",),
        noise=(data / "strain/other_formats/H1_O3a_mlgwsc1_real_noise_500s.hdf",),
        leave_out=("70HzLine", "HighFreqBurst", "Pizzicato"),
    )
    return gather_events(settings, checkpoints=work, report=silent())[0]


def trained(name: str, events: Events, work: Path, *, epochs: int) -> Bundle:
    out = work / f"{name}.npz"
    if out.exists():
        return load_bundle(out)
    settings = TrainingSettings(name=name, epochs=epochs)
    return train_on_events(events, TrainedOn(sources=()), settings, out, checkpoints=work, report=silent())


def cross_validate(events: Events, work: Path) -> None:
    """Train on simulations alone, then fine-tune five times, each without a fifth of every class's events."""
    simulated, real = events[events.simulated], events[~events.simulated]
    base = trained("simulated", simulated, work, epochs=12)
    classes = base.manifest.classes
    shuffled = np.random.default_rng(0).permutation(len(real))
    fold = np.empty(len(real), dtype=int)
    fold[shuffled[np.argsort(real.labels[shuffled], kind="stable")]] = np.arange(len(real)) % FOLDS

    tuned = np.empty(len(real), dtype=np.intp)
    settings = TrainingSettings(start_from=base.path, epochs=3)
    for index in range(FOLDS):
        parts = np.where(fold == index, Part.TEST, Part.TRAIN).astype(np.int8)
        mixed = Events.concatenate([simulated, replace(real, parts=parts)])
        network = first_network(settings, classes)
        fit_network(network, mixed, classes, settings, checkpoint=work / f"fold{index}.npz", report=silent())
        batches = predict_batches(network.model(network.logits), real[fold == index].centred(), 32)
        tuned[fold == index] = np.concatenate([logits.argmax(axis=1) for (logits,) in batches])

    test = real.parts == Part.TEST
    for name, predicted in (
        ("simulator only", Scorer(base).score(real.centred()).predicted),
        ("folds", tuned),
    ):
        scores = tally(real.labels.tolist(), predicted, classes)
        right = predicted == real.label_indices(classes)
        of_test = tally(real.labels[test].tolist(), predicted[test], classes)
        print(f"{name}: mean over {len(scores.per_class)} classes {scores.macro_accuracy:.3f}")
        print(f"  five common classes {right[np.isin(real.labels, COMMON_CLASSES)].mean():.3f}")
        print(f"  test events only: mean over {len(of_test.per_class)} classes {of_test.macro_accuracy:.3f}")
        print(*(f"  {k} {v.recall * v.events:.0f}/{v.events}" for k, v in scores.per_class.items()))


def leave_classes_out(events: Events, work: Path) -> None:
    """Train from scratch without each group; tell each of its classes from known glitches' test events."""
    columns = [(score, origin) for origin in ("simulated", "real") for score in ("density", "gram")]
    print(f"{'AUROC':22}", *(f"{score} {origin:10}" for score, origin in columns))
    table = []
    for number, group in enumerate(LEFT_OUT):
        unseen = np.isin(events.labels, group)
        scorer = Scorer(trained(f"without{number}", events[~unseen], work, epochs=12))
        shown = events[(events.parts == Part.TEST) | (unseen & ~events.simulated)]
        scores = scorer.score(as_searched(shown, np.random.default_rng(0)))
        unusual = {"density": -scores.density, "gram": scores.gram}
        known = ~np.isin(shown.labels, [*group, NO_GLITCH, NONE_OF_THE_ABOVE])
        for name in group:
            row = []
            for score, origin in columns:
                rows = (known | (shown.labels == name)) & (shown.simulated == (origin == "simulated"))
                row.append(roc_auc_score(~known[rows], unusual[score][rows]))
            table.append(row)
            print(f"{name:22}", *(f"{value:<17.3f}" for value in row), flush=True)
    print(f"{'mean':22}", *(f"{value:<17.3f}" for value in np.mean(table, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["folds", "unseen"])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    measure = cross_validate if arguments.measure == "folds" else leave_classes_out
    measure(all_events(arguments.data, arguments.work), arguments.work)
