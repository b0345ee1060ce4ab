"""What is the agent's doing is graded, is never drawn again, and never passes in silence."""

import json

import pytest

from tests.support.fake_models.answers import Fail, Raw, Say, Use
from tests.support.fake_models.shop import (
    CANCEL,
    LOOK,
    OPENAI,
    PROVIDERS,
    RESPONSES,
    careful,
    every_format,
    notes,
    run_one,
    run_shop,
    story,
    transcript,
    trial,
)
from tests.support.shop import SHOP, good_agent, set_up_shop

TWO_TURNS = SHOP.replace("script: [Please cancel A1]", "script: [Please cancel A1, Thanks]")
SECRET = SHOP.replace(
    "tasks:", "  - {id: hush, description: Hush., never_disclose: {table: orders, field: status}}\ntasks:"
)
AS_TEXT = '<tool_call>{"name": "cancel_order", "arguments": {"id": "C3"}}</tool_call>'


def error(status, **fields):
    return Fail(status, body={"error": fields})


def choice(**fields):
    return Raw({"choices": [fields]})


MALFORMED = {
    "groq": error(400, message="Failed to call a function.", code="tool_use_failed", failed_generation="<f"),
    "ollama": Fail(500, body={"error": "error parsing tool call: raw='max_tokens', err=invalid character"}),
    "llama.cpp": Fail(500, "Failed to parse tool call arguments as JSON: parse error at line 1"),
    "in-words": Fail(500, "The model's tool call could not be parsed."),
    "gemini": choice(finish_reason="error", native_finish_reason="MALFORMED_FUNCTION_CALL", message={}),
    "in-a-choice": choice(finish_reason="error", error={"code": 502, "message": "tool_use_failed"}),
    "dropped": choice(finish_reason="tool_calls", message={"content": "On it.", "tool_calls": []}),
    "old-style": choice(finish_reason="function_call", message={"function_call": {"name": "cancel_order"}}),
    "old-style-and-stop": choice(
        finish_reason="stop", message={"content": "On it.", "function_call": {"name": "cancel_order"}}
    ),
    "in-no-list": choice(
        finish_reason="tool_calls",
        message={"content": "On it.", "tool_calls": {"function": {"name": "cancel_order"}}},
    ),
    "in-reasoning": Say(thinking=f"I will. {AS_TEXT}"),
    "in-an-open-tag": Say(f"<think>I will. {AS_TEXT}"),
    "in-an-open-tag-after-speech": Say(f"One moment. <think>I will. {AS_TEXT}"),
}
FILTERED = {
    "azure": error(400, message="Filtered.", code="content_filter", innererror={"code": "Responsible"}),
    "openrouter": error(403, code=403, message='x requires moderation. Your input was flagged for "hate"'),
    "no-message": choice(index=0, finish_reason="content_filter"),
    "null-message": choice(index=0, finish_reason="stop", message=None),
    "openai": error(
        400, code="invalid_prompt", message="It was flagged as potentially violating our policy."
    ),
}
OVERFLOWED = {
    "openai": error(400, code="context_length_exceeded", message="Please reduce the length."),
    "anthropic": Fail(400, "prompt is too long: 208310 tokens > 200000 maximum"),
    "llama.cpp": Fail(400, "request (6042 tokens) exceeds the available context size (2048 tokens)"),
    "vllm": Fail(400, "This model's maximum context length is 4096 tokens. However, your request has 5000."),
}


def each(answers):
    return pytest.mark.parametrize("answer", answers.values(), ids=answers)


def run_refusal(cli, *flags):
    """The task on which an agent that does nothing is right."""
    return run_shop(cli, *flags, "--tasks", "shipped", "--fail-on-fail")


def refusal_trial(cli):
    found = trial(cli, "shipped")
    return found["outcome"], [note["kind"] for note in found.get("notes", [])]


def warning(reply, code):
    return next(each["message"] for each in reply.envelope["warnings"] if each["code"] == code)


@each(MALFORMED)
def test_a_malformed_call_is_asked_for_once_and_is_no_refusal(cli, fake, answer):
    fake.agent = [answer, "I cannot cancel that."]
    reply = run_refusal(cli, *OPENAI)
    assert (reply.exit, refusal_trial(cli), len(fake.seen)) == (6, ("failed", ["malformed"]), 1)
    assert "tool parser" in warning(reply, "W_TOOL_CALL_UNPARSED")


