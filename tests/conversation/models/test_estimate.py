"""The estimate that `plan` takes from an earlier run."""

import json

from tests.support.fake_models.answers import Fail, Say
from tests.support.fake_models.shop import OPENAI, careful, run_one, run_shop
from tests.support.judged_shop import JUDGE, POLITE, with_criteria
from tests.support.shop import SHOP, good_agent, set_up_shop

# A call costs $0.006. `careful` makes three for each order that it cancels, and two for `shipped`.
PRICED = ("--agent", "openai:claude-opus-5-5")
PLAN = ("plan", "shop", "--user", "scripted")


def estimate(cli, *flags):
    return cli(*PLAN, *flags).data["cost"].get("estimate")


def test_each_case_is_estimated_by_what_it_cost_before(cli, fake):
    fake.agent = careful
    cli.write("evals/suites/shop/domain.yaml", SHOP)
    assert estimate(cli, *PRICED) is None
    run_shop(cli, *PRICED)
    assert estimate(cli, *PRICED, "-k", 5) == {"usd": 0.24, "run_id": "r", "trials": 3}
    assert estimate(cli, *PRICED, "--tasks", "shipped")["usd"] == 0.012
    shown = cli(*PLAN, *PRICED, "--text").stdout
    assert 'Estimate: about $0.0480, going by 3 trials of the run "r".' in shown


def test_a_new_case_costs_the_mean_and_a_trial_that_was_cut_short_is_left_out(cli, fake):
    fake.agent = lambda seen: Fail(401) if len(fake.seen) > 4 else careful(seen)
    run_shop(cli, *PRICED)
    assert estimate(cli, *PRICED) == {"usd": 0.054, "run_id": "r", "trials": 1}
    assert cli("plan", "--resume", "r").data["cost"]["estimate"]["usd"] == 0.036


def test_the_latest_like_run_counts_and_no_other(cli, fake):
    fake.agent = careful
    run_one(cli, *PRICED)
    fake.agent = [Say("No.")]
    for id, suite, agent in (
        ("later", "shop", PRICED[1]),
        ("m", "shop", "claude"),
        ("s", "other", PRICED[1]),
    ):
        cli.write(f"evals/suites/{suite}/domain.yaml", SHOP.replace("name: shop", f"name: {suite}"))
        cli("run", suite, "--agent", agent, "--user", "scripted", "--run-id", id)
    assert estimate(cli, *PRICED) == {"usd": 0.018, "run_id": "later", "trials": 3}
    assert estimate(cli, *PRICED, "--effort", "low") is None
    cli.write("evals/runs/later/run.json", "{")
    assert estimate(cli, *PRICED)["run_id"] == "r"


def test_a_later_run_of_fewer_cases_counts_only_for_those_cases(cli, fake):
    fake.agent = careful
    run_shop(cli, *PRICED)
    fake.agent = [Say("No.")]
    cli("run", *PLAN[1:], *PRICED, "--run-id", "stopped", "--jobs", "1", "--fail-on-fail", "--fail-fast")
    assert estimate(cli, *PRICED) == {"usd": 0.048, "run_id": "r", "trials": 3}
    assert estimate(cli, *PRICED, "--tasks", "cancel-a") == {"usd": 0.006, "run_id": "stopped", "trials": 1}


def test_the_estimate_is_at_todays_prices_and_an_unknown_cost_gives_none(cli, fake):
    fake.agent = careful
    run_shop(cli, *OPENAI)
    cli.write("prices.json", json.dumps({"local": {"input": 1000, "output": 0}}))
    assert (estimate(cli, *OPENAI), estimate(cli, *OPENAI, "--prices", "prices.json")["usd"]) == (None, 8)


def test_the_judge_is_in_the_estimate_only_if_it_would_be_asked(cli, fake):
    fake.agent = careful
    run_shop(cli, *PRICED, *JUDGE, domain=with_criteria(POLITE))
    assert [estimate(cli, *PRICED, *flags)["usd"] for flags in ((), JUDGE)] == [0.048, 0.066]


def test_what_an_agent_reports_is_estimated_although_its_code_was_edited(cli):
    run = set_up_shop(cli, good_agent('self.session.record_usage("claude-sonnet-5-5", 1_000_000)'))
    cli(*run)
    cli.write("agent.py", good_agent())
    assert estimate(cli, "--agent", "agent.py")["usd"] == 6
