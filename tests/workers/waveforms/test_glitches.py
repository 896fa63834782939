import numpy as np
import pandas as pd
import pytest
from gwpy.signal.qtransform import QTiling
from gwpy.timeseries import TimeSeries
from scipy import stats

from workers.errors import InputError
from workers.strain.noise import detector_curve
from workers.waveforms.glitches.blips import fitted_parameters
from workers.waveforms.glitches.classes import GLITCH_CLASSES, SHAPES, rate_holds
from workers.waveforms.glitches.synthesis import make_glitch

CURVE = detector_curve("O3", "L1").without_lines()
FITTED = ["Blip", "Blip_Low_Frequency", "Tomte"]


def whitened(glitch, rate):
    """Scaled so that the norm is the optimal SNR."""
    frequencies = np.fft.rfftfreq(len(glitch.samples), 1 / rate)
    return np.fft.irfft(np.fft.rfft(glitch.samples) / CURVE(frequencies)) * np.sqrt(2 / rate)


def loudest_gwpy_tile(white, rate):
    """SNR, time and frequency, in 64 s of unit white noise."""
    samples = np.random.default_rng(0).standard_normal(64 * rate)
    samples[: len(white)] += white
    tiling = QTiling(64, rate, qrange=(4, 64), frange=(10, 600))
    peak = tiling.transform(TimeSeries(samples, sample_rate=rate).fft(), epoch=0)[0].peak
    return np.sqrt(2 * np.log(2) * peak["energy"]), peak["time"], peak["frequency"]


def test_the_classes_are_gravity_spys(shared_data):
    pictured = {path.stem for path in (shared_data / "gravityspy" / "images").glob("*.npz")}
    assert set(GLITCH_CLASSES) == pictured - {"70HzLine", "HighFreqBurst", "Pizzicato"}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("rate", [1024, 2048, 4096, 16384])
def test_every_class_is_clean_at_every_rate_that_holds_it(name, rate):
    rng = np.random.default_rng([rate, GLITCH_CLASSES.index(name)])
    if not rate_holds(name, rate):
        with pytest.raises(InputError, match="above the band"):
            make_glitch(name, rng, rate, CURVE)
        return
    for _ in range(4):
        glitch = make_glitch(name, rng, rate, CURVE)
        white = whitened(glitch, rate)
        assert np.linalg.norm(white) == pytest.approx(glitch.optimal_snr, rel=0.01)
        assert glitch.snr <= glitch.optimal_snr
        assert glitch.extent[0] <= glitch.centre < glitch.extent[1]
        # Ends that clicked would be glitches of their own.
        assert np.linalg.norm([white[: rate // 8], white[-rate // 8 :]]) < 3


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("Blip", 40, 600),
        ("Tomte", 20, 70),
        ("Air_Compressor", 43, 55),
        ("Power_Line", 57, 65),
        ("Scattered_Light", 12, 70),
        ("Low_Frequency_Lines", 10, 22),
    ],
)
def test_snr_and_centre_are_those_of_gwpys_loudest_tile(name, low, high):
    glitch = make_glitch(name, np.random.default_rng(1), 2048, CURVE, snr=50)
    snr, time, frequency = loudest_gwpy_tile(whitened(glitch, 2048), 2048)
    assert snr == pytest.approx(50, rel=0.15)
    assert time == pytest.approx(glitch.centre, abs=8 / frequency)
    assert low < frequency < high


@pytest.mark.parametrize("name", FITTED)
def test_blip_shapes_and_snrs_follow_real_ones_that_were_kept_out_of_the_fit(shared_data, name):
    table = pd.read_csv(shared_data / "glitches" / "antiglitch_o3_fits.csv.gz")
    real = table[(table.num % 2 == 1) & (table.ml_label == name)]
    drawn = fitted_parameters(name, np.random.default_rng(2), 5000)
    for column, values in zip(["f0", "gbw", "gspy_snr"], drawn.T, strict=True):
        assert stats.ks_2samp(real[column], values).statistic < 0.1


def test_an_unknown_class_is_named():
    with pytest.raises(InputError, match="no glitch class 'Blop'"):
        make_glitch("Blop", np.random.default_rng(0), 4096, CURVE)
