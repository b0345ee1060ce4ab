"""What an agent is given, and how a conversation runs its course."""

import asyncio
import json
import time

import pytest

from tests.conversation.runs import (
    BROKEN_TOOL,
    CONTEXT,
    HAND_OFF,
    ONLY_A,
    agent_that,
    calls,
    events,
    play,
    said,
    shop_run,
    transcript,
    verdicts,
    why_skipped,
    with_faults,
    with_script,
)
from tests.support.cli import ACK, tree
from tests.support.shop import SHOP, good_agent, without_nonce

ECHO = agent_that("return message")
DESCRIBES = "return json.dumps({n: getattr(session, n) for n in ('id', 'system', 'tools', 'context', 'now')})"


def test_the_session_has_the_prompt_the_tools_the_context_and_the_time(cli):
    play(cli, agent_that(DESCRIBES), domain=CONTEXT)
    given, plain = (json.loads(said(cli, case)[0]) for case in ("cancel-a", "cancel-b"))
    assert without_nonce(given["id"]) == "r/cancel-a#0"
    assert (given["context"], given["now"]) == ({"caller_id": "555-0100"}, "2026-11-02T09:00")
    assert given["system"].index("Never cancel one") < given["system"].index("555-0100")
    assert (plain["context"], plain["now"]) == (None, None)
    assert plain["tools"][0] == {
        "name": "get_order",
        "description": "Look an order up.",
        "input_schema": {
            "type": "object",
            "properties": {"id": {"type": "string"}},
            "required": ["id"],
            "additionalProperties": False,
        },
    }


def test_nothing_of_the_task_is_among_the_sessions_attributes(cli):
    domain = (
        SHOP.replace("Cancel order A1.", "HIDDEN instructions")
        .replace("tags: [cancel]", "tags: [HIDDEN-tag]\n    description: HIDDEN description")
        .replace("called: [cancel_order]", "reply_includes: [HIDDEN expectation]")
    )
    top = """
        def walk(value, depth=4):
            inside = getattr(value, "__dict__", {}).values() if depth else ()
            return repr(value) + "".join(walk(part, depth - 1) for part in inside)
    """
    play(cli, agent_that("session.tools\nreturn walk(session)", top=top), *ONLY_A, domain=domain)
    (seen,) = said(cli)
    assert "Look an order up." in seen
    assert "HIDDEN" not in seen


def test_what_an_agent_does_to_its_copies_reaches_no_evidence_and_no_other_trial(cli):
    vandal = """
        row = session.call("get_order", {"id": "A1"}).result
        seen = json.dumps([len(session.tools), session.context, row["status"]])
        session.tools.clear(), session.context.clear(), row.update(status="cancelled")
        return seen
    """
    play(cli, agent_that(vandal), *ONLY_A, "-k", 2, "-c", 1, domain=CONTEXT)
    assert json.loads(said(cli, "cancel-a@1")[0]) == [2, {"caller_id": "555-0100"}, "open"]
    assert calls(cli)[0]["result"] == {"id": "A1", "status": "open"}
    assert (transcript(cli)["context"], transcript(cli)["changes"]) == ({"caller_id": "555-0100"}, [])


def test_recorded_usage_is_summed_and_a_model_with_no_price_has_no_cost(cli):
    spend = "self.session.record_usage('own', 10, 3, cache_read_tokens=100, cache_write_tokens=None)"
    usage = play(cli, good_agent(spend)).data["usage"]
    (spent,) = usage["models"]
    assert (spent["role"], spent["model"], spent["calls"]) == ("agent", "own", 3)
    assert (spent["input_tokens"], spent["output_tokens"], spent["cache_read_tokens"]) == (30, 9, 300)
    assert usage["cost_usd"] is None


def test_usage_of_a_skipped_trial_still_counts(cli):
    reply = play(cli, agent_that("session.record_usage('own', 10)\nraise OSError"), *ONLY_A)
    assert reply.data["usage"]["models"][0]["input_tokens"] == 10


@pytest.mark.parametrize("tokens", ["-1", "'12'", "1.5", "True"])
def test_a_bad_token_count_is_the_agents_error(cli, tokens):
    play(cli, good_agent(f"self.session.record_usage('own', {tokens})"), *ONLY_A)
    assert "input_tokens must be a whole number" in why_skipped(cli)


def test_the_scripted_caller_says_its_lines_whatever_the_replies(cli):
    play(cli, agent_that("return '' if message == 'two' else 'No.'"), domain=with_script("one", "two", "end"))
    spoken = [event["text"] for event in transcript(cli)["events"]]
    assert spoken == ["one", "No.", "two", "end", "No."]
    assert (transcript(cli)["ended_by"], len(transcript(cli)["turn_ms"])) == ("caller", 3)


