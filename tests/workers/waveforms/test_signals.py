import lal
import lalsimulation
import numpy as np
import pytest

from workers.strain.noise import NoiseCurve, detector_curve
from workers.waveforms.bursts import SineGaussian, WhiteNoiseBurst
from workers.waveforms.mergers import Merger, random_merger
from workers.waveforms.projection import SkyPosition, isotropic_sky, project, project_at_snr

GPS = 1187008882.4321
SKY = SkyPosition(ra=1.3, dec=-0.4, psi=0.7)
FLAT = NoiseCurve((1, 8192), (1e-23, 1e-23))


def lal_series(samples, wave):
    epoch = lal.LIGOTimeGPS(GPS) - wave.centre
    series = lal.CreateREAL8TimeSeries("h", epoch, 0, 1 / wave.rate, lal.StrainUnit, len(samples))
    series.data.data = samples
    return series


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_a_sine_gaussian_is_lals(alpha):
    ours = SineGaussian(235, 9, alpha).polarisations()
    eccentricity = (1 - alpha**2) / (1 + alpha**2)
    theirs = lalsimulation.SimBurstSineGaussian(9, 235, 1, eccentricity, np.pi / 2, 1 / ours.rate)
    half = len(ours.plus) // 2
    plus, cross = (each.data.data[each.data.length // 2 - half :][: 2 * half + 1] for each in theirs)
    assert ours.plus == pytest.approx(plus, abs=1e-4 * plus.max())
    # LAL's cross polarisation turns the other way.
    assert ours.cross == pytest.approx(-cross, abs=1e-4 * plus.max())


def test_a_white_noise_burst_fills_its_band_with_two_independent_series():
    wave = WhiteNoiseBurst(100, 400, 0.3, seed=1).polarisations()
    power = abs(np.fft.rfft(wave.plus)) ** 2
    shares = np.histogram(np.fft.rfftfreq(len(wave.plus), 1 / wave.rate), [97, 300, 503], weights=power)[0]
    assert wave.hrss == pytest.approx(1)
    assert shares.sum() / power.sum() > 0.999
    assert shares[0] / power.sum() == pytest.approx(0.5, abs=0.1)
    assert abs(np.corrcoef(wave.plus, wave.cross)[0, 1]) < 0.15


@pytest.mark.parametrize("ifo", ["H1", "L1", "V1", "K1"])
@pytest.mark.parametrize("waveform", [SineGaussian(150, 9, 0.6), Merger(36, 29, inclination=0.5)])
def test_projection_agrees_with_lals_sample_by_sample(ifo, waveform):
    wave = waveform.polarisations()
    ours = project(wave, SKY, GPS, ifo, wave.rate)
    theirs = lalsimulation.SimDetectorStrainREAL8TimeSeries(
        lal_series(wave.plus, wave),
        lal_series(wave.cross, wave),
        SKY.ra,
        SKY.dec,
        SKY.psi,
        lal.cached_detector_by_prefix[ifo],
    )
    target = lal.CreateREAL8TimeSeries("h", ours.start, 0, 1 / wave.rate, lal.StrainUnit, len(ours.samples))
    target.data.data[:] = 0
    lalsimulation.SimAddInjectionREAL8TimeSeries(target, theirs, None)
    # LAL also models the light's travel time along the arms, which shifts 150 Hz by about 0.01 rad.
    assert np.linalg.norm(ours.samples - target.data.data) < 0.02 * np.linalg.norm(ours.samples)


@pytest.mark.parametrize("rate", [1024, 4096, 16384])
def test_snr_in_white_noise_is_the_analytic_one(rate):
    hrss = 1e-22
    seen = project(SineGaussian(200, 20).polarisations().with_hrss(hrss), SKY, GPS, "L1", rate)
    response = lal.cached_detector_by_prefix["L1"].response
    patterns = lal.ComputeDetAMResponse(
        response, SKY.ra, SKY.dec, SKY.psi, lal.GreenwichMeanSiderealTime(GPS)
    )
    assert seen.snr(FLAT) == pytest.approx(np.hypot(*patterns) * hrss / FLAT.levels[0], rel=1e-4)


def test_a_mergers_snr_is_that_of_lals_frequency_domain_waveform():
    curve = detector_curve("O2", "L1")
    masses, spins = (30 * lal.MSUN_SI, 20 * lal.MSUN_SI), (0.3, 0, 0.2, 0, -0.4, 0)
    plus, cross = lalsimulation.SimInspiralChooseFDWaveform(
        *masses,
        *spins,
        500e6 * lal.PC_SI,
        0.8,
        0,
        0,
        0,
        0,
        1 / 16,
        12,
        2048,
        20,
        None,
        lalsimulation.IMRPhenomPv2,
    )
    response = lal.cached_detector_by_prefix["L1"].response
    patterns = lal.ComputeDetAMResponse(
        response, SKY.ra, SKY.dec, SKY.psi, lal.GreenwichMeanSiderealTime(GPS)
    )
    strain = patterns[0] * plus.data.data + patterns[1] * cross.data.data
    expected = np.sqrt(4 / 16 * np.sum(abs(strain / curve(np.arange(len(strain)) / 16)) ** 2))
    wave = Merger(30, 20, spins[:3], spins[3:], inclination=0.8, distance=500).polarisations()
    assert project(wave, SKY, GPS, "L1", 4096).snr(curve) == pytest.approx(expected, rel=0.01)


def test_a_light_merger_is_cut_to_length_and_starts_from_silence():
    wave = random_merger(np.random.default_rng(0), total_mass=(10, 12)).polarisations(longest=2)
    assert wave.centre == 2
    assert abs(wave.plus[:4]).max() < 1e-4 * abs(wave.plus).max()


def test_what_lies_above_the_nyquist_frequency_does_not_alias():
    wave = SineGaussian(900, 30).polarisations()
    assert project(wave, SKY, GPS, "H1", 1024).snr(FLAT) < 1e-6 * project(wave, SKY, GPS, "H1", 4096).snr(
        FLAT
    )


def test_scaling_to_a_network_snr_keeps_the_detectors_ratio():
    curves = {ifo: detector_curve("O3", ifo) for ifo in ("H1", "V1")}
    wave = WhiteNoiseBurst(60, 100, 0.05, seed=2).polarisations()
    scaled = project_at_snr(wave, SKY, GPS, curves, 2048, 20)
    h1, v1 = (scaled[ifo].snr(curve) for ifo, curve in curves.items())
    plain_h1, plain_v1 = (project(wave, SKY, GPS, ifo, 2048).snr(curve) for ifo, curve in curves.items())
    assert np.hypot(h1, v1) == pytest.approx(20)
    assert h1 / v1 == pytest.approx(plain_h1 / plain_v1)


def test_isotropic_sources_have_a_mean_squared_antenna_pattern_of_a_fifth():
    rng, response = np.random.default_rng(1), lal.cached_detector_by_prefix["H1"].response
    skies = [isotropic_sky(rng) for _ in range(8000)]
    patterns = np.array([lal.ComputeDetAMResponse(response, sky.ra, sky.dec, sky.psi, 0) for sky in skies])
    assert (patterns**2).mean(axis=0) == pytest.approx(0.2, abs=0.008)
