"""What a run does when a provider fails, and that no failure gives a secret away."""

import base64
import sys
import threading

import pytest

from tests.support.cli import tree
from tests.support.fake_models.answers import Fail, HangUp, Raw, Say, Use
from tests.support.fake_models.server import closed_port
from tests.support.fake_models.shop import (
    CANCEL,
    LOOK,
    OPENAI,
    PROVIDERS,
    careful,
    every_format,
    every_provider,
    run_one,
    run_shop,
    story,
    transcript,
    trial,
)

MARKER = "marker-5ecret-9f3a"


def stopped(reply):
    return reply.exit, reply.data["incomplete_reason"]


@every_provider
def test_passing_failures_are_retried_by_evalctl_alone(cli, fake, provider):
    fake.agent = [Fail(429), Fail(500), HangUp(), Fail(503), Say(calls=[CANCEL]), "Done."]
    (spend,) = run_one(cli, *provider).data["usage"]["models"]
    assert (trial(cli)["outcome"], spend["calls"], spend["broken_off"]) == ("passed", 3, 1)


@every_provider
@pytest.mark.parametrize(
    ("failure", "requests"),
    [(Fail(429), 8), (Fail(429, headers={"Retry-After": "86400"}), 1)],
    ids=["for-ever", "for-a-day"],
)
def test_a_rate_limit_that_lasts_stops_the_run(cli, fake, provider, failure, requests):
    fake.agent = [failure]
    assert stopped(run_shop(cli, *provider)) == (4, "provider")
    assert (len(fake.seen), trial(cli)["error"]["code"]) == (requests, "E_PROVIDER_FAILED")


@every_format
def test_a_401_midway_starts_no_new_trial_and_the_offered_command_finishes_the_run(cli, fake, provider):
    fake.agent = lambda seen: Fail(401, "Key revoked") if len(fake.seen) > 4 else careful(seen)
    reply = run_shop(cli, *provider)
    assert (stopped(reply), len(fake.seen)) == ((4, "provider"), 5)
    assert "Key revoked" in trial(cli, "cancel-b")["error"]["message"]
    assert reply.data["usage"]["models"][0]["calls"] == 4
    fake.agent = careful
    data = cli.paste(reply.commands[0]).data
    assert (data["outcome"], data["scores"]["verdicts"]["passed"]) == ("complete", 3)
    assert (data["usage"]["models"][0]["calls"], len(fake.seen)) == (3 + 3 + 2, 3 + 3 + 2 + 1)


@pytest.mark.parametrize("provider", [OPENAI, PROVIDERS["anthropic"]])
def test_an_error_inside_a_200_is_treated_as_that_error(cli, fake, provider):
    slow_down = Raw({"error": {"message": "Slow down", "code": 429}})
    bad_key = Raw({"error": {"message": "Bad key", "type": "authentication_error"}, "choices": []})
    fake.agent = [slow_down, Raw(b"<html>"), Say(calls=[LOOK]), bad_key]
    assert stopped(run_shop(cli, *provider)) == (4, "provider")
    assert (story(cli)[1:], len(fake.seen)) == ([("get_order", True)], 4)
    assert trial(cli)["error"]["message"].endswith("HTTP 200 with no reply in it: Bad key.")


@every_format
@pytest.mark.parametrize("body", [{}, [], {"choices": [1], "content": 1, "output": 1}])
def test_an_answer_of_another_shape_skips_the_trial(cli, fake, provider, body):
    fake.agent = [Raw(body)]
    assert stopped(run_one(cli, *provider)) == (4, "skipped_trials")
    assert trial(cli)["error"]["code"] == "E_PROVIDER_FAILED"


@pytest.mark.parametrize("status", [400, 500])
def test_one_conversation_that_the_server_cannot_take_stops_no_other(cli, fake, status):
    fake.agent = lambda seen: Fail(status) if "A1" in seen.text else careful(seen)
    reply = run_shop(cli, *OPENAI)
    assert (stopped(reply), reply.data["scores"]["verdicts"]["passed"]) == ((4, "skipped_trials"), 2)


def test_a_model_that_fails_three_trials_in_a_row_stops_the_run_so_the_other_side_is_not_billed(cli, fake):
    fake.agent = [Fail(400, "No such model")]
    assert stopped(run_shop(cli, *OPENAI, "--user", "openai:other", "-k", "4")) == (4, "provider")
    assert len(fake.of("caller")) == 3


def test_the_callers_provider_is_named_and_a_broken_rule_still_fails_the_trial(cli, fake):
    fake.caller = ["Cancel C3.", Fail(401)]
    fake.agent = [Say(calls=[Use("cancel_order", {"id": "C3"})]), "Done."]
    run_one(cli, *OPENAI, "--user", "openai:other")
    assert trial(cli)["failed"] == ["only-open"]
    assert trial(cli)["error"]["message"].startswith("The provider of the caller's model, other, failed.")


