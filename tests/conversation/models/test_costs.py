"""Usage, prices, the plan's bound and `--max-cost`."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from tests.support.cli import wait_until
from tests.support.fake_models.answers import Fail, HangUp, Raw, Say
from tests.support.fake_models.shop import (
    CANCEL,
    LOOK,
    OPENAI,
    PROVIDERS,
    careful,
    every_format,
    run_one,
    run_shop,
    transcript,
    trial,
)
from tests.support.judged_shop import BRIEF, GATE, counts, run_judged, verdict
from tests.support.shop import SHOP, good_agent, set_up_shop

# At Opus's $4 and $20 a million, the fake's usual 1,000 tokens in and 100 out cost $0.006 a call.
PRICED = ("--agent", "openai:claude-opus-5-5")
RATES = {"input": 1000, "output": 10_000, "cacheRead": 100, "cacheWrite": 2000}


def billed_failure(tokens):
    """A generation that failed midway, at $0.004 for each thousand tokens."""
    usage = {"prompt_tokens": tokens, "completion_tokens": 0}
    return Raw({"error": {"message": "Upstream died.", "code": 502}, "usage": usage})


def prices(cli, table):
    return "--prices", cli.write("prices.json", json.dumps(table)).name


@every_format
def test_fresh_read_and_written_tokens_are_each_priced_once(cli, fake, provider):
    fake.agent = [Say("Hello.", usage=(7, 3, 100, 10))]
    table = dict.fromkeys(("claude-opus-5-5", "vendor.model-v1:0", "local"), RATES)
    usage = run_one(cli, *provider, *prices(cli, {"prices": table, "source": "a quote"})).data["usage"]
    (spend,) = usage["models"]
    kinds = ("input", "output", "cache_read", "cache_write")
    assert [spend[f"{kind}_tokens"] for kind in kinds] == [7, 3, 100, 10]
    assert usage["cost_usd"] == pytest.approx(0.007 + 0.03 + 0.01 + 0.02)
    assert transcript(cli)["usage"] == [spend]


def test_a_regrade_of_some_cases_has_the_usage_of_just_those(cli, fake):
    fake.agent = careful
    whole = run_shop(cli, "--agent", "claude").data["usage"]
    part = cli("regrade", "r", "--tasks", "shipped").data["usage"]
    assert [(u["models"][0]["calls"], u["cost_usd"]) for u in (whole, part)] == [(8, 0.048), (2, 0.012)]


def test_usage_is_kept_by_role_and_model(cli, fake):
    usage = run_one(cli, "--user", "claude", "--user-model", "claude-haiku-5-5").data["usage"]
    assert [(spend["role"], spend["model"], spend["cost_usd"]) for spend in usage["models"]] == [
        ("agent", "claude-opus-5-5", 0.006),
        ("caller", "claude-haiku-5-5", 0.00015),
    ]
    assert usage["cost_usd"] == 0.00615


def test_a_model_with_no_price_costs_null_and_cannot_be_capped(cli, fake):
    error = run_one(cli, *OPENAI, "--max-cost", "5").error
    assert (error["flag"], error["exit_code"], fake.seen) == ("--max-cost", 1, [])
    assert "local, has no price" in error["message"]
    assert run_one(cli, *OPENAI, verb="plan").data["cost"]["bound_usd"] is None
    assert run_one(cli, *OPENAI).data["usage"]["cost_usd"] is None


@pytest.mark.parametrize(
    "agent", ["claude:claude-opus-4-6", "openai:gpt-5.6", "openai:gpt-5.2-codex", "openai:o3"]
)
def test_a_cap_works_with_any_listed_model(cli, fake, agent):
    fake.agent = careful
    data = run_shop(cli, "--agent", agent, "--max-cost", "0.0001").data
    assert (data["incomplete_reason"], len(fake.seen)) == ("max_cost", 1)
    assert data["usage"]["cost_usd"] > 0.0001


def test_a_reply_that_counts_no_tokens_is_not_taken_for_free(cli, fake):
    fake.agent = [Raw({"choices": [{"message": {"content": "Hello."}}]})]
    assert run_one(cli, *PRICED).data["usage"]["cost_usd"] is None


@pytest.mark.slow
def test_a_prompt_that_a_guardrail_stopped_costs_nothing(cli, fake):
    fake.agent = [Say("Blocked.", stop="refusal", usage=(0, 0, 0, 0))]
    assert run_one(cli, "--agent", "bedrock:us.anthropic.claude-opus-5-5").data["usage"]["cost_usd"] == 0


def test_the_bound_is_worked_out_as_the_manual_says(cli, fake):
    (use,) = run_one(cli, *PRICED, verb="plan").data["cost"]["models"]
    run_one(cli, *PRICED)
    body = fake.seen[0].body
    tools = [tool["function"] for tool in body["tools"]]
    size = len(body["messages"][0]["content"]) + len(json.dumps(tools, separators=(",", ":")))
    ordinary = (size / 3 + 4000) * 4 + 8192 / 16 * 20
    dearest = (size + 1000) * 5 + 8192 * 20
    assert use["bound_usd_per_trial"] == pytest.approx(((2 * 20 + 4) * ordinary + dearest) / 10**6, rel=0.001)


def test_a_cap_stops_the_run_counts_earlier_attempts_and_can_be_raised(cli, fake):
    fake.agent = careful
    reply = run_shop(cli, *PRICED, "--max-cost", "0.03")
    assert (reply.exit, reply.data["incomplete_reason"]) == (4, "max_cost")
    assert (reply.data["usage"]["cost_usd"], len(fake.seen)) == (0.03, 5)
    assert (cli("run", "--resume", "r").data["incomplete_reason"], len(fake.seen)) == ("max_cost", 5)
    assert "--max-cost 0.06 " in reply.commands[0]
    data = cli.paste(reply.commands[0]).data
    assert (data["outcome"], data["usage"]["cost_usd"]) == ("complete", 0.048)


def test_a_new_price_reaches_only_the_calls_that_are_made_after_it(cli, fake):
    fake.agent = careful
    assert run_shop(cli, *PRICED, "--max-cost", "0.03").data["usage"]["cost_usd"] == 0.03
    free = prices(cli, {"claude-opus-5-5": {"input": 0, "output": 0}})
    data = cli("run", "--resume", "r", "--max-cost", "1", *free).data
    assert (data["outcome"], data["usage"]["cost_usd"], len(fake.seen)) == ("complete", 0.03, 8)
    assert cli("report", "r").data["usage"]["cost_usd"] == 0.03


def test_a_cap_is_harmless_when_nothing_can_cost(cli):
    reply = cli(*set_up_shop(cli), "--max-cost", "0.01")
    assert (reply.data["outcome"], reply.data["usage"]["cost_usd"], reply.stderr) == ("complete", 0, "")


def test_usage_that_an_agent_reports_is_priced_and_capped(cli):
    run = set_up_shop(cli, good_agent('self.session.record_usage("claude-sonnet-5-5", 1_000_000, 100_000)'))
    data = cli(*run, "--jobs", "1", "--max-cost", "4").data
    assert (data["incomplete_reason"], data["usage"]["cost_usd"]) == ("max_cost", 6)


def test_a_run_stopped_by_an_unknown_cost_goes_on_once_the_price_is_given(cli):
    run = set_up_shop(cli, good_agent('self.session.record_usage("mine", 1000)'))
    reply = cli(*run, "--jobs", "1", "--max-cost", "9", "--run-id", "r")
    assert (reply.data["incomplete_reason"], reply.data["usage"]["cost_usd"]) == ("max_cost", None)
    assert "Add --prices" in reply.envelope["commands"][0]["rationale"]
    data = cli.paste(" ".join([reply.commands[0], *prices(cli, {"mine": RATES})])).data
    assert (data["outcome"], data["usage"]["cost_usd"]) == ("complete", 3)


@pytest.mark.slow
def test_an_interrupted_trial_keeps_what_it_paid_for(cli, fake):
    over = threading.Event()
    fake.agent = lambda seen: Say(calls=[LOOK]) if len(seen.turns) == 1 else over.wait(60) and HangUp()
    cli.write("evals/suites/shop/domain.yaml", SHOP)
    child = cli.spawn("run", "shop", *PRICED, "--user", "scripted", "-t", "cancel-a", "--run-id", "r")
    wait_until(lambda: len(fake.seen) == 2)
    child.send_signal(signal.SIGINT)
    error = cli.finish(child).error
    over.set()
    fake.agent = careful
    (spend,) = cli.paste(error["resume_command"]).data["usage"]["models"]
    assert (spend["calls"], spend["broken_off"], spend["cost_usd"]) == (4, 1, 0.018)


def test_the_plan_line_comes_before_the_first_call(cli, fake):
    printed = []
    fake.agent = lambda seen: printed.append(sys.stderr.getvalue()) or "Hello."
    run_one(cli, *PRICED, "--max-cost", "2")
    assert printed[0].startswith("Plan: 1 trial; agent claude-opus-5-5 (openai), up to 96 calls; at most $")
    assert printed[0].endswith("; no call is made after $2.00.\n")


@pytest.mark.slow
def test_plan_needs_no_credentials_and_imports_no_sdk(cli, fake, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    cli.write("evals/suites/shop/domain.yaml", SHOP)
    flags = ["--provider", "bedrock", "--region", "eu-west-1", "--user", "bedrock:anthropic.claude-haiku-5-5"]
    program = (
        "import sys; from evalctl.cli.dispatch import dispatch; dispatch(sys.argv[1:], sys.stdout);"
        "sys.exit(sorted({'anthropic', 'boto3', 'botocore', 'httpx'} & set(sys.modules)) or None)"
    )
    began = datetime.now(UTC)
    done = subprocess.run(
        [sys.executable, "-c", program, "plan", "shop", "-k", "2", *flags], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    cost = json.loads(done.stdout)["data"]["cost"]
    assert [
        (use["model"], use["provider"], use["region"], use["max_calls_per_trial"]) for use in cost["models"]
    ] == [
        ("eu.anthropic.claude-opus-5-5", "bedrock", "eu-west-1", 96),
        ("anthropic.claude-haiku-5-5", "bedrock", "eu-west-1", 40),
    ]
    assert cost["bound_usd"] == pytest.approx(
        6 * sum(use["bound_usd_per_trial"] for use in cost["models"]), abs=1e-6
    )
    assert cost["prices_date"] in (f"{began:%Y-%m-%d}", f"{datetime.now(UTC):%Y-%m-%d}")
    assert fake.listings == []


@pytest.mark.slow
@pytest.mark.parametrize("words", [1, 2000], ids=["too-many-calls", "too-dear"])
def test_no_conversation_outspends_the_plan_even_at_one_token_a_byte(cli, fake, words):
    def dearest(calls):
        def answer(seen):
            written = len(json.dumps([seen.turns, seen.body.get("system"), seen.body.get("tools")]))
            return Say("abc " * words, calls, usage=(0, 4 * words + 20, 0, written))

        return answer

    fake.agent, fake.caller = dearest([LOOK]), dearest([])
    flags, domain = (*PROVIDERS["anthropic"], "--user", "claude"), SHOP + "max_turns: 2\n"
    planned = run_one(cli, *flags, domain=domain, verb="plan").data["cost"]
    usage = run_one(cli, *flags, domain=domain).data["usage"]
    assert trial(cli)["error"]["code"] == "E_AGENT_FAILED"
    assert "that one trial allows" in trial(cli)["error"]["message"]
    assert planned["bound_usd"] / 10 < usage["cost_usd"] <= planned["bound_usd"]
    for use, spend in zip(planned["models"], usage["models"], strict=True):
        assert spend["calls"] <= use["max_calls_per_trial"]
        assert spend["cost_usd"] <= use["bound_usd_per_trial"]


def test_a_conversation_of_ordinary_calls_has_room_for_every_turn(cli, fake):
    usage = (4000, 500, 0, 0)
    fake.caller = [Say("Go on.", usage=(4000, 250, 0, 0))]
    fake.agent = lambda seen: Say("Yes.", [LOOK] if seen.last == "Go on." else [], usage=usage)
    run_one(cli, *PRICED, "--user", PRICED[1])
    assert (transcript(cli)["ended_by"], len(fake.seen)) == ("max_turns", 60)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "--prices: there is no file at prices.json."),
        ("{", "prices.json:1: This is not JSON"),
        ("[]", "This must be a map"),
        ('{"m": {"input": 1}}', 'prices.json: m: The key "output" is required.'),
        ('{"prices": {"m": {"input": -1, "output": 1}}}', "prices.m.input: This must be 0 or more"),
        ('{"m": {"input": 1, "output": 1, "cache_read": 1}}', 'Did you mean "cacheRead"?'),
    ],
)
def test_a_bad_prices_file_is_refused_with_the_place_and_the_cause(cli, text, words):
    if text is not None:
        cli.write("prices.json", text)
    assert words in cli(*set_up_shop(cli), "--prices", "prices.json").error["message"]


def test_a_paid_transcript_is_flushed_before_its_marker_while_other_trials_go_on(cli, fake, monkeypatch):
    fake.agent, flushed = careful, []
    all_at_once = threading.Barrier(3, timeout=60)

    def fsync(descriptor):
        for file in cli.cwd.glob("evals/runs/r/cases/*/transcript.json"):
            if os.path.samestat(file.stat(), os.fstat(descriptor)):
                all_at_once.wait()
                flushed.append((file.parent.name, file.with_name("state.json").exists()))

    monkeypatch.setattr(os, "fsync", fsync)
    cli.write("evals/suites/shop/domain.yaml", SHOP)
    cli("run", "shop", "--run-id", "r", "--jobs", "3", "--user", "scripted", *OPENAI)
    assert sorted(flushed) == [("cancel-a", False), ("cancel-b", False), ("shipped", False)]


def flushing_journals(cli, monkeypatch, instead):
    """Every reply is flushed, and `instead` stands in for the flush of a journal."""

    def fsync(descriptor):
        for file in cli.cwd.glob("evals/runs/r/journals/*"):
            with suppress(FileNotFoundError):
                if os.path.samestat(file.stat(), os.fstat(descriptor)):
                    instead()

    monkeypatch.setattr("evalctl.runs.journal.WORTH_FLUSHING_SECONDS", 0)
    monkeypatch.setattr(os, "fsync", fsync)


def test_a_trial_goes_on_while_its_journal_is_flushed(cli, fake, monkeypatch):
    """The first flush, of the journal's header, ends only once the model has been called."""
    fake.agent, flushes = careful, []
    flushing_journals(cli, monkeypatch, lambda: flushes.append(wait_until(lambda: len(fake.seen) > 0)))
    assert run_one(cli).exit == 0
    assert flushes


