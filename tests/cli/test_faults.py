"""Faults that the command line once had, each held to its right answer."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support import workspace
from tests.support.cli import ACK
from tests.support.shop import SHOP, rash_agent, set_up_shop


@pytest.fixture
def shop(cli):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r", "--no-html")


@pytest.mark.parametrize("words", ["report r --text", "show r shipped --text"])
def test_text_into_a_closed_pipe_exits_141(cli, shop, words):
    reader, writer = os.pipe()
    os.close(reader)
    reply = cli.process(*words.split(), stdout=writer)
    os.close(writer)
    assert (reply.exit, reply.stderr) == (141, "")


def test_what_was_meant_is_offered_as_a_command_that_works(cli, shop):
    for typed, corrected in {
        "list": "jobs list",
        "runs --limit 1": "jobs list --limit 1",
        "jobs ls": "jobs list",
        "cases shop": "case list shop",
        "resume r -a agent.py": "run --resume r -a agent.py",
        "diff r r": "compare r r",
        "version": "--version",
        "plan shop --case shipped": "plan shop --tasks shipped",
        "lint shop --task=shipped": "lint shop --tasks=shipped",
        "show --case shipped r": "show r shipped",
        "report --run-id=r": "report r",
        "run shop --dry-run -a noop": "plan shop -a noop",
        "plan shop --background": "plan shop --detach",
        "report r --format md": "report r --format markdown",
        "report r --format=xml": "report r --format=junit",
    }.items():
        error = cli(*typed.split()).error
        assert (error.get("corrected_command"), bool(error["did_you_mean"])) == (f"evalctl {corrected}", True)
        assert (typed, cli.paste(error["corrected_command"]).exit) == (typed, 0)


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("run shop --format junit", "evalctl report RUN --format"),
        ("run shop --format json", "--json"),
        ("run shop --force", "a flag of"),
        ("replay --failed r --dry-run", "a flag of"),
        ("show shipped --run r", "is an argument"),
        ("rn", '"run"'),
        ("stauts", '"status"'),
        ("resume", '"run --resume"'),
        ("list shop", "case list"),
        ("run shop --flor 90", '"--floor"'),
        ("run shop --jbos 2 --zzz", '"--jobs"'),
    ],
)
def test_no_command_is_offered_that_would_fail_or_mean_something_else(cli, typed, hint):
    error = cli(*typed.split()).error
    assert (error.get("corrected_command"), hint in error["hint"]) == (None, True)


@pytest.mark.parametrize("verb", ["lint", "audit"])
def test_a_later_page_does_not_run_the_tests_again(cli, verb):
    log = cli.write("scored.log", "")
    scorer = {"name": "tests", "argv": ["sh", "-c", f"echo . >> {log}; grep -q two notes.txt"]}
    cases = [workspace.case(id=id) | {"solution": "solved"} for id in "ab"]
    files = {"fixture/notes.txt": "one\n", "solved/notes.txt": "two\n", "solved/unchecked.txt": "x\n"}
    workspace.write_suite(cli, *cases, files=files, scorers=[scorer])
    first = cli(verb, "s", ACK, "--limit", 1)
    ran, listed = log.read_text(), "cases" if verb == "lint" else "survivors"
    second = cli.paste(first.commands[-1])
    assert (log.read_text(), second.exit, bool(ran)) == (ran, first.exit, True)
    assert [row["id"][0] for page in (first, second) for row in page.data[listed]] == ["a", "b"]
    assert second.data["summary"] == first.data["summary"]
    cli.write("evals/suites/s/solved/unchecked.txt", "three\n")
    cli.paste(first.commands[-1])
    assert log.read_text() != ran


def test_a_trial_that_has_not_ended_is_pending(cli, shop):
    for file in ("manifest.json", "cases/shipped/state.json"):
        Path("evals/runs/r", file).unlink()
    shutil.rmtree("evals/runs/r/cases/cancel-b")
    shown = [cli("show", "r", case).data["status"] for case in ("cancel-a", "cancel-b", "shipped")]
    assert shown == ["pass", "pending", "pending"]
    assert "Pending  it has not started" in cli("show", "r", "cancel-b", "--text").stdout


PYTHON_TOOL = """\
open("imported.log", "a").close()


def get_order(ctx, id):
    return {"status": "open"}
"""


def test_triage_takes_the_acknowledgment_to_replay_python_tools(cli):
    domain = SHOP.replace("ops: [{get: orders, key: $id}]", "python: tools.py:get_order")
    set_up_shop(cli, domain=domain.replace(", called: [cancel_order]", ""))
    cli.write("evals/suites/shop/tools.py", PYTHON_TOOL)
    cli.write("agent.py", rash_agent('return self.session.call("get_order", order) and "No."'))
    cli(
        "run", "shop", "-a", "agent.py", "-u", "scripted", "-t", "cancel-a", "--run-id", "r", ACK, "--no-html"
    )
    Path("imported.log").unlink()
    (guess,) = cli("triage", "r").data["groups"]
    assert (guess["certain"], ACK in guess["doubt"], Path("imported.log").exists()) == (False, True, False)
    trusted = cli("triage", "r", ACK)
    assert [(group["owner"], group["certain"]) for group in trusted.data["groups"]] == [("agent", True)]
    assert trusted.warnings == ["W_UNSANDBOXED_RUNNER"]
