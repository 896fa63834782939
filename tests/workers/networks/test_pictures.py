import numpy as np
import pytest

from workers.errors import InputError
from workers.networks.evaluation import tally
from workers.networks.events import Part, part_by_id
from workers.networks.pictures import PICTURE_FRANGE, read_pictures
from workers.spectrograms.settings import ViewSettings
from workers.spectrograms.views import column_offsets, row_frequencies

VIEWS = ViewSettings()


def blob(times, frequencies, noise=1.15):
    """A spot at 100 Hz, 0.1 s after the event."""
    distance = np.square((times - 0.1) / 0.06) + np.square(np.log(frequencies / 100) / 0.15)[:, None]
    return noise + 15 * np.exp(-distance / 2)


def published(duration, gain=1):
    frequencies = np.geomspace(*PICTURE_FRANGE[::-1], 281)[1::2]
    return np.rint(10 * gain * blob(column_offsets(170, duration), frequencies)).astype(np.uint8)


def folder_with(folder, durations=(2,), ids=None, **changes):
    arrays = {"images": np.array([published(each) for each in durations]), "duration": durations}
    arrays |= {"id": ids or ["a"] * len(durations)} | changes
    np.savez(folder / "Blip.npz", **{name: value for name, value in arrays.items() if value is not None})
    return folder


@pytest.mark.parametrize("durations", [(0.5,), (1,), (2,), (4,), (0.5, 1, 2, 4)])
def test_every_duration_gives_the_same_window(tmp_path, durations):
    (window,) = read_pictures(folder_with(tmp_path, durations)).redrawn(VIEWS).centred()
    times = column_offsets(VIEWS.columns, 2)
    covered = np.abs(times) < max(durations) / 2
    np.testing.assert_allclose(window, blob(times, row_frequencies(VIEWS.rows)) * covered, atol=0.6)


def test_pictures_that_were_normalised_by_the_mean_are_brightened(tmp_path):
    (window,) = read_pictures(folder_with(tmp_path, images=published(2, 0.72)[None])).redrawn(VIEWS).centred()
    assert window.max() == pytest.approx(16, abs=1)


def test_views_of_one_event_count_once(tmp_path):
    (tmp_path / "._Blip.npz").write_text("left by an archiver")
    events = read_pictures(folder_with(tmp_path, (1, 2, 2), ["a", "a", "b"])).events
    assert [(event.id, sorted(event.views)) for event in events] == [("a", [1, 2]), ("b", [2])]


def test_an_events_part_depends_on_its_id_alone():
    parts = part_by_id([f"event{number}" for number in range(5000)])
    assert [(parts == part).mean() for part in Part] == pytest.approx([0.7, 0.1, 0.2], abs=0.02)
    assert part_by_id(["event7", "event3"]).tolist() == parts[[7, 3]].tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"id": None}, "no array named id"),
        ({"id": ["a", "b"]}, "one duration and one id for each"),
        ({"id": np.array([{}])}, "plain arrays"),
        ({"duration": [3]}, "0.5, 1, 2 or 4"),
        ({"duration": ["long"]}, "0.5, 1, 2 or 4"),
        ({"images": np.zeros((1, 140, 170))}, "uint8"),
        ({"images": np.zeros((1, 140, 170, 3), np.uint8)}, "shape"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, changes, message):
    with pytest.raises(InputError, match=message) as raised:
        read_pictures(folder_with(tmp_path, **changes))
    assert "Blip.npz" in str(raised.value)


def test_a_folder_without_pictures_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        read_pictures(tmp_path / "absent")
    with pytest.raises(InputError, match="no labelled pictures"):
        read_pictures(tmp_path)
    (tmp_path / "Blip.npz").write_text("<html>")
    with pytest.raises(InputError, match="not a readable"):
        read_pictures(tmp_path)


def test_scores_count_events_and_set_unknown_classes_aside():
    scores = tally(["A", "A", "A", "B", "New"], np.array([0, 0, 2, 0, 1]), ["A", "B", "C"])
    assert (scores.events, scores.accuracy, scores.unknown_classes) == (4, 0.5, {"New": 1})
    assert scores.macro_accuracy == pytest.approx(1 / 3)
    assert scores.confusion == ((2, 0, 1), (1, 0, 0), (0, 0, 0))
    assert [each.precision for each in scores.per_class.values()] == [pytest.approx(2 / 3), None]
    with pytest.raises(InputError, match="knows none of these classes: New"):
        tally(["New"], np.array([0]), ["A", "B"])
