import pytest

from evalctl.domain.load import load_domain
from tests.examples.plays import FREIGHT


@pytest.fixture(scope="session")
def freight():
    return load_domain(FREIGHT)
