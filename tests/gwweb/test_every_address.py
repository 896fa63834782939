"""Walks that find the site's routes for themselves, so that they cover whatever is added later."""

import io
import re

import h5py
import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from searches.control import open_box
from searches.models import Campaign, Candidate, HardwareInjection, Stage, Unit
from searches.submit import submit_training
from tests.campaigns import GRID_LINE, SIMULATION, searched
from tests.pages import body, every_address, filled_campaign
from workers.strain.simulated import hidden_signals
from workers.strain.simulated_spec import SimulatedSpec


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def test_a_stranger_gets_only_the_way_to_sign_in(client, member):
    campaign = filled_campaign(member, 4, name="a private name")
    sign_in = reverse("account_login")
    addresses = set(every_address([campaign.pk], [Candidate.objects.first().pk]))
    assert len(addresses) > 40
    for address in addresses:
        for response in (client.get(address), client.post(address)):
            assert b"a private name" not in body(response)
            if address.startswith("/api/"):
                assert response.status_code == 401, address
            elif address not in (sign_in, reverse("account_inactive")) and response.status_code != 405:
                assert response.status_code == 302, address
                assert client.get(response.url, follow=True).request["PATH_INFO"] == sign_in, address


def test_no_address_fails_for_a_campaign_in_any_state(member):
    campaigns = [filled_campaign(member, 3, seed=seed) for seed in range(len(Campaign.State))]
    for campaign, state in zip(campaigns, Campaign.State, strict=True):
        Campaign.objects.filter(pk=campaign.pk).update(state=state)
    campaigns.append(submit_training(member, {}))
    member.set_password("a long password")
    member.save()
    client = signed_in(member)
    for address in every_address([*(each.pk for each in campaigns), 10**17, 10**30], ["missing"]):
        assert client.get(address).status_code in (200, 302, 404, 405), address


def test_members_text_stays_text_on_every_page(administrator):
    text = '<b class="typed">bold'
    administrator.username = text
    administrator.save()
    campaign = filled_campaign(
        administrator, 8, name=text, vetoes=[{"name": text, "text": "1000000000 1000000001"}]
    )
    Campaign.objects.update(problems=[text])
    Candidate.objects.update(known_event=text)
    client, shown = signed_in(administrator), 0
    for address in every_address([campaign.pk], [Candidate.objects.first().pk]):
        response = client.get(address)
        if response["Content-Type"].startswith("text/html"):
            assert "<b class=" not in response.text, address
            shown += "&lt;b class=" in response.text
    assert shown > 10


def test_the_schema_describes_the_api_without_a_warning(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/candidates/{id}/spectrograms/" in (tmp_path / "schema.yaml").read_text()


def _comparable(response):
    content = body(response)
    if response.get("Content-Type") == "application/x-hdf5":
        with h5py.File(io.BytesIO(content)) as file:
            content = repr((file["candidates"][:].tolist(), dict(file["candidates"].attrs))).encode()
    text = re.sub(r"\b[A-Za-z0-9]{64}\b", "token", content.decode(errors="replace"))
    return response.status_code, response.get("Location"), response.get("Content-Disposition"), text


def _everything_seen(clients, addresses, campaign):
    """Each address plainly, and each that answers to filters with those that could single out a signal."""
    probes = ["kind=coincident", "kind=single", "kind=slid", f"kind=slid&start={GRID_LINE}", "sort=-snr"]
    probes += ["kind=slid&sort=time", "flag=coincident", "known_event=GW", "outcome=found"]
    lists = [
        address
        for address in addresses
        if re.search(r"(candidates(\.\w+|/|/table/.*)|injections/)$", address)
    ]
    queries = [f"{address}?campaign={campaign.pk}&{probe}" for address in lists for probe in probes]
    return {
        (index, address): _comparable(client.get(address))
        for index, client in enumerate(clients)
        for address in (addresses if index else [*addresses, *queries])
    }


def _take_the_signals_out(campaign):
    """Leave the campaign without a candidate, real or slid, or any other trace of one."""
    HardwareInjection.objects.all().delete()
    Candidate.objects.all().delete()
    for unit in Unit.objects.filter(campaign=campaign, stage__in=[Stage.RANK, Stage.FINISH]):
        for group in unit.summary.get("backgrounds", ()):
            group.update(exclusive_ranks=group["ranks"], exclusive_fars=group["fars"])
        unit.summary["class_counts"] = {}
        unit.save()


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_closed_box_looks_the_same_with_and_without_its_candidates(member, administrator, is_closed):
    campaign = searched(member, blind=True)
    best = Candidate.objects.filter(kind="coincident").best_first().first()
    Candidate.objects.filter(pk=best.pk).update(known_event="GW_hidden")
    HardwareInjection.objects.create(
        campaign=campaign,
        kind="CBC",
        ifos="H1,L1",
        start=best.time,
        end=best.time + 1,
        outcome="found",
        candidate=best,
    )
    addresses = list(
        every_address([campaign.pk], [best.pk, Candidate.objects.slid().best_first().first().pk])
    )
    clients = [signed_in(member), signed_in(administrator)]
    if not is_closed:  # the control: the same walk does notice the signals of an open box
        open_box(campaign, member)
        clients = clients[:1]

    with_signals = _everything_seen(clients, addresses, campaign)
    _take_the_signals_out(campaign)
    without = _everything_seen(clients, addresses, campaign)

    differing = {
        address for (index, address), seen in with_signals.items() if seen != without[index, address]
    }
    # Slides of a signal keep its time in each detector, so no answer may hold that time either.
    seconds = {
        int(signal.gps) + step
        for signal in hidden_signals(SimulatedSpec(**SIMULATION))
        for step in (-1, 0, 1)
    }
    telling = re.compile("|".join(rf"{second}\.\d*[1-9]" for second in seconds))
    timed = {address for (_, address), seen in with_signals.items() if telling.search(seen[-1])}
    if is_closed:
        assert differing == timed == set()
        assert sum(seen[0] == 200 for seen in with_signals.values()) > 100
    else:
        assert {
            "/candidates.hdf5",
            f"/campaigns/{campaign.pk}/results/",
            "/api/v1/candidates/",
        } <= differing & timed
