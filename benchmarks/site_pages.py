"""Time pages and endpoints on a small campaign, then on a large one, in a scratch database.

Run from the project's root: ``python -m benchmarks.site_pages [candidates|injections]``. It is on PostgreSQL
if ``DATABASE_URL`` says so. The candidates and injections are made-up rows.
"""

import os
import sys
import time
from typing import Any
from urllib.parse import urlencode

import django

SIZES = {"candidates": (100, 100_000), "injections": (200, 20_000)}
REPEATS = 7
FIRST_VIEW = "results, first view"


def candidate_addresses(member: Any, count: int) -> dict[str, str]:
    from searches.models import Candidate
    from tests.pages import filled_campaign

    campaign = filled_campaign(member, count)
    candidate = Candidate.objects.filter(campaign=campaign).best_first()[0].pk
    own = f"?campaign={campaign.pk}"
    return {
        "list": f"/candidates/{own}",
        "list, last page": f"/candidates/{own}&page=1000000",
        "list, by FAR": f"/candidates/{own}&sort=far",
        "list, by frequency": f"/candidates/{own}&sort=-frequency",
        "list, one class above SNR 10": f"/candidates/{own}&glitch_class=Chirp&snr_min=10",
        "list, all campaigns": "/candidates/",
        "candidate": f"/candidates/{candidate}/",
        "API, 100 rows": f"/api/v1/candidates/{own}",
        "API, by FAR": f"/api/v1/candidates/{own}&sort=far",
    }


def injection_addresses(member: Any, count: int) -> dict[str, str]:
    """The eight waveforms of the paper's Table 4."""
    from tests.campaigns import searched
    from tests.injection_campaigns import QUIET
    from tests.made_up_injections import filled_injections

    campaign = filled_injections(searched(member, simulation=QUIET), count, presets=["table4"], waveforms=[])
    own, first = f"/campaigns/{campaign.pk}", urlencode({"waveform": campaign.injections.first().waveform})
    return {
        FIRST_VIEW: f"{own}/efficiency/",
        "results, again": f"{own}/efficiency/",
        "found and missed": f"{own}/efficiency/in-time/?{first}",
        "map": f"{own}/efficiency/map/?{first}",
        "list, loudest missed": f"{own}/injections/?outcome=missed&sort=-snr",
        "injection": f"{own}/injections/0/",
        "API, efficiency, again": f"/api/v1{own}/efficiency/",
        "API, 100 rows": f"/api/v1{own}/injections/",
    }


def fastest(client: Any, address: str, *, forget: bool) -> float:
    """Milliseconds. The fastest try is the one least disturbed by other processes."""
    from vetting.injections import summary

    times = []
    for _ in range(REPEATS):
        if forget:
            summary._recoveries.cache_clear()
            summary._curve.cache_clear()
        start = time.perf_counter()
        assert client.get(address).status_code == 200, address
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def measure(kind: str) -> None:
    from django.db import connection
    from django.test import Client

    from gwweb.accounts.models import User

    member, client = User.objects.create_user("member"), Client()
    client.force_login(member)
    addresses = injection_addresses if kind == "injections" else candidate_addresses
    columns = [
        {name: fastest(client, url, forget=name == FIRST_VIEW) for name, url in addresses(member, n).items()}
        for n in SIZES[kind]
    ]
    print(f"{connection.vendor + ', ms':30} {SIZES[kind][0]:>8,} {SIZES[kind][1]:>8,}    ratio")
    for name, small in columns[0].items():
        print(f"{name:30} {small:8.0f} {columns[1][name]:8.0f} {columns[1][name] / small:8.1f}")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import settings
    from django.test.utils import setup_databases, teardown_databases

    settings.ALLOWED_HOSTS.append("testserver")
    databases = setup_databases(verbosity=0, interactive=False)
    try:
        measure(sys.argv[1] if sys.argv[1:] else "candidates")
    finally:
        teardown_databases(databases, verbosity=0)
