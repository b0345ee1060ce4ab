import pytest

from tests.support.fake_models.server import serving
from tests.support.judged_shop import fair


@pytest.fixture
def fake(monkeypatch):
    with serving(monkeypatch) as server:
        server.judge = fair
        yield server
