import numpy as np
import pytest
from gwpy.timeseries import TimeSeries

from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.settings import ViewSettings
from workers.spectrograms.views import render_views
from workers.strain.noise import Noise, detector_curve
from workers.waveforms.glitches.classes import GLITCH_CLASSES, NO_GLITCH
from workers.waveforms.training_strain import labelled_strain


def seen_snr(samples, rate, labels, duration=2.0):
    scan = q_transform(whiten(samples, rate))
    return render_views(scan, [label.time for label in labels], ViewSettings(), duration=duration).peak_snr


@pytest.fixture(scope="module")
def drawn():
    """Names, intended SNRs, and the loudest tile within 1 s and within 2 s of each label."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(24):
        samples, labels = labelled_strain(rng, [*GLITCH_CLASSES, *[NO_GLITCH] * 5], rate=4096)
        assert len(samples) == 64 * 4096
        near, wide = (seen_snr(samples, 4096, labels, duration) for duration in (2, 4))
        rows += [(label.name, label.snr, *seen) for label, *seen in zip(labels, near, wide, strict=True)]
    return np.rec.fromrecords(rows, names="name,snr,near,wide")


def test_every_class_is_placed(drawn):
    assert set(drawn.name) == set(GLITCH_CLASSES)


def test_labelled_glitches_are_visible_and_as_loud_as_labelled(drawn):
    glitches = drawn[drawn.name != NO_GLITCH]
    assert np.mean(glitches.near > 6) > 0.98
    assert np.median(glitches.near / glitches.snr) == pytest.approx(1, abs=0.06)


def test_neighbours_stay_out_of_shifted_windows(drawn):
    quiet = drawn[drawn.name == NO_GLITCH]
    assert len(quiet) > 50
    assert quiet.wide.max() < 6.5


@pytest.mark.parametrize(
    "name", ["Extremely_Loud", "Koi_Fish", "Scattered_Light", "Low_Frequency_Burst", "Blip"]
)
def test_a_chunk_of_one_class_keeps_its_noise_estimate(name):
    rng, ratios = np.random.default_rng(1), []
    for seed in range(4):
        noise = Noise(detector_curve("O3", "L1"), 1024, (seed,)).read(0, 64)
        samples, labels = labelled_strain(rng, [name], rate=1024, background=noise)
        ratios += list(seen_snr(samples, 1024, labels) / [label.snr for label in labels])
    assert np.median(ratios) > 0.85


def test_classes_above_the_band_are_left_out():
    rng = np.random.default_rng(2)
    assert {label.name for label in labelled_strain(rng, ["1080Lines", "Tomte"], rate=1024)[1]} == {"Tomte"}
    assert labelled_strain(rng, ["1080Lines"], rate=1024)[1] == []


def test_the_same_seed_gives_the_same_chunk():
    first, second = (labelled_strain(np.random.default_rng(3), GLITCH_CLASSES, rate=2048) for _ in range(2))
    assert np.array_equal(first[0], second[0])
    assert first[1] == second[1]


def test_glitches_go_into_real_noise_at_their_snr(shared_data):
    path = next((shared_data / "strain" / "gwosc").glob("L-L1*1128678884*"))
    background = TimeSeries.read(path, format="hdf5.gwosc").value
    untouched, rng, ratios = background.copy(), np.random.default_rng(4), []
    for _ in range(4):
        samples, labels = labelled_strain(
            rng, ["Koi_Fish", "Tomte", "Fast_Scattering"], rate=4096, background=background
        )
        ratios += list(seen_snr(samples, 4096, labels) / [label.snr for label in labels])
    assert np.array_equal(background, untouched)
    assert np.median(ratios) == pytest.approx(1, abs=0.15)
    assert min(ratios) > 0.6
