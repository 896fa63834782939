import os
from pathlib import Path

import pytest

from tests.live import Installation

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def skip_or_fail_in_ci(reason):
    """CI provides every server and data set, so a missing one is a failure there."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        skip_or_fail_in_ci("the public data set is not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def member(django_user_model):
    return django_user_model.objects.create_user("member")


@pytest.fixture
def other_member(django_user_model):
    return django_user_model.objects.create_user("other")


@pytest.fixture
def administrator(django_user_model):
    return django_user_model.objects.create_superuser("administrator")


@pytest.fixture
def installation(tmp_path):
    """An installation that has never been used."""
    with Installation(tmp_path) as fresh:
        yield fresh


@pytest.fixture(scope="session")
def live_site(tmp_path_factory):
    """A running site and worker with a database of their own. The shared data is its one data root."""
    with Installation(tmp_path_factory.mktemp("site"), data_roots=[SHARED_DATA]) as site:
        site.serve()
        yield site


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        reporter.write_line("CI allows no test to be skipped", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
