import pytest

from searches.known_events import load_known_events
from searches.models import KnownEvent
from searches.runner import run_campaign
from searches.submit import submit_search
from tests.campaigns import candidates_of, searched
from workers.errors import InputError


def test_labels_follow_the_table(member, shared_data):
    load_known_events((shared_data / "catalog" / "gwosc_event-versions.csv").read_text())
    options = {"paths": [str(shared_data / "strain" / "gwosc")], "end": "2015-09-15"}
    campaign = run_campaign(submit_search(member, options, trusted=True))
    assert candidates_of(campaign)[0].known_event == "GW150914"
    assert not candidates_of(campaign).slid().exclude(known_event="")

    assert load_known_events("name,gps\nThe first,1126259462.4\n") == 1
    assert candidates_of(campaign)[0].known_event == "The first"
    with pytest.raises(InputError):
        load_known_events("<html></html>")
    assert KnownEvent.objects.count() == 1
    load_known_events("name,gps\nA later one,1126259470\n")
    assert candidates_of(campaign)[0].known_event == ""


def test_simulated_data_holds_no_known_event(member):
    campaign = searched(member)
    load_known_events(f"name,gps\nGW_real,{candidates_of(campaign)[0].time}\n")
    assert not candidates_of(campaign).exclude(known_event="")
