"""What is sent to a service, and what is made of its answers."""

import json

import pytest

from tests.conversation.runs import (
    CONTEXT,
    ONLY_A,
    calls,
    said,
    transcript,
    verdicts,
    why_skipped,
    with_script,
)
from tests.serving.deployed.services import cancel, described, events, service
from tests.support.shop import SHOP

TWO_TURNS = with_script("Hello", "Cancel A1")
CHAT = "request: {text: $message}\nreply: text\n"


def talk(cli, file, *answers, domain=SHOP, url="/chat", flags=()):
    """Runs one trial against a service that gives these answers in turn, and returns its requests."""
    left = list(answers)

    def respond(request):
        answer = left.pop(0)
        return answer(request) if callable(answer) else answer

    with service(respond) as agent:
        file = f"url: {agent.url}{url}\nheaders: {{X-Shop: $world_url, X-Session: $session}}\n{file}"
        cli(*described(cli, file, *ONLY_A, *flags, domain=domain))
    return agent.requests


def test_each_name_is_filled_in_and_what_it_holds_stays_data(cli):
    file = """\
request:
  {all: $messages, who: $context, phone: "tel:${context.caller_id}", vip: $context.vip, at: $now,
   mcp: $mcp_url}
reply: text
"""
    domain = with_script("I paid $port and ${env:HOME}", "Bye", domain=CONTEXT)
    _, last = talk(cli, file, {"text": "$session"}, {"text": "Bye."}, domain=domain, url="/to/${now}")
    assert last.path == "/to/2026-11-02T09%3A00"
    assert last.body == {
        "all": [
            {"role": "user", "content": "I paid $port and ${env:HOME}"},
            {"role": "assistant", "content": "$session"},
            {"role": "user", "content": "Bye"},
        ],
        "who": {"caller_id": "555-0100"},
        "phone": "tel:555-0100",
        "at": "2026-11-02T09:00",
        "mcp": f"{last.headers['X-Shop']}/mcp",
    }


@pytest.mark.parametrize(
    ("path", "answer", "heard"),
    [
        ("messages[-1].content", {"messages": [{"content": "a"}, {"content": "b"}]}, ["b"]),
        ("messages.0", {"messages": ["a", "b"]}, ["a"]),
        ("$.text", {"text": "a"}, ["a"]),
        ("[*].text", [{"text": "a"}, {"image": "x"}, {"text": "b"}], ["a\n\nb"]),
        ("[*].text", [], []),
        ("text", {"text": None}, []),
        (".", "quoted", ["quoted"]),
        (".", (200, "text/plain", "42"), ["42"]),
        (".", (200, "text/plain", '"Yes"'), ['"Yes"']),
        (".", (200, "text/plain", '{"a": 1}'), ['{"a": 1}']),
    ],
)
def test_the_reply_is_found_by_its_path(cli, path, answer, heard):
    talk(cli, f"request: [$message]\nreply: '{path}'", answer)
    assert (said(cli), transcript(cli)["error"]) == (heard, None)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"output": "Hi"}, 'no text at `text`: {"output": "Hi"}'),
        ({"text": {"value": "Hi"}}, "no text at `text`"),
        ((200, "text/html", "<h1>Log in</h1>"), "no text at `text`: <h1>Log in</h1>"),
        ((422, "application/json", '{"detail": "user is missing"}'), "answered HTTP 422"),
        (events({"delta": "Hi"}), "streamed no event with text at `text`"),
        (events({"text": "Hi"}, ("error", "overloaded")), "sent an error in its stream: overloaded"),
        (events({"text": "Hi"}, {"error": {"code": 5}}), "sent an error in its stream"),
    ],
)
def test_an_answer_that_cannot_be_read_is_no_pass(cli, answer, words):
    talk(cli, CHAT, answer)
    assert words in why_skipped(cli)


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        ("reply: text", events({"id": 1}, {"text": "It is "}, {"text": "42."}, "[DONE]")),
        ("reply: .", events("It is", " ", "42", ".", "[DONE]")),
        ("reply: text", (200, "text/event-stream", 'data: {"text": "It is"}\r\n\r\ndata: {"text": " 42."}')),
        ("reply: text", (200, "application/x-ndjson", '{"text": "It is"}\n{"text": " 42."}\n')),
        ("reply: text\nstream: {take: last}", events({"text": "It is"}, {"text": "It is 42."})),
        (
            "reply: text\nstream: {event: say}",
            events(("think", {"text": "Hm"}), ("say", {"text": "It is 42."})),
        ),
        (
            "reply: text\nstream: {where: {meta.kind: delta}}",
            events({"meta": {"kind": "delta"}, "text": "It is 42."}, {"text": "It is 42."}),
        ),
    ],
)
def test_a_streamed_reply_is_put_together(cli, keys, answer):
    talk(cli, f"request: [$message]\n{keys}", answer)
    assert said(cli) == ["It is 42."]


