import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from searches.bundles import default_bundle
from searches.models import Campaign, KnownEvent
from searches.submit import submit_search
from tests.campaigns import submitted
from tests.pages import filled_campaign, words
from workers.errors import InputError

HTMX = {"HX-Request": "true"}
NEW = "/campaigns/new/"


@pytest.fixture
def client(client, member):
    client.force_login(member)
    return client


def test_every_field_of_the_form_reaches_the_campaign(client):
    sent = {
        **{
            "source": "simulation",
            "simulation_duration": "64",
            "simulation_rate": "2048",
            "simulation_seed": "7",
        },
        **{"name": "trial", "ifos": ["H1", "V1"], "include_single": "on", "slides": "on", "blind": "on"},
        **{"start": "1186000900", "require": "data", "veto_flags": "", "gram_threshold": "12.5"},
        "model": default_bundle().sha256,
        "vetoes_V1": SimpleUploadedFile("wind.txt", b"\xef\xbb\xbf1186000910 1186000912\r\n"),
        "vetoes_typed": "1186000920 1186000921",
    }
    response = client.post(NEW, sent)
    campaign = Campaign.objects.get()
    assert response.url == f"/campaigns/{campaign.pk}/"
    assert (campaign.name, campaign.ifos, campaign.blind, campaign.simulated) == (
        "trial",
        "H1,V1",
        True,
        True,
    )
    assert [campaign.source[name] for name in ("duration", "rate", "seed")] == [64, 2048, 7]
    selection = campaign.settings["selection"]
    assert [selection[name] for name in ("start", "require", "veto", "include_single")] == [
        1186000900,
        ["DATA"],
        [],
        True,
    ]
    assert (campaign.settings["gram_threshold"], campaign.settings["density_threshold"]) == (12.5, None)
    assert list(campaign.veto_lists.values_list("ifo", "segments")) == [
        ("V1", [[1186000910, 1186000912]]),
        ("", [[1186000920, 1186000921]]),
    ]


def test_a_folder_must_lie_under_a_data_root(client, settings, shared_data):
    settings.GWWEB_DATA_ROOTS = [shared_data / "strain" / "gwosc"]
    assert "outside the data roots" in words(client.post(NEW, {"source": "folder", "paths": "../repacked"}))
    client.post(NEW, {"source": "folder", "paths": " . \r\n\r\n", "end": "2015-10-01"})
    assert 1126259446 <= Campaign.objects.get().start < Campaign.objects.get().end <= 1126259478


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ({"simulation_duration": "3"}, {"simulation": {"duration": "3"}}),
        ({"start": "soon"}, {"simulation": {}, "start": "soon"}),
        ({"blind": "on"}, {"simulation": {}, "blind": True, "slides": False}),
    ],
)
def test_bad_options_get_one_message_from_form_api_and_library(client, member, form, options):
    with pytest.raises(InputError) as refusal:
        submit_search(member, options)
    assert words(client.post(NEW, {"source": "simulation", **form}, headers=HTMX)) == str(refusal.value)
    reply = client.post("/api/v1/campaigns/", options, content_type="application/json")
    assert (reply.status_code, [each["detail"] for each in reply.json()["errors"]]) == (
        400,
        [str(refusal.value)],
    )
    assert not Campaign.objects.exists()


@pytest.mark.parametrize("content", [b"<html>Not found</html>", b""])
def test_a_foreign_upload_is_named_in_one_message(client, content):
    upload = SimpleUploadedFile("H-H1_X-1126259446-32.hdf5", content)
    page = client.post(NEW, {"source": "upload", "uploads": upload})
    (message,) = page.context["form"].non_field_errors()
    assert upload.name in message
    assert "uploads" not in message


def test_only_its_manager_cancels_and_resumes_a_campaign(client, member, other_member):
    theirs, own = submitted(other_member), submitted(member)
    assert "Cancel" not in words(client.get(f"/campaigns/{theirs.pk}/"))
    refused = client.post(f"/campaigns/{theirs.pk}/cancel/")
    assert refused.status_code == 403
    assert "its owner or an administrator" in words(refused)
    assert "Waiting for a worker" in words(client.get(f"/campaigns/{own.pk}/progress/", headers=HTMX))
    assert "Resume" in words(client.post(f"/campaigns/{own.pk}/cancel/", follow=True))
    assert (
        client.get(f"/campaigns/{own.pk}/progress/", headers=HTMX)["HX-Redirect"] == f"/campaigns/{own.pk}/"
    )
    assert "Cancel" in words(client.post(f"/campaigns/{own.pk}/resume/", follow=True))
    assert "no closed box" in words(client.post(f"/campaigns/{own.pk}/open-box/", follow=True))


def test_ranking_again_needs_a_veto_list(client, member):
    address = f"/campaigns/{filled_campaign(member, 1).pk}/rank-again/"
    assert "give a veto list" in words(client.post(address))
    assert "v.xlsx: " in words(client.post(address, {"vetoes_H1": SimpleUploadedFile("v.xlsx", b"\xff\x80")}))
    client.post(address, {"vetoes_typed": "1187840000 1187840004", "name": "quieter"})
    assert Campaign.objects.exclude(parent=None).get().name == "quieter"


def test_a_training_is_submitted_with_its_settings(client):
    sent = {"name": "two", "recipe": "compact", "classes": "Blip, No_Glitch", "epochs": "2"}
    assert "should be greater" in words(client.post("/models/new/", {**sent, "epochs": "0"}))
    assert "Training curves" in words(client.post("/models/new/", sent, follow=True))
    settings = Campaign.objects.get().settings
    assert (settings["classes"], settings["epochs"]) == (["Blip", "No_Glitch"], 2)


def test_the_model_page_keeps_real_and_simulated_scores_apart(client):
    model = default_bundle()
    page = client.get(f"/models/{model.sha256}/")
    real, simulated = words(page).split("Scores on real glitches")[1].split("Scores on simulated glitches")
    for text, kind in ((real, "real"), (simulated, "simulated")):
        scores = model.manifest["scores"].get(kind)
        assert (f"{scores['accuracy']:.1%}" if scores else "Not measured") in text
    assert {name for name, _, _ in page.context["examples"]} == set(model.manifest["classes"])
    assert len(client.get(f"/models/{model.sha256}/map/").json()["data"]) == 1 + len(
        model.manifest["classes"]
    )


def test_only_an_administrator_loads_known_events(client, administrator):
    def load(address, text=b"name,gps\nGW150914,1126259462.4\n"):
        return client.post(address, {"table": SimpleUploadedFile("events.csv", text)}, follow=True)

    assert load("/events/").status_code == load("/api/v1/events/").status_code == 403
    client.force_login(administrator)
    assert "2015-09-14 09:50:45 UTC" in words(load("/events/"))
    assert load("/api/v1/events/", b"nothing of use").status_code == 400
    assert KnownEvent.objects.count() == 1
    assert load("/api/v1/events/").json() == {"events": 1}
    assert client.get("/api/v1/events/").json()["results"][0]["name"] == "GW150914"
