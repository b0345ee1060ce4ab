import pytest

from tests.long_runs.held import kill_holders


@pytest.fixture(autouse=True)
def no_run_outlives_a_failed_test(request, cli):
    failures = request.session.testsfailed
    yield
    if request.session.testsfailed > failures:
        kill_holders(cli)
