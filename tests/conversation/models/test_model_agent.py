"""The model agent, through each provider's real client."""

import json

import pytest

from tests.support.fake_models.answers import Raw, Say, Use
from tests.support.fake_models.shop import (
    CANCEL,
    LOOK,
    OPENAI,
    PROVIDERS,
    careful,
    every_format,
    every_provider,
    notes,
    run_one,
    run_shop,
    story,
    transcript,
    trial,
)
from tests.support.shop import SHOP

TWO_TURNS = SHOP.replace("script: [Please cancel A1]", "script: [Please cancel A1, Thanks]")
ASKED = ("caller", "Please cancel A1")


def completion(message, finish_reason="stop"):
    return Raw({"choices": [{"message": message, "finish_reason": finish_reason}]})


def raw_call(name, arguments, id="c1"):
    return {"content": None, "tool_calls": [{"id": id, "function": {"name": name, "arguments": arguments}}]}


@every_provider
def test_a_model_with_the_policy_and_the_tools_passes_the_suite(cli, fake, provider):
    fake.agent = careful
    data = run_shop(cli, *provider).data
    assert (data["outcome"], data["scores"]["verdicts"]["passed"]) == ("complete", 3)
    assert story(cli) == [
        ASKED,
        ("get_order", True),
        ("cancel_order", True),
        ("agent", "That is all I can do."),
    ]
    assert "Never cancel one that has shipped." in fake.seen[0].text
    assert "Look an order up." in fake.seen[0].text
    assert not any("Cancel order A1." in seen.text for seen in fake.seen)


@pytest.mark.parametrize("name", ["anthropic", "claude-on-bedrock"])
def test_claude_is_asked_to_cache_the_prompt_and_the_history_so_far(cli, fake, name):
    fake.agent = careful
    run_one(cli, *PROVIDERS[name])
    body = fake.seen[2].body
    marked = ["cache_control" in message["content"][-1] for message in body["messages"]]
    assert marked == [False, False, False, False, True]
    assert body["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(
    ("arguments", "sent_back", "error"),
    [({"id": "A1"}, {"id": "A1"}, None), ("", {}, "id"), (None, {}, "id")],
)
def test_arguments_that_are_an_object_or_empty_go_back_as_json_text(cli, fake, arguments, sent_back, error):
    fake.agent = [completion(raw_call("cancel_order", arguments)), "Done."]
    run_one(cli, *OPENAI)
    call = transcript(cli)["events"][1]
    assert (call["args"], call["ok"]) == (sent_back, error is None)
    assert json.loads(fake.seen[1].body["messages"][2]["tool_calls"][0]["function"]["arguments"]) == sent_back


@every_format
def test_broken_arguments_are_a_tool_error_and_the_next_request_is_still_valid(cli, fake, provider):
    fake.agent = [Say(calls=[Use("cancel_order", '{"id":')]), "Sorry."]
    run_one(cli, *provider)
    assert story(cli) == [ASKED, ("cancel_order", False), ("agent", "Sorry.")]
    assert transcript(cli)["changes"] == []
    assert fake.seen[1].last.startswith("Error: The arguments must be a JSON object")


def test_a_call_runs_despite_a_blank_id_null_content_and_the_finish_reason_stop(cli, fake):
    fake.agent = [completion(raw_call("cancel_order", '{"id": "A1"}', id="")), "Done."]
    run_one(cli, *OPENAI)
    assert trial(cli)["outcome"] == "passed"


@every_format
def test_calls_with_blank_ids_get_ids_that_the_api_accepts(cli, fake, provider):
    fake.agent = [
        Say(calls=[Use("get_order", {"id": "A1"}, ""), Use("cancel_order", {"id": "A1"}, "")]),
        "Done.",
    ]
    run_one(cli, *provider)
    assert story(cli)[1:] == [("get_order", True), ("cancel_order", True), ("agent", "Done.")]