def test_a_journal_that_cannot_be_flushed_stops_the_run(cli, fake, monkeypatch):
    def fail():
        raise OSError(errno.EIO, "The disk is gone")

    fake.agent = careful
    flushing_journals(cli, monkeypatch, fail)
    assert "The disk is gone" in run_one(cli).error["message"]


def test_no_retry_is_made_once_a_failed_try_has_reached_the_cap(cli, fake):
    fake.agent = [Say(calls=[LOOK]), billed_failure(25_000)]
    paused = run_one(cli, *PRICED, "--max-cost", "0.1")
    assert (paused.data["usage"]["cost_usd"], trial(cli)["error"]["code"]) == (0.106, "E_COST_CAP")
    fake.agent, fake.seen = careful, []

    resumed = cli.paste(paused.commands[0])

    assert (resumed.exit, len(fake.seen), resumed.data["scores"]["retried_trials"]) == (0, 2, 0)


def test_tries_that_the_provider_failed_take_nothing_from_the_agents_allowance(cli, fake):
    fake.agent = [billed_failure(500_000), Say(calls=[LOOK]), Say(calls=[CANCEL]), "Done."]
    reply = run_one(cli, *PRICED)
    assert (reply.exit, reply.data["usage"]["cost_usd"], trial(cli)["outcome"]) == (0, 2.018, "passed")


