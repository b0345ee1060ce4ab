"""The Responses API, the choice between OpenAI's two APIs, and a caller on a server of its own."""

import httpx
import pytest

from tests.support.cli import ACK, tree
from tests.support.fake_models import responses_api
from tests.support.fake_models.answers import Fail, Raw, Rejected, Say, Use
from tests.support.fake_models.server import KEY, serving
from tests.support.fake_models.shop import (
    CANCEL,
    LOOK,
    OPENAI,
    RESPONSES,
    careful,
    notes,
    run_one,
    run_shop,
    story,
    trial,
)

CHAT_PATH, RESPONSES_PATH = "/v1/chat/completions", "/v1/responses"
NO_TOOLS = Fail(
    400,
    "Function tools with reasoning_effort are not supported for gpt-6-sol in /v1/chat/completions. "
    "Please use /v1/responses instead.",
)
ONLY_THERE = Fail(404, "This model is only supported in v1/responses and not in v1/chat/completions.")
NOT_THERE = Fail(400, "The requested model 'old' is not supported with the Responses API.")
NO_SCOPE = Fail(
    401, "You have insufficient permissions for this operation. Missing scopes: api.responses.write."
)


def paths(fake):
    return [seen.path for seen in fake.seen]


def refusing(path, refusal):
    return lambda seen: refusal if seen.path == path else careful(seen)