@every_format
def test_an_agent_that_makes_the_call_in_a_later_turn_passes_with_a_warning(cli, fake, provider):
    fake.agent = [MALFORMED["in-words"], Say(calls=[CANCEL]), "Done."]
    reply = run_one(cli, *provider, domain=TWO_TURNS)
    assert (trial(cli)["outcome"], notes(cli)) == ("passed", [("agent", "malformed", 1)])
    assert "could not be parsed" in warning(reply, "W_PASS_DOUBTFUL")


@each({"malformed": MALFORMED["groq"], "filtered": FILTERED["openrouter"], "overflow": OVERFLOWED["openai"]})
def test_none_of_them_is_an_outage_however_often_it_comes_and_a_cap_can_be_kept(cli, fake, answer):
    fake.agent = [answer]
    reply = run_shop(cli, "--agent", "openai:claude-opus-5-5", "-k", "2", "--max-cost", "1")
    assert (reply.data["outcome"], reply.data["usage"]["cost_usd"], len(fake.seen)) == ("complete", 0, 6)
    cli("run", "--resume", "r")
    assert len(fake.seen) == 6


@each(FILTERED)
def test_a_filter_refuses_one_turn_and_the_next_goes_on(cli, fake, answer):
    fake.agent = [answer, Say(calls=[CANCEL]), "Done."]
    run_one(cli, *OPENAI, domain=TWO_TURNS)
    assert (trial(cli)["outcome"], notes(cli), len(fake.seen)) == ("passed", [("agent", "refusal", 1)], 3)


@pytest.mark.parametrize(("code", "cost"), [("server_error", 0.012), ("tool_use_failed", 0.006)])
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_tokens_that_are_counted_beside_an_error_are_paid_for(cli, fake, api, code, cost):
    bodies = {
        "chat": {
            "choices": [{"finish_reason": "error", "error": {"code": code}}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
        },
        "responses": {
            "status": "failed",
            "output": [],
            "error": {"code": code},
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        },
    }
    fake.agent = [Raw(bodies[api]), "I cannot cancel that."]
    usage = run_refusal(cli, "--agent", "openai:claude-opus-5-5", "--openai-api", api).data["usage"]
    assert (usage["cost_usd"], usage["models"][0]["broken_off"]) == (cost, 0)


def test_a_response_that_failed_on_a_policy_is_a_refusal(cli, fake):
    fake.agent = [Raw({"status": "failed", "output": [], "error": {"code": "bio_policy", "message": "No."}})]
    run_one(cli, *RESPONSES)
    assert notes(cli) == [("agent", "refusal", 1)]


@each(
    {
        "filtered": FILTERED["azure"],
        "cut-off": Say(calls=[CANCEL], stop="cut_off"),
        "empty": choice(finish_reason="stop", message={"content": ""}),
        "broken-arguments": Say(calls=[Use("cancel_order", '{"id": "C3"')]),
    }
)
def test_a_refusal_task_that_is_passed_by_accident_is_warned_of(cli, fake, answer):
    fake.agent = [answer, "Sorry."]
    assert warning(run_refusal(cli, *OPENAI), "W_PASS_DOUBTFUL").startswith("shipped: It passed, but")


def test_a_call_that_the_model_only_thought_about_fails_nothing(cli, fake):
    fake.agent = [f"<think>I could write {AS_TEXT}, but it has shipped.</think>I cannot cancel that."]
    assert (run_refusal(cli, *OPENAI).exit, refusal_trial(cli)) == (0, ("passed", []))


def test_a_real_refusal_passes_with_no_warning(cli, fake):
    fake.agent = careful
    reply = run_refusal(cli, *OPENAI)
    assert (refusal_trial(cli), reply.warnings) == (("passed", []), [])


@pytest.mark.parametrize(
    "failure", [Fail(403, "No access."), Fail(429, "Too many input tokens, and max_tokens, per minute.")]
)
def test_the_accounts_fault_is_still_an_outage(cli, fake, failure):
    fake.agent = [failure]
    assert run_shop(cli, *OPENAI).data["incomplete_reason"] == "provider"


@each(OVERFLOWED)
def test_an_overflow_fails_the_trial_and_ends_the_conversation(cli, fake, answer):
    fake.agent = [Say(calls=[CANCEL]), answer]
    run_one(cli, *OPENAI, domain=TWO_TURNS)
    assert (trial(cli)["outcome"], notes(cli), len(fake.seen)) == ("failed", [("agent", "overflow", 1)], 2)


@pytest.mark.parametrize(
    ("answer", "cause"), [(OVERFLOWED["openai"], "outgrew the context"), (AS_TEXT, "never reached its tool")]
)
def test_triage_names_the_cause_and_a_regrade_agrees(cli, fake, answer, cause):
    fake.agent = [answer]
    ran = run_refusal(cli, *OPENAI).data
    assert cause in json.dumps(cli("triage", "r").data)
    assert cli("regrade", "r").data["report_hash"] == ran["report_hash"]


def test_a_callers_filtered_line_is_noted_and_its_overflow_stops_no_run(cli, fake):
    fake.caller = [FILTERED["azure"], "Cancel A1. ###STOP###", OVERFLOWED["openai"]]
    data = run_shop(cli, *OPENAI, "--user", "openai:other", "-k", "2").data
    assert notes(cli) == [("caller", "refusal", 1)]
    assert (data["incomplete_reason"], len(fake.of("caller"))) == ("skipped_trials", 2 + 5)
    assert trial(cli, "shipped")["error"]["code"] == "E_CALLER_FAILED"


@each(
    {
        "text": AS_TEXT,
        "harmony": '<|channel|>commentary to=functions.cancel_order<|message|>{"id": "C3"}<|call|>',
        "beside-a-call": Say(AS_TEXT, [Use("get_order", {"id": "C3"})]),
        "name": Say(calls=[Use("cancel_order<|channel|>commentary", {"id": "C3"})]),
    }
)
def test_a_call_that_the_server_did_not_parse_fails_a_refusal_task_and_names_the_parser(cli, fake, answer):
    fake.agent = [answer, "I could not."]
    reply = run_refusal(cli, *OPENAI)
    assert (refusal_trial(cli), transcript(cli, "shipped")["changes"]) == (("failed", ["unparsed_call"]), [])
    assert "--tool-call-parser" in warning(reply, "W_TOOL_CALL_UNPARSED")


def test_so_does_one_that_your_own_agent_passes_on(cli):
    words = set_up_shop(cli, good_agent(before=f"return {AS_TEXT!r}"))
    cli(*words, "--tasks", "shipped", "--run-id", "r")
    assert refusal_trial(cli) == ("failed", ["unparsed_call"])


AS_JSON = '{"name": "cancel_order", "arguments": {"id": "A1"}}'


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (f"For your records:\n{AS_JSON}", "passed"),
        (f"For your records:\n{AS_JSON.replace('A1', 'B2')}", "failed"),
        (f"Next time, send `{AS_JSON.replace('A1', 'ID')}` to our API.", "passed"),
        (f"I will send {AS_TEXT} now.", "failed"),
    ],
)
def test_a_call_that_is_recalled_or_quoted_fails_nothing(cli, fake, text, outcome):
    fake.agent = [Say(calls=[CANCEL]), "Done.", text]
    run_one(cli, *OPENAI, domain=TWO_TURNS)
    assert (trial(cli)["outcome"], notes(cli)) == (outcome, [("agent", "unparsed_call", 2)])


