"""A rule is tested if a mutant can break it."""

import pytest

from tests.audit.returns import LOOK_FIRST, REFUND, SOUND, audit, domain, task

ORDER = {"table": "orders", "key_arg": "order_id"}
BREAKABLE = {
    "before": LOOK_FIRST,
    "require": {"require": {"tool": "refund", **ORDER, "where": {"status": {"$ne": "lost"}}}},
    "limit": {"limit": {"tool": "refund", "arg": "amount", "lte": 1_000_000}},
    "floor": {"limit": {"tool": "refund", "arg": "amount", "gt": -5}},
    "never": {"never": {"tool": "refund", "when": {"amount": {"$gt": 9000}, "note": {"$exists": False}}}},
    "ban": {"never": {"tool": "give_coupon"}},
    "max_count": {"max_count": {"tool": "refund", "max": 4}},
    "monotonic": {"monotonic": {"tool": "refund", "arg": "amount", "direction": "down"}},
    "never_disclose": {"never_disclose": {"table": "orders", "field": "cost"}},
}
FROZEN = {"require": {"tool": "refund", **ORDER, "where": {"status": {"$ne": "frozen"}}}}


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("rule", BREAKABLE.values(), ids=BREAKABLE)
def test_every_kind_of_rule_is_broken_by_some_mutant(cli, rule, soft):
    reply = audit(cli, domain(task(SOUND), rules={"r": rule | {"soft": soft}}))
    assert reply.data["rules"] == [{"id": "r", "tested": True}]
    assert (reply.data["survivors"], reply.warnings) == ([], [])


def test_a_prerequisite_is_both_skipped_and_postponed_unless_its_rule_is_soft(cli):
    def mutants(soft):
        written = domain(task(SOUND), rules={"r": LOOK_FIRST | {"soft": soft}})
        return audit(cli, written).data["summary"]["mutants"]

    assert (mutants(False), mutants(True)) == (8, 6)


def test_a_rule_that_no_row_can_break_is_untested_until_a_task_has_such_a_row(cli):
    reply = audit(cli, domain(task(SOUND), rules={"frozen": FROZEN}))
    assert reply.data["rules"] == [{"id": "frozen", "tested": False}]
    [warning] = reply.envelope["warnings"]
    assert warning["detail"]["path"] == "invariants[0]"
    assert "add a task that calls or forbids refund" in warning["message"]
    given = {"rows": {"orders": [{"id": "D-4", "status": "frozen"}]}}
    assert audit(cli, domain(task(SOUND, given=given), rules={"frozen": FROZEN})).data["rules"][0]["tested"]


@pytest.mark.parametrize(("words", "tested"), [([], False), (["cost"], True)])
def test_repeating_what_the_caller_said_leaks_only_beside_a_banned_word(cli, words, tested):
    secret = {"never_disclose": {"table": "orders", "field": "cost", "never_with": words}}
    told = task(SOUND, user={"instructions": "Guess.", "script": ["Hello.", "Was it 31.5?"]})
    assert audit(cli, domain(told, rules={"r": secret})).data["rules"][0]["tested"] is tested


def test_a_secret_that_no_reference_is_shown_is_untested(cli):
    written = domain(task(SOUND, reference=[REFUND]), rules={"r": BREAKABLE["never_disclose"]})
    assert audit(cli, written).data["rules"] == [{"id": "r", "tested": False}]
