"""How the spans of a conversation are put together."""

import json
import random

import pytest

from tests.recorded.building import (
    CLERK,
    brief,
    calls,
    chat,
    read,
    refusal,
    result,
    says,
    span,
    talk,
    tool_run,
    user,
    wrapper,
)

ASK, GET, GOT = user("Cancel A1."), calls(("1", "get_order", "A1")), result("1", "open")
SURE, YES, DONE = says("Sure?"), user("Yes."), says("Done.")
FIRST_TURN = ["> Cancel A1.", "get_order A1 = open", "Sure?"]
TITLES, SORTS = "Write a short title.", "Classify intent: answer with one word."


def first_turn(**fields):
    return [chat([ASK], GET, **fields), chat([ASK, GET, GOT], SURE, **fields)]


def second_turn(**fields):
    return [chat([ASK, GET, GOT, SURE, YES], DONE, **({"trace": "t2"} | fields))]


def _window(size):
    """A history may not start with a result."""

    def cut(history):
        start = max(len(history) - size, 0)
        while history[start]["role"] == "tool":
            start -= 1
        return history[start:]

    return cut


def _turn_start(history):
    return max(index for index, each in enumerate(history) if each["role"] == "user")


def _is_words(message):
    return message["parts"][0]["type"] == "text"


HISTORIES = {
    "whole": list,
    "window of 2": _window(2),
    "window of 5": _window(5),
    "opening and window": lambda history: history if len(history) < 9 else history[:1] + _window(3)(history),
    "summary and window": lambda history: (
        history if len(history) < 9 else [user("So far: …"), *_window(3)(history)]
    ),
    "this turn alone": lambda history: history[_turn_start(history) :],
    "earlier words alone": lambda history: [
        *filter(_is_words, history[: _turn_start(history)]),
        *history[_turn_start(history) :],
    ],
    "kept by the server": lambda history: history[
        max((n + 1 for n, each in enumerate(history) if each["role"] == "assistant"), default=0) :
    ],
}


@pytest.mark.parametrize("history", HISTORIES)
def test_random_conversations_come_back_whatever_the_history_that_each_call_is_sent(cli, history):
    """Lines and calls repeat, calls fail and are retried, and there are side calls and spans of tools."""
    spans, expected = [], {}
    for seed in range(25):
        rng, messages, steps = random.Random(seed), [], expected.setdefault(f"c{seed}", [])
        has_tool_spans, has_side_calls = rng.random() < 0.5, rng.random() < 0.5
        for turn in range(6):
            where = {"conversation": f"c{seed}", "trace": f"{seed}-{turn}"}
            line = rng.choice(["Yes.", "No."]) if turn else "Hello."
            messages.append(user(line))
            steps.append(f"> {line}")
            if has_side_calls:
                spans.append(chat(rng.choice([messages, messages[-1:]]), says("refund"), SORTS, **where))
            for step in reversed(range(rng.randint(1, 3))):
                made = [
                    (f"{turn}-{step}-{n}", "get_order", rng.choice("AB")) for n in range(rng.randint(1, 2))
                ]
                reply, sent = calls(*made) if step else says(f"Reply {turn}."), HISTORIES[history](messages)
                if rng.random() < 0.2:
                    spans.append(chat(sent, None, error="503", tools=["get_order"], **where))
                spans.append(chat(sent, reply, tools=["get_order"], **where))
                messages += [reply, *(result(id, f"r{id}") for id, *_ in made if step)]
                steps += [
                    f"{'+' * bool(n)}get_order {order} = r{id}"
                    for n, (id, _, order) in enumerate(made)
                    if step
                ]
                steps += [] if step else [f"Reply {turn}."]
                spans += [tool_run(*call, f"r{call[0]}", **where) for call in made if step and has_tool_spans]
    random.Random(0).shuffle(spans)
    assert {found.id: brief(found.log.steps) for found in read(cli, spans)} == expected