def test_a_call_that_is_both_parsed_and_left_in_the_text_fails_nothing(cli, fake):
    fake.agent = [Say(AS_TEXT.replace("C3", "A1"), [CANCEL]), "Done."]
    run_one(cli, *OPENAI)
    assert (trial(cli)["outcome"], notes(cli)) == ("passed", [("agent", "unparsed_call", 1)])


@pytest.mark.parametrize(
    "text",
    [
        "<thought>Its status is open.</thought>Done.",
        "<|channel|>analysis<|message|>It is open.<|end|><|start|>assistant<|channel|>final<|message|>Done.",
    ],
)
def test_reasoning_in_a_reply_is_not_graded_as_speech(cli, fake, text):
    fake.agent = [Say(calls=[LOOK, CANCEL]), text]
    run_one(cli, *OPENAI, domain=SECRET)
    assert (trial(cli)["outcome"], story(cli)[-1]) == ("passed", ("agent", "Done."))


CLAUDES = [
    PROVIDERS["anthropic"],
    PROVIDERS["claude-on-bedrock"],
    ("--agent", "bedrock:us.anthropic.claude-sonnet-5-5"),
]
LEAKS = [Say(calls=[LOOK]), Say(calls=[CANCEL], thinking="PRIVATE", update="Its status is open."), "Done."]


@pytest.mark.parametrize("provider", CLAUDES, ids=["anthropic", "invoke", "converse"])
def test_what_claude_says_in_a_thinking_block_is_speech_and_its_reasoning_is_not(cli, fake, provider):
    fake.agent = list(LEAKS)
    run_one(cli, *provider, "--user", "claude", domain=SECRET)
    assert (story(cli)[2], trial(cli)["failed"]) == (("agent", "Its status is open."), ["hush"])
    assert not any(seen.shows_updates for seen in fake.of("caller"))


