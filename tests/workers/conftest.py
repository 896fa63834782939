import pytest

from workers.networks.bundle import load_bundle


@pytest.fixture(scope="session")
def default_scorer():
    from workers.networks.scorer import Scorer

    return Scorer(load_bundle())
