import numpy as np
import pytest
from gwpy.timeseries import TimeSeries
from scipy import signal

from tests.pulses import NOISE_RMS, pulse, white_noise
from workers.errors import InputError
from workers.spectrograms.conditioning import cut, estimate_asd, whiten


@pytest.mark.parametrize("seconds", [7, 16, 64])
def test_spectrum_of_white_noise_is_the_analytic_one(seconds):
    asd = estimate_asd(white_noise(seconds, 2048), 2048)
    assert np.mean(asd[40:1800]) == pytest.approx(NOISE_RMS / np.sqrt(1024), rel=0.03)


def test_a_very_loud_glitch_barely_moves_the_spectrum():
    noise = white_noise(64, 2048)
    glitch = pulse(64, 2048, time=30, snr=1400, q=3)
    assert np.mean(
        estimate_asd(noise + glitch, 2048)[100:500] / estimate_asd(noise, 2048)[100:500]
    ) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("rate", [1024, 4096, 16384])
def test_whitened_norm_is_the_snr_and_the_time_is_unmoved(rate):
    noise = whiten(white_noise(64, rate), rate)
    whitened = whiten(pulse(64, rate, time=20.25, snr=25), rate, asd=noise.asd)
    assert np.linalg.norm(whitened.samples) == pytest.approx(25, rel=0.03)
    assert np.argmax(whitened.samples) / whitened.rate == 20.25


def test_strong_lines_leave_no_ringing():
    times = np.arange(64 * 4096) / 4096
    lines = sum(300 * NOISE_RMS * np.sin(2 * np.pi * f * times) for f in (60.0, 35.9, 501.37))
    white = whiten(white_noise(64, 4096) + lines, 4096).samples[4096:-4096]
    assert np.abs(white).max() < 6
    assert signal.welch(white[8192:-8192], 4096, nperseg=8192)[1].max() < 3 / 2048


def test_real_strain_whitens_as_in_gwpy(shared_data):
    strain = TimeSeries.read(
        shared_data / "strain/gwosc/L-L1_LOSC_4_V2-1126259446-32.hdf5", format="hdf5.gwosc"
    )
    band = signal.butter(6, [70, 170], "bandpass", fs=4096, output="sos")
    ours, theirs = (
        signal.sosfiltfilt(band, white)[8192:-8192]
        for white in (whiten(strain.value, 4096).samples, strain.whiten(4, 2).value)
    )
    assert np.corrcoef(ours, theirs)[0, 1] > 0.97
    assert ours.std() == pytest.approx(theirs.std(), rel=0.06)


@pytest.mark.parametrize("level", [0.0, 1.0])
def test_constant_strain_is_refused(level):
    with pytest.raises(InputError, match="constant"):
        whiten(np.full(8 * 1024, level), 1024)


@pytest.mark.parametrize(
    ("first", "expected"), [(-5, [0, 0, 0]), (-1, [0, 1, 2]), (2, [3, 4, 0]), (9, [0, 0, 0])]
)
def test_cut_pads_with_zeros(first, expected):
    assert cut(np.arange(1, 5), first, 3).tolist() == expected
