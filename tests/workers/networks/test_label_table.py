import pytest

from workers.errors import InputError
from workers.networks.label_table import read_label_tables

EXPECTED = [("H1", 1126259462.42, "Koi_Fish"), ("L1", 1126259400.0, "Blip")]


def read(tmp_path, text, name="times.csv"):
    (path := tmp_path / name).write_text(text)
    return read_label_tables([path], ["Blip", "Koi_Fish"])


@pytest.mark.parametrize(
    "text",
    [
        "event_time,ifo,label\n1126259462.42,H1,Koi_Fish\n1126259400,L1,Blip\n",
        "\ufeffMine\n\nIFO;ML_Label;GPStime\r\nl1;blip;1126259400\r\n;;\r\nh1;koi fish;1126259462,42\r\n",
        "time\tifo\tlabel\n1126259462.42\tH1\tKoi_Fish\n1126259462.4201\tH1\tKoi_Fish\n1126259400\tL1\tBlip",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no rows"),
        ("soon,H1,Blip", "times.csv: line 2"),
        ("1126259400,X9,Blip", "'X9' is not a detector"),
        ("1126259400,H1,", "line 2 has no label"),
        ("1126259400,H1,Blip\n1126259400,H1,Tomte", "both Blip and Tomte"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"event_time,ifo,label\n{rows}")


def test_a_file_that_is_no_such_table_is_refused(tmp_path):
    with pytest.raises(InputError, match="no label column"):
        read(tmp_path, "event_time,ifo\n1126259400,H1")
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path, "not compressed", "times.csv.gz")


@pytest.mark.parametrize("name", ["trainingset_v1d1_subset", "o3_antiglitch_triggers", "o3a_sample_omicron"])
def test_published_tables(shared_data, name):
    times = read_label_tables([shared_data / "gravityspy" / f"{name}.csv.gz"])
    assert len(times) > 100
    assert "Blip" in {each.label for each in times}
    assert all(1.12e9 < each.gps < 1.27e9 for each in times)
