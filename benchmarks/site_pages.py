"""Time pages and endpoints on a small campaign, then on a large one, in a scratch database.

Run from the project's root: ``python -m benchmarks.site_pages [CANDIDATES]``. It is on PostgreSQL if
``DATABASE_URL`` says so. The candidates are made-up rows.
"""

import os
import sys
import time
from typing import Any

import django

SMALL = 100
REPEATS = 7


def addresses(campaign: int, candidate: str) -> dict[str, str]:
    own = f"?campaign={campaign}"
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


def fastest(client: Any, address: str) -> float:
    """Milliseconds. The fastest try is the one least disturbed by other processes."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        assert client.get(address).status_code == 200, address
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def measure(large: int) -> None:
    from django.db import connection
    from django.test import Client

    from gwweb.accounts.models import User
    from searches.models import Candidate
    from tests.pages import filled_campaign

    member, client = User.objects.create_user("member"), Client()
    client.force_login(member)
    columns = []
    for count in (SMALL, large):
        campaign = filled_campaign(member, count)
        best = Candidate.objects.filter(campaign=campaign).best_first()[0]
        columns.append({name: fastest(client, url) for name, url in addresses(campaign.pk, best.pk).items()})
    print(f"{connection.vendor + ', ms':30} {SMALL:>8,} {large:>8,}    ratio")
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
        measure(int(sys.argv[1]) if sys.argv[1:] else 100_000)
    finally:
        teardown_databases(databases, verbosity=0)
