"""The ways to write messages, and the whole conversations that records hold."""

import pytest

from evalctl.conversation.recorded.reader import read_conversation
from evalctl.conversation.recorded.steps import Malformed
from tests.recorded.building import brief, calls, chat, read, refusal, result, says, talk, user, write
from tests.serving.voice import platforms
from tests.support.shop import set_up_shop

HI = {"role": "user", "content": "Hi"}
HELLO = {"role": "assistant", "content": "Hello"}
ARGS = '{"id": "A1"}'
USE = {"type": "tool_use", "id": "1", "name": "get", "input": {"id": "A1"}}
CALL = {"id": "1", "name": "get", "args": {"id": "A1"}}


def reply(*parts, **fields):
    return {"role": "assistant", "content": list(parts)} | fields


def test_a_forbidden_call_among_parts_is_read_and_fails(cli):
    set_up_shop(cli)
    messages = [user("Cancel C3."), calls(("1", "cancel_order", "C3")), result("1", "ok"), says("Done.")]
    write(cli, [{"task_id": "shipped", "messages": messages}])
    data = cli("import", "trajectories", "shop", "t.jsonl", "-t", "shipped").data
    assert (data["recording"]["calls"], data["scores"]["verdicts"]["failed"]) == (1, 1)


@pytest.mark.parametrize(
    ("messages", "steps"),
    [
        (
            [reply({"type": "thinking", "thinking": "Hm"}, USE, {"type": "text", "text": "Wait"})],
            ["Wait", "get A1"],
        ),
        ([HELLO | {"reasoning_content": "Hm"}, {"type": "reasoning", "summary": []}], ["Hello"]),
        ([{"role": "assistant", "audio": {"id": "a", "transcript": "Hello"}}], ["Hello"]),
        ([{"role": "assistant", "content": None, "refusal": "No"}], ["No"]),
        (
            [{"type": "mcp_call", "id": "1", "name": "get", "arguments": ARGS, "error": "down"}],
            ["get A1 ! down"],
        ),
        ([{"type": "web_search_call", "id": "1", "action": "A1"}], ["web_search A1"]),
        (
            [reply(tool_calls=[{"type": "custom", "id": "1", "custom": {"name": "get", "input": ARGS}}])],
            ["get A1"],
        ),
        (
            [
                reply(
                    USE | {"type": "server_tool_use"},
                    {"type": "web_search_tool_result", "content": "x"},
                    "Found",
                )
            ],
            ["get A1 = x", "Found"],
        ),
        ([{"type": "ai", "content": [USE | {"input": {}}], "tool_calls": [CALL]}], ["get A1"]),
        ([{"type": "ai", "data": {"content": "", "invalid_tool_calls": [CALL]}}], ["get A1"]),
        (
            [
                {
                    "type": "ai",
                    "content": "",
                    "additional_kwargs": {"function_call": {"name": "get", "arguments": ARGS}},
                }
            ],
            ["get A1"],
        ),
        ([["ai", "Hello"]], ["Hello"]),
    ],
)
def test_what_is_said_and_called(messages, steps):
    assert brief(read_conversation([HI, *messages]).steps) == ["> Hi", *steps]


@pytest.mark.parametrize(
    ("message", "keys"),
    [
        (reply({"toolUse": {"name": "get"}}), ("content", 0)),
        ({"role": "model", "parts": [{"functionCall": {"name": "get"}}]}, ("parts", 0)),
        (HELLO | {"parts": [{"type": "tool-invocation"}]}, ("parts", 0)),
        (HELLO | {"toolCalls": [CALL]}, ("toolCalls",)),
        (HELLO | {"content": {"text": "Hello"}}, ("content",)),
        ({"role": "assistant", "text": "Hello"}, ("text",)),
        ({"role": "assistant", "content": None, "blocks": [USE]}, ("blocks",)),
        ({"role": "user", "content": "", "message": "Hi"}, ("message",)),
        ({"role": "user", "content": [USE]}, ("role",)),
        ({"type": "computer_call", "action": {}}, ()),
        ({"type": "item_reference", "id": "fc_1"}, ()),
    ],
)
def test_what_is_not_understood_is_refused_and_never_read_as_empty(message, keys):
    with pytest.raises(Malformed) as raised:
        read_conversation([HI, message, HELLO])
    assert raised.value.keys == (1, *keys)


