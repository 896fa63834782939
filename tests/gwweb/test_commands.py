import json
import shutil
import socket

import h5py
import pytest
import requests

from tests.live import Installation

HEAVY = ("tensorflow", "keras", "gwpy", "scipy", "django.db.models")


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("commands")) as installation:
        yield installation


def complaint(installation, *arguments, **options):
    result = installation.gwweb(*arguments, check=False, **options)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("search", "nothing to search"),
        ("search missing.hdf5", "missing.hdf5"),
        ("search . --out table.xlsx", ".csv, .json or .hdf5"),
        ("search . --out nowhere/table.csv", "no folder nowhere"),
        ("search . --ifos H1,X1", "X1"),
        ("search . --veto missing.txt", "missing.txt"),
        ("search . --seed 2", "needs --simulate"),
        ("search . --blind --out table.csv", "open-box"),
        ("search --simulate 3", "duration"),
        ("inject 1", "nothing to inject"),
        ("inject 1 --preset table4 --ifos H1", "--ifos describes a new search"),
        ("inject 1 --preset table4 --hrss 1e-22 --snr 8", "only one of"),
        ("inject 1 --waveform-file .", "--units"),
        ("train --epochs 0", "epochs"),
        ("train --pictures .", "no labelled pictures"),
        ("evaluate .", "pictures"),
        ("serve --port many", "--port"),
    ],
)
def test_bad_input_is_one_line_before_anything_heavy_is_loaded(used, arguments, cause, monkeypatch):
    monkeypatch.setitem(used.env, "PYTHONPROFILEIMPORTTIME", "1")
    result = used.gwweb(*arguments.split(), check=False)
    lines = result.stderr.splitlines()
    (message,) = (line for line in lines if not line.startswith("import time:"))
    assert result.returncode != 0
    assert cause in message
    assert not {line.rpartition("|")[2].strip() for line in lines}.intersection(HEAVY)


def test_bad_strain_is_one_line_and_strain_is_never_overwritten(used, shared_data, tmp_path):
    first, second = (
        shutil.copyfile(file, tmp_path / file.name)
        for file in sorted((shared_data / "strain" / "gwosc").glob("*-1126259446-*"))
    )
    assert "not a table of candidates" in complaint(used, "search", "--out", first, second)
    for path in (first, second):
        with h5py.File(path, "r+") as file:
            file["strain/Strain"][:] = 0
    assert "all zeros" in complaint(used, "search", tmp_path)
    first.write_bytes(first.read_bytes()[:5000])
    assert first.name in complaint(used, "search", first)


def test_serve_refuses_a_port_in_use_and_a_public_address_without_a_name(used):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in complaint(used, "serve", "--port", taken.getsockname()[1])
    assert "GWWEB_URL" in complaint(used, "serve", "--host", "0.0.0.0", "--port", 0)


@pytest.mark.parametrize("variable", ["DATABASE_URL", "CELERY_BROKER_URL", "GWWEB_URL"])
def test_a_mistyped_address_is_named(used, variable, monkeypatch):
    monkeypatch.setitem(used.env, variable, "nonsense")
    assert variable in complaint(used, "campaigns")


def test_members_are_made_with_no_default_password(used):
    assert "too short" in complaint(used, "adduser", "ada", "--password", input="abc\n")
    assert "/accounts/link/" in used.gwweb("adduser", "ada").stdout
    assert "already a member" in complaint(used, "adduser", "ADA")
    used.gwweb("link")
    assert {password[0] for (password,) in used.query("SELECT password FROM accounts_user")} == {"!"}


def test_a_blind_search_from_start_to_opened_box(installation):
    printed = installation.gwweb("search", "--simulate", 32, "--signals", 1, "--blind").stdout
    assert "SIMULATED" in printed
    assert "Candidates" not in printed
    assert "closed" in complaint(installation, "show", 1, "--out", "table.json")
    installation.gwweb("open-box", 1, "--out", "table.json")
    table = json.loads((installation.folder / "table.json").read_text())
    assert table["provenance"][0]["box_opened"]
    best = table["candidates"][0]
    second = round(best["time"])
    (installation.folder / "veto.txt").write_text(f"{second - 2} {second + 2}\n")
    assert "4 s vetoed" in installation.gwweb("rerank", 1, "--veto", "H1:veto.txt").stdout


def test_the_demo_finds_its_signals_and_its_link_signs_in(installation):
    demo = installation.start("demo", "--port", 0)
    link = installation.wait_for_output(demo, r"http://\S+/accounts/link/\S+")
    assert demo.log.read_text().partition("The hidden signals")[2].count("candidate ") >= 4
    assert "180 injections into search 1" in demo.log.read_text()
    assert "Demo with hidden signals" in requests.get(link, timeout=60).text
    assert "/accounts/login/" in requests.get(link, timeout=60).url
