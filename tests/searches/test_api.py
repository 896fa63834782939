import hashlib
import json

import pytest
from django.test import Client
from knox.models import AuthToken

from searches.models import Campaign
from searches.runner import run_campaign
from tests.campaigns import SIMULATION, submitted
from tests.pages import body

CAMPAIGNS = "/api/v1/campaigns/"


def with_token(user):
    _, token = AuthToken.objects.create(user)
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Token {token}"})


def post(client, address, data=None):
    return client.post(address, data or {}, content_type="application/json")


def test_a_script_can_do_a_blind_search_by_following_links(member, other_member):
    client = with_token(member)
    created = post(client, CAMPAIGNS, {"simulation": SIMULATION, "blind": True})
    assert created.status_code == 201
    url = created["Location"]
    assert post(with_token(other_member), f"{url}cancel/").status_code == 403
    assert post(client, f"{url}cancel/").json()["state"] == "cancelled"
    assert post(client, f"{url}resume/").json()["progress"]["fraction"] == 0
    run_campaign(Campaign.objects.get())

    links = client.get(url).json()["links"]
    assert client.get(links["candidates"]).json()["results"] == []
    assert post(client, f"{url}open-box/").json()["box_opened_by"] == "member"
    replies = {name: client.get(link).json() for name, link in links.items() if name != "page"}
    assert replies["time"]["live"]["H1,L1"] == 62
    assert replies["time"]["detectors"]["H1"]["supplied"] == 64
    assert replies["provenance"]["seed"] == SIMULATION["seed"]
    assert replies["background"][0]["slid_time"] > 62
    assert sum(sum(row["counts"].values()) for row in replies["glitches"]) >= 2
    assert (
        hashlib.sha256(body(client.get(replies["model"]["file"]))).hexdigest() == replies["model"]["sha256"]
    )
    best = client.get(replies["candidates"]["results"][0]["url"]).json()
    assert best["ifar_years"] == pytest.approx(1 / best["far"] / 31_557_600)
    assert [seen["ifo"] for seen in best["observations"]] == ["H1", "L1"]
    assert "both have excess power" in best["reasons"][0]

    veto = {"text": f"{best['time'] - 2} {best['time'] + 2}"}
    again = post(client, f"{url}rank-again/", {"vetoes": [veto]}).json()
    run_campaign(Campaign.objects.get(pk=again["id"]))
    left = client.get(again["links"]["candidates"]).json()["results"]
    assert left
    assert all(abs(row["time"] - best["time"]) > 1 for row in left)


def test_files_are_uploaded_with_their_options(member, shared_data):
    paths = sorted((shared_data / "strain" / "gwosc").glob("*1126259446*"))
    with paths[0].open("rb") as first, paths[1].open("rb") as second:
        sent = {"files": [first, second], "options": json.dumps({"name": "sent"})}
        campaign = with_token(member).post(f"{CAMPAIGNS}upload/", sent).json()
    assert (campaign["name"], campaign["ifos"], campaign["simulated"]) == ("sent", "H1,L1", False)


def test_a_training_is_submitted_and_listed(member):
    client = with_token(member)
    submitted(member)
    training = post(client, f"{CAMPAIGNS}train/", {"name": "mine", "epochs": 1}).json()
    assert client.get(training["links"]["curves"]).json() == []
    assert [row["name"] for row in client.get(f"{CAMPAIGNS}?kind=training").json()["results"]] == ["mine"]


@pytest.mark.parametrize(
    "sent", ["[1]", "{", '{"colour": 1}', '{"paths": ["/"]}', '{"simulation": 3}', "null"]
)
@pytest.mark.parametrize("endpoint", ["", "train/"])
def test_a_bad_body_is_a_client_error(member, endpoint, sent):
    reply = post(with_token(member), CAMPAIGNS + endpoint, sent)
    assert reply.status_code == 400
    assert len(reply.json()["errors"]) == 1
    assert not Campaign.objects.exists()
