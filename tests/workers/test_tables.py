import gzip

import pandas as pd
import pytest

from workers.errors import InputError
from workers.tables import read_table, to_number

COLUMNS = {"time": ("event_time", "GPStime"), "label": ("label", "ml_label"), "snr": ("snr",)}


def read(text):
    rows = read_table(text, COLUMNS, required=("time", "label"))
    return [(row.line, row.gps("time"), row.text("label"), row.optional_number("snr")) for row in rows]


def test_lines_are_counted_through_titles_comments_and_repeated_headings():
    text = (
        'Glitches\n\nML Label,GPS time [s]\n"Koi, Fish",1e3\n# again\n,\nML Label,GPS time [s]\nBlip,2000.5\n'
    )
    assert read(text) == [(4, 1000.0, "Koi, Fish", None), (8, 2000.5, "Blip", None)]


def test_the_first_spelling_that_is_present_wins():
    assert read("ml_label,label,event_time,snr\nBlip,Tomte,5,N/A") == [(2, 5.0, "Tomte", None)]


def test_a_spreadsheet_error_is_not_a_comment():
    with pytest.raises(InputError, match="line 2: the time '#REF!'"):
        read("event_time,label\n#REF!,Blip")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,5", 1.5),
        ("1,126,259,462.4", 1126259462.4),
        ("1.126.259.462,4", 1126259462.4),
        ("inf", None),
        ("", None),
    ],
)
def test_numbers(cell, value):
    assert to_number(cell) == value


def test_a_gravity_spy_table_agrees_with_pandas(shared_data):
    path = shared_data / "gravityspy" / "trainingset_v1d1_subset.csv.gz"
    expected = pd.read_csv(path, converters={"event_time": float})[["event_time", "label"]]
    rows = read(gzip.decompress(path.read_bytes()).decode())
    assert [row[1:3] for row in rows] == list(expected.itertuples(index=False, name=None))
