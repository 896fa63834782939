"""The results of injection campaigns, on rows whose efficiency is known and on a real run."""

import math

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from searches.injections.exposure import exposure
from searches.models import Campaign
from searches.wording import YEAR
from tests.campaigns import searched
from tests.injection_campaigns import QUIET, injected, submitted_injections, waveform_text
from tests.made_up_injections import filled_injections
from tests.pages import every_address, words
from vetting.injections.scatter import MOST_POINTS

LABEL = "sine-Gaussian 150 Hz Q9"


def close(value, rel=0.1):
    return pytest.approx(value, rel=rel, abs=0)


def test_the_page_and_the_api_give_the_known_efficiency(client, search):
    campaign = filled_injections(search, 1500)
    page, api = f"/campaigns/{campaign.pk}/efficiency/", f"/api/v1/campaigns/{campaign.pk}/efficiency/"
    [result] = client.get(api).json()["waveforms"]
    ours = result["curves"]["far"]["hrss"]
    assert (ours["half"]["value"], ours["ninety"]["value"]) == (close(2e-22), close(2.63e-22))
    assert result["curves"]["far"]["snr"]["half"]["value"] == close(20)
    assert result["curves"]["gram"]["hrss"]["half"]["value"] == close(8e-22)
    assert result["curves"]["density"]["hrss"]["half"] is None
    # With nothing seen and everything found, 2.3 events are excluded at 90%.
    assert result["rate_limits"][-1]["per_year"] == close(
        math.log(10) * YEAR / exposure(search).live_time, 0.02
    )
    assert f"{ours['half']['value'] * 1e22:.2f}{ours['half']['low'] * 1e22:.2f}" in words(client.get(page))

    [row] = client.get(f"{page}?far=0.1").context["rows"]
    assert row.ours.half.value == close(1e-22)
    assert row.criteria[0].half.value == result["curves"]["gram"]["hrss"]["half"]["value"]

    listed = client.get(f"/campaigns/{campaign.pk}/injections/?outcome=found").context["table"]
    assert listed.paginator.count == ours["found"]

    traces = client.get(f"{page}in-detectors/", {"waveform": LABEL}).json()["data"]
    assert 0.9 * MOST_POINTS <= sum(len(trace["x"]) for trace in traces) <= MOST_POINTS
    loudest_missed = campaign.injections.missed(1e-3).order_by("-snr").first()
    assert max(x for trace in traces if trace["name"] != "Found" for x in trace["x"]) == loudest_missed.snr


def test_a_running_campaigns_results_follow_its_rows(client, search):
    campaign = filled_injections(search, 60)
    Campaign.objects.filter(pk=campaign.pk).update(state="running")
    address, late = f"/campaigns/{campaign.pk}/efficiency/", list(campaign.injections.filter(number__gte=40))
    campaign.injections.filter(number__gte=40).delete()
    early = client.get(address)
    assert "Provisional." in words(early)
    campaign.injections.bulk_create(late)
    assert (early.context["total"], client.get(address).context["total"]) == (40, 60)


def test_no_address_gives_a_far_that_the_background_cannot_support(client, search):
    campaign, lowest = filled_injections(search, 100), exposure(search).lowest_far
    site, api, too_low = (
        f"/campaigns/{campaign.pk}/",
        f"/api/v1/campaigns/{campaign.pk}/",
        {"far": lowest / 2},
    )
    assert campaign.settings["far"] < lowest == client.get(f"{api}efficiency/").json()["far"]
    assert min(client.get(f"{site}efficiency/").context["form"].supported_fars()) == lowest
    for address in ("efficiency/", "injections/", "injections/0/"):
        page = client.get(site + address, too_low)
        assert "time slides support a false-alarm rate down to" in words(page)
        assert page.context["far"] == lowest
        assert client.get(api + address, too_low).status_code == 400
    for address in (f"{site}injections.csv", f"{site}efficiency/map/", f"{api}injections/table/csv/"):
        assert client.get(address, too_low).status_code == 400
    assert (
        client.get(f"{site}efficiency/in-time/", {"axis": "distance", "waveform": LABEL}).status_code == 200
    )
    for query in (
        "far=nan",
        "far=-1",
        "far=x",
        "axis=mass",
        "compare=1e99",
        f"compare={10**30}",
        "waveform=%00",
    ):
        assert client.get(f"{site}efficiency/?{query}").context["form"].errors, query


def test_two_campaigns_are_compared_at_a_far_that_both_support(client, member, search):
    shorter = searched(member, simulation={**QUIET, "duration": 32})
    first, second = filled_injections(search, 400), filled_injections(shorter, 400, half=4e-22, seed=1)
    page = client.get(f"/campaigns/{first.pk}/efficiency/?compare={second.pk}")
    assert page.context["far"] == exposure(shorter).lowest_far > exposure(search).lowest_far
    ratio, error = page.context["rows"][0].ratio
    assert abs(ratio - 0.5) < 3 * error < 0.15
    refused = client.get(
        page.request["PATH_INFO"], {"compare": second.pk, "far": exposure(search).lowest_far}
    )
    assert f"in campaign {second.pk}" in words(refused)


def test_found_and_missed_injections_open_and_none_is_a_candidate(client, search):
    candidates = client.get("/api/v1/candidates/").json()
    campaign = injected(search)
    assert client.get("/api/v1/candidates/").json() == candidates
    assert "run these injections by hrss" in words(client.get(f"/campaigns/{campaign.pk}/efficiency/"))

    traces = client.get(f"/campaigns/{campaign.pk}/efficiency/in-time/", {"waveform": LABEL}).json()["data"]
    for trace, outcome in ((traces[0], "Found"), (traces[-1], "Missed")):
        page = client.get(trace["customdata"][0])
        assert f"{outcome} at 1 in" in words(page)
        assert "Software injections in simulated data" in words(page)
        address = f"/api/v1/campaigns/{campaign.pk}/injections/{page.context['injection'].number}/"
        injection = client.get(address).json()
        assert injection["found"] == (outcome == "Found")
        for view in client.get(injection["links"]["spectrograms"]).json()["detectors"].values():
            near = np.ix_(abs(np.array(view["frequencies"]) - 150) < 20, np.abs(view["times"]) < 0.03)
            assert (np.array(view["energy"])[near].max() > 25) == (outcome == "Found")

    numbers, url = [], f"/api/v1/campaigns/{campaign.pk}/injections/?sort=-far&limit=3"
    while url:
        page = client.get(url).json()
        numbers, url = numbers + [each["number"] for each in page["results"]], page["next"]
    assert sorted(numbers) == list(range(8))


def test_every_address_works_in_any_state_and_keeps_a_files_name_as_text(client, search):
    name = '<b class="typed">%{x}.txt'
    options = {"waveforms": [], "files": [{"file": name, "units": "cm"}], "name": name}
    uploaded = filled_injections(search, 30, uploads=[SimpleUploadedFile(name, waveform_text())], **options)
    lone, waiting = filled_injections(search, 1), submitted_injections(search)
    shown = 0
    for address in every_address([uploaded.pk, lone.pk, waiting.pk], ["missing"]):
        response = client.get(address, {"waveform": uploaded.injections.first().waveform})
        assert response.status_code in (200, 302, 400, 404, 405), address
        if response["Content-Type"].startswith("text/html"):
            assert "<b class=" not in response.text, address
            assert "\\u003Cb class" not in response.text, address  # in a figure's JSON
            shown += "&lt;b class=" in response.text
    assert shown > 4
