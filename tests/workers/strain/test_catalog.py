import pytest

from workers.errors import InputError
from workers.strain.catalog import KnownEvent, read_event_table


def test_the_gwosc_table(shared_data):
    events = read_event_table((shared_data / "catalog" / "gwosc_event-versions.csv").read_text())
    by_name = {event.name: event for event in events}
    assert len(events) == len(by_name) == 122
    assert by_name["GW150914"] == KnownEvent("GW150914", 1126259462.4, 26.0, 66.2, 0.09)
    assert by_name["GW190412"] == KnownEvent("GW190412", 1239082262.1, 19.8, 36.8, 0.15)
    assert by_name["GRB051103"] == events[0] == KnownEvent("GRB051103", 815043278.0)


def test_the_latest_version_counts_and_earlier_ones_fill_it():
    text = "name,gps,version,snr,redshift\nGW1,1000000000.2,10,12,\nGW1,1000000000.1,9,11,0.3\n"
    assert read_event_table(text) == [KnownEvent("GW1", 1000000000.2, 12.0, None, 0.3)]


@pytest.mark.parametrize(
    "text",
    [
        "name,gps\nGW150914,1126259462.4\n",
        "\ufeffMy events\r\n\r\nEvent Name;GPS Time (s);Notes\r\nGW150914;1126259462,4;first, loud\r\n;;\r\n",
        "# gps name\n1126259462.4   GW150914\n# the end\n",
        "commonName\tUTC\tSNR\nGW150914\t2015-09-14 09:50:45.4\t--\n",
        "GW150914 1126259462.4\n",
        "1126259462.4,GW150914\n",
    ],
)
def test_simple_tables(text):
    assert read_event_table(text) == [KnownEvent("GW150914", 1126259462.4)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no name column"),
        ("name,mass\nGW1,30", r"no time column \(gps"),
        ("name,gps\n", "no events"),
        ("name,gps\n\nGW1,soon", "line 3: the time 'soon' is neither"),
        ("name,gps\n,1000000000", "line 2: an event needs a name"),
        ("name,gps\nGW1,1000000000,4", "line 2 has 3 cells under 2 headings"),
        ("name,gps,snr\nGW1,1000000000,loud", "line 2: the SNR, 'loud', is not a number"),
        ("name,gps\nGW1,1000000000\nGW1,1000000100", "lines 2 and 3 give GW1 two different times"),
    ],
)
def test_unclear_tables_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_event_table(text)
