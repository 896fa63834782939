import numpy as np
import pytest

from tests.strain_files import write_gwosc_hdf5
from workers.in_memory import DEFAULT_SETTINGS, rank_all, scan_all
from workers.injections.families import SineGaussian, WhiteNoise
from workers.injections.generate import generate
from workers.injections.in_memory import inject_all
from workers.injections.results import Batch
from workers.injections.run import run_batch
from workers.injections.settings import Injection, InjectionSettings
from workers.injections.strain import injected_snippets
from workers.search import rank
from workers.strain.files import find_strain
from workers.strain.noise import add_at
from workers.strain.plan import plan_search
from workers.strain.simulated import hidden_signals, noise_curve, read_simulated
from workers.strain.simulated_spec import SimulatedSpec
from workers.waveforms.projection import SkyPosition, project

SPEC = SimulatedSpec(seed=41, duration=120, rate=1024, glitches_per_minute=0, signals=1, signal_snr=(25, 25))
WAVEFORMS = (SineGaussian(frequency=150, q=9), WhiteNoise(f_low=100, bandwidth=100, tau=0.05))


@pytest.fixture(scope="module")
def search(default_scorer):
    return rank_all(scan_all(SPEC, default_scorer))


@pytest.fixture(scope="module")
def job():
    return plan_search(SPEC, DEFAULT_SETTINGS.selection).jobs[0]


@pytest.fixture(scope="module")
def packed(default_scorer, search, job):
    settings = InjectionSettings(
        waveforms=WAVEFORMS, amplitude="snr", values=(14, 30, 1000), count=15, seed=3
    )
    signal = hidden_signals(SPEC)[0].gps
    return [
        each
        for each, _ in inject_all(settings, [job], search, default_scorer)
        if abs(each.injection.gps - signal) > 3
    ]


def projected(recovery, ifo):
    injection = recovery.injection
    wave, sky = generate(injection), SkyPosition(injection.ra, injection.dec, injection.psi)
    return project(wave.polarisations.with_hrss(recovery.hrss), sky, injection.gps, ifo, SPEC.rate)


def test_injections_have_the_asked_snr_and_are_recovered_with_it(packed):
    for each in packed:
        assert np.hypot(*each.snrs.values()) == pytest.approx(each.injection.value)
        assert each.snrs["L1"] == pytest.approx(projected(each, "L1").snr(noise_curve(SPEC, "L1")), rel=0.12)
        if min(each.snrs.values()) > 8:
            assert each.candidate.snr == pytest.approx(each.injection.value, rel=0.2)
            assert each.candidate.time == pytest.approx(each.arrivals["H1"], abs=0.08)


def test_a_packed_injection_ranks_as_it_does_alone_in_the_unmodified_search(
    packed, search, default_scorer, tmp_path
):
    differences = []
    for each in [each for each in packed if each.candidate and each.injection.value < 100][:6]:
        for ifo in SPEC.ifos:
            strain, wave = read_simulated(SPEC, ifo, SPEC.start, SPEC.end), projected(each, ifo)
            add_at(strain, wave.samples, (wave.start - SPEC.start) * SPEC.rate)
            write_gwosc_hdf5(tmp_path, ifo, SPEC.start, samples=strain, rate=SPEC.rate)
        (scanned,) = scan_all(find_strain([tmp_path])[0], default_scorer)
        alone = rank(scanned, search.noise, DEFAULT_SETTINGS, vetoes={}).candidates
        differences.append(
            max(c.rank for c in alone if abs(c.time - each.candidate.time) < 0.2) - each.candidate.rank
        )
    assert np.median(np.abs(differences)) < 0.5


def test_a_signal_already_in_the_data_does_not_pass_for_an_injection(search, job, default_scorer):
    (signal,) = hidden_signals(SPEC)
    assert search.candidates[0].time == pytest.approx(signal.gps, abs=0.3)
    faint = Injection(
        number=0,
        waveform=WAVEFORMS[0],
        gps=search.candidates[0].time,
        ra=0,
        dec=0,
        psi=0,
        amplitude="snr",
        value=0.5,
    )
    before = search.scans[0].to_bytes()
    (recovery,) = run_batch(
        Batch(job=0, injections=(faint,)), job, default_scorer, DEFAULT_SETTINGS,
        scanned=search.scans[0], noise=search.noise, vetoes={},
    )  # fmt: skip
    assert recovery.candidate is None
    assert search.scans[0].to_bytes() == before


def test_snippets_hold_the_injection(packed, job):
    loud = next(each for each in packed if each.injection.value == 1000)
    for ifo, snippet in injected_snippets(loud.injection, job).items():
        assert np.linalg.norm(snippet.samples) == pytest.approx(np.hypot(loud.snrs[ifo], 85), rel=0.06)
        assert snippet.start + np.abs(snippet.samples).argmax() / snippet.rate == pytest.approx(
            loud.arrivals[ifo], abs=0.08
        )
