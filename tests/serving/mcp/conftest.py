import pytest

from tests.serving.mcp.clients import REVISIONS


@pytest.fixture(params=REVISIONS)
def mode(request):
    return request.param