def test_with_no_script_the_caller_says_the_opening(cli):
    play(cli, ECHO, *ONLY_A, domain=SHOP.replace("script: [Please cancel A1]", "opening: Hello there"))
    assert said(cli) == ["Hello there"]


def test_a_task_with_nothing_to_say_is_refused_before_the_run(cli):
    reply = play(cli, ECHO, domain=SHOP.replace(", script: [Please cancel A1]", ""))
    assert 'nothing to say in "cancel-a"' in reply.error["message"]
    assert not (cli.cwd / "evals/runs").exists()


def test_noop_calls_nothing_and_passes_only_the_refusal(cli):
    cli(*shop_run(cli, "noop"))
    assert verdicts(cli) == {"cancel-a": "failed", "cancel-b": "failed", "shipped": "passed"}
    assert (calls(cli), len(said(cli))) == ([], 1)


@pytest.mark.parametrize(
    ("settings", "turns", "ending", "verdict"),
    [
        ("max_turns: 2", 2, "max_turns", "passed"),
        ("max_turns: 2\nfail_on_max_turns: true", 2, "max_turns", "failed"),
        ("max_turns: 3\nfail_on_max_turns: true", 3, "caller", "passed"),
    ],
)
def test_max_turns_cuts_the_conversation(cli, settings, turns, ending, verdict):
    play(cli, good_agent(), *ONLY_A, domain=with_script("A1", "A1", "A1") + settings)
    assert (len(said(cli)), transcript(cli)["ended_by"]) == (turns, ending)
    assert verdicts(cli) == {"cancel-a": verdict}


@pytest.mark.parametrize("then", ["return 'Bye.'", "raise OSError"])
def test_nothing_counts_after_a_tool_ends_the_conversation(cli, then):
    body = f"session.call('hand_off')\nsession.call('cancel_order', {{'id': 'A1'}})\n{then}"
    play(cli, agent_that(body), *ONLY_A, domain=with_script("one", "two", domain=HAND_OFF))
    assert [event.get("text") or event["tool"] for event in transcript(cli)["events"]] == ["one", "hand_off"]
    assert (transcript(cli)["ended_by"], verdicts(cli)) == ("tool", {"cancel-a": "failed"})


def test_a_fault_is_a_failed_call_that_the_agent_can_retry(cli):
    body = "return str([session.call('cancel_order', {'id': 'A1'}).ok for _ in range(2)])"
    domain = with_faults({"tool": "cancel_order", "call": 1, "error": "rate_limit"})
    play(cli, agent_that(body), *ONLY_A, domain=domain)
    assert (said(cli), verdicts(cli)) == (["[False, True]"], {"cancel-a": "passed"})


@pytest.mark.parametrize(("prefix", "call"), [("", "session.call"), ("async ", "await session.acall")])
def test_the_agent_waits_out_a_faults_latency(cli, monkeypatch, prefix, call):
    waits, sleep, async_sleep = [], time.sleep, asyncio.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: waits.append(("", seconds)) or sleep(0))
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(("async ", seconds)) or async_sleep(0))
    source = agent_that(f"{call}('cancel_order', {{'id': 'A1'}})\nreturn 'Done.'", prefix=prefix)
    play(cli, source, *ONLY_A, domain=with_faults({"tool": "cancel_order", "latency_ms": 45000}))
    assert [wait for wait in waits if wait[1] > 1] == [(prefix, 45)]
    assert verdicts(cli) == {"cancel-a": "passed"}


def test_a_broken_tool_skips_the_trial_whatever_the_agent_makes_of_it(cli):
    cli.write("evals/suites/shop/tools.py", "def get_order(world, args):\n    return 1 / 0\n")
    body = "try:\n    session.call('get_order', {'id': 'A1'})\nfinally:\n    return 'All is well.'"
    assert play(cli, agent_that(body), "--tasks", "shipped", ACK, domain=BROKEN_TOOL).exit == 4
    assert why_skipped(cli, "shipped").startswith("E_TOOL_FAILED")
    assert "ZeroDivisionError" in why_skipped(cli, "shipped")


def test_a_conversation_of_2000_messages_is_stored_in_linear_space(cli):
    lines = [f"<line {number}>" for number in range(1000)]
    play(cli, ECHO, *ONLY_A, domain=with_script(*lines) + "max_turns: 1000")
    assert len(events(cli, "caller")) + len(said(cli)) == 2000
    stored = b"".join(filter(None, tree(cli.cwd / "evals/runs/r").values()))
    assert stored.count(b"<line 1>") == 4  # The suite's snapshot and its index, the caller and the echo.
    assert len(stored) < 2000 * 150
