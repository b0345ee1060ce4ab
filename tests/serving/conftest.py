import httpx
import pytest

from tests.serving.worlds import serving


@pytest.fixture
def served(tmp_path):
    with serving(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def http():
    with httpx.Client(trust_env=False, verify=False) as client:
        yield client
