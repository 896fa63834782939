"""The manual's example against a running site, and what a web process has loaded after every address."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WALK = """
import sys
from gwweb.wsgi import application
from django.test import Client
from searches.models import Campaign, Candidate
from tests.pages import every_address

injections = Campaign.objects.filter(state="finished", kind="injection").first()
campaign = injections.search
client = Client(SERVER_NAME="localhost")
client.force_login(campaign.owner)
candidates = Candidate.objects.filter(campaign=campaign).best_first()
for address in every_address([campaign.pk, injections.pk], [candidates.first().pk, candidates.last().pk]):
    assert client.get(address).status_code in (200, 302, 404, 405), address
preview = client.post("/campaigns/inject/preview/", {"search": campaign.pk, "presets": "mergers"})
assert "data-ready" in preview.text
print(*sys.modules)
"""


def python(code, env):
    result = subprocess.run(
        [sys.executable, "-c", code], env=env, cwd=ROOT, capture_output=True, text=True, timeout=600
    )
    assert not result.returncode, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def example_output(live_site):
    example = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL))
    token = live_site.gwweb("token").stdout.strip()
    return python(example, {**live_site.env, "GWWEB_SITE": live_site.url, "GWWEB_TOKEN": token})


def test_the_example_in_the_manual_finds_a_hidden_signal(example_output):
    _utc, snr, far, _is_limit = example_output.splitlines()[0].split()
    assert float(snr) > 10
    assert float(far) <= 1e-3
    assert example_output.splitlines()[-1].startswith("sine-Gaussian 235 Hz Q9")


def test_no_address_loads_a_network_library(live_site, example_output):
    loaded = set(python(WALK, {**live_site.env, "DJANGO_SETTINGS_MODULE": "gwweb.settings"}).split())
    assert {"workers.spectrograms.snippets", "workers.injections.strain"} <= loaded
    assert not loaded & {"tensorflow", "keras", "umap"}
