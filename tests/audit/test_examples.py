"""The bundled suites have no holes, and the audit would say so if they had."""

import json
import shutil

import pytest

from tests.audit.returns import surviving
from tests.examples.plays import FREIGHT, read
from tests.support.cli import ACK
from tests.support.sandbox import settings


@pytest.mark.slow
@pytest.mark.parametrize("name", ["freight", "bugfix"])
def test_an_example_catches_every_mutant_and_tests_every_rule(cli, name):
    sandbox = ("--sandbox", settings("bubblewrap")["kind"]) if name == "bugfix" else ()
    reply = cli("audit", f"examples/{name}", "--fail-under", "100", "--strict", *sandbox, ACK)
    summary = reply.data["summary"]
    assert (reply.exit, reply.data["survivors"], summary["accepted"], summary["unaudited"]) == (0, [], 0, 0)
    assert [rule["id"] for rule in reply.data["rules"] if not rule["tested"]] == []


def test_a_freight_task_that_loses_a_check_is_found_out(cli):
    tasks = read("tasks.yaml")
    del next(task for task in tasks if task["id"] == "negotiate-within-ceiling")["expect"]["state"][1]
    shutil.copytree(FREIGHT, cli.cwd / "freight")
    cli.write("freight/tasks.yaml", json.dumps(tasks))
    reply = cli("audit", "freight", "--tasks", "negotiate-within-ceiling")
    assert surviving(reply) == ["negotiate-within-ceiling/stray:book_load"]