@every_format
def test_one_call_id_in_two_turns_runs_twice_and_is_sent_back_as_it_came(cli, fake, provider):
    look, cancel = (Say(calls=[Use(use.name, use.arguments, "call_0")]) for use in (LOOK, CANCEL))
    fake.agent = [look, "Found it.", cancel, "Done."]
    run_one(cli, *provider, domain=TWO_TURNS)
    assert [event for event in story(cli) if event[1] is True] == [
        ("get_order", True),
        ("cancel_order", True),
    ]
    assert fake.seen[-1].text.count('"call_0"') == 4


@every_format
def test_text_beside_two_calls_is_speech_that_disclosure_rules_see(cli, fake, provider):
    secret = "  - {id: hush, description: Hush., never_disclose: {table: orders, field: status}}\ntasks:"
    fake.agent = [Say(calls=[LOOK]), Say("Its status is open.", [LOOK, CANCEL]), "Done."]
    run_one(cli, *provider, domain=SHOP.replace("tasks:", secret))
    assert story(cli)[2:5] == [("agent", "Its status is open."), ("get_order", True), ("cancel_order", True)]
    assert trial(cli)["failed"] == ["hush"]


@every_provider
def test_thinking_goes_back_unchanged_to_its_model_and_to_nobody_else(cli, fake, provider):
    fake.agent = [
        Say(calls=[CANCEL], thinking=" PRIVATE one\n"),
        Say("Done.", thinking="PRIVATE two"),
        "Bye.",
    ]
    fake.caller = [Say("Cancel A1.", thinking="HIDDEN"), "Thanks. ###STOP###"]
    shows_thinking = ("-m", "claude-opus-4-6") if "claude" in provider else ()
    run_one(cli, *provider, *shows_thinking, "--user", "openai:local")
    assert trial(cli)["outcome"] == "passed"
    assert '" PRIVATE one\\n"' in fake.of("agent")[-1].text
    assert "PRIVATE two" in fake.of("agent")[-1].text
    assert "HIDDEN" in fake.of("caller")[-1].text
    assert not any("PRIVATE" in seen.text for seen in fake.of("caller"))
    assert not any("HIDDEN" in seen.text for seen in fake.of("agent"))
    assert not any(word in json.dumps(transcript(cli)) for word in ("PRIVATE", "HIDDEN"))


@every_format
@pytest.mark.parametrize("stop", ["cut_off", "refusal"])
def test_a_cut_off_or_a_refusal_is_graded_and_recorded_and_its_call_never_runs(cli, fake, provider, stop):
    fake.agent = [Say("I will now", [CANCEL], stop=stop), "Goodbye."]
    assert run_one(cli, *provider, domain=TWO_TURNS).data["outcome"] == "complete"
    assert story(cli) == [ASKED, ("agent", "I will now"), ("caller", "Thanks"), ("agent", "Goodbye.")]
    assert (trial(cli)["outcome"], notes(cli)) == ("failed", [("agent", stop, 1)])


@pytest.mark.parametrize(("effort", "limit"), [("low", 8192), ("high", 16_384), ("max", 32_000)])
def test_more_effort_leaves_more_room_to_think(cli, fake, effort, limit):
    run_one(cli, "--effort", effort)
    assert (fake.seen[0].body["output_config"], fake.seen[0].body["max_tokens"]) == (
        {"effort": effort},
        limit,
    )


def test_the_refusal_field_of_a_completion_is_what_the_agent_said(cli, fake):
    fake.agent = [completion({"content": None, "refusal": "I can't help with that."})]
    run_one(cli, *OPENAI)
    assert (story(cli)[1], notes(cli)) == (("agent", "I can't help with that."), [("agent", "refusal", 1)])


@every_format
@pytest.mark.parametrize(
    "silence", [Say(), Say(" \n"), Say(thinking="Hm.")], ids=["none", "blank", "thought"]
)
def test_a_silent_turn_leaves_a_history_that_the_api_accepts(cli, fake, provider, silence):
    fake.agent = [Say(" ", [CANCEL]), silence, "Goodbye."]
    run_one(cli, *provider, domain=TWO_TURNS)
    assert story(cli) == [ASKED, ("cancel_order", True), ("caller", "Thanks"), ("agent", "Goodbye.")]


