import os
import subprocess
import sys

import pytest

from tests.support.shop import set_up_shop

SLOW = "rich jinja2 ruamel httpx anthropic boto3 pydantic jsonschema filelock regex distributed asyncio"
LIST_MODULES = (
    "import io, sys; from evalctl.cli.dispatch import dispatch; "
    "print(dispatch(sys.argv[1:], io.StringIO()), *sys.modules)"
)


@pytest.mark.slow
def test_cheap_verbs_import_nothing_slow(cli):
    cli(*set_up_shop(cli), "--run-id", "done")
    for words in ("capabilities --json", "schema", "status done --limit 1", "jobs list", "report done"):
        command = [sys.executable, "-c", LIST_MODULES, *words.split()]
        exit, *modules = subprocess.check_output(command, env=os.environ | {"PATH": ""}, text=True).split()
        assert (words, exit, set(modules) & set(SLOW.split())) == (words, "0", set())
        assert ("typer" in modules) == ("--limit" in words)
