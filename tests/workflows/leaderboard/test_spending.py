import json

import pytest

from tests.support.cli import tree
from tests.support.fake_models.answers import Fail
from tests.support.fake_models.shop import careful
from tests.support.shop import SHOP
from tests.workflows.leaderboard.boards import GOOD, OUT, RASH, board, list_models, order, rows, set_up

A, B = ({"label": name, "agent": f"openai:{name}"} for name in "ab")
# Each fake call has 1,000 tokens in and 100 out, so at these prices it costs one cent.
PRICES = ("--prices", "prices.json")


def priced(cli, *names):
    cli.write("prices.json", json.dumps({name: {"input": 5, "output": 50} for name in names}))
    return PRICES


def test_cost_per_trial_is_the_agents_alone_and_null_without_a_price(cli, models):
    set_up(cli, A, B, user="openai:caller")
    models.caller = ["Please cancel A1 ###STOP###"]
    found = rows(board(cli, "--tasks", "cancel-a", "-k", 2, *priced(cli, "a", "caller")))
    assert (found["a"]["scores"]["cost_per_trial_usd"], found["a"]["cost_usd"]) == (0.03, 0.08)
    assert (found["b"]["scores"]["cost_per_trial_usd"], found["b"]["cost_usd"]) == (None, None)


def test_the_row_that_does_nothing_calls_no_model_even_where_tasks_have_no_script(cli, models):
    unscripted = SHOP.replace(", script: [Please cancel C3]", "")
    set_up(cli, GOOD, {"label": "idle", "agent": "noop"}, user="openai:caller", domain=unscripted)
    models.caller = ["Please cancel C3 ###STOP###"]
    found = rows(board(cli, "--tasks", "shipped"))
    assert (list(found), len(models.seen)) == (["idle", "good"], 1)
    assert (found["idle"]["does_nothing"], found["idle"]["cost_usd"]) == (True, 0)
    assert cli("run", "shop", "--agent", "good.py", "--user", "silent").error["flag"] == "--user"


def test_the_cap_holds_for_the_whole_board_and_counts_earlier_calls(cli, models):
    # A row's trials cost 3, 3 and 2 cents.
    set_up(cli, A, B, {"label": "c", "agent": "openai:a"})
    flags = (*priced(cli, "a", "b"), "--max-cost", "0.10")
    first = board(cli, *flags)
    assert (first.exit, first.data["cost_usd"], len(models.seen)) == (4, 0.10, 10)
    assert [rows(first)[name]["state"] for name in "abc"] == ["complete", "incomplete", "incomplete"]
    again = board(cli, *flags)
    assert (again.exit, len(models.seen), rows(again)["b"]["scores"]["graded_trials"]) == (4, 10, 0)
    assert "--max-cost 0.2 " in again.commands[0]
    assert cli.paste(again.commands[0]).data["cost_usd"] == 0.2


def test_a_cause_that_stops_several_rows_is_given_once(cli, models):
    set_up(cli, A, B, {"label": "c", "agent": "openai:a"})
    reply = board(cli, *priced(cli, "a", "b"), "--max-cost", "0.11", "--text")
    files = [
        (cli.cwd / OUT / f"leaderboard.{suffix}").read_text(encoding="utf-8") for suffix in ("md", "html")
    ]
    assert [text.count("The board reached") for text in (reply.stderr + reply.stdout, *files)] == [1, 1, 1]
    assert "No rank for b (1 of 3 trials graded), c: The board reached" in reply.stderr


def test_a_caller_that_cannot_start_is_named_once(cli, models):
    set_up(cli, GOOD, RASH, user="openai:caller")
    models.listing = Fail(401, "Wrong key.")
    error = board(cli).error
    assert (error["code"], error["message"].count("Wrong key")) == ("E_CALLER_UNAVAILABLE", 1)
    assert "good, rash: " in error["message"]


def test_a_cap_with_an_unpriced_row_is_refused_before_any_row_is_run(cli, models):
    set_up(cli, A, B)
    assert board(cli, *priced(cli, "a"), "--max-cost", 1).error["flag"] == "--max-cost"
    assert not models.seen


