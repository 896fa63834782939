import numpy as np
from scipy import stats

from benchmarks.held_out_glitches import CLASSES, held_out_glitches, held_out_rows
from workers.strain.simulated import noise_curve, read_simulated, simulated_glitches
from workers.strain.simulated_spec import SimulatedSpec
from workers.waveforms.glitches.synthesis import make_glitch

SPEC = SimulatedSpec(duration=60_000)


def test_half_of_the_glitches_are_held_out_rows_at_their_measured_snrs(shared_data):
    rows = held_out_rows(shared_data)
    usual = simulated_glitches(SPEC, "H1", SPEC.start, SPEC.end)
    with held_out_glitches(shared_data):
        loud = [one for one in simulated_glitches(SPEC, "H1", SPEC.start, SPEC.end) if one.snr >= 7.5]
    assert len(loud) > SPEC.duration / 60
    assert 0.45 < np.mean([one.name in CLASSES for one in loud]) < 0.55
    for name in CLASSES:
        snrs = [one.snr for one in loud if one.name == name]
        assert (rows[name].num % 2 == 1).all()
        assert set(snrs) <= set(rows[name].gspy_snr)
        assert stats.ks_2samp(snrs, rows[name].gspy_snr).pvalue > 0.001
    assert simulated_glitches(SPEC, "H1", SPEC.start, SPEC.end) == usual


def test_a_glitch_has_its_own_rows_shape_and_reaches_the_strain(shared_data):
    blips, curve = held_out_rows(shared_data)["Blip"].iloc[::20], noise_curve(SPEC, "H1")
    frequencies, means = np.arange(8193) / 4, []
    with held_out_glitches(shared_data):
        for snr in blips.gspy_snr:
            glitch = make_glitch("Blip", np.random.default_rng(0), 4096, curve, snr=snr)
            power = abs(np.fft.rfft(glitch.samples) / curve.floor(frequencies)) ** 2
            means.append(np.average(frequencies, weights=power))
        tomte = next(
            one for one in simulated_glitches(SPEC, "H1", SPEC.start + 9, SPEC.end) if one.name == "Tomte"
        )
        held_out = read_simulated(SPEC, "H1", int(tomte.gps), int(tomte.gps) + 1)
    assert stats.spearmanr(means, blips.peak_frequency).statistic > 0.7
    assert not np.array_equal(held_out, read_simulated(SPEC, "H1", int(tomte.gps), int(tomte.gps) + 1))