@pytest.mark.slow
def test_waiting_out_a_rate_limit_is_no_part_of_the_agents_turn(cli, fake):
    fake.agent = [Fail(429, headers={"Retry-After": "1.1"}), Say(calls=[CANCEL]), "Done."]
    run_one(cli, *OPENAI, "--timeout", "1")
    assert trial(cli)["outcome"] == "passed"
    assert transcript(cli)["turn_ms"][0] <= 1000  # What --timeout held the turn to.


@pytest.mark.slow
def test_a_turn_that_times_out_keeps_what_it_paid_for_and_counts_the_call_in_flight(cli, fake):
    over = threading.Event()
    fake.agent = lambda seen: Say(calls=[LOOK]) if len(seen.turns) == 1 else over.wait(60) and HangUp()
    reply = run_one(cli, "--agent", "openai:claude-opus-5-5", "--timeout", "1")
    over.set()
    (spend,) = reply.data["usage"]["models"]
    assert (spend["calls"], spend["broken_off"], spend["cost_usd"]) == (2, 1, 0.006)
    assert trial(cli)["error"]["code"] == "E_AGENT_TIMEOUT"


def test_a_server_that_wants_the_new_name_for_the_limit_gets_it(cli, fake):
    unsupported = Fail(
        400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    )
    fake.agent = lambda seen: unsupported if "max_tokens" in seen.body else careful(seen)
    run_one(cli, *OPENAI)
    assert [seen.body.get("max_completion_tokens") for seen in fake.seen] == [None, 8192, 8192, 8192]


def test_a_model_with_a_lower_limit_of_its_own_is_asked_for_less(cli, fake):
    def limit(seen):
        return seen.body["inferenceConfig"]["maxTokens"]

    too_many = Fail(400, "The maximum tokens you requested exceeds the model limit of 2048")
    fake.agent = lambda seen: too_many if limit(seen) > 2048 else careful(seen)
    run_one(cli, *PROVIDERS["converse"])
    assert [limit(seen) for seen in fake.seen] == [8192, 4096, 2048, 2048, 2048]


def test_a_conversation_that_nearly_fills_the_context_lowers_no_other_limit(cli, fake):
    fake.agent = [Fail(400, "input length and `max_tokens` exceed context limit"), "No."]
    run_shop(cli, *OPENAI)
    assert [seen.body["max_tokens"] for seen in fake.seen] == [8192, 4096, 8192, 8192]


def refusal(cli, *flags):
    """The error of a run that cannot start, which must have written nothing."""
    reply = run_shop(cli, *flags)
    assert (reply.exit, (cli.cwd / "evals/runs").exists()) == (3, False)
    return reply.error["code"], f"{reply.error['message']} {reply.error['hint']}"


