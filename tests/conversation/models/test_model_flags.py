"""Naming models and providers, on a new run and on a stored one."""

import json

import pytest

import evalctl
from tests.support.cli import ACK
from tests.support.fake_models.answers import Fail
from tests.support.fake_models.server import FakeModels
from tests.support.fake_models.shop import OPENAI, careful, run_one
from tests.support.shop import SHOP

ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123"


def test_every_spelling_of_one_model_is_one_identity(cli, fake):
    run_one(cli)
    for flags in (("-a", "claude:claude-opus-5-5"), ("-m", "claude-opus-5-5"), ("--provider", "anthropic")):
        assert run_one(cli, *flags).data["existing"]
    for flags in (("-m", "claude-sonnet-5-5"), ("--provider", "bedrock"), ("-a", "openai:claude-opus-5-5")):
        assert run_one(cli, *flags).error["code"] == "E_RUN_CONFLICT"
    assert len(fake.seen) == 1


@pytest.mark.parametrize(
    ("flags", "at_fault"),
    [
        ("-a claude:claude-opus-5-5 -m claude-sonnet-5-5", "--model"),
        ("-a openai:local -m claude-opus-5-5", "--model"),
        ("-a noop -m claude-opus-5-5", "--model"),
        ("-m openai:local", "--model"),
        (f"-m {ARN}", "--model"),
        ("--user-model claude-haiku-5-5", "--user-model"),
        ("-a openai:", "--agent"),
        ("-a bedrock:../x", "--agent"),
        ("-a claude-opus-5-5", "--agent"),
        ("--user haiku", "--user"),
        ("-a openai:local --provider bedrock", "--provider"),
        ("--region us-east-1", "--region"),
        ("--provider bedrock --region localhost/x", "--region"),
        ("-a noop --aws-profile work", "--aws-profile"),
        ("--openai-base-url http://127.0.0.1:1/v1", "--openai-base-url"),
        ("-a openai:local --openai-base-url localhost:1", "--openai-base-url"),
        ("--openai-api responses", "--openai-api"),
        ("-a noop --max-tokens 100", "--max-tokens"),
        ("--max-tokens 0", "--max-tokens"),
        ("--user claude --user-base-url http://127.0.0.1:1/v1", "--user-base-url"),
        ("--user openai:x --user-base-url localhost:1", "--user-base-url"),
        ("--user openai:x --user-base-url http://[::1] --openai-base-url http://[::1]", "--openai-base-url"),
        ("--agent-header X:y", "--agent-header"),
    ],
)
def test_a_flag_that_does_not_fit_is_an_error(cli, fake, flags, at_fault):
    error = run_one(cli, *flags.split()).error
    assert (error["code"], error["flag"], fake.listings) == ("E_CASE_INVALID", at_fault, [])


def test_a_bare_model_name_is_corrected(cli, fake):
    assert run_one(cli, "-a", "claude-sonnet-5-5").error["did_you_mean"] == "claude:claude-sonnet-5-5"


@pytest.mark.parametrize(
    ("model", "sent", "cost"),
    [
        ("claude-opus-5-5", "eu.anthropic.claude-opus-5-5", 0.0066),
        ("global.anthropic.claude-opus-5-5", "global.anthropic.claude-opus-5-5", 0.006),
        (ARN, ARN, None),
    ],
)
def test_claude_on_bedrock_is_called_and_priced_by_its_id_there(cli, fake, model, sent, cost):
    usage = run_one(cli, "--provider", "bedrock", "--region", "eu-west-1", "-m", model).data["usage"]
    assert (fake.seen[0].model, usage["models"][0]["model"], usage["cost_usd"]) == (sent, sent, cost)


def test_resume_and_replay_inherit_models_provider_region_and_prices(cli, fake):
    cli.write("prices.json", json.dumps({"claude-sonnet-5-5": {"input": 1000, "output": 0}}))
    flags = "-m claude-sonnet-5-5 --provider bedrock --region eu-west-1 --prices prices.json"
    fake.agent = [Fail(401), "No."]
    run_one(cli, *flags.split())
    assert cli("run", "--resume", "r", "-m", "claude-opus-5-5").error["code"] == "E_RUN_CONFLICT"
    assert cli("run", "--resume", "r").data["usage"]["cost_usd"] == 1
    assert cli("replay", "--failed", "r").data["usage"]["cost_usd"] == 1
    assert [seen.model for seen in fake.seen] == ["eu.anthropic.claude-sonnet-5-5"] * 3