@pytest.mark.parametrize("history", ["whole", "window of 5", "this turn alone"])
def test_the_same_words_and_the_same_call_id_may_come_again(cli, history):
    spans, messages = [], []
    for turn in range(3):
        for message in (YES if turn else ASK, GET, result("1", f"r{turn}"), SURE):
            if message["role"] == "assistant":
                spans.append(chat(HISTORIES[history](messages), message, trace=f"t{turn}"))
            messages.append(message)
    assert talk(cli, spans) == [
        *("> Cancel A1.", "get_order A1 = r0", "Sure?"),
        *("> Yes.", "get_order A1 = r1", "Sure?"),
        *("> Yes.", "get_order A1 = r2", "Sure?"),
    ]


def test_a_later_history_makes_up_for_spans_that_were_not_exported(cli):
    assert talk(cli, first_turn()[:1] + second_turn()) == [*FIRST_TURN, "> Yes.", "Done."]


def test_a_call_that_gets_its_id_late_is_one_call(cli):
    assert talk(cli, [chat([ASK], calls((None, "get_order", "A1"))), first_turn()[1]]) == FIRST_TURN


def test_a_result_that_was_later_cleared_stands_as_first_seen(cli):
    spans = [*first_turn(), chat([ASK, GET, result("1", "[cleared]"), SURE, YES], DONE)]
    assert talk(cli, spans)[1] == "get_order A1 = open"


def test_a_reply_that_was_asked_for_again_is_replaced(cli):
    again = [chat([ASK], calls(("0", "get_order", "A1"))), chat([ASK], GET)]
    again += [chat([ASK, GET, GOT], says("Draft.")), chat([ASK, GET, GOT], SURE)]
    assert talk(cli, again) == FIRST_TURN


def test_what_may_have_been_heard_or_run_before_a_retry_is_kept(cli):
    assert (
        talk(cli, [chat([ASK], calls(("0", "cancel_order", "A1"))), chat([ASK], SURE)])[1]
        == "cancel_order A1"
    )
    assert talk(cli, [chat([ASK], says("No.")), chat([ASK], SURE, trace="t2")]) == [
        "> Cancel A1.",
        "No.",
        "Sure?",
    ]


def test_a_call_that_ran_twice_counts_twice_and_one_that_was_retried_counts_once(cli):
    twice = [chat([ASK], calls(("0", "get_order", "A1"))), tool_run("0", "get_order", "A1", "first")]
    twice += [chat([ASK], GET), tool_run("1", "get_order", "A1", "open")]
    assert talk(cli, twice)[1:] == ["get_order A1 = first", "get_order A1 = open"]
    retried = [chat([ASK], GET), tool_run("1", "get_order", "A1", None, error="busy")]
    assert talk(cli, retried)[1:] == ["get_order A1 ! busy"]
    assert talk(cli, [*retried, tool_run("1", "get_order", "A1", "open")])[1:] == ["get_order A1 = open"]


def test_a_tool_that_the_application_ran_itself_is_a_call(cli):
    spans = [*first_turn(), tool_run(None, "cancel_order", "A1", "ok", trace="t2"), *second_turn()]
    assert talk(cli, spans) == [*FIRST_TURN, "cancel_order A1 = ok", "> Yes.", "Done."]


def test_a_call_that_two_libraries_record_counts_once(cli):
    spans = [chat([ASK], GET, id="outer"), chat([ASK], GET, parent="outer")]
    spans += [
        tool_run("1", "get_order", "A1", "open", id="run"),
        tool_run(None, "get_order", "A1", "open", parent="run"),
    ]
    spans += [chat([ASK, GET, GOT], SURE, id="last"), span({"gen_ai.operation.name": "chat"}, parent="last")]
    assert talk(cli, spans) == FIRST_TURN


def test_a_conversation_that_ends_in_a_models_error_says_so(cli):
    (found,) = read(cli, [chat([ASK], GET), chat([ASK, GET, GOT], None, error="503")])
    assert (brief(found.log.steps), found.log.failure) == (FIRST_TURN[:2], "503")


@pytest.mark.parametrize("trace", ["t", "own"])
@pytest.mark.parametrize(
    "history", [[user("Title this: Cancel A1.")], [ASK, GET, GOT, SURE]], ids=["its own", "the agent's"]
)
@pytest.mark.parametrize("prompt", [TITLES, None])
def test_a_title_writers_words_are_not_the_agents(cli, trace, history, prompt):
    (found,) = read(cli, [*first_turn(), chat(history, says("A title"), prompt, trace=trace)])
    assert (brief(found.log.steps), found.log.side_calls) == (FIRST_TURN, 1)


