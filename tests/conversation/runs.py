"""Runs the shop, and reads what became of each trial."""

import json
import textwrap

from tests.support.cli import tree
from tests.support.shop import SHOP, set_up_shop

ALL_PASS = {"cancel-a": "passed", "cancel-b": "passed", "shipped": "passed"}
ONLY_A = ("--tasks", "cancel-a")
CONTEXT = SHOP.replace(
    "  - id: cancel-a\n",
    "  - id: cancel-a\n    clock: 2026-11-02T09:00\n    given: {context: {caller_id: '555-0100'}}\n",
)
HAND_OFF = SHOP.replace(
    "invariants:",
    "  - {name: hand_off, description: Fetch a person., ends_conversation: true, ops: [{respond: done}]}\n"
    "invariants:",
)
BROKEN_TOOL = SHOP.replace("ops: [{get: orders, key: $id}]", "python: tools.py:get_order")


def with_script(*lines, domain=SHOP):
    return domain.replace("[Please cancel A1]", json.dumps(lines))


def with_faults(*faults):
    return SHOP.replace("  - id: cancel-a\n", f"  - id: cancel-a\n    faults: {json.dumps(faults)}\n")


def agent_that(body, *, prefix="", top=""):
    """The source of an agent whose `reply` is `body`. `prefix` is "async " for an async one."""
    return (
        f"import asyncio, json, os, sys, threading\n{textwrap.dedent(top)}\n"
        "class Agent:\n"
        "    def __init__(self, session):\n"
        "        self.session = session\n"
        f"    {prefix}def reply(self, message):\n"
        "        session = self.session\n" + textwrap.indent(textwrap.dedent(body), " " * 8)
    )


def play(cli, agent, *flags, domain=SHOP):
    """Run the source of a Python agent as the run `r`."""
    return cli(*set_up_shop(cli, agent, domain), "--run-id", "r", *flags)


def shop_run(cli, spec, *flags, domain=SHOP):
    """The words that run any `--agent` as the run `r`."""
    cli.write("evals/suites/shop/domain.yaml", domain)
    return "run", "shop", "--agent", spec, "--user", "scripted", "--run-id", "r", *flags


def verdicts(cli, run="r"):
    return {case["id"]: case["verdict"] for case in cli("report", run, "--format", "json").data["cases"]}


def transcript(cli, trial="cancel-a"):
    return cli.read_json(f"evals/runs/r/cases/{trial}/transcript.json")


def events(cli, kind, trial="cancel-a"):
    return [event for event in transcript(cli, trial)["events"] if event["type"] == kind]


def said(cli, trial="cancel-a"):
    return [event["text"] for event in events(cli, "agent", trial)]


def calls(cli, trial="cancel-a"):
    return events(cli, "call", trial)


def why_skipped(cli, trial="cancel-a"):
    assert verdicts(cli)[trial] == "skipped"
    error = transcript(cli, trial)["error"]
    return f"{error['code']}: {error['message']}"


def why_not_started(cli, reply):
    assert (reply.exit, reply.error["code"]) == (3, "E_AGENT_UNAVAILABLE")
    assert not (cli.cwd / "evals/runs").exists()
    return f"{reply.error['message']} {reply.error['hint']}"


def everything_written(cli):
    """Every run's files and all output so far."""
    files = [content.decode() for content in tree(cli.cwd / "evals/runs").values() if content]
    return "\n".join([*files, *(reply.stdout + reply.stderr for reply in cli.replies)])