def test_a_replay_with_another_model_keeps_only_the_flags_that_still_fit(cli, fake):
    run_one(cli, "--provider", "bedrock", "--region", "eu-west-1")
    for flags in (("-m", "claude-sonnet-5-5"), ("--provider", "anthropic"), OPENAI):
        cli("replay", "--failed", "r", *flags)
    assert [seen.model for seen in fake.seen[1:]] == [
        "eu.anthropic.claude-sonnet-5-5",
        "claude-opus-5-5",
        "local",
    ]


@pytest.mark.parametrize("consent", ["flag", "variable", "acknowledgment"])
def test_a_stored_base_url_gets_the_key_only_with_the_invokers_word(cli, fake, monkeypatch, consent):
    url = f"{fake.url}/v1"
    fake.agent = [Fail(401)]
    run_one(cli, *OPENAI)
    with FakeModels() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        for command in (("run", "--resume", "r"), ("replay", "--failed", "r")):
            reply = cli(*command)
            assert (reply.exit, reply.error["flag"], len(fake.listings)) == (2, "--openai-base-url", 1)
        assert cli("plan", "--resume", "r").data["trials"]["will_run"] == 1
        fake.agent = careful
        if consent == "variable":
            monkeypatch.setenv("OPENAI_BASE_URL", url)
        flags = {"flag": ("--openai-base-url", url), "variable": (), "acknowledgment": (ACK,)}[consent]
        assert cli("run", "--resume", "r", *flags).data["outcome"] == "complete"


def test_the_python_api_runs_models(cli, fake):
    fake.agent = careful
    suite = cli.write("shop/domain.yaml", SHOP).parent
    results = evalctl.run(suite, model="claude-sonnet-5-5", user="scripted", max_cost=1, effort="low")
    assert (results.outcome, results.usage.cost_usd) == ("complete", 0.024)
    assert {seen.body["output_config"]["effort"] for seen in fake.seen} == {"low"}
    with pytest.raises(evalctl.EvalctlError, match="is no provider"):
        evalctl.run(suite, provider="vertex")


def test_trials_run_side_by_side_without_mixing_their_histories(cli, fake):
    fake.agent = careful
    cli.write("evals/suites/shop/domain.yaml", SHOP)
    data = cli("run", "shop", *OPENAI, "--user", "scripted", "-k", "8", "--jobs", "24").data
    assert (data["scores"]["pass_hat"]["8"], data["usage"]["models"][0]["calls"]) == (1, 64)


def test_the_live_demo_is_opus_against_haiku_and_exits_0_whatever_the_gates_say(cli, fake):
    reply = cli("demo", "--live", "--tasks", "book-by-lane")
    assert reply.stderr.startswith("Plan: 1 trial; agent claude-opus-5-5 (anthropic)")
    assert [(seen.role, seen.model) for seen in fake.seen] == [
        ("caller", "claude-haiku-5-5"),
        ("agent", "claude-opus-5-5"),
    ]
    assert (reply.exit, [run["scores"]["verdicts"]["failed"] for run in reply.data["runs"]]) == (0, [1])


def test_an_incomplete_live_demo_exits_4_and_resumes(cli, fake):
    flags = ("--user-model", "claude-sonnet-5-5", "--max-cost", "0.005", "--jobs", "1")
    reply = cli("demo", "--live", "--tasks", "book-by-lane", "-k", "2", *flags)
    assert (reply.exit, reply.data["runs"][0]["incomplete_reason"]) == (4, "max_cost")
    assert cli.paste(reply.commands[0]).data["outcome"] == "complete"
    assert {seen.model for seen in fake.of("caller")} == {"claude-sonnet-5-5"}


def test_the_live_demo_cannot_start_without_a_key_and_its_flags_need_live(cli, fake, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert (cli("demo", "--live").exit, list(cli.cwd.iterdir())) == (3, [])
    assert cli("demo", "-m", "claude-sonnet-5-5").error["flag"] == "--model"