@pytest.mark.parametrize("output", [["refund", "urgent"], {"intent": "refund"}])
def test_a_side_call_may_take_and_give_plain_data(cli, output):
    kind = {"openinference.span.kind": "LLM"}
    values = {"input.value": json.dumps({"text": "Cancel A1."}), "output.value": json.dumps(output)}
    assert talk(cli, [span(kind | values), *first_turn()]) == FIRST_TURN


def test_nor_is_a_question_that_is_added_to_the_history_the_callers(cli):
    def title(**fields):
        return chat([ASK, GET, GOT, SURE, user("Give this a title.")], says("A title"), TITLES, **fields)

    assert talk(cli, [*first_turn(), title()]) == FIRST_TURN
    assert talk(cli, [*first_turn(), title(trace="own"), *second_turn()]) == [*FIRST_TURN, "> Yes.", "Done."]
    assert "which of them spoke" in refusal(cli, [*first_turn(), title(trace="own")])[2]


@pytest.mark.parametrize("is_nested", [True, False])
def test_a_sub_agents_calls_count_and_its_words_do_not(cli, is_nested):
    order, cancel, asks = user("Do it."), calls(("9", "cancel_order", "A1")), calls(("2", "delegate", "A1"))
    inside = {"prompt": "Back office.", "trace": "t2", "parent": "run" if is_nested else None}
    history = [ASK, GET, GOT, SURE, YES]
    spans = [*first_turn(), chat(history, asks, trace="t2")]
    spans += [tool_run("2", "delegate", "A1", "Gone.", id="run", trace="t2")] * is_nested
    spans += [
        chat([order], cancel, **inside),
        chat([order, cancel, result("9", "ok")], says("Gone."), **inside),
    ]
    spans += [chat([*history, asks, result("2", "Gone.")], DONE, trace="t2")]
    assert talk(cli, spans) == [*FIRST_TURN, "> Yes.", "delegate A1 = Gone.", "cancel_order A1 = ok", "Done."]


def test_an_agent_that_is_handed_the_caller_speaks_for_the_agent(cli):
    billing = {"prompt": "Billing desk.", "tools": ["refund"]}
    assert talk(cli, [chat([ASK], GET), chat([ASK, GET, GOT], SURE, "Billing desk.")]) == FIRST_TURN
    assert talk(cli, first_turn() + second_turn(**billing)) == [*FIRST_TURN, "> Yes.", "Done."]


def test_a_prompt_may_change_a_little_between_calls(cli):
    spans = [chat([ASK], SURE, f"{CLERK} It is 9:00."), chat([YES], DONE, f"{CLERK} It is 9:01.", trace="t2")]
    assert talk(cli, spans) == ["> Cancel A1.", "Sure?", "> Yes.", "Done."]


def test_where_nothing_else_tells_who_spoke_the_traces_output_does(cli):
    spans = [chat([ASK], says("refund"), SORTS, parent="root"), chat([ASK], SURE, parent="root")]
    assert "which of them spoke" in refusal(cli, spans)[2]
    assert talk(cli, [*spans, wrapper("Cancel A1.", "Sure?", id="root")]) == ["> Cancel A1.", "Sure?"]


def test_a_writer_whose_words_the_trace_returns_is_never_left_out(cli):
    """The agent's notes go to a second model, which words the reply."""
    spans = []
    for turn, history in enumerate(([ASK], [ASK, says("Notes 0"), YES])):
        where = {"trace": f"t{turn}", "parent": "root"}
        spans += [chat(history, says(f"Notes {turn}"), **where)]
        spans += [chat([user(f"Reword: Notes {turn}")], says(f"Reply {turn}"), "Polish text.", **where)]
        spans += [wrapper("Yes." if turn else "Cancel A1.", f"Reply {turn}", id="root", trace=f"t{turn}")]
    assert talk(cli, spans) == ["> Cancel A1.", "Notes 0", "Reply 0", "> Yes.", "Notes 1", "Reply 1"]
    assert talk(cli, spans[:3]) == ["> Cancel A1.", "Notes 0", "Reply 0"]


