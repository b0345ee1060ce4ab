"""A client of a drafted domain that is served on loopback."""

from contextlib import ExitStack

import httpx
import pytest

from tests.drafting.openapi.drafted import Drafted
from tests.serving.worlds import serving_domain


@pytest.fixture
def served(cli):
    """Drafts a spec and serves it. Gives the draft, whose `episode` is the served one, and a client."""
    with ExitStack() as stack:

        def serve(spec, **headers):
            drafted = Drafted(cli, spec)
            live, url = stack.enter_context(serving_domain(drafted.domain)).open()
            drafted.episode = live.episode
            return drafted, stack.enter_context(httpx.Client(base_url=url, headers=headers, trust_env=False))

        yield serve
