import pytest

from tests.support.fake_models.server import serving


@pytest.fixture
def models(monkeypatch):
    with serving(monkeypatch) as server:
        yield server
