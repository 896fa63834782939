import re
from urllib.parse import urljoin

import pandas as pd
import psutil
import pytest
import requests

from tests.live import wait_for

GW150914 = 1126259462.42
pytestmark = pytest.mark.end_to_end


def test_the_command_puts_gw150914_first(installation, shared_data):
    result = installation.gwweb("search", shared_data / "strain" / "gwosc", "--out", "c.csv")
    best = pd.read_csv(installation.folder / "c.csv").iloc[0]
    assert best.time == pytest.approx(GW150914, abs=0.1)
    assert best.ifos == "H1,L1"
    assert not best.simulated
    assert "of 128 s analysed" in result.stdout
    assert "Campaign 1:" in result.stderr


def test_a_worker_searches_for_a_site_that_never_loads_a_network(installation, shared_data):
    installation.env["GWWEB_DATA_ROOTS"] = str(shared_data)
    site = installation.serve()
    api = requests.Session()
    api.headers["Authorization"] = f"Token {installation.gwweb('token').stdout.strip()}"
    url = installation.url
    reply = api.post(f"{url}/api/v1/campaigns/", json={"paths": ["strain/gwosc"], "end": "2015-09-15"})
    assert reply.status_code == 201, reply.text
    wait_for(lambda: installation.query("SELECT 1 FROM searches_campaign WHERE state = 'finished'"))
    best = api.get(f"{url}/api/v1/candidates/").json()["results"][0]
    assert best["time"] == pytest.approx(GW150914, abs=0.1)

    browser = requests.Session()
    browser.get(installation.sign_in_link())
    opened = _open_one_page_of_each_kind(browser, url)
    assert any(best["id"] in page for page in opened)
    libraries = {"gunicorn": "", "celery": ""}
    for process in psutil.Process(site.pid).children(recursive=True):
        for program in set(libraries).intersection(process.cmdline()):
            libraries[program] += " ".join(mapped.path for mapped in process.memory_maps())
    assert "tensorflow" in libraries["celery"]
    assert "numpy" in libraries["gunicorn"]
    assert not re.search(
        "tensorflow|optree|llvmlite", libraries["gunicorn"]
    )  # Keras needs optree, UMAP llvmlite


def _open_one_page_of_each_kind(browser, url):
    from django.urls import resolve

    opened, waiting = {}, [f"{url}/", f"{url}/api/v1/schema/", f"{url}/api/v1/docs/"]
    while waiting:
        page = waiting.pop(0)
        path = page.removeprefix(url).partition("?")[0]
        if not page.startswith(url) or path.startswith("/static/") or resolve(path).route in opened:
            continue
        reply = browser.get(page)
        assert reply.status_code == 200, page
        opened[resolve(path).route] = page
        links = re.findall(r'(?:href|src|hx-get|data-[a-z-]+)="(/[^"#]*)', reply.text)
        waiting += [urljoin(page, link.replace("&amp;", "&")) for link in links]
    return list(opened.values())
