import pytest

from tests.domain.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "desk")
