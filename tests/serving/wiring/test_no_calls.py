"""Any run in which the agent called no tool at all says so."""

from tests.conversation.runs import agent_that, play, shop_run, verdicts
from tests.support.shop import good_agent

IDLE = agent_that("return 'It is cancelled.'")


def owners(cli):
    return {group["id"] for group in cli("triage", "r").data["groups"]}


def test_the_run_keeps_its_grades_and_warns_wherever_it_is_read(cli):
    reply = play(cli, IDLE)
    assert (reply.exit, reply.warnings) == (0, ["W_NO_TOOL_CALLS"])
    assert verdicts(cli) == {"cancel-a": "failed", "cancel-b": "failed", "shipped": "passed"}
    for words in (("report", "r", "--format", "json"), ("regrade", "r"), ("compare", "r", "r")):
        assert "W_NO_TOOL_CALLS" in cli(*words).warnings
    assert owners(cli) == {"harness/wiring/guess"}


def test_one_call_in_any_trial_clears_the_wiring_even_if_that_trial_crashed(cli):
    agent = good_agent('return self.session.call("get_order", order) / 0 if "C3" in message else "No."')
    assert "W_NO_TOOL_CALLS" not in play(cli, agent).warnings
    assert {group.partition("/")[0] for group in owners(cli)} == {"agent"}


def test_an_agent_that_only_crashed_has_a_better_explanation(cli):
    assert "W_NO_TOOL_CALLS" not in play(cli, agent_that("1 / 0")).warnings


def test_noop_does_nothing_on_purpose(cli):
    assert cli(*shop_run(cli, "noop")).warnings == []
    assert cli("regrade", "r").warnings == []
    assert {group.partition("/")[0] for group in owners(cli)} == {"agent"}
