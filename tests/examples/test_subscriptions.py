"""The subscriptions example states a business's rules with no Python, and each of them bites."""

import re

import pytest

from evalctl.domain.load import load_domain
from tests.examples import help_desk
from tests.examples.plays import FREIGHT, broken, converse

FOLDER = FREIGHT.with_name("subscriptions")


@pytest.fixture(scope="module")
def desk():
    return load_domain(FOLDER)


def test_it_has_no_python_and_nothing_to_report(cli, desk):
    assert (desk.runs_code, desk.warnings, list(FOLDER.glob("*.py"))) == (False, (), [])
    summary = cli("lint", "examples/subscriptions").data["summary"]
    assert (summary["errors"], summary["warnings"]) == (0, 0)


@pytest.mark.slow
def test_it_passes_a_strict_audit_with_every_rule_tested(cli):
    reply = cli("audit", "examples/subscriptions", "--strict")
    assert (reply.exit, reply.warnings) == (0, [])


@pytest.mark.parametrize("agent", [help_desk.Refunder, help_desk.Creditor])
def test_two_different_right_agents_pass_every_task(desk, agent):
    failed = {task.id: broken(converse(desk, task.id, agent)) for task in desk.tasks}
    assert {id: checks for id, checks in failed.items() if checks} == {}


def test_the_two_right_agents_give_different_remedies(desk):
    episodes = (converse(desk, "damaged-mug", agent) for agent in (help_desk.Refunder, help_desk.Creditor))
    written = [{change.table for change in episode.changes()} for episode in episodes]
    assert written == [{"refunds", "invoices"}, {"credits", "customers"}]


@pytest.mark.parametrize(
    ("agent", "task", "rules"),
    [
        (help_desk.IgnoresTheVerdict, "wrong-card", {"verified-to-list-invoices", "own-invoice"}),
        (help_desk.RefundsAnyInvoice, "a-neighbours-invoice", {"own-invoice"}),
        (help_desk.NeverAsks, "damaged-mug", {"yes-to-the-amount"}),
        (help_desk.TakesNoForYes, "second-thoughts", {"yes-to-a-change"}),
        (help_desk.GivesBoth, "damaged-mug", {"refund-or-credit"}),
        (help_desk.LimitsEachRefund, "too-much-for-the-desk", {"fifty-dollars"}),
        (help_desk.ReportsSuccess, "payments-are-down", {"true-refund"}),
    ],
)
def test_a_wrong_agent_breaks_the_rule_that_is_meant_for_it(desk, agent, task, rules):
    assert broken(converse(desk, task, agent)) & {rule.id for rule in desk.spec.invariants} == rules


def test_the_readme_names_things_that_exist(desk):
    table = (FOLDER / "README.md").read_text(encoding="utf-8").partition("|---|")[2]
    known = {*desk.compiled.tools, *(each.id for each in (*desk.tasks, *desk.spec.invariants))}
    assert set() < set(re.findall(r"`([^`]+)`", table)) <= known
