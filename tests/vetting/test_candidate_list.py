import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from searches.models import Candidate
from tests.campaigns import GRID_LINE
from tests.pages import body, filled_campaign, words
from vetting.filters import SORTABLE
from workers.strain.gps import utc_text

API = "/api/v1/candidates/"


@pytest.fixture
def client(client, member):
    client.force_login(member)
    return client


def paged_rows(client, url):
    while url:
        page = client.get(url).json()
        yield from page["results"]
        url = page["next"]


def test_paging_returns_each_row_once_in_every_order(client, member):
    filled_campaign(member, 40)
    filled_campaign(member, 40)  # the same values again, so that whole rows tie
    everything = sorted(Candidate.objects.zero_lag().values_list("pk", flat=True))
    for field in SORTABLE:
        for descending in (False, True):
            rows = list(paged_rows(client, f"{API}?limit=13&sort={'-' * descending}{field}"))
            assert sorted(row["id"] for row in rows) == everything, field
            values = [row[field] for row in rows]
            known = sorted((value for value in values if value is not None), reverse=descending)
            assert values == known + [None] * (len(values) - len(known)), field


def test_paging_repeats_nothing_when_rows_arrive_meanwhile(client, member):
    filled_campaign(member, 60)
    before = set(Candidate.objects.zero_lag().values_list("pk", flat=True))
    first = client.get(f"{API}?limit=10&sort=far,-snr").json()
    filled_campaign(member, 60, seed=1)
    ids = [row["id"] for row in (*first["results"], *paged_rows(client, first["next"]))]
    assert len(ids) == len(set(ids))
    assert before <= set(ids)
    assert client.get(first["next"].replace("sort=far", "sort=time")).status_code == 404


FILTERS = {
    "": lambda c: True,
    "kind=single": lambda c: c.kind == "single",
    "snr_min=12&snr_max=30": lambda c: 12 <= c.snr <= 30,
    "frequency_min=50&frequency_max=100": lambda c: c.frequency == 100,
    "far_max=1e-5": lambda c: c.far is not None and c.far <= 1e-5,
    "ifar_min=31": lambda c: c.far == 1e-9,  # 31.7 years
    "flag=chirp": lambda c: "chirp" in c.flag_list,
    "ifo=L1": lambda c: c.ifos != "H1",
    "glitch_class=Koi_Fish": lambda c: c.observations.filter(glitch_class="Koi_Fish").exists(),
    f"start={GRID_LINE + 5.25}&end={utc_text(GRID_LINE + 20)}": lambda c: 5.25 <= c.time - GRID_LINE < 20,
}


def test_page_api_and_download_give_the_same_rows_best_first(client, member):
    filled_campaign(member, 20, seed=1)
    campaign = filled_campaign(member, 60)
    best_first = list(Candidate.objects.filter(campaign=campaign).zero_lag().best_first())
    for query, passes in FILTERS.items():
        query = f"?campaign={campaign.pk}&{query}"
        expected = [candidate.pk for candidate in best_first if passes(candidate)]
        assert expected, query
        table = client.get(f"/candidates/{query}").context["table"]
        assert [row.record.pk for row in table.paginated_rows] == expected, query
        assert [row["id"] for row in paged_rows(client, API + query)] == expected, query
        for address in ("/candidates.csv", f"{API}table/csv/"):
            rows = csv.DictReader(io.StringIO(body(client.get(address + query)).decode()))
            assert [row["id"] for row in rows] == expected, query


def test_the_page_sorts_as_the_api_does(client, member):
    filled_campaign(member, 40)
    for order in ("far", "-correlation"):
        page = client.get(f"/candidates/?sort={order}&per_page=0&page=nine")
        listed = [row["id"] for row in paged_rows(client, f"{API}?sort={order}")]
        assert [row.record.pk for row in page.context["table"].paginated_rows] == listed
        assert "aria-sort" in page.text


@pytest.mark.parametrize(
    "query", ["snr_min=loud", "start=yesterweek", "far_max=nan", "sort=scan", f"campaign={10**30}"]
)
def test_a_mistyped_filter_is_refused_and_never_ignored(client, member, query):
    filled_campaign(member, 5)
    page = client.get(f"/candidates/?{query}")
    assert 'role="alert"' in page.text
    assert not page.context["table"].paginator.count
    assert client.get(f"/candidates.csv?{query}").status_code == 400
    assert client.get(f"{API}?{query}").json()["errors"][0]["attr"] == query.split("=")[0]


@pytest.mark.parametrize("address", ["/candidates/", API, "/", "/api/v1/campaigns/"])
def test_the_number_of_queries_does_not_grow(client, member, address):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert client.get(address).status_code == 200
        return len(captured)

    filled_campaign(member, 2)
    few = queries()
    for seed in range(3):
        filled_campaign(member, 40, seed=seed)
    assert queries() == few <= 10


def test_simulated_data_is_marked_wherever_it_shows(client, member):
    campaign = filled_campaign(member, 5)
    candidate = Candidate.objects.zero_lag().first()
    own = [f"/campaigns/{campaign.pk}/{part}" for part in ("", "results/", "rank-again/")]
    for address in (*own, f"/candidates/?campaign={campaign.pk}", f"/candidates/{candidate.pk}/"):
        assert "Simulated data." in words(client.get(address)), address
    for address in ("/", "/candidates/"):
        assert 'class="badge simulated"' in client.get(address).text
    assert client.get(f"{API}{candidate.pk}/").json()["simulated"] is True
    for table_format in ("csv", "json", "hdf5"):
        download = client.get(f"/candidates.{table_format}")
        assert f"simulated.{table_format}" in download["Content-Disposition"]
        assert b"simulated" in body(download)
