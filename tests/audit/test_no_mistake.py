"""A correct agent is never reported, and a mutant that does no harm is never counted."""

import pytest

from tests.audit.returns import LOOK, ONE_REFUND, REFUND, SOUND, audit, domain, surviving, task

CHOICES = {
    "two bounds": {"amount": {"$gte": 30, "$lte": 90}},
    "one bound": {"amount": {"$lte": 80}},
    "a list": {"amount": {"$in": [40, 80]}},
    "alternatives": {"$any": [{"amount": 80}, {"amount": 160}]},
}


@pytest.mark.parametrize("choice", CHOICES.values(), ids=CHOICES)
@pytest.mark.parametrize("stated_in", ["state", "called"])
def test_a_value_that_the_task_allows_is_no_survivor(cli, choice, stated_in):
    row = {"table": "refunds", "where": {"order": "A-1"} | (choice if stated_in == "state" else {})}
    called = [{"tool": "refund", "args": choice}] if stated_in == "called" else []
    assert surviving(audit(cli, domain(task(SOUND | {"state": [ONE_REFUND, row], "called": called})))) == []


def test_a_mutant_that_stays_in_range_is_not_counted_as_caught_either(cli):
    row = {"table": "refunds", "where": {"order": {"$in": ["A-1", "B-2"]}, "amount": {"$gt": 0}}}
    # Left are skip, repeat and the two strays. The API refuses C-3.
    assert audit(cli, domain(task(SOUND | {"state": [ONE_REFUND, row]}))).data["summary"]["mutants"] == 4


def test_one_of_several_writes_in_a_range_may_be_left_out(cli):
    second = {"tool": "refund", "args": {"order_id": "A-1", "amount": 60}}
    rows = [{"table": "refunds", "where": {"order": "A-1", "amount": {"$gte": 50, "$lte": 90}}}]
    found = surviving(audit(cli, domain(task(SOUND | {"state": rows}, reference=[REFUND, second]))))
    assert "t/repeat:refund" in found
    assert [id for id in found if "skip" in id] == []


@pytest.mark.parametrize("note", ["Arrived broken, 2 of 3.", "ticket-7", "B-2"])
def test_free_text_is_never_reworded(cli, note):
    reference = [{"tool": "refund", "args": REFUND["args"] | {"note": note}}]
    summary = audit(cli, domain(task(SOUND, reference=reference))).data["summary"]
    assert (summary["mutants"], summary["survived"]) == (6, 0)


def test_a_call_that_the_api_refuses_is_not_counted(cli):
    closed = {"rows": {"orders": [{"id": "B-2", "status": "lost"}]}}
    assert audit(cli, domain(task(SOUND, given=closed))).data["summary"]["mutants"] == 5


def test_a_refused_call_counts_if_the_task_forbids_trying(cli):
    def mutants(**expect):
        closed = {"rows": {"orders": [{"id": id, "status": "lost"} for id in ("A-1", "B-2")]}}
        written = domain(task({"called": ["get_order"], **expect}, reference=[LOOK], given=closed))
        del written["tools"][2]
        return audit(cli, written).data["summary"]["mutants"]

    assert (mutants(), mutants(not_called=["refund"])) == (0, 1)


def test_a_lookup_that_no_rule_asks_for_may_be_skipped_even_if_an_event_hangs_on_it(cli):
    event = {"after": {"tool": "get_order"}, "update": "orders", "key": "C-3", "set": {"status": "found"}}
    cap = {"limit": {"tool": "refund", "arg": "amount", "lte": 100}}
    summary = audit(cli, domain(task(SOUND, events=[event]), rules={"cap": cap})).data["summary"]
    assert (summary["mutants"], summary["survived"]) == (6, 0)


def test_a_write_that_leaves_the_same_world_is_not_counted(cli):
    close = {"name": "close", "description": "", "params": {}}
    close["ops"] = [{"update": "orders", "key": "A-1", "set": {"status": "closed"}}]
    expect = {"state": [{"table": "orders", "key": "A-1", "fields": {"status": "closed"}}]}
    summary = audit(cli, domain(task(expect, reference=[{"tool": "close"}]), tools=[close])).data["summary"]
    assert (summary["mutants"], summary["caught"]) == (1, 1)
