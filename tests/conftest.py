import os
from pathlib import Path

import pytest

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
