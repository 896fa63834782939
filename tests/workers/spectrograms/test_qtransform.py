import subprocess
import sys
from dataclasses import replace

import array_api_strict
import numpy as np
import pytest
from gwpy.signal.qtransform import QPlane, QTiling
from gwpy.timeseries import TimeSeries

from tests.pulses import pulse, white_noise
from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.tiling import plane_qs


def assert_agrees_with_gwpy(whitened):
    spectrum = TimeSeries(whitened.samples.astype(float), sample_rate=whitened.rate).fft()
    for plane in q_transform(replace(whitened, edge=0)).planes:
        q = plane.tiling.q
        top = min(whitened.f_high, QPlane(q, (10, np.inf), whitened.duration, whitened.rate).frange[1])
        reference = QPlane(q, (10, top), whitened.duration, whitened.rate)
        np.testing.assert_allclose(plane.tiling.frequencies, reference.frequencies)
        rows = [row for group in plane.energies for row in group]
        for row, expected in zip(rows, reference.transform(spectrum, epoch=0).energies, strict=True):
            np.testing.assert_allclose(row, expected.value, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(("seconds", "rate"), [(64, 4096), (7, 1024), (23, 2048), (8, 16384)])
def test_every_tile_agrees_with_gwpy(seconds, rate):
    assert_agrees_with_gwpy(whiten(white_noise(seconds, rate) + pulse(seconds, rate, time=3, snr=30), rate))


def test_every_tile_agrees_with_gwpy_on_real_strain(shared_data):
    strain = TimeSeries.read(
        shared_data / "strain/gwosc/H-H1_LOSC_4_V2-1126259446-32.hdf5", format="hdf5.gwosc"
    )
    assert_agrees_with_gwpy(whiten(strain.value, 4096))


@pytest.mark.parametrize("qrange", [(4, 64), (4, 150), (8, 9)])
def test_planes_have_gwpys_q_values(qrange):
    np.testing.assert_allclose(plane_qs(qrange), QTiling(64, 4096, qrange=qrange).qs)


def test_another_array_library_gives_the_same_energies():
    whitened = whiten(white_noise(8, 1024), 1024)
    strict = q_transform(replace(whitened, samples=array_api_strict.asarray(whitened.samples)))
    for ours, theirs in zip(q_transform(whitened).planes, strict.planes, strict=True):
        for expected, found in zip(ours.energies, theirs.energies, strict=True):
            np.testing.assert_allclose(np.from_dlpack(found), expected, rtol=1e-3, atol=1e-4)


def test_runs_without_gwpy_and_lal():
    check = "import sys, workers.spectrograms.views; sys.exit('gwpy' in sys.modules or 'lal' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
