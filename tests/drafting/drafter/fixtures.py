import pytest

from tests.drafting.drafter import nursery
from tests.support.fake_models.server import serving


@pytest.fixture
def fake(cli, monkeypatch):
    """A model that answers sensibly, with the nursery in `shop` and its SOP in `sop.md`."""
    nursery.plant(cli)
    cli.write("sop.md", nursery.SOP)
    with serving(monkeypatch) as server:
        server.caller = nursery.sensible
        yield server
