"""The shipped model, on data that it was not trained on. `benchmarks/classifier.py` has the full figures."""

import numpy as np
import pytest

from workers.networks.evaluation import evaluate
from workers.networks.events import Part, part_by_id
from workers.networks.pictures import LabelledPictures, read_pictures
from workers.networks.scores import Scores
from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.settings import ViewSettings
from workers.spectrograms.views import render_views
from workers.strain.excerpts import chunk_at
from workers.strain.files import find_strain
from workers.strain.spec import RATES

GW150914 = 1126259462.42


def draw(samples, rate, centres):
    return render_views(q_transform(whiten(samples, rate)), centres, ViewSettings())


def named(scorer, scores):
    return np.array(scorer.bundle.manifest.classes)[scores.predicted]


def flagged(scorer, scores):
    thresholds = scorer.bundle.manifest.thresholds
    return np.array([scores.density < thresholds.density, scores.gram > thresholds.gram])


def test_a_windows_scores_are_the_same_alone_or_in_any_batch(default_scorer):
    rng = np.random.default_rng(0)
    energy = np.array([example.energy for example in default_scorer.bundle.examples()])[::2, :, ::-1]
    together, order = default_scorer.score(energy), rng.permutation(len(energy))
    alone = Scores.concatenate([default_scorer.score(picture[None]) for picture in energy])
    for other in (alone, default_scorer.score(energy[order])[np.argsort(order)]):
        for name, values in vars(together).items():
            np.testing.assert_allclose(vars(other)[name], values, rtol=1e-4, atol=1e-4, err_msg=name)


def test_no_pictures_give_no_scores_and_the_wrong_size_is_refused(default_scorer):
    assert default_scorer.score(np.empty((0, 64, 128), np.float32)).latent.shape == (0, 100)
    with pytest.raises(ValueError, match="64 x 128"):
        default_scorer.score(np.zeros((1, 128, 64), np.float32))


def test_noise_at_every_rate_and_blank_pictures_are_no_glitch_and_no_outlier(default_scorer):
    rng = np.random.default_rng(0)
    noise = [draw(rng.normal(size=64 * rate), rate, np.arange(3.0, 62, 2)).energy for rate in RATES * 3]
    scores = default_scorer.score(np.concatenate([*noise, 0 * noise[0][:1]]))
    called = named(default_scorer, scores)
    assert (called == "No_Glitch").mean() > 0.99
    assert called[-1] == "No_Glitch"
    assert not flagged(default_scorer, scores).any()


@pytest.mark.parametrize(
    "frequency",
    [
        lambda t: 100 * 4 ** (-2 * t),  # a long fall
        lambda t: 150 * 2 ** np.sin(16 * t),  # a warble
        lambda t: np.where(t % 0.25 < 0.125, 90, 400),  # two notes in turn
    ],
)
def test_a_loud_thing_unlike_any_class_is_flagged_by_both_scores(default_scorer, frequency):
    times = np.arange(-16, 16, 1 / 4096)
    inside = np.clip(times, -0.6, 0.6)
    signal = np.exp(-((times / 0.45) ** 6)) * np.sin(2 * np.pi * np.cumsum(frequency(inside)) / 4096)
    views = draw(np.random.default_rng(0).normal(size=times.size) + 1.5 * signal, 4096, [15.6, 16, 16.4])
    assert flagged(default_scorer, default_scorer.score(views.energy)).all()


@pytest.mark.parametrize("ifo", ["H1", "L1"])
def test_gw150914_is_a_chirp_in_quiet_real_noise(default_scorer, shared_data, ifo):
    chunk = chunk_at(find_strain([shared_data / "strain" / "gwosc"])[0], ifo, GW150914)
    centres = GW150914 - chunk.start + np.array([-0.6, 0, 0.6, *range(-14, -2, 2), *range(2, 14, 2)])
    scores = default_scorer.score(draw(chunk.samples, chunk.rate, centres).energy)
    assert named(default_scorer, scores).tolist() == ["Chirp"] * 3 + ["No_Glitch"] * 12
    assert not flagged(default_scorer, scores[3:]).any()


def test_the_manifests_real_scores_are_those_of_the_test_events(default_scorer, shared_data):
    events = read_pictures(shared_data / "gravityspy" / "images").events
    parts = part_by_id([event.id for event in events])
    test = LabelledPictures(tuple(e for e, part in zip(events, parts, strict=True) if part == Part.TEST))
    scores, stored = evaluate(default_scorer, test), default_scorer.bundle.manifest.scores["real"]
    assert (scores.events, scores.unknown_classes) == (stored.events, {"HighFreqBurst": 1})
    assert scores.accuracy == pytest.approx(stored.accuracy, abs=0.005)
    assert scores.accuracy > 0.93