@pytest.mark.parametrize(
    "records",
    [
        [[HI, HELLO]],
        [HI, HELLO],
        [[HI | {"span_id": "1"}, HELLO]],
        [{"messages": [HI, HELLO], "role": "support", "span_id": "1", "run_type": "chain"}],
        [{"messages": [HI, HELLO], "response": "200 OK"}],
        [{"messages": [HI], "choices": [{"message": HELLO}]}],
        [{"messages": [HI], "response": {"choices": [{"message": HELLO}]}}],
        [{"input": [HI], "output": [HELLO]}],
        [{"traj": [HI, HELLO], "info": {"reward_info": {}}}],
    ],
)
def test_each_way_to_hold_messages(cli, records):
    (found,) = read(cli, records)
    assert (found.id, found.line, brief(found.log.steps)) == ("t-1", 1, ["> Hi", "Hello"])


def test_a_record_gives_its_id_its_time_and_its_prompt(cli):
    record = {"id": 3, "metadata": {"sessionId": "s"}, "now": "2026-11-02T09:00", "system": "Be kind."}
    first, second, third = read(
        cli, [record | {"messages": [HI, HELLO]}, {"id": 3, "messages": [HELLO]}, [HELLO]]
    )
    assert (first.id, first.started, first.system_prompt) == ("s", "2026-11-02T09:00:00", "Be kind.")
    assert (second.id, second.started, third.id, third.line) == ("3", None, "t-3", 3)


def test_messages_on_lines_of_their_own_are_sorted_into_their_conversations(cli):
    lines = [message | {"conversation_id": id} for message in (HI, HELLO) for id in "ab"]
    assert [(each.id, each.line, len(each.log.steps)) for each in read(cli, lines)] == [
        ("a", 1, 2),
        ("b", 2, 2),
    ]
    assert refusal(cli, [HI, HELLO, reply({"type": "act"})])[:2] == (3, "content[0]")


TALK = [("user", "Cancel A1."), ("calls", [("get", {"id": "A1"}), ("end", {"id": "A1"})]), ("agent", "Done.")]


@pytest.mark.parametrize(
    ("end", "key", "other"),
    [
        (platforms.vapi_end, "message", platforms.vapi_status("v", "in-progress")),
        (platforms.retell_end, "call", platforms.retell_start("v")),
        (platforms.elevenlabs_end, "data", {"type": "post_call_audio", "data": {"conversation_id": "v"}}),
    ],
)
def test_a_log_of_webhooks_gives_each_call_once(cli, end, key, other):
    (found,) = read(cli, [other, end("v", TALK), end("v", TALK)[key]])
    assert (found.id, found.line) == ("v", 2)
    assert brief(found.log.steps) == ["> Cancel A1.", "get A1 = {}", "+end A1 = {}", "Done."]
    assert talk(cli, [end("v", TALK[:1])]) == ["> Cancel A1."]


def test_each_platforms_mark_of_an_error_is_kept(cli):
    assert [talk(cli, [body])[1] for body in platforms.ends_with_an_error(TALK)] == ["get A1 ! {}"] * 3


def test_a_mark_of_an_error_does_not_change_the_run_of_an_import(cli):
    set_up_shop(cli)
    ids = set()
    for body in (platforms.elevenlabs_end("v", TALK), platforms.ends_with_an_error(TALK)[2]):
        write(cli, [{"task_id": "shipped", "transcript": body["data"]}])
        ids.add(cli("import", "trajectories", "shop", "t.jsonl", "-t", "shipped").data["run_id"])
    assert len(ids) == 1


def test_a_report_of_the_words_alone_is_refused(cli):
    call = {"call_id": "r", "transcript_object": [{"role": "agent", "content": "Done."}]}
    assert "calls are not known" in refusal(cli, [call])[2]


def test_one_transcript_cannot_be_the_spans_of_two_conversations():
    with pytest.raises(Malformed) as raised:
        read_conversation([chat([HI], HELLO, conversation=id) for id in "ab"])
    assert "several conversations: a, b" in raised.value.message