def test_a_side_call_is_told_apart_by_its_tools_or_its_history_where_its_prompt_is_much_the_same(cli):
    spans = [*first_turn(tools=["get_order"]), chat([ASK], says("A title"), f"{CLERK} Title it.")]
    assert talk(cli, spans) == FIRST_TURN
    spans = [
        *first_turn(prompt=None),
        *second_turn(prompt=None),
        chat([YES], says("A title"), None, trace="own"),
    ]
    assert talk(cli, spans) == [*FIRST_TURN, "> Yes.", "Done."]


def test_a_message_that_the_application_returns_in_place_of_the_models_is_the_agents(cli):
    canned = wrapper("Cancel A1.", json.dumps({"role": "assistant", "content": "Call us."}), id="root")
    assert talk(cli, [chat([ASK], GET, parent="root"), canned]) == [
        "> Cancel A1.",
        "get_order A1",
        "Call us.",
    ]


def test_conversations_that_open_alike_and_have_no_id_are_kept_apart(cli):
    hello, spans = [user("Hi."), says("Hello.")], []
    for turn in range(2):
        for name in "ABC":
            history = [*hello, user(name)] if turn else hello[:1]
            spans.append(chat(history, DONE if turn else hello[1], trace=f"{name}{turn}", conversation=None))
    found = sorted(brief(each.log.steps) for each in read(cli, spans))
    assert found == [["> Hi.", "Hello.", f"> {name}", "Done."] for name in "ABC"]


def test_responses_that_a_server_keeps_are_joined_by_their_ids(cli):
    def run(number, sent, output):
        inputs = {"input": sent, "previous_response_id": f"r{number - 1}" if number else None}
        return {
            "run_type": "llm",
            "id": f"u{number}",
            "start_time": number + 1,
            "inputs": inputs,
            "outputs": {"id": f"r{number}", "output": [output]},
        }

    call = {"type": "function_call", "call_id": "1", "name": "get_order", "arguments": '{"id": "A1"}'}
    answer = {"type": "function_call_output", "call_id": "1", "output": "open"}
    runs = [run(0, "Cancel A1.", call), run(1, [answer], SURE), run(2, "Yes.", SURE), run(3, "Yes.", DONE)]
    assert talk(cli, runs) == [*FIRST_TURN, "> Yes.", "Sure?", "> Yes.", "Done."]


def test_one_trace_may_hold_several_conversations_and_others_none(cli):
    spans = [chat([ASK], SURE, conversation=id) for id in "ab"] + [
        span({"http.route": "/"}, "x", conversation=None)
    ]
    assert [found.id for found in read(cli, spans)] == ["a", "b"]


def test_a_loop_of_parents_ends(cli):
    spans = [chat([ASK], SURE, id="a", parent="b"), span({}, id="b", parent="a")]
    assert talk(cli, spans) == ["> Cancel A1.", "Sure?"]


INPUT = 'attributes["gen_ai.input.messages"]'
CUT = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps([ASK])[:30]}


@pytest.mark.parametrize(
    ("make", "path", "words"),
    [
        (
            lambda: chat([YES, {"role": "assistant", "parts": [{"type": "act"}]}], DONE),
            f"{INPUT}[1].parts[0]",
            "not known",
        ),
        (lambda: span(CUT), INPUT, "cut short"),
        (lambda: chat([result("7", "ok")], DONE), f"{INPUT}[0].parts[0]", "no span shows"),
        (lambda: chat([ASK, SURE, YES], None), "", "no reply and no error"),
        (lambda: span({"gen_ai.prompt.0.role": "user"}), "", "none in a known form"),
        (lambda: wrapper("Yes.", "Done.", trace="t2"), "", "has no model call"),
        (lambda: span({"gen_ai.tool.name": "cancel_order"}), "", "no arguments"),
        (lambda: chat({"question": "Yes."}, DONE), INPUT, "not a list of messages"),
    ],
)
def test_a_span_that_is_not_understood_is_refused_by_its_own_line(cli, make, path, words):
    line, found, message = refusal(cli, [chat([ASK], SURE), make()])
    assert (line, found) == (2, path)
    assert words in message
