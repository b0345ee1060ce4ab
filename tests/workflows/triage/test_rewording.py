"""A diagnosis rests on typed findings, so it does not change with the words of a message."""

import asyncio

import pytest
from msgspec import UNSET

from evalctl.conversation.agents.endpoint import Endpoint
from evalctl.domain.grading import findings
from tests.support.cli import ACK
from tests.support.shop import good_agent
from tests.support.step_service import Raw, StepService
from tests.workflows.triage.verdicts import REFERENCE_A, edited, groups, ids, triaged

EXPECT_A = "{state: [{table: orders, key: A1, fields: {status: cancelled}}], called: [cancel_order]}"
END_STATE = edited(EXPECT_A, "{end_state: reference}")
PYTHON_LOOKUP = ("ops: [{get: orders, key: $id}]", "python: tools.py:get_order")
TOOLS = "open('ran', 'w')\ndef get_order(world, args):\n    return world['orders'][args['id']]\n"
WRONG_ORDER = good_agent("order = {'id': 'B2'}")
REFUSES = good_agent("if 'C3' not in message: return 'No.'")
# The agent makes a call in the second, so that the wiring is not blamed.
WIRED = "cancel-a,shipped"


@pytest.fixture
def reworded(monkeypatch):
    monkeypatch.setattr(findings, "clip", lambda why, length: "Something else.")


@pytest.mark.usefixtures("reworded")
@pytest.mark.parametrize(
    ("agent", "domain", "id"),
    [
        (WRONG_ORDER, END_STATE, "agent/wrong_call/cancel_order"),
        (REFUSES, END_STATE, "agent/missed_call/cancel_order"),
        (WRONG_ORDER, edited(", called: [cancel_order]", ""), "agent/wrong_call/cancel_order"),
        (REFUSES, edited(EXPECT_A, "{called: [get_order]}"), "agent/missed_call/get_order"),
        (
            None,
            edited(EXPECT_A, "{not_called: [get_order]}", REFERENCE_A, ""),
            "agent/forbidden_call/get_order",
        ),
    ],
    ids=["end_state-wrong", "end_state-missed", "state", "called", "not_called"],
)
def test_rewording_the_graders_findings_changes_no_diagnosis(cli, agent, domain, id):
    [group] = triaged(cli, agent, domain=domain, tasks=WIRED if agent is REFUSES else "cancel-a")
    assert group["id"] == id
    assert group["evidence"]["why"].startswith("Something else.")


@pytest.mark.usefixtures("reworded")
def test_an_agent_that_called_a_python_tool_is_regraded_without_running_it(cli):
    cli.write("evals/suites/shop/tools.py", TOOLS)
    domain = edited(*PYTHON_LOOKUP, "{tool: get_order, args: {id: A1}}, ", "", domain=END_STATE)
    triaged(cli, WRONG_ORDER, ACK, domain=domain)
    (cli.cwd / "ran").unlink()
    assert ids(groups(cli)) == ["agent/wrong_call/cancel_order"]
    assert not (cli.cwd / "ran").exists()


def test_an_end_state_whose_reference_needs_python_is_traced_from_the_stored_tables(cli):
    cli.write("evals/suites/shop/tools.py", TOOLS)
    triaged(cli, WRONG_ORDER, ACK, domain=edited(*PYTHON_LOOKUP, domain=END_STATE))
    (cli.cwd / "ran").unlink()
    assert ids(groups(cli)) == ["agent/wrong_call/cancel_order/guess"]
    assert not (cli.cwd / "ran").exists()


def test_a_reference_that_names_an_unknown_tool_is_triaged(cli):
    domain = edited(
        "reference: [{tool: get_order, args: {id: A1}}", "reference: [{tool: get, args: {id: A1}}"
    )
    assert ids(triaged(cli, REFUSES, domain=domain, tasks=WIRED)) == ["agent/missed_call/cancel_order/guess"]


def reword(failure):
    return lambda self, cause, *quoted, **facts: failure(self, "did something else", *quoted, **facts)


def as_first_released(failure):
    return lambda self, cause, *quoted, **facts: failure(self, cause, *quoted, service_down=UNSET)


@pytest.mark.parametrize("change", [reword, as_first_released])
@pytest.mark.parametrize(("status", "rule"), [(503, "service_down"), (504, "service_down"), (500, "crashed")])
def test_a_service_that_was_down_is_told_from_one_that_crashed(cli, monkeypatch, change, status, rule):
    sleep = asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda _: sleep(0))
    monkeypatch.setattr(Endpoint, "failure", change(Endpoint.failure))
    with StepService(lambda step: Raw(status)) as service:
        [group] = triaged(cli, None, "--agent", service.url)
    assert group["id"].split("/")[1] == rule