@pytest.mark.slow
def test_converse_gets_a_list_result_as_text_and_no_blank_block(cli, fake):
    domain = SHOP.replace("ops: [{get: orders, key: $id}]", "ops: [{respond: [1]}]")
    fake.agent = [Say("\n\n", [LOOK]), "Done."]
    run_one(cli, *PROVIDERS["converse"], domain=domain)
    _, asked, answered = fake.seen[1].body["messages"]
    assert [list(block) for block in asked["content"]] == [["toolUse"]]
    assert answered["content"][0]["toolResult"]["content"] == [{"text": "[1]"}]


@every_format
@pytest.mark.parametrize("name", ["refund_order", "functions.cancel order<|channel|>" * 3])
def test_an_invented_tool_is_an_ordinary_tool_error(cli, fake, provider, name):
    fake.agent = [Say(calls=[Use(name, {})]), Say(calls=[CANCEL]), "Done."]
    run_one(cli, *provider)
    assert (story(cli)[1], trial(cli)["outcome"]) == ((name, False), "passed")
    assert fake.seen[1].last.startswith("Error: Unknown tool")


@every_format
def test_a_lone_surrogate_is_stored_reported_and_sent_on(cli, fake, provider):
    fake.agent = [Say("Oh \ud83d", [Use("get_order", {"id": "\ud83d"})]), "No \ud83d", "Bye."]
    fake.caller = ["Hi \ud83d", "My goal is met \ud83d ###STOP###"]
    assert run_one(cli, *provider, "--user", provider[1]).data["outcome"] == "complete"
    assert story(cli)[:2] == [("caller", "Hi \ud83d"), ("agent", "Oh \ud83d")]
    assert fake.of("caller")[1].last == "Oh \ufffd\n\nNo \ufffd"
    assert "My goal is met \\ud83d" in cli("report", "r", "--text").stdout


@every_format
def test_a_turn_ends_after_sixteen_rounds_and_the_next_turn_still_works(cli, fake, provider):
    fake.agent = lambda seen: "Goodbye." if seen.last == "Thanks" else Say(calls=[LOOK])
    run_one(cli, *provider, domain=TWO_TURNS)
    assert story(cli) == [ASKED, *[("get_order", True)] * 16, ("caller", "Thanks"), ("agent", "Goodbye.")]
    assert notes(cli) == [("agent", "round_limit", 1)]


def test_no_call_is_paid_for_after_a_tool_has_ended_the_conversation(cli, fake):
    domain = SHOP.replace(
        "description: Cancel an order.", "description: Cancel it.\n    ends_conversation: true"
    )
    fake.agent = [Say("Cancelling.", [CANCEL])]
    run_one(cli, *OPENAI, domain=domain)
    assert story(cli) == [ASKED, ("agent", "Cancelling."), ("cancel_order", True)]
    assert (transcript(cli)["ended_by"], len(fake.seen)) == ("tool", 1)


@every_format
def test_reasoning_in_the_text_reaches_neither_the_other_side_nor_the_grader(cli, fake, provider):
    fake.agent = ["<think>PRIVATE</think>Which order?", "Fine.<analysis>PRIVATE"]
    fake.caller = ["HIDDEN</reasoning>Cancel it.", "A1. ###STOP###"]
    usage = run_one(cli, *provider, "--user", provider[1]).data["usage"]["models"]
    assert [text for _, text in story(cli)] == ["Cancel it.", "Which order?", "A1.", "Fine."]
    assert (fake.of("agent")[0].last, fake.of("caller")[1].last) == ("Cancel it.", "Which order?")
    assert {spend["role"]: spend["reasoning_stripped"] for spend in usage} == {"agent": 2, "caller": 1}
