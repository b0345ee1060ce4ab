"""Calls that an agent sends together stay together in the transcript, whatever kind of agent it is."""

import json

import pytest

from tests.conversation.runs import ONLY_A, agent_that, calls, play, shop_run, verdicts
from tests.imports import checkout
from tests.support.fake_models.answers import Say, Use
from tests.support.fake_models.server import serving
from tests.support.fake_models.shop import OPENAI
from tests.support.shop import SHOP
from tests.support.step_service import call, in_turn

SEEN = SHOP.replace("    soft: true\n", "").replace("then: cancel_order}", "then: cancel_order, seen: true}")
LOOK, CANCEL = '"get_order", {"id": "A1"}', '"cancel_order", {"id": "A1"}'
TOGETHER, APART = [False, True, False], [False, False, False]


def batches(cli):
    return [event.get("same_batch", False) for event in calls(cli)]


@pytest.mark.parametrize(
    ("prefix", "body", "expected"),
    [
        ("", f"session.call({LOOK}); session.call({CANCEL})", APART),
        ("", f"with session.batch(): session.call({LOOK}); session.call({CANCEL})", TOGETHER),
        ("async ", f"await session.acall({LOOK}); await session.acall({CANCEL})", APART),
        ("async ", f"await asyncio.gather(session.acall({LOOK}), session.acall({CANCEL}))", TOGETHER),
    ],
)
def test_a_python_agent(cli, prefix, body, expected):
    agent = agent_that(f"{body}\nsession.call({LOOK})\nreturn 'Done.'", prefix=prefix)
    play(cli, agent, *ONLY_A, domain=SEEN)
    assert (batches(cli), verdicts(cli)["cancel-a"]) == (
        expected,
        "passed" if expected == APART else "failed",
    )


@pytest.mark.node
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"await call({LOOK}); await call({CANCEL})", APART),
        (f"await Promise.all([call({LOOK}), call({CANCEL})])", TOGETHER),
    ],
)
def test_a_javascript_agent(cli, body, expected):
    reply = f"async reply(_, call) {{ {body}; await call({LOOK}); return 'Done.'; }}"
    cli.write("agent.mjs", f"export default {{ createSession: () => ({{ {reply} }}) }};")
    cli(*shop_run(cli, "agent.mjs", *ONLY_A))
    assert batches(cli) == expected


def test_a_model(cli, monkeypatch):
    look, cancel = Use("get_order", {"id": "A1"}), Use("cancel_order", {"id": "A1"})
    with serving(monkeypatch) as fake:
        fake.agent = [Say("One moment.", [look, cancel]), Say(calls=[look]), "Done."]
        cli.write("evals/suites/shop/domain.yaml", SHOP)
        cli("run", "shop", *OPENAI, "--user", "scripted", "--run-id", "r", *ONLY_A)
    assert batches(cli) == TOGETHER


@pytest.mark.slow
def test_an_http_agent_is_noted_and_fails_once_it_is_regraded_under_seen(cli, service):
    look, cancel = call("get_order", "A1"), call("cancel_order", "A1", "c2")
    service.answer = in_turn({"tool_calls": [look, cancel]}, {"tool_calls": [look]}, {"reply": "Done."})
    cli(*shop_run(cli, service.url, *ONLY_A))
    [note] = cli("show", "r", "cancel-a").data["notes"]
    assert (batches(cli), verdicts(cli)["cancel-a"]) == (TOGETHER, "passed")
    assert (note["kind"], note["turn"]) == ("result_unseen", 1)

    cli.write("evals/suites/shop/domain.yaml", SEEN)
    cli("regrade", "r", "--run-id", "strict")
    assert verdicts(cli, "strict")["cancel-a"] == "failed"


def asks(*tools):
    made = [{"id": name, "function": {"name": name, "arguments": '{"id": "A1"}'}} for name in tools]
    return {"role": "assistant", "tool_calls": made}


def answers(tool):
    return {"role": "tool", "tool_call_id": tool, "content": "{}"}


@pytest.mark.parametrize(
    ("messages", "together"),
    [
        ([asks("get_order", "cancel_order")], True),
        ([asks("get_order"), asks("cancel_order"), answers("get_order"), answers("cancel_order")], True),
        ([asks("get_order"), asks("cancel_order"), answers("cancel_order"), answers("get_order")], True),
        ([asks("get_order"), answers("get_order"), asks("cancel_order"), answers("cancel_order")], False),
        ([asks("get_order"), asks("cancel_order")], False),
    ],
)
def test_a_recording(cli, messages, together):
    cli.write("evals/suites/shop/domain.yaml", SEEN)
    cli.write("t.jsonl", json.dumps(checkout.plain("cancel-a", 0, *messages)))
    cli("import", "trajectories", "shop", "t.jsonl", "--run-id", "r", *ONLY_A)
    assert (batches(cli), verdicts(cli)["cancel-a"]) == (
        [False, together],
        "failed" if together else "passed",
    )
