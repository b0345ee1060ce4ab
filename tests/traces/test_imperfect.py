"""A night's export has calls in which nothing happened, broken records, and parts of conversations."""

import pytest

from tests.recorded.building import brief, chat, read, refusal, says, span, user
from tests.support.judged_shop import outcomes
from tests.traces.recording import json_lines, trace
from tests.traces.shop import ASKS, IMPORT, OK, ONLY_OPEN, cancels, looks, write_shop

NAMED = (*IMPORT, "--run-id", "r", "--no-html")
GOOD = trace("good", ASKS, looks(status="open"), cancels(), OK)
HI, HELLO, YES, DONE = user("Hi."), says("Hello."), user("Yes."), says("Done.")
SYSTEM = {"role": "system", "message": "Be kind.", "content": "Be kind."}


@pytest.fixture
def shop(cli):
    write_shop(cli, ONLY_OPEN)
    return cli


@pytest.mark.parametrize(
    "record",
    [
        trace("x", ASKS),
        trace("x"),
        {"call_id": "x", "disconnection_reason": "dial_no_answer"},
        {"conversation_id": "x", "transcript": []},
        {"id": "x", "artifact": {"messages": [SYSTEM], "messagesOpenAIFormatted": [SYSTEM]}},
    ],
)
def test_a_call_in_which_the_agent_did_nothing_is_counted_apart(shop, record):
    shop.write("t.jsonl", json_lines([GOOD, record]))
    reply = shop(*NAMED)
    assert (reply.exit, "W_TRACE_EMPTY" in reply.warnings) == (0, True)
    assert outcomes(shop) == {"good": "passed", "x": "skipped"}
    assert shop(*NAMED, "--fail-on-fail").exit == 6
    assert [group["cases"] for group in shop("triage", "r").data["groups"]] == [["x"]]


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"conversation_id": "x", "turns": ["Hi."]}, "no transcript in a known form"),
        ({"conversation_id": "x", "transcript": [{"role": "agent", "text": "Hi."}]}, "known form"),
        ({"call_id": "x", "transcript": "Agent: Hi."}, "known form"),
        ({"artifact": {"transcript": "AI: Hi."}}, "known form"),
        ({"artifact": {"messages": [{"role": "tool_call_result", "toolCallId": "1"}]}}, "answers no call"),
        (trace("x", ASKS, OK, tool_calls=[{"name": "refund"}]), "calls that the messages lack"),
    ],
)
def test_content_that_is_not_understood_is_not_taken_for_silence(cli, record, words):
    assert words in refusal(cli, [record])[2]


def test_the_results_of_a_batch_with_no_ids_go_to_its_calls_in_order(cli):
    calls = [{"tool_name": "get", "params_as_json": f'{{"id": "{id}"}}'} for id in "AB"]
    turn = {"role": "agent", "tool_calls": calls, "tool_results": [{"result_value": id} for id in "ab"]}
    (found,) = read(cli, [{"conversation_id": "x", "transcript": [turn]}])
    assert brief(found.log.steps) == ["get A = a", "+get B = b"]


def test_records_that_cannot_be_read_may_be_counted_as_undecided(shop):
    shop.write("t.jsonl", json_lines([GOOD, {"messages": [{"role": "robot"}]}, {"n": 3}]) + '{"messages": [{')
    assert "--skip-unreadable" in shop(*NAMED).error["hint"]
    reply = shop(*NAMED, "--skip-unreadable", "--fail-under", "26")
    assert (reply.exit, "W_TRACE_UNREADABLE" in reply.warnings) == (6, True)
    assert outcomes(shop) == {"good": "passed"} | dict.fromkeys(("t-2", "t-line-3", "t-line-4"), "skipped")
    assert "t.jsonl:2: messages[0].role" in shop("show", "r", "t-2").data["undecided"][0]["why"]
    assert shop("regrade", "r").data["traces"]["undecided"] == 3


@pytest.mark.parametrize(
    "records",
    [
        [GOOD, {"data": [trace(id, ASKS, OK) for id in "ab"]}],
        [GOOD, [trace(id, ASKS, OK) for id in "ab"]],
        [GOOD, {"data": [[HI, HELLO], [YES, DONE]]}],
        [{"rows": ["Hi.", "Yes."]}],
    ],
)
def test_what_may_be_many_conversations_is_not_skipped_as_one(shop, records):
    shop.write("t.jsonl", json_lines(records))
    assert "cannot be skipped" in shop(*NAMED, "--skip-unreadable").error["hint"]


@pytest.mark.parametrize("cut", ['{"messages": [{', 'ges": []}'])
def test_a_broken_first_line_is_skipped_as_any_other(shop, cut):
    shop.write("t.jsonl", f"{cut}\n{json_lines([GOOD])}")
    shop(*NAMED, "--skip-unreadable")
    assert outcomes(shop) == {"good": "passed", "t-line-1": "skipped"}


@pytest.mark.parametrize("beside", [{"outputs": {"resolved": True}}, {"completion": True}])
def test_a_flag_beside_the_messages_is_no_reply(cli, beside):
    (found,) = read(cli, [trace("x", ASKS, OK, ASKS, **beside)])
    assert len(found.log.steps) == 3


def test_a_bad_span_spoils_its_conversation_and_a_broken_line_may_be_any_ones(shop):
    spans = json_lines([chat([HI], HELLO, trace=id, conversation=id) for id in "ab"])
    shop.write("t.jsonl", spans + '{"context": {\n')
    assert "cannot be skipped" in shop(*NAMED, "--skip-unreadable").error["hint"]
    bare = span({"gen_ai.operation.name": "chat"}, trace="b", conversation="b")
    shop.write("t.jsonl", spans + json_lines([bare]))
    shop(*NAMED, "--skip-unreadable")
    assert outcomes(shop) == {"a": "passed", "b": "skipped"}


def turns(*histories):
    return [chat(each, DONE, trace=f"t{n}", conversation=None) for n, each in enumerate(histories)]


@pytest.mark.parametrize(
    ("make", "is_warned"),
    [
        (lambda: [chat([HI], HELLO, conversation=id) for id in "ab"], True),
        (lambda: [chat([HI], HELLO, trace=id, conversation=id) for id in "ab"], False),
        (lambda: turns([HI, HELLO, YES]), True),
        (lambda: turns([HI], [YES]), True),
        (lambda: turns([HELLO, HI], [HELLO, HI, DONE, YES]), False),
        (lambda: [trace("x", ASKS, OK), trace("x", ASKS, OK, ASKS, OK)], True),
    ],
    ids=["siblings", "named", "a window", "no history", "whole history", "a record for each turn"],
)
def test_what_may_be_a_part_of_a_conversation_is_warned_of(shop, make, is_warned):
    shop.write("t.jsonl", json_lines(make()))
    reply = shop(*NAMED)
    assert (reply.exit, "W_TRACE_PARTIAL" in reply.warnings) == (0, is_warned)


def test_a_trial_says_that_the_words_of_side_calls_were_left_out(shop):
    spans = [chat([HI], HELLO), chat([HI, HELLO], says("A title"), "Write a short title.")]
    shop.write("t.jsonl", json_lines(spans))
    shop(*NAMED)
    (note,) = shop("show", "r", "c").data["notes"]
    assert (note["kind"], "1 side call" in note["text"]) == ("side_calls", True)
