"""The injection form, its preview, and the endpoints that do the same."""

import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from searches.injections.options import FAMILIES
from searches.injections.stored import settings_of
from searches.models import Campaign, Upload
from tests.campaigns import submitted
from tests.injection_campaigns import QUIET, waveform_text
from tests.made_up_injections import filled_injections
from tests.pages import body, words
from tests.strain_files import write_gwosc_hdf5
from vetting.injections.forms import EXAMPLES

FORM, PREVIEW, API = "/campaigns/inject/", "/campaigns/inject/preview/", "/api/v1/campaigns/inject/"
HTMX = {"HX-Request": "true"}


@pytest.fixture
def queued(member, client):
    client.force_login(member)
    return submitted(member, simulation=QUIET)


def burst(frequency=150):
    return {"family": "sine_gaussian", "sine_gaussian.frequency": frequency, "sine_gaussian.q": 9}


def newest():
    return Campaign.objects.filter(kind="injection").first()


def test_the_form_offers_every_family_and_each_example_is_taken(client, queued):
    assert {each.name: set(each.example) for each in EXAMPLES} == {
        name: set(family.model_fields) - {"family"} for name, family in FAMILIES.items()
    }
    rows = {f"{each.name}.{name}": value for each in EXAMPLES for name, value in each.example.items()}
    rows |= {"sine_gaussian.frequency": [235, " 70 "], "sine_gaussian.q": [9, 100]}
    families = [*(each.name for each in EXAMPLES), "sine_gaussian"]
    client.post(FORM, {"search": queued.pk, "family": families, "presets": "table3", "count": 20, **rows})
    labels = [waveform.label for waveform in settings_of(newest()).waveforms]
    assert {"sine-Gaussian 235 Hz Q9", "sine-Gaussian 70 Hz Q100", "Gaussian 2.5 ms"} < set(labels)
    assert len(labels) == 10 + len(families) - 2  # two of the examples are in Table 3


def test_a_closed_box_is_neither_offered_nor_taken(client, member, queued):
    blind = submitted(member, name="under wraps", blind=True)
    assert "under wraps" not in client.get(f"{FORM}?search={blind.pk}").text
    for address in (FORM, PREVIEW):
        assert "is closed" in client.post(address, {"search": blind.pk, **burst()}).text
    assert newest() is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (burst("high"), "frequency"),
        (burst(""), "frequency"),
        ({"family": "tabulated"}, "no family"),
        ({**burst(), "spacing": "grid"}, "amplitudes of the grid"),
        ({**burst(), "spacing": "grid", "values": "1, 2"}, "must be from 1e-26"),
        ({**burst(), "amplitude": "distance"}, "has no distance"),
        ({**burst(), "search": "x"}, "search"),
        ({"presets": "table5"}, "no waveform file"),
        ({"waveform_paths": "supernovae"}, "say what the values"),
    ],
)
def test_the_preview_refuses_what_the_form_would(client, queued, fields, cause):
    previewed, sent = (
        client.post(to, {"search": queued.pk, **fields}, headers=HTMX) for to in (PREVIEW, FORM)
    )
    assert cause in words(sent)
    assert words(previewed) == words(sent)
    assert "data-ready" not in previewed.text
    assert newest() is None


def test_the_preview_gives_cost_and_band_and_stores_nothing(client, queued):
    fields = {"search": queued.pk, "count": 50, "family": ["sine_gaussian"] * 2}
    fields |= {"sine_gaussian.frequency": [150, 3000], "sine_gaussian.q": [9, 100]}
    inside = words(client.post(PREVIEW, fields))
    assert "Injections100" in inside
    assert "3000 Hz Q100 lies above the searched band" in inside
    assert "heatmap" in inside
    outside = words(client.post(PREVIEW, {**fields, "shown": "sine-Gaussian 3000 Hz Q100"}))
    assert "next to no power" in outside
    assert "heatmap" not in outside
    assert newest() is None


def test_the_previewed_waveform_shows_in_its_noise_where_it_should(client, queued):
    options = {"search": queued.pk, "waveforms": ["sine-gaussian frequency=300 q=30"]}
    example = client.post(f"{API}preview/", options, "application/json").json()["example"]
    view = example["spectrogram"]
    rows, columns = np.nonzero(np.array(view["energy"]) > 25)
    assert np.median(np.array(view["frequencies"])[rows]) == pytest.approx(300, rel=0.05)
    assert np.median(np.array(view["times"])[columns]) == pytest.approx(0, abs=0.01)
    crossings = np.count_nonzero(np.diff(np.sign(example["plus"])))
    assert crossings / 2 / np.ptp(example["times"]) == pytest.approx(300, rel=0.05)


def test_an_uploaded_waveform_keeps_its_units_in_the_form_and_the_api(client, queued):
    def upload():
        return SimpleUploadedFile("bounce.txt", waveform_text())

    fields = {"search": queued.pk, "units": "cm", "time_unit": "s", "amplitude": "distance"}
    assert "bounce" in words(client.post(PREVIEW, {**fields, "waveform_files": upload()}))
    assert not Upload.objects.exists()
    client.post(FORM, {**fields, "waveform_files": upload()})
    from_form = newest()
    options = {"search": queued.pk, "amplitude": "distance", "files": [{"file": "bounce.txt", "units": "cm"}]}
    reply = client.post(API, {"files": upload(), "options": json.dumps(options)})
    assert reply.status_code == 201
    assert reply.json()["search"] == queued.pk
    assert newest() != from_form
    assert newest().settings == from_form.settings


def test_a_new_search_takes_its_strain_from_the_same_form(client, queued, tmp_path):
    files = [write_gwosc_hdf5(tmp_path, ifo, 1187000000, 32) for ifo in ("H1", "L1")]
    uploads = [SimpleUploadedFile(file.name, file.read_bytes()) for file in files]
    client.post(FORM, {"search": "new", "source": "upload", "uploads": uploads, "name": "mine", **burst()})
    assert (newest().name, newest().search.source["file_count"], newest().simulated) == ("mine", 2, False)


def test_a_downloaded_table_loads_again(client, search):
    campaign = filled_injections(search, 12)
    for table_format in ("csv", "xml"):
        table = body(client.get(f"/campaigns/{campaign.pk}/injections.{table_format}?outcome=missed"))
        upload = SimpleUploadedFile(f"missed.{table_format}", table)
        client.post(FORM, {"search": search.pk, "origin": "table", "table": upload})
        missed = campaign.injections.missed(1e-3).values_list("hrss", flat=True)
        assert [each.value for each in settings_of(newest()).listed] == pytest.approx(
            [*missed], rel=1e-6, abs=0
        )


def test_the_presets_can_be_sent_back_as_waveforms(client, queued):
    table4 = next(each for each in client.get(f"{API}presets/").json() if each["name"] == "table4")
    client.post(API, {"search": queued.pk, "waveforms": [*table4["waveforms"].values()]}, "application/json")
    assert [each.label for each in settings_of(newest()).waveforms] == list(table4["waveforms"])
