"""Real workers and commands, disturbed in mid-unit. Each must end as an undisturbed run does."""

import os
import signal

import pytest

from tests.campaigns import GRID_LINE, results_in
from tests.live import Installation, wait_for

SEARCH = ("search", "--simulate", 1300, "--rate", 1024, "--signals", 4, "--start", GRID_LINE - 1200)
MID_UNIT = "SELECT worker FROM searches_unit WHERE state = 'running' AND stage = 'scan' AND fraction > 0"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("processes")) as installation:
        yield installation


@pytest.fixture(scope="module")
def undisturbed(site):
    site.gwweb(*SEARCH, "--out", "table.csv")
    rows = table(site)
    assert rows
    return rows


def table(site):
    return results_in((site.folder / "table.csv").read_text())


def newest(site, column):
    return site.query(f"SELECT {column} FROM searches_campaign ORDER BY id DESC")[0][0]


def kill_in_mid_unit(site):
    ((worker,),) = wait_for(lambda: site.query(MID_UNIT))
    os.kill(int(worker.rpartition(":")[2]), signal.SIGKILL)
    return worker


def test_killing_a_command_and_then_a_worker_changes_no_result(site, undisturbed):
    command = site.start(*SEARCH)
    first = kill_in_mid_unit(site)
    command.wait()
    supervisor = site.start("worker")  # no message tells it of this campaign, and the lease has minutes left
    wait_for(lambda: (first,) not in site.query(MID_UNIT), seconds=30)
    kill_in_mid_unit(site)
    wait_for(lambda: newest(site, "state") == "finished")
    site.stop(supervisor)
    assert site.query("SELECT max(attempts) FROM searches_unit") == [(3,)]
    site.gwweb("show", newest(site, "id"), "--out", "table.csv")
    assert table(site) == undisturbed


def test_ctrl_c_leaves_a_campaign_that_two_processes_can_finish(site, undisturbed):
    command = site.start(*SEARCH)
    wait_for(lambda: site.query(MID_UNIT))
    command.send_signal(signal.SIGINT)
    assert command.wait(10) == 130
    assert f"gwweb resume {newest(site, 'id')}" in command.log.read_text()
    assert "Traceback" not in command.log.read_text()
    assert newest(site, "state") == "cancelled"
    site.gwweb("resume", newest(site, "id"), "--processes", 2, "--out", "table.csv")
    assert table(site) == undisturbed