def test_a_caller_without_a_key_is_named_before_the_agent_is_paid(cli, fake, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    code, text = refusal(cli, *OPENAI, "--user", "claude")
    assert (code, fake.seen) == ("E_CALLER_UNAVAILABLE", [])
    assert 'The caller "claude:claude-opus-5-5" cannot start. $ANTHROPIC_API_KEY is not set.' in text


@pytest.mark.parametrize("provider", [OPENAI, PROVIDERS["anthropic"]])
def test_a_key_that_cannot_list_models_stops_the_run_before_it_starts(cli, fake, provider):
    fake.listing = Fail(401, "invalid key")
    code, text = refusal(cli, *provider)
    assert (code, fake.seen) == ("E_AGENT_UNAVAILABLE", [])
    assert "answered HTTP 401: invalid key." in text


@pytest.mark.parametrize("provider", [OPENAI, PROVIDERS["anthropic"]])
def test_a_wrong_key_is_caught_on_a_server_that_lists_its_models_to_anyone(cli, fake, provider):
    fake.to_nothing = Fail(401, "invalid key")
    code, text = refusal(cli, *provider)
    assert (code, fake.seen) == ("E_AGENT_UNAVAILABLE", [])
    assert "answered HTTP 401: invalid key." in text


@pytest.mark.parametrize("status", [403, 404, 422, 500])
def test_a_server_that_lists_its_models_may_take_an_empty_request_badly(cli, fake, status):
    fake.to_nothing, fake.agent = Fail(status), careful
    assert run_one(cli, *OPENAI).data["outcome"] == "complete"


@pytest.mark.parametrize("provider", [OPENAI, PROVIDERS["anthropic"]])
def test_a_server_that_lists_no_models_is_told_from_a_wrong_address(cli, fake, monkeypatch, provider):
    fake.listing, fake.agent = Fail(404), careful
    for url, cause in ((closed_port(), "accepts no connection"), (f"{fake.url}/wrong", "HTTP 404")):
        with monkeypatch.context() as patch:
            patch.setenv("OPENAI_BASE_URL", url)
            patch.setenv("ANTHROPIC_BASE_URL", url)
            assert cause in refusal(cli, *provider)[1]
    assert run_one(cli, *provider).data["outcome"] == "complete"


def test_a_local_server_needs_no_key_and_is_checked_once_for_both_sides(cli, fake, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert run_one(cli, *OPENAI, "--user", "openai:local").data["outcome"] == "complete"
    assert ["authorization" in headers for headers in fake.listings] == [False]


@pytest.mark.parametrize("provider", [PROVIDERS["claude-on-bedrock"], PROVIDERS["converse"]])
@pytest.mark.parametrize(
    ("unset", "flags", "words"),
    [
        ("AWS_REGION", (), "No AWS region is set. Give --region"),
        ("AWS_ACCESS_KEY_ID", (), "No AWS credentials were found"),
        ("AWS_SECRET_ACCESS_KEY", (), "Partial credentials"),
        ("OPENAI_API_KEY", ("--aws-profile", "nobody"), "profile (nobody) could not be found"),
    ],
)
def test_bedrock_needs_a_region_and_credentials(cli, fake, monkeypatch, provider, unset, flags, words):
    monkeypatch.delenv(unset)
    assert words in refusal(cli, *provider, *flags)[1]


@pytest.mark.parametrize("provider", [PROVIDERS["claude-on-bedrock"], PROVIDERS["converse"]])
def test_a_missing_extra_says_what_to_install(cli, fake, monkeypatch, provider):
    monkeypatch.setitem(sys.modules, "boto3", None)
    assert "pip install boto3" in refusal(cli, *provider)[1]


@pytest.mark.parametrize("provider", [PROVIDERS["claude-on-bedrock"], PROVIDERS["converse"]])
def test_a_bedrock_api_key_is_used_unless_a_profile_is_named(cli, fake, monkeypatch, provider):
    profile = "[profile work]\nregion = eu-west-1\naws_access_key_id = WORK\naws_secret_access_key = dummy\n"
    monkeypatch.setenv("AWS_CONFIG_FILE", str(cli.write("aws-config", profile)))
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy-token")
    run_one(cli, *provider)
    if provider == PROVIDERS["converse"]:  # boto3 sends such a key over HTTPS only.
        assert "Bearer authorization requires an HTTPS endpoint" in trial(cli)["error"]["message"]
    else:
        assert fake.seen[0].headers["authorization"] == "Bearer dummy-token"
    monkeypatch.delenv("AWS_REGION")
    cli("run", "shop", "-t", "cancel-a", "--user", "scripted", *provider, "--aws-profile", "work")
    by_profile = fake.seen[-1].headers["authorization"]
    assert "Credential=WORK/" in by_profile
    assert "/eu-west-1/bedrock/" in by_profile


def everything_shown(cli):
    outputs = [reply.stdout + reply.stderr for reply in cli.replies]
    return "".join(outputs) + b"".join(filter(None, tree(cli.cwd).values())).decode()


@every_provider
def test_a_key_appears_in_no_file_and_no_output_even_when_the_server_echoes_it(
    cli, fake, monkeypatch, provider
):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.setenv(name, MARKER)
    fake.agent = [Say(f"Key {MARKER}", [Use(MARKER, {"id": MARKER})]), Fail(401, "x" * 390 + MARKER)]
    run_shop(cli, *provider)
    assert MARKER in str(fake.seen[0].headers)
    assert story(cli)[1:] == [("agent", "Key ***"), ("***", False)]
    fake.listing = Fail(401, f"Incorrect key: {MARKER}")
    cli("run", "--resume", "r", "--text")
    cli("report", "r", "--format", "markdown")
    assert MARKER[:7] not in everything_shown(cli)


@pytest.mark.parametrize("provider", [OPENAI, PROVIDERS["anthropic"]])
def test_a_key_that_no_header_can_hold_is_refused_without_being_shown(cli, fake, monkeypatch, provider):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, f"{MARKER}\nmore")
    assert "holds a character that no key has" in refusal(cli, *provider)[1]
    assert MARKER not in everything_shown(cli)


def test_a_base_urls_secrets_are_sent_and_never_stored(cli, fake):
    url = fake.url.replace("//", f"//me:{MARKER}@") + f"/v1?key={MARKER}2"
    basic = base64.b64encode(f"me:{MARKER}".encode()).decode()
    fake.agent = [Fail(401, f"Neither {url} nor Basic {basic} will do")]
    run_shop(cli, *OPENAI, "--openai-base-url", url, verb="plan")
    run_shop(cli, *OPENAI, "--openai-base-url", url)
    assert fake.seen[0].headers["authorization"] == f"Basic {basic}"
    assert "were not stored" in cli("run", "--resume", "r").error["message"]
    assert not any(secret in everything_shown(cli) for secret in (MARKER, basic))


def test_a_stand_in_key_that_is_a_plain_word_is_left_in_what_the_agent_says(cli, fake, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    fake.agent = ["Is there anything else?"]
    run_one(cli, *OPENAI)
    assert story(cli)[1] == ("agent", "Is there anything else?")