def test_tries_that_the_provider_failed_take_nothing_from_the_judges_allowance(cli, fake):
    fake.judge = [billed_failure(500_000), verdict("pass")]
    reply = run_judged(cli, "--judge", PRICED[1], "--tasks", "cancel-a", criteria=[GATE, BRIEF])
    assert (counts(reply.data, "polite"), counts(reply.data, "brief")) == ((1, 0, 0, 0, 0),) * 2


def test_the_plan_of_a_resume_offers_the_cap_and_the_gates_that_it_was_given(cli, fake):
    cli(*set_up_shop(cli), "--run-id", "base")
    fake.agent = [Fail(401)]
    run_shop(cli, *PRICED)
    changes = (
        "--max-cost",
        "1",
        "--fail-on-fail",
        "--baseline",
        "base",
        "--fail-on-regression",
        "--jobs",
        "3",
    )
    fake.agent = ["No."]

    resumed = cli.paste(cli("plan", "--resume", "r", *changes).commands[0])

    execution = cli.read_json("evals/runs/r/run.json")["execution"]
    assert (resumed.exit, execution["max_cost"], execution["jobs"]) == (6, 1, 3)
    assert [gate["name"] for gate in resumed.data["gates"]] == ["fail_on_fail", "regression"]


def test_the_plan_of_a_resume_raises_a_cap_that_is_used_up(cli, fake):
    fake.agent = careful
    run_one(cli, *PRICED, "--max-cost", "0.01")
    assert cli.paste(cli("plan", "--resume", "r").commands[0]).exit == 0