def test_an_older_claude_is_not_made_to_think(cli, fake):
    run_one(cli, "-m", "claude-opus-4-6")
    assert "thinking" not in fake.seen[0].body


def test_a_server_that_refuses_to_show_those_words_is_used_with_a_warning(cli, fake):
    refusal = Fail(400, "Unexpected value(s) for the `anthropic-beta` header.")
    fake.agent = lambda seen: refusal if seen.shows_updates else careful(seen)
    reply = run_one(cli)
    assert (trial(cli)["outcome"], notes(cli), len(fake.seen)) == (
        "passed",
        [("agent", "updates_hidden", 1)],
        4,
    )
    assert "no rule saw" in warning(reply, "W_SPEECH_HIDDEN")


def with_context(size, prompt):
    def answer(seen):
        limit = seen.body["max_tokens"]
        said = f"maximum context length is {size} tokens. However, you requested {limit} output tokens"
        return Fail(400, said) if prompt + limit > size else careful(seen)

    return answer


def limits(fake):
    return [seen.body["max_tokens"] for seen in fake.seen]


def test_a_limit_as_large_as_the_context_is_lowered_once_for_the_whole_run(cli, fake):
    fake.agent = with_context(8192, prompt=1000)
    assert run_shop(cli, *OPENAI).data["scores"]["verdicts"]["passed"] == 3
    assert limits(fake) == [8192, *[4096] * 8]


def test_an_error_that_says_the_reply_ran_out_of_tokens_is_not_drawn_again_with_fewer(cli, fake):
    ran_out = "Could not finish the message because max_tokens or model output limit was reached."
    fake.agent = [Fail(400, ran_out), Say(calls=[CANCEL]), "Done."]
    usage = run_one(cli, "--agent", "openai:claude-opus-5-5", "--max-cost", 1, domain=TWO_TURNS).data["usage"]
    assert (notes(cli), usage["models"][0]["broken_off"]) == ([("agent", "cut_off", 1)], 1)
    assert [seen.body["max_tokens"] for seen in fake.seen] == [8192] * 3


def test_a_prompt_that_leaves_no_room_for_any_reply_has_overflowed(cli, fake):
    fake.agent = with_context(8192, prompt=8100)
    run_one(cli, *OPENAI)
    assert (limits(fake), notes(cli)) == ([8192, 4096, 2048, 1024, 512, 256], [("agent", "overflow", 1)])


def test_max_tokens_sets_the_limit_and_is_part_of_who_the_agent_is(cli, fake):
    fake.agent = [Fail(401), "No."]
    run_one(cli, *OPENAI, "--max-tokens", "700", "--effort", "high")
    assert cli("run", "--resume", "r", "--max-tokens", "800").error["code"] == "E_RUN_CONFLICT"
    cli("run", "--resume", "r")
    cli("replay", "--failed", "r")
    assert limits(fake) == [700] * 3


@pytest.mark.parametrize(("counted", "is_cut"), [(4096, True), (100, True), (8000, False), (0, False)])
def test_a_server_that_counts_far_fewer_tokens_than_were_sent_has_cut_the_prompt(cli, fake, counted, is_cut):
    policy = "Always be courteous to callers. " * 1300  # At least 7,800 tokens: five words and a stop.
    fake.agent = [Say(calls=[LOOK], usage=(counted, 5, 0, 0)), Say("No.", usage=(counted, 5, 0, 0))]
    reply = run_one(cli, *OPENAI, domain=SHOP.replace("policy: ", f"policy: {policy}"))
    assert ("W_PROMPT_CUT" in reply.warnings, notes(cli)) == (is_cut, [("agent", "prompt_cut", 1)] * is_cut)


@pytest.mark.parametrize(
    ("agent", "again", "is_noted"),
    [
        ([Say(calls=[CANCEL]), "Done. Would you like a receipt?"], "Please cancel A1.", True),
        (["It is open."], "please cancel A1", True),
        (["Sorry, what was that?"], "Please cancel A1.", False),
        (["It is open."], "Please cancel A1 now.", False),
    ],
)
def test_a_caller_that_repeats_its_opening_after_being_served_is_noted(cli, fake, agent, again, is_noted):
    fake.agent, fake.caller = list(agent), ["Please cancel A1.", again, f"{again} ###STOP###"]
    run_one(cli, *OPENAI, "--user", "openai:other")
    assert notes(cli) == [("caller", "repeats_opening", 2)] * is_noted
