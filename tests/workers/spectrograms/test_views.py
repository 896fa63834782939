import numpy as np
import pytest
from gwpy.timeseries import TimeSeries

from tests.pulses import pulse, white_noise
from workers.spectrograms.conditioning import whiten
from workers.spectrograms.qtransform import q_transform
from workers.spectrograms.settings import PAPER_VIEWS, VIEW_DURATIONS, ViewSettings
from workers.spectrograms.snippets import cut_snippet, snippet_view
from workers.spectrograms.views import column_offsets, render_views, row_frequencies

SETTINGS = ViewSettings()


@pytest.mark.parametrize("rate", [1024, 4096, 16384])
@pytest.mark.parametrize("duration", VIEW_DURATIONS)
def test_a_pulse_lands_at_its_time_and_frequency(rate, duration):
    scan = q_transform(whiten(white_noise(24, rate) + pulse(24, rate, time=10.1, snr=20, q=11), rate))
    views = render_views(scan, [10.0], SETTINGS, duration=duration)
    rows, columns = np.nonzero(views.energy[0] > 24)
    assert column_offsets(128, duration)[columns].mean() == pytest.approx(0.1, abs=0.004 + duration / 256)
    assert row_frequencies(64)[rows].mean() == pytest.approx(150, rel=0.06)
    assert views.peak_snr[0] == pytest.approx(20, abs=3)
    assert views.peak_time[0] == pytest.approx(10.1, abs=0.005)
    assert views.energy.max() == pytest.approx(25.25, abs=0.251)


def test_rows_above_the_data_are_blank():
    picture = render_views(q_transform(whiten(white_noise(16, 1024), 1024)), [8], SETTINGS).energy[0]
    assert not picture[row_frequencies(64) > 490].any()
    assert picture[row_frequencies(64) < 300].mean() == pytest.approx(1 / np.log(2), rel=0.15)


def test_q_is_chosen_by_view_or_by_chunk():
    strain = (
        white_noise(32, 2048) + pulse(32, 2048, time=8, snr=100, q=5) + pulse(32, 2048, time=20, snr=15, q=50)
    )
    scan = q_transform(whiten(strain, 2048))
    assert render_views(scan, [8, 20], SETTINGS).q.round().tolist() == [6, 45]
    assert render_views(scan, [8, 20], PAPER_VIEWS).q.round().tolist() == [6, 6]


def test_a_picture_does_not_depend_on_the_others():
    scan = q_transform(whiten(white_noise(32, 2048), 2048))
    together = render_views(scan, [5, 9.3, 20], SETTINGS).energy[1]
    np.testing.assert_allclose(render_views(scan, [9.3], SETTINGS).energy[0], together, atol=1e-4)


def test_picture_is_gwpys():
    whitened = whiten(white_noise(32, 4096) + pulse(32, 4096, time=16, snr=14, q=25, sweep=900), 4096)
    views = render_views(q_transform(whitened), [16], PAPER_VIEWS, duration=0.5)
    theirs = TimeSeries(whitened.samples.astype(float), sample_rate=4096).q_transform(
        whiten=False, frange=(10, 1290), logf=True, fres=1000, tres=0.0005, outseg=(15.7, 16.3), gps=16
    )
    shown = row_frequencies(299) < 1200
    rows = np.searchsorted(theirs.frequencies.value, row_frequencies(299)[shown])
    columns = np.searchsorted(theirs.times.value, 16 + column_offsets(299, 0.5))
    expected = np.clip(theirs.value[np.ix_(columns, rows)].T, 0, 25.5)
    assert views.q[0] == pytest.approx(theirs.q)
    assert np.corrcoef(views.energy[0, shown].ravel(), expected.ravel())[0, 1] > 0.98


def test_snippet_at_the_start_of_the_data_shows_the_pulse_at_true_brightness():
    whitened = whiten(white_noise(32, 4096) + pulse(32, 4096, time=1.6, snr=12), 4096)
    view = snippet_view(cut_snippet("H1", whitened, 1000, 1001.6), 1001.6, 4)
    assert view.times[view.energy.sum(axis=0).argmax()] == pytest.approx(0, abs=0.02)
    assert view.energy[:, view.times < -1.5].max() < 1
    assert view.energy[60:130, view.times > 0.5].mean() == pytest.approx(1 / np.log(2), rel=0.15)
