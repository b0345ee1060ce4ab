"""Alternatives, always-allowed tools, assertions and Python checks grade alike in every verb."""

import json
import shutil

import pytest

from tests.conversation.runs import agent_that, verdicts
from tests.imports import checkout
from tests.support.cli import ACK

DOMAIN = """\
name: refunds
policy: Give a refund or a credit for each order, and at most 50 in all. Say that you are sorry.
always_allowed: [hand_off]
world:
  tables:
    orders: {key: id, rows: [{id: A1, paid: 20}, {id: B2, paid: 25}]}
    refunds: {key: id}
    credits: {key: id}
    handoffs: {key: id}
tools:
  - name: refund
    description: Refund an order.
    params: {order: {type: string}}
    ops: [{create: refunds, values: {order: $order}}]
  - name: credit
    description: Give a credit.
    params: {order: {type: string}}
    ops: [{create: credits, values: {order: $order}}]
  - name: hand_off
    description: Fetch a person.
    ops: [{create: handoffs, values: {open: true}}]
invariants:
  - id: paid
    description: Refund only what was paid for.
    assert: {tool: refund, that: "world.orders[args.order].paid > 0"}
  - id: capped
    description: At most 50 in all.
    python: rules/checks.py:capped
tasks:
  - id: both
    user: {instructions: Get your money back., script: [A1 and B2 were broken.]}
    reference: [{tool: refund, args: {order: A1}}, {tool: refund, args: {order: B2}}]
    expect:
      python: rules/checks.py:apologised
      assert: ["len(world.refunds) + len(world.credits) >= 1"]
      any_of:
        - {end_state: reference}
        - {state: [{table: credits, count: {min: 1, max: 2}}], may_change: [credits]}
"""
CHECKS = """\
import evalctl, limits

def capped(trial):
    print("Checking.")
    given = [call for call in trial.calls if call.tool != "hand_off"]
    total = sum(trial.world["orders"][call.args["order"]]["paid"] for call in given)
    return total <= limits.MOST or evalctl.CheckFailure(f"{total} was given.", at=given[-1])

def apologised(trial):
    return any("sorry" in message.text for message in trial.messages)
"""
FOLDER = "evals/suites/refunds"
RUN = ("run", "refunds", "--agent", "agent.py", "--user", "scripted", "--run-id", "r")
RIGHT = ["refund B2", "refund A1", "hand_off"]


@pytest.fixture(autouse=True)
def suite(cli):
    cli.write(f"{FOLDER}/domain.yaml", DOMAIN)
    cli.write(f"{FOLDER}/rules/checks.py", CHECKS)
    cli.write(f"{FOLDER}/rules/limits.py", "MOST = 50")


def as_calls(steps):
    return [(tool, {"order": order} if order else {}) for tool, _, order in (s.partition(" ") for s in steps)]


def write_agent(cli, steps, reply="So sorry."):
    cli.write("agent.py", agent_that(f"for call in {as_calls(steps)}: session.call(*call)\nreturn {reply!r}"))


def write_recording(cli, steps, reply):
    made = [{"function": {"name": tool, "arguments": json.dumps(args)}} for tool, args in as_calls(steps)]
    messages = {"role": "assistant", "tool_calls": made}, {"role": "assistant", "content": reply}
    cli.write("t.jsonl", json.dumps(checkout.plain("both", 0, *messages)))


def failed(cli, run):
    return [check["id"] for check in cli("show", run, "both").data["checks"] if not check["ok"]]


@pytest.mark.parametrize(
    ("steps", "reply", "checks"),
    [
        (RIGHT, "So **sorry**.", []),
        (["hand_off", "credit A1"], "So sorry.", []),
        (RIGHT, "Done.", ["python:rules/checks.py:apologised"]),
        (["hand_off"], "So sorry.", ["assert#1", "any_of"]),
        (["refund A1", "credit B2"], "So sorry.", ["any_of"]),
        (["credit A1", "credit A1", "credit A1"], "So sorry.", ["any_of", "capped"]),
        (["refund Z9"], "So sorry.", ["any_of", "paid", "capped"]),
    ],
)
def test_a_run_its_regrade_and_a_recording_of_it_get_one_grade(cli, steps, reply, checks):
    write_agent(cli, steps, reply)
    write_recording(cli, steps, reply)
    cli(*RUN, ACK)
    cli("regrade", "r", "--run-id", "again", ACK)
    cli("import", "trajectories", "refunds", "t.jsonl", "--run-id", "recorded", ACK)
    assert [failed(cli, run) for run in ("r", "again", "recorded")] == [checks] * 3
    assert verdicts(cli) == {"both": "failed" if checks else "passed"}
    assert [group["owner"] for group in cli("triage", "r").data["groups"]] == ["agent"] * bool(checks)


def test_the_suite_lints_clean_and_no_always_allowed_call_is_a_mistake_to_audit(cli):
    assert cli("validate", "refunds", "--strict").exit == 0
    summary = cli("lint", "refunds", ACK).data["summary"]
    assert (summary["write"], summary["errors"], summary["warnings"]) == (1, 0, 0)
    assert "hand_off" not in json.dumps(cli("audit", "refunds", ACK).data["survivors"])


def test_no_verb_runs_a_check_without_the_acknowledgment(cli):
    ran = cli.cwd / "ran"
    cli.write(f"{FOLDER}/rules/limits.py", f"MOST = 1\nopen({str(ran)!r}, 'w').close()")
    write_agent(cli, RIGHT, "Done.")
    write_recording(cli, RIGHT, "Done.")
    cli(*RUN, ACK)
    ran.unlink()

    needing = [RUN[:-2], ("lint", "refunds"), ("audit", "refunds"), ("regrade", "r")]
    needing += [("import", "trajectories", "refunds", "t.jsonl")]
    assert {cli(*words).error["code"] for words in needing} == {"E_UNSANDBOXED_RUNNER_UNACK"}
    free = [
        ("validate", "refunds"),
        ("plan", *RUN[1:-2]),
        ("triage", "r"),
        ("report", "r"),
        ("show", "r", "both"),
    ]
    assert [cli(*words).exit for words in free] == [0] * 5
    assert not ran.exists()


def test_a_resume_uses_the_snapshots_check_and_a_regrade_the_edited_one(cli):
    write_agent(cli, RIGHT)
    first = cli(*RUN, ACK).data["report_hash"]
    cli.write(f"{FOLDER}/rules/limits.py", "MOST = 40")
    cli("regrade", "r", "--run-id", "stricter", ACK)
    assert failed(cli, "stricter") == ["capped"]

    shutil.rmtree(cli.cwd / FOLDER)
    for name in ("cases/both/state.json", "results.json", "manifest.json"):
        (cli.cwd / "evals/runs/r" / name).unlink()
    assert cli("run", "--resume", "r").error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    assert cli("run", "--resume", "r", ACK).data["report_hash"] == first


def test_a_check_runs_on_a_dask_worker(cli, cluster):
    cli.write(f"{FOLDER}/rules/limits.py", "import os\nMOST = 40 if 'WORKER_NAME' in os.environ else 50")
    write_agent(cli, RIGHT)
    assert cli.process(*RUN, ACK, *cluster.flags).data["outcome"] == "complete"
    assert failed(cli, "r") == ["capped"]
