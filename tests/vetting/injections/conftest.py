import pytest

from tests.campaigns import searched
from tests.injection_campaigns import QUIET


@pytest.fixture
def search(member, client):
    """A finished search of noise, whose owner is signed in."""
    client.force_login(member)
    return searched(member, simulation=QUIET)