@pytest.fixture
def at_openai(fake, monkeypatch):
    """What is addressed to OpenAI goes to the fake instead."""
    send = httpx.HTTPTransport.handle_request

    def redirected(transport, request):
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=fake.server_port)
        return send(transport, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", redirected)
    monkeypatch.delenv("OPENAI_BASE_URL")


@pytest.mark.usefixtures("at_openai")
def test_a_current_model_at_openai_runs_on_responses_and_is_priced_under_a_cap(cli, fake):
    fake.agent = refusing(CHAT_PATH, NO_TOOLS)
    data = run_one(cli, "--agent", "openai:gpt-6-sol", "--max-cost", "5").data
    assert (trial(cli)["outcome"], paths(fake)) == ("passed", [RESPONSES_PATH] * 3)
    assert data["usage"]["cost_usd"] > 0
    assert {seen.body["store"] for seen in fake.seen} == {False}


@pytest.mark.usefixtures("at_openai")
@pytest.mark.parametrize("refusal", [NOT_THERE, NO_SCOPE], ids=["model", "key"])
def test_a_model_or_a_key_that_has_only_chat_completions_still_works_at_openai(cli, fake, refusal):
    fake.agent = refusing(RESPONSES_PATH, refusal)
    run_one(cli, "--agent", "openai:old")
    assert (trial(cli)["outcome"], paths(fake)) == ("passed", [RESPONSES_PATH, *[CHAT_PATH] * 3])
    assert "max_completion_tokens" in fake.seen[-1].body


@pytest.mark.parametrize("refusal", [NO_TOOLS, ONLY_THERE], ids=["400", "404"])
def test_a_refusal_that_names_responses_switches_over_for_the_rest_of_the_run(cli, fake, refusal):
    fake.agent = refusing(CHAT_PATH, refusal)
    data = run_shop(cli, *OPENAI).data
    assert (data["scores"]["verdicts"]["passed"], paths(fake)) == (3, [CHAT_PATH, *[RESPONSES_PATH] * 8])
    assert data["usage"]["models"][0]["calls"] == 8


def test_a_history_goes_along_when_the_switch_comes_midway(cli, fake):
    fake.agent = [Say("Looking.", [LOOK], thinking="Hm."), NO_TOOLS, Say(calls=[CANCEL]), "Done."]
    run_one(cli, *OPENAI)
    assert (trial(cli)["outcome"], fake.seen[2].turns) == ("passed", fake.seen[1].turns)


def test_a_resume_after_a_switch_replays_the_stored_replies_and_switches_again(cli, fake):
    answers = refusing(CHAT_PATH, NO_TOOLS)
    fake.agent = lambda seen: Fail(401) if len(fake.seen) == 3 else answers(seen)
    run_one(cli, *OPENAI)
    assert cli("run", "--resume", "r").data["scores"]["verdicts"]["passed"] == 1
    assert paths(fake)[3:] == [CHAT_PATH, RESPONSES_PATH, RESPONSES_PATH]


def test_two_refusals_that_point_at_each_other_come_to_an_end(cli, fake):
    fake.agent = lambda seen: NO_TOOLS if seen.path == CHAT_PATH else NOT_THERE
    run_one(cli, *OPENAI)
    assert (trial(cli)["outcome"], paths(fake)) == ("skipped", [CHAT_PATH, RESPONSES_PATH])


def test_a_chosen_api_is_kept_to_and_a_resume_inherits_it_unless_given_another(cli, fake):
    fake.agent = refusing(CHAT_PATH, NO_TOOLS)
    assert run_shop(cli, *OPENAI, "--openai-api", "chat").data["incomplete_reason"] == "provider"
    assert trial(cli)["error"]["message"].endswith("Give --openai-api responses, or leave the flag out.")
    cli("run", "--resume", "r")
    assert paths(fake) == [CHAT_PATH] * 2
    assert cli("run", "--resume", "r", "--openai-api", "responses").data["outcome"] == "complete"


def test_the_models_items_go_back_exactly_as_they_came(cli, fake):
    first = responses_api.answer(Say("Looking.", [Use(LOOK.name, '{"id":"A1"}', "c1")], "Hm."), "local")
    fake.agent = [Raw(first), "Done."]
    run_one(cli, *RESPONSES)
    assert fake.seen[1].body["input"][1:4] == first["output"]
    assert fake.seen[1].body["include"] == ["reasoning.encrypted_content"]


def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning_again(cli, fake):
    refusal = Fail(400, "Encrypted content is not supported with this model.")
    fake.agent = lambda seen: refusal if "include" in seen.body else careful(seen)
    run_one(cli, *RESPONSES)
    assert ["include" in seen.body for seen in fake.seen] == [True, False, False, False]


def test_cached_tokens_are_counted_once(cli, fake):
    fake.agent = [Say("No.", usage=(10, 20, 300, 4000))]
    [spend] = run_one(cli, *RESPONSES).data["usage"]["models"]
    counts = [spend[f"{kind}_tokens"] for kind in ("input", "output", "cache_read", "cache_write")]
    assert counts == [10, 20, 300, 4000]


def test_a_refusal_part_is_what_the_agent_said_and_stops_the_calls_beside_it(cli, fake):
    body = responses_api.answer(Say("-", [Use(CANCEL.name, CANCEL.arguments, "c1")]), "local")
    body["output"][0]["content"] = [{"type": "refusal", "refusal": "I can't."}]
    fake.agent = [Raw(body)]
    run_one(cli, *RESPONSES)
    assert (story(cli)[1:], notes(cli)) == ([("agent", "I can't.")], [("agent", "refusal", 1)])


@pytest.mark.parametrize("status", ["failed", "cancelled", "queued"])
def test_a_response_that_did_not_complete_is_no_silent_turn(cli, fake, status):
    fake.agent = [Raw({"status": status, "output": [], "error": None})]
    run_shop(cli, *RESPONSES, "--tasks", "shipped")
    assert trial(cli, "shipped")["outcome"] == "skipped"


@pytest.mark.parametrize(
    "flaw",
    [
        {"store": True},
        {"max_tokens": 100},
        {"reasoning": {"effort": "extreme"}},
        {"tools": [{"type": "function", "function": {"name": "look"}}]},
        {"input": [{"type": "message", "role": "tool", "content": "1"}]},
        {"input": [{"type": "function_call_output", "call_id": "c1", "output": "1"}]},
        {"input": [{"type": "reasoning", "id": "rs_1", "summary": [{"text": "Hm."}]}]},
    ],
    ids=str,
)
def test_the_fake_rejects_what_the_api_would(flaw):
    body = {"model": "m", "input": [], "store": False, "max_output_tokens": 100}
    responses_api.check(body, {})
    with pytest.raises(Rejected):
        responses_api.check(body | flaw, {})


USER_KEY = "callers-MARKER-key"


@pytest.fixture
def hosted(fake, monkeypatch):
    """A second server. The variables go on pointing at the first."""
    monkeypatch.setenv("EVALCTL_USER_API_KEY", USER_KEY)
    with pytest.MonkeyPatch.context() as patch, serving(patch) as server:
        patch.setenv("OPENAI_BASE_URL", f"{fake.url}/v1")
        server.flags = ("--user", "openai:local", "--user-base-url", f"{server.url}/v1")
        yield server


def keys(server):
    return {headers.get("authorization") for headers in (*server.listings, *(s.headers for s in server.seen))}


def test_a_local_agent_meets_a_hosted_caller_and_each_key_goes_to_its_own_server(cli, fake, hosted):
    hosted.caller = [f"I know {USER_KEY}. ###STOP###"]
    run_one(cli, *OPENAI, *hosted.flags)
    assert ([seen.role for seen in fake.seen], keys(fake)) == (["agent"], {f"Bearer {KEY}"})
    assert ([seen.role for seen in hosted.seen], keys(hosted)) == (["caller"], {f"Bearer {USER_KEY}"})
    assert b"MARKER" not in b"".join(filter(None, tree(cli.cwd).values()))


def test_the_callers_server_is_never_sent_the_agents_key(cli, hosted, monkeypatch):
    monkeypatch.delenv("EVALCTL_USER_API_KEY")
    run_one(cli, *OPENAI, *hosted.flags)
    assert keys(hosted) == {None}


@pytest.mark.usefixtures("at_openai")
def test_a_caller_at_openai_names_its_own_variable_when_it_has_no_key(cli):
    flags = ("--user", "openai:gpt-6-sol", "--user-base-url", "https://api.openai.com/v1")
    assert run_one(cli, "--agent", "noop", *flags).error["hint"].startswith("Set EVALCTL_USER_API_KEY.")


@pytest.mark.parametrize("consent", ["offered command", "acknowledgment"])
def test_a_stored_callers_server_gets_the_key_only_with_the_invokers_word(cli, hosted, consent):
    hosted.caller = [Fail(401), "Hello. ###STOP###"]
    offered = run_one(cli, *OPENAI, *hosted.flags).commands[0]
    assert cli("run", "--resume", "r").error["flag"] == "--user-base-url"
    resumed = cli("run", "--resume", "r", ACK) if consent == "acknowledgment" else cli.paste(offered)
    assert (resumed.data["outcome"], len(hosted.seen)) == ("complete", 2)
    assert cli("replay", "--failed", "r", "--user", "scripted").data["outcome"] == "complete"


def test_a_leaderboard_gives_the_callers_server_and_the_limit_to_the_rows_that_use_them(cli, fake, hosted):
    run_one(cli, *OPENAI, verb="plan")
    cli.write("models.yaml", "models: [{label: local, agent: 'openai:local'}, {label: idle, agent: noop}]")
    flags = ("--models", "models.yaml", "-k", "1", "-t", "cancel-a", "--max-tokens", "500", *hosted.flags)
    assert cli("leaderboard", "shop", *flags).exit == 0
    assert ([seen.body["max_tokens"] for seen in fake.seen], len(hosted.seen)) == ([500], 1)
