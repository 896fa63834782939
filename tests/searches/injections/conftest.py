import pytest

from tests.campaigns import searched
from tests.injection_campaigns import QUIET


@pytest.fixture
def search(member):
    return searched(member, simulation=QUIET)
