import numpy as np
import pytest

from workers.networks.augmentation import as_searched, distorted, shifted
from workers.networks.events import Events, Part, part_by_class
from workers.networks.sampling import QUIET_WEIGHT, BalancedSampler, draw_chances, paper_copies


def events_of(counts, *, simulated=True, spot=None):
    labels = np.repeat(list(counts), list(counts.values()))
    strips = np.full((len(labels), 64, 256), 12, np.uint8)
    if spot:
        strips[labels != "No_Glitch", spot[0], spot[1]] = 255
    return Events(strips, labels, np.zeros(len(labels), np.int8), np.full(len(labels), simulated))


def test_the_papers_split_is_70_10_20_in_each_class():
    labels = np.repeat(["A", "B", "C"], [1000, 50, 1])
    parts = part_by_class(labels, np.random.default_rng(0))
    sizes = [[(parts[labels == name] == part).sum() for part in Part] for name in "ABC"]
    assert sizes == [[700, 100, 200], [35, 5, 10], [1, 0, 0]]


def test_the_paper_adds_1_4_or_10_shifted_copies():
    events = events_of({"A": 1001, "B": 1000, "C": 200, "D": 199})
    rows, shifts = paper_copies(events, np.random.default_rng(0))
    assert events[rows].counts() == {"A": 2002, "B": 5000, "C": 1000, "D": 2189}
    assert rows[shifts == 0].tolist() == list(range(len(events)))
    assert (shifts.min(), shifts.max()) == pytest.approx((-1, 1), abs=0.01)


def test_a_shift_moves_the_event_by_up_to_half_a_window():
    windows = shifted(events_of({"A": 3}, spot=(10, 128)), np.array([-0.5, 0, 1]))
    assert windows[:, 10].argmax(axis=1).tolist() == [96, 64, 0]


@pytest.mark.parametrize("row", [1, 30, 58])
def test_no_shift_or_blank_band_removes_the_glitch(row):
    events = events_of({"A": 300}, spot=(row, slice(124, 132)))
    windows = as_searched(events, np.random.default_rng(row))
    assert (windows[:, row] == 25.5).sum(axis=1).min() > 4
    assert np.ptp(windows[:, row].argmax(axis=1)) > 100
    assert (windows[:, -1] == 0).all(axis=1).any()


def test_distorted_windows_stay_within_the_range_of_pictures():
    events = events_of({"A": 60, "No_Glitch": 60}, spot=(slice(20, 30), slice(110, 146)))
    windows = distorted(events, np.random.default_rng(0))
    assert (windows.dtype, windows.shape, windows.min()) == (np.float32, (120, 64, 128), 0)
    assert windows[:60].max(axis=(1, 2)) == pytest.approx(25.5, abs=0.01)
    assert windows[60:].max() < 9


def test_classes_are_drawn_alike_and_a_few_real_events_are_not_worn_out():
    events = Events.concatenate(
        [
            events_of({"A": 100, "B": 10, "No_Glitch": 5}),
            events_of({"A": 2, "B": 300, "C": 1}, simulated=False),
        ]
    )
    chances = draw_chances(events) * (3 + QUIET_WEIGHT)
    assert [chances[events.labels == name].sum() for name in events.counts()] == pytest.approx([1, 1, 1, 5])
    real = [chances[(events.labels == name) & ~events.simulated].sum() for name in "ABC"]
    assert real == pytest.approx([0.07, 0.48, 1], abs=0.01)


def test_a_glitch_moved_in_frequency_is_relabelled():
    events = events_of({"A": 9, "No_Glitch": 9, "None_of_the_Above": 1}, spot=(slice(9, 13), slice(120, 136)))
    batches = BalancedSampler(events, list(events.counts()), 64).epoch(np.random.default_rng(0))
    windows, labels = (np.concatenate(column) for column in zip(*batches, strict=True))
    moved = windows[:, 16:].max(axis=(1, 2)) > 20
    assert moved.any()
    assert (labels[moved] == 2).all()
