import asyncio
import sys

import pytest

from tests.support.step_service import StepService


@pytest.fixture(autouse=True)
def forget_agents(tmp_path):
    """Modules that an agent imported must not stand in for the next test's modules of the same name."""
    before = set(sys.modules)
    yield
    added = {name: getattr(sys.modules[name], "__dict__", {}) for name in set(sys.modules) - before}
    ours = [
        name
        for name, module in added.items()
        if str(tmp_path) in f"{module.get('__file__')} {module.get('__path__')}"
    ]
    for name in ours:
        del sys.modules[name]


@pytest.fixture
def service():
    with StepService() as running:
        yield running


@pytest.fixture
def waits(monkeypatch):
    """The seconds of every asyncio.sleep, none of which is waited out."""
    asked, sleep = [], asyncio.sleep

    async def skip(seconds):
        asked.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", skip)
    return asked
