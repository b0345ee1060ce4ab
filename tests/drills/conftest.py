from functools import partial

import pytest

from tests.drills.forker import Forker
from tests.drills.rig import Rig
from tests.drills.suites import KINDS


@pytest.fixture(scope="session")
def forker():
    shared = Forker()
    yield shared
    shared.close()


@pytest.fixture
def rig_for(cli, forker):
    """`rig_for(kind, ...)` makes the test's one Rig."""
    yield partial(Rig, cli, forker)
    if forker.pid is not None:
        forker.kill()
        forker.wait()


@pytest.fixture(params=KINDS, ids=lambda kind: kind.name)
def kind(request):
    return request.param
