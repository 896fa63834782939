from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from tests.strain_files import write_gwosc_hdf5
from workers.errors import InputError
from workers.networks.architectures import build_network
from workers.networks.bundle import Bundle
from workers.networks.events import Part
from workers.networks.fitting import fit_network
from workers.networks.progress import Reporter
from workers.networks.scorer import Scorer
from workers.networks.settings import TrainingSettings
from workers.networks.training import first_network, train
from workers.networks.training_set import gather_events
from workers.search import scan
from workers.settings import SearchSettings
from workers.spectrograms.settings import PAPER_VIEWS, ViewSettings
from workers.strain.plan import plan_search
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import DataSelection

SMALL = ViewSettings(rows=32, columns=32)
START, RATE = 1_200_000_000, 1024
TONES = START + np.arange(6.5, 120, 6)  # of 200 Hz, in a file of 128 s
SILENT = Reporter(lambda _: None)


class Stop(Exception):
    pass


@dataclass
class Run:
    settings: TrainingSettings
    folder: Path
    bundle: Bundle
    reports: list


def write_sources(folder):
    """Strain with tones, a table of them that also has two times without data, and pictures of bars."""
    rng = np.random.default_rng(0)
    times = START + np.arange(128 * RATE) / RATE
    tones = sum(
        np.exp(-np.square((times - gps) / 0.1)) * np.sin(400 * np.pi * (times - gps)) for gps in TONES
    )
    samples = 1e-21 * (rng.normal(size=times.size) + 3 * tones)
    strain = write_gwosc_hdf5(folder, "H1", START, samples=samples, rate=RATE)
    rows = [f"{gps},H1,Tone" for gps in [*TONES, START + 5000]] + [f"{TONES[0]},L1,Tone"]
    (folder / "times.csv").write_text("\n".join(["event_time,ifo,label", *rows]))
    (folder / "pictures").mkdir()
    images = rng.exponential(14, (30, 140, 170)).astype(np.uint8)
    images[:, 100:110] = 255
    np.savez(folder / "pictures" / "Bar.npz", images=images, duration=[4] * 30, id=np.arange(30))
    noise = write_gwosc_hdf5(folder, "L1", START + 1000, 64, rate=RATE)
    return {
        "tables": [folder / "times.csv"],
        "strain": [strain],
        "pictures": [folder / "pictures"],
        "noise": [noise],
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, reports = tmp_path_factory.mktemp("training"), []
    classes = ("Bar", "Koi_Fish", "No_Glitch", "Tone")
    settings = TrainingSettings(
        classes=classes, simulated_per_class=20, epochs=5, views=SMALL, **write_sources(folder)
    )
    bundle = train(settings, folder / "model.npz", checkpoints=folder, on_progress=reports.append)
    return Run(settings, folder, bundle, reports)


@pytest.fixture(scope="module")
def events(run):
    return gather_events(run.settings, checkpoints=run.folder, report=SILENT)[0]


def test_a_mix_of_all_sources_is_learnt_and_scored_apart(run):
    scores = run.bundle.manifest.scores
    assert set(scores["real"].per_class) == {"Bar", "Tone"}
    assert set(scores["simulated"].per_class) == {"Koi_Fish", "No_Glitch"}
    assert min(each.macro_accuracy for each in scores.values()) > 0.85


def test_the_bundle_records_its_data_and_the_times_without_any(run):
    trained_on = run.bundle.manifest.trained_on
    assert {each.kind: (each.events, each.missing) for each in trained_on.sources} == {
        "pictures": ({"Bar": 30}, 0),
        "table": ({"Tone": len(TONES)}, 2),
        "simulator": ({"Koi_Fish": 20, "No_Glitch": 100}, 0),
        "noise": ({}, 0),
    }
    assert trained_on.segments["L1"] == ((START + 1000, START + 1064),)
    assert trained_on.segments["H1"] == tuple((gps - 2.5, gps + 2.5) for gps in TONES)


def test_labelled_times_are_drawn_in_the_middle(events):
    mean = events[events.labels == "Tone"].centred().mean(axis=0)
    rows, columns = np.nonzero(mean > 0.7 * mean.max())
    assert (rows.mean(), columns.mean()) == pytest.approx((17.5, 15.5), abs=0.6)


def test_progress_only_rises_and_carries_the_curves(run):
    fractions = [each.fraction for each in run.reports]
    assert fractions == sorted(fractions)
    assert (fractions[-1], run.reports[-1].history) == (1, run.bundle.manifest.history)
    assert {len(each.history) for each in run.reports} == set(range(6))


def test_the_saved_model_finds_a_strange_picture_more_unusual_than_its_own(run, events):
    own = events.part(Part.TEST).centred()
    strange = 25.5 * (np.indices((32, 32)).sum(axis=0) % 12 < 3)[None].astype(np.float32)
    scorer = Scorer(run.bundle)
    ordinary, odd = scorer.score(own), scorer.score(strange)
    assert odd.density < np.quantile(ordinary.density, 0.1)
    assert odd.gram > np.quantile(ordinary.gram, 0.9)


def test_a_resumed_run_ends_with_the_same_weights(run, events, tmp_path):
    def stop_in_epoch_3(progress):
        if progress.message.startswith("Epoch 3") or len(progress.history) == 2:
            raise Stop

    def fit(report):
        classes = run.bundle.manifest.classes
        network = first_network(run.settings, classes)
        fit_network(network, events, classes, run.settings, checkpoint=tmp_path / "state.npz", report=report)
        return network.arrays()["network/values"]

    with pytest.raises(Stop):
        fit(Reporter(stop_in_epoch_3))
    resumed = []
    np.testing.assert_allclose(fit(Reporter(resumed.append)), run.bundle.arrays["network/values"], atol=1e-5)
    assert len(resumed[0].history) == 2


def test_fine_tuning_keeps_what_was_learnt_of_shared_classes(run, events):
    network = first_network(TrainingSettings(start_from=run.bundle.path), ("New", "Tone", "Bar"))
    windows = events[:8].centred()
    logits = np.array(network.model(network.logits)(windows))
    before = np.log(Scorer(run.bundle).score(windows).probabilities)
    np.testing.assert_allclose(logits[:, 1] - logits[:, 2], before[:, 3] - before[:, 0], atol=1e-3)


def test_unusable_requests_fail_before_any_training(run, tmp_path):
    (tmp_path / "far.csv").write_text("event_time,ifo,label\n1100000000,H1,Blip")
    for options, message in [
        ({"classes": ("Blip", "Blop")}, "no class Blop"),
        ({"simulated_per_class": 0, "pictures": run.settings.pictures}, "at least two classes"),
        ({"simulated_per_class": 1, "classes": ("Blip", "Tomte")}, "too few"),
        ({"tables": [tmp_path / "far.csv"], "strain": run.settings.strain}, "none of the table's 1 times"),
        ({"start_from": run.bundle.path, "recipe": "paper"}, "compact recipe"),
        ({"simulated_per_class": 10_000, "recipe": "paper"}, "would take over"),
    ]:
        with pytest.raises(InputError, match=message):
            train(TrainingSettings(**options), tmp_path / "model.npz", checkpoints=tmp_path)
    with pytest.raises(InputError, match="folder that exists"):
        train(TrainingSettings(), tmp_path / "absent" / "model.npz", checkpoints=tmp_path)
    with pytest.raises(InputError, match="does not hold ResNet152V2 weights"):
        build_network("paper", SMALL, 2, weights=tmp_path / "absent.h5")
    for options in [{"simulated_per_class": 0}, {"tables": ["a.csv"]}, {"weights": "random"}]:
        with pytest.raises(ValidationError):
            TrainingSettings(**options)


def test_the_papers_recipe_trains_and_searches(tmp_path):
    """From random weights and with small pictures; the network and its 26 Gram layers are whole."""
    settings = TrainingSettings(
        recipe="paper",
        weights="random",
        classes=("Blip", "Tomte"),
        simulated_per_class=4,
        epochs=1,
        views=PAPER_VIEWS.model_copy(update={"rows": 32, "columns": 32}),
    )
    bundle = train(settings, tmp_path / "paper.npz", checkpoints=tmp_path / "work")
    assert bundle.manifest.parameters == 58_331_648 + 2049 * 100 + 101 * 2
    assert bundle.arrays["gram/expected"].shape == (26,)

    (job,) = plan_search(
        SimulatedSpec(ifos=("H1",), start=START + 1, duration=64), DataSelection(ifos=("H1",))
    ).jobs
    windows = scan(job, Scorer(bundle), SearchSettings()).windows["H1"]
    assert len(windows) == 31
    assert len(set(windows["q"])) == 1
    assert all(np.isfinite(windows[score]).all() for score in ("gram", "density", "position"))
