import pytest

from tests.support.fake_models.server import serving
from tests.support.fake_models.shop import careful


@pytest.fixture
def models(monkeypatch):
    with serving(monkeypatch) as server:
        server.agent = careful
        yield server