def test_a_credential_that_is_streamed_in_pieces_is_masked(cli, monkeypatch):
    monkeypatch.setenv("DESK_KEY", "dummy-key-in-pieces")
    file = "request: {text: $message, key: 'env:DESK_KEY'}\nreply: text"
    (request,) = talk(cli, file, events({"text": "dummy-key"}, {"text": "-in-pieces"}))
    assert (request.body["key"], said(cli)) == ("dummy-key-in-pieces", ["***"])


def test_an_ordinary_word_is_not_taken_for_a_credential(cli):
    talk(cli, "request: {text: $message, author: customer}\nreply: text", {"text": "Dear customer"})
    assert said(cli) == ["Dear customer"]


def test_an_id_from_the_first_reply_is_sent_back(cli):
    file = "request: {id: $session, text: $message}\nreply: text\nsession: chat.id"
    first, second = talk(cli, file, {"text": "Hi", "chat": {"id": 71}}, {"text": "Done"}, domain=TWO_TURNS)
    assert (first.body, first.headers["X-Session"]) == ({"text": "Hello"}, None)
    assert (second.body["id"], second.headers["X-Session"]) == (71, "71")


def test_an_id_that_never_comes_fails_the_trial(cli):
    talk(cli, f"{CHAT}session: chat.id", {"text": "Hi"})
    assert "answered with no id at `chat.id`" in why_skipped(cli)


def test_an_opening_request_gives_the_id_and_the_greeting(cli):
    file = "request: $messages\nreply: text\nopen: {path: /threads, session: id, reply: hello}"

    def works(request):
        return {"text": cancel(request.headers["X-Shop"], "A1")}

    opened, turn = talk(
        cli, file, {"id": "t/1", "hello": "Shop here."}, works, url="/threads/${session}/runs"
    )
    assert (opened.path, opened.body, turn.path) == ("/threads", {}, "/threads/t%2F1/runs")
    assert turn.body[0] == {"role": "assistant", "content": "Shop here."}
    assert [event["type"] for event in transcript(cli)["events"]][:2] == ["agent", "caller"]
    assert verdicts(cli) == {"cancel-a": "passed"}
    assert cli("regrade", "r").data["run"]["ok"]
    assert "Shop here." in cli("show", "r", "cancel-a", "--text").stdout


def test_an_opening_message_is_not_the_callers(cli):
    first, _ = talk(cli, f"{CHAT}open: {{message: /start}}", {"text": "Shop here."}, {"text": "No."})
    assert first.body == {"text": "/start"}
    assert [event["text"] for event in transcript(cli)["events"]] == ["Shop here.", "Please cancel A1", "No."]


def test_a_model_caller_hears_the_greeting(cli):
    with service(lambda request: completion("Cancel A1. ###STOP###")) as model:
        flags = ("--user", "openai:caller", "--openai-base-url", model.url)
        talk(cli, f"{CHAT}open: {{message: /start}}", {"text": "Shop here."}, {"text": "No."}, flags=flags)
    assert model.requests[-1].body["messages"][1:] == [{"role": "user", "content": "Shop here."}]


def test_a_turn_that_was_turned_away_is_sent_again_unless_it_had_called_a_tool(cli):
    def calls_then_gives_up(request):
        cancel(request.headers["X-Shop"], "A1")
        return 429, "text/plain", ""

    assert len(talk(cli, CHAT, (503, "text/plain", ""), calls_then_gives_up, {"text": "Done"})) == 2
    assert (len(calls(cli)), "HTTP 429" in why_skipped(cli)) == (2, True)


def completion(content, reason="stop", **more):
    message = {"role": "assistant", "content": content}
    return {"model": "desk-1", "choices": [{"message": message, "finish_reason": reason}], **more}


def chunk(content, reason=None):
    return {"choices": [{"delta": {"content": content}, "finish_reason": reason}]}


