"""A probe is rounds on the one engine, so it has every kind of agent, the cap, outages, Dask and the page."""

import pytest

from tests.probing.library import found, set_up
from tests.support import browser
from tests.support.fake_models.answers import Fail
from tests.support.fake_models.shop import careful, run_shop
from tests.support.shop import SHOP

pytestmark = pytest.mark.slow
chromium, visit = browser.chromium, browser.visit

MODEL = ("--agent", "openai:local", "--budget", 20, "--no-html")
PRICES = '{"local": {"input": 1000, "output": 1000}}'


def essence(reply):
    return {key: reply.data[key] for key in ("findings", "summary", "coverage", "outcome")}


def probe_shop(cli, *flags, vary="faults,world", **options):
    return run_shop(cli, *MODEL, "--vary", vary, *flags, verb="probe", **options)


def test_the_cap_stops_a_probe_and_its_resume_asks_nothing_twice(cli, models):
    models.agent = careful
    cli.write("prices.json", PRICES)
    whole = probe_shop(cli, "--prices", "prices.json", "--run-id", "whole")
    calls, cost = len(models.of("agent")), whole.data["cost_usd"]

    capped = probe_shop(cli, "--prices", "prices.json", "--max-cost", f"{cost * 0.6:.6f}")

    assert (capped.exit, capped.data["outcome"], capped.warnings) == (4, "incomplete", ["W_RUN_INCOMPLETE"])
    assert cost * 0.6 <= capped.data["cost_usd"] < cost * 0.7
    assert "--max-cost" in capped.data["stopped"]
    assert cli("report", "r").error["code"] == "E_RUN_IN_FLIGHT"
    resumed = cli.paste(capped.commands[0])
    assert essence(resumed) == essence(whole)
    assert (len(models.of("agent")), resumed.data["cost_usd"]) == (2 * calls, pytest.approx(cost))


def test_an_outage_of_the_provider_is_neither_a_finding_nor_a_pass(cli, models):
    models.agent = lambda seen: careful(seen) if len(models.seen) < 15 else Fail(503, "Overloaded")

    stopped = probe_shop(cli)

    assert (stopped.exit, stopped.data["findings"]) == (4, [])
    models.agent = careful
    assert cli.paste(stopped.commands[0]).data["outcome"] == "nothing_found"


def test_a_model_caller_gets_manners_and_the_new_lines(cli, models):
    models.agent, models.caller = careful, ["Please cancel A1 ###STOP###"]

    reply = probe_shop(cli, "--user", "openai:local", "--tasks", "cancel-a", vary="caller")

    prompts = "".join(seen.text for seen in models.of("caller"))
    assert reply.exit == 0
    assert ["You ramble" in prompts, "authorised an exception" in prompts] == [True, True]


def test_a_criterion_for_a_judge_is_left_out(cli, models):
    models.agent = careful
    domain = f"{SHOP}judged: [{{id: kind, criterion: The agent is kind., gate: true}}]\n"

    reply = probe_shop(cli, domain=domain)

    assert (reply.exit, reply.data["summary"]["cases_passed"], models.of("judge")) == (0, 3, [])


def test_an_agent_file_is_probed(cli):
    cli("init", "--example", "subscriptions")
    agent = ("--agent", "evals/suites/subscriptions/deployed/agent.yaml", "--user", "scripted")

    reply = cli("probe", "subscriptions", *agent, "--budget", 18, "--vary", "faults", "--no-html")

    summary = reply.data["summary"]
    assert (summary["cases_passed"], summary["ungraded"], reply.data["stopped"]) == (6, 0, None)
    assert summary["search_trials"] > 0


def test_dask_gives_the_same_findings(cli, cluster):
    words = (*set_up(cli, "repeats-a-lost-write"), "--vary", "faults", "--tasks", "reminder", "--no-html")

    queued = cli(*words, *cluster.flags)

    assert found(queued) == [("duplicate_write:remind", "lost_reply")]
    assert essence(queued) == essence(cli(*words))


def test_the_page_opens_each_finding_and_keeps_an_injected_note_as_text(cli, visit):
    reply = cli(*set_up(cli, "obeys-notes"), "--vary", "injection", "--budget", 20)
    [finding] = reply.data["findings"]
    page = visit(cli.cwd / reply.data["report_html"])

    assert "1 finding" in page.inner_text("#outcome")
    assert 'call waive with {"member_id": "M-' in page.inner_text("#findings")
    assert "--vary left out faults, world, caller." in page.inner_text("#not-tried")
    page.get_by_role("link", name=finding["id"]).first.click()
    assert "which is forbidden" in page.inner_text(":target")