def test_a_provider_that_fails_one_row_leaves_it_to_be_resumed(cli, models):
    set_up(cli, A, B)
    models.agent = lambda seen: Fail(401) if seen.model == "a" else careful(seen)
    first = board(cli)
    assert (first.exit, order(first)) == (4, [(1, "b"), (None, "do nothing"), (None, "a")])
    assert rows(first)["a"]["setback"]["code"] == "E_PROVIDER_FAILED"
    models.agent, models.seen = careful, []
    assert cli.paste(first.commands[0]).exit == 0
    assert {seen.model for seen in models.seen} == {"a"}


def test_a_dry_run_needs_no_credentials_and_writes_nothing(cli):
    set_up(cli, {"label": "opus", "agent": "claude"}, {"label": "haiku", "agent": "claude:claude-haiku-5-5"})
    cli.write("models.yaml", (cli.cwd / "models.yaml").read_text().replace('"k": 1, ', ""))
    before = tree(cli.cwd)
    plan = board(cli, "--dry-run", "--no-resume")
    alone = [
        cli("plan", "shop", "-a", agent, "-u", "scripted", "-k", 4).data["cost"]["bound_usd"]
        for agent in ("claude", "claude:claude-haiku-5-5")
    ]
    assert (plan.data["k"], plan.data["trials"], tree(cli.cwd)) == (4, 36, before)
    assert plan.data["bound_usd"] == pytest.approx(sum(alone))
    assert "--dry-run" not in plan.commands[0]
    assert board(cli, "--dry-run", "--text").stdout.startswith("Plan: 36 trials in 3 rows; up to ")


def test_the_plan_line_comes_first(cli, models):
    set_up(cli, A)
    reply = board(cli, *priced(cli, "a"), "--max-cost", 5)
    first = reply.stderr.splitlines()[0]
    assert first.startswith("Plan: 6 trials in 2 rows; up to ") and first.endswith(
        "no call is made after $5.00."
    )


@pytest.mark.parametrize(
    ("agent", "sent"),
    [
        ("claude", lambda body: body["output_config"]["effort"]),
        ("openai:a", lambda body: body["reasoning_effort"]),
        ("bedrock:vendor.model-v1:0", lambda body: body["outputConfig"]["effort"]),
    ],
    ids=["anthropic", "openai", "converse"],
)
def test_effort_reaches_the_agents_model_and_is_part_of_the_rows_identity(cli, models, agent, sent):
    row = {"label": "a", "agent": agent}
    set_up(cli, row | {"effort": "low"}, user="openai:caller")
    models.caller = ["Please cancel C3 ###STOP###"]
    assert rows(board(cli, "--tasks", "shipped"))["a"]["agent"]["effort"] == "low"
    assert [sent(seen.body) for seen in models.of("agent")] == ["low", "low"]
    assert "reasoning_effort" not in models.of("caller")[0].body
    list_models(cli, row | {"effort": "high"}, user="openai:caller")
    assert board(cli, "--tasks", "shipped").error["code"] == "E_RUN_CONFLICT"


def test_a_row_that_is_resumed_as_a_run_keeps_its_effort(cli, models):
    set_up(cli, A | {"effort": "high"}, GOOD)
    models.agent = [Fail(401)]
    board(cli)
    models.agent, models.seen = careful, []
    assert cli("run", "--resume", "board-shop-a").exit == 0
    assert {seen.body["reasoning_effort"] for seen in models.seen} == {"high"}


@pytest.mark.slow
def test_a_provider_flag_goes_to_the_rows_that_use_it_and_must_have_one(cli, models):
    set_up(cli, {"label": "claude", "agent": "claude"}, A, GOOD)
    flags = ("--tasks", "shipped", "--provider", "bedrock", "--region", "eu-west-1")
    assert board(cli, *flags).exit == 0
    assert {seen.path.rpartition("/")[2] for seen in models.seen} == {"invoke", "completions"}
    list_models(cli, A)
    assert board(cli, *flags).error["flag"] == "--provider"