def test_openai_sends_the_history_and_no_tools(cli):
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}}
    answers = completion("Hi", usage=usage), events(chunk("Do"), chunk("ne"), chunk(None, "stop"), "[DONE]")
    _, last = talk(cli, "protocol: openai\nrequest: {model: desk}", *answers, domain=TWO_TURNS)
    assert said(cli) == ["Hi", "Done"]
    assert last.body == {
        "model": "desk",
        "user": last.headers["X-Session"],
        "messages": [
            {"role": "user", "content": "Hello"},
            {"role": "assistant", "content": "Hi"},
            {"role": "user", "content": "Cancel A1"},
        ],
    }
    (spent,) = transcript(cli)["usage"]
    assert (spent["model"], spent["input_tokens"], spent["cache_read_tokens"]) == ("desk-1", 5, 4)


def item(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def test_responses_sends_each_output_back(cli):
    output = [
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm"}]},
        {"type": "function_call", "call_id": "c", "name": "get_order", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "{}"},
        item("Hi"),
    ]
    streamed = events(
        {"type": "response.output_text.delta", "delta": "Done"},
        {"type": "response.output_item.done", "item": item("Done")},
        {"type": "response.completed", "response": {"status": "completed", "output": [], "error": None}},
    )
    _, last = talk(cli, "protocol: responses", {"output": output}, streamed, domain=TWO_TURNS)
    assert said(cli) == ["Hi", "Done"]
    hello, cancel_it = ({"role": "user", "content": text} for text in ("Hello", "Cancel A1"))
    assert (last.body["input"], sorted(last.body)) == (
        [hello, *output, cancel_it],
        ["input", "model", "user"],
    )


def test_responses_can_leave_the_history_to_the_service(cli):
    file = "protocol: responses\nsession: id\nrequest: {input: $message, previous_response_id: $session}"
    answers = ({"id": f"resp_{n}", "output": [item("Hi")]} for n in range(3))
    requests = talk(cli, file, *answers, domain=with_script("a", "b", "c"))
    sent = [(request.body["input"], request.body.get("previous_response_id")) for request in requests]
    assert sent == [("a", None), ("b", "resp_0"), ("c", "resp_1")]


@pytest.mark.parametrize(
    ("protocol", "answer", "words"),
    [
        ("openai", {"text": "Hi"}, "no chat completion"),
        ("openai", {"choices": []}, "no chat completion"),
        ("openai", {"choices": [{"message": None}]}, "no chat completion"),
        ("openai", {"error": {"message": "No credit"}}, "No credit"),
        ("openai", completion(None, "tool_calls"), "asked evalctl to run a tool"),
        ("openai", events(chunk("I have can")), "before the reply was complete"),
        ("responses", completion("Hi"), "no finished response"),
        ("responses", {"status": "in_progress", "output": []}, "no finished response"),
        ("responses", {"output": [{"type": "function_call"}]}, "asked evalctl to run a tool"),
        ("responses", events({"type": "response.created"}), "before the reply was complete"),
        (
            "responses",
            events(
                {"type": "response.failed", "response": {"status": "failed", "error": {"message": "Boom"}}}
            ),
            "Boom",
        ),
    ],
)
def test_an_answer_that_breaks_its_protocol_is_no_pass(cli, protocol, answer, words):
    talk(cli, f"protocol: {protocol}", answer)
    assert words in why_skipped(cli)


def task(state, text="", **more):
    message = {"parts": [{"kind": "text", "text": text}]}
    return {"result": {"kind": "task", "id": "t", "status": {"state": state, "message": message}, **more}}


def test_a2a_takes_only_the_path_from_a_card_and_waits_for_a_task_at_work(cli):
    card = {"url": "http://127.0.0.1:9/rpc", "protocolVersion": "0.3.0"}
    requests = talk(cli, "protocol: a2a", card, task("working", "Wait"), task("rejected", "No."), url="")
    assert [request.path for request in requests] == ["/.well-known/agent-card.json", "/rpc", "/rpc"]
    assert (requests[2].body["method"], requests[2].body["params"]) == ("tasks/get", {"id": "t"})
    assert said(cli) == ["No."]


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([(404, "text/plain", "")], "has no agent card"),
        ([{"url": "x", "preferredTransport": "GRPC"}], "offers no JSON-RPC interface"),
        ([{"url": "/"}, {"error": {"code": -32603, "message": "Boom"}}], "answered with an error: Boom"),
        ([{"url": "/"}, task("failed", "Boom")], "in the state failed: Boom"),
        ([{"url": "/"}, task("auth-required")], "in the state auth_required"),
        ([{"url": "/"}, {"result": {}}], f"neither a message nor a task: {json.dumps({'result': {}})}"),
    ],
)
def test_an_a2a_agent_that_does_not_answer_is_no_pass(cli, answers, words):
    talk(cli, "protocol: a2a", *answers, url="")
    assert words in why_skipped(cli)
