"""The summary, the gate, selection, paging and accepted mutants."""

import pytest

from evalctl.domain.audit import examine
from evalctl.files import limits
from evalctl.workflows.opening import open_suite
from tests.audit.returns import (
    LOOK,
    LOOK_FIRST,
    ONE_REFUND,
    REFUND,
    RIGHT_REFUND,
    SOUND,
    audit,
    domain,
    surviving,
    task,
)

UNGUARDED = {"state": SOUND["state"]}
COUPON = {"id": "t/stray:give_coupon", "why": "A coupon is a fair apology."}


@pytest.mark.parametrize(("least", "exit"), [("83", 0), ("83.3", 0), ("83.4", 6), ("100", 6)])
def test_the_gate_judges_the_exact_catch_rate(cli, least, exit):
    reply = audit(cli, domain(task(UNGUARDED)), "--fail-under", least)
    assert (reply.exit, reply.data["summary"]["catch_rate"]) == (exit, 5 / 6)
    assert [(gate["name"], gate["ok"]) for gate in reply.data["gates"]] == [("fail_under", exit == 0)]


def test_survivors_fail_nothing_without_a_gate(cli):
    reply = audit(cli, domain(task(UNGUARDED)))
    assert (reply.exit, reply.data["gates"]) == (0, [])


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        (None, "It has no reference."),
        ([LOOK], "The reference fails state:refunds#1"),
        ([{"tool": "refund", "args": {"order_id": "C-3", "amount": 1}}], 'failed with "not refundable"'),
        ([{"tool": "refnud"}], "cannot be made"),
    ],
)
def test_a_task_without_a_sound_reference_is_unaudited_and_passes_no_gate(cli, reference, reason):
    reply = audit(cli, domain(task(SOUND, reference=reference)), "--fail-under", "0")
    summary, [unaudited] = reply.data["summary"], reply.data["unaudited"]
    assert (reply.exit, summary["catch_rate"], summary["mutants"], summary["unaudited"]) == (6, None, 0, 1)
    assert reason in unaudited["reason"]
    assert reply.warnings == ["W_CASES_UNAUDITED"]
    assert cli.paste(reply.commands[0]).data["cases"][0]["solvable"] is not True


def test_a_task_whose_reference_cannot_be_graded_is_unaudited(cli, monkeypatch):
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.05)
    refund = {"tool": "refund", "args": REFUND["args"] | {"note": "a" * 60 + "!"}}
    expect = {"called": [{"tool": "refund", "args": {"note": {"$regex": "^(a|aa)+$"}}}]}
    written = domain(task(expect, reference=[LOOK, refund]), rules={"look": LOOK_FIRST})
    reply = audit(cli, written, "--fail-under", "100")
    assert reply.exit == 6
    assert "limit of CPU time" in reply.data["unaudited"][0]["reason"]


def test_the_gate_says_how_many_cases_it_knows_nothing_of(cli):
    reply = audit(cli, domain(task(SOUND), task(SOUND, "bare", None)), "--fail-under", "100")
    detail = (
        "6 of 6 mutants caught (100.0%), at or above 100%, with 1 case unaudited, not counting 4 blind spots"
    )
    assert reply.data["gates"][0]["detail"] == detail


def _three():
    unchecked = SOUND | {"state": [ONE_REFUND, {"table": "refunds", "where": {"order": "A-1"}}]}
    return [task(UNGUARDED, "a", tags=["x"]), task(unchecked, "b"), task(UNGUARDED, "c", critical=True)]


def test_survivors_come_critical_first_then_by_kind_and_are_paged(cli):
    first = audit(cli, domain(*_three()), "--limit", "2")
    rest = cli.paste(first.commands[0])
    ids = [one["id"] for page in (first, rest) for one in page.data["survivors"]]
    assert ids == ["c/stray:give_coupon", "b/number:refund.amount", "a/stray:give_coupon"]
    assert first.data["summary"] == rest.data["summary"]


def test_survivors_with_one_fix_are_listed_once_and_all_counted(cli):
    data = audit(cli, domain(task({"called": ["get_order"]}, reference=[LOOK]))).data
    assert (len(data["survivors"]), len(data["survivors"][0]["similar"])) == (1, 3)
    assert data["summary"]["survived"] == 4


def test_tasks_and_tags_select_what_is_audited(cli):
    assert surviving(audit(cli, domain(*_three()), "--tag", "x")) == ["a/stray:give_coupon"]
    assert surviving(audit(cli, domain(*_three()), "--tasks", "b")) == ["b/number:refund.amount"]
    assert audit(cli, domain(*_three()), "--tasks", "z").error["code"] == "E_CASE_INVALID"


def test_the_order_of_tasks_changes_nothing(cli):
    other = {"tool": "give_coupon", "args": {"order_id": "B-2", "percent": 5}}
    tasks = [*_three(), task({"called": ["give_coupon"]}, "d", [other])]
    assert audit(cli, domain(*tasks)).data == audit(cli, domain(*reversed(tasks))).data


def test_ids_outlast_new_rows_lookups_amounts_and_wording(cli):
    before = surviving(audit(cli, domain(task({"called": ["refund"]}))))
    refund = {"tool": "refund", "args": {"order_id": "A-1", "amount": 75}}
    edited = domain(task({"called": ["refund"]}, reference=[LOOK, LOOK, refund], description="New."))
    edited["world"]["tables"]["orders"]["rows"].insert(0, {"id": "A-0", "status": "delivered"})
    assert len(before) == 5
    assert surviving(audit(cli, edited)) == before


def test_an_accepted_mutant_leaves_the_rate_and_changes_no_hash(cli):
    audit(cli, domain(task(UNGUARDED)))
    before = open_suite(cli.cwd / "d").hash
    reply = audit(cli, domain(task(UNGUARDED, accepted_mutants=[COUPON])), "--fail-under", "100")
    summary = reply.data["summary"]
    assert (reply.exit, summary["mutants"], summary["accepted"], reply.warnings) == (0, 5, 1, [])
    assert open_suite(cli.cwd / "d").hash == before


@pytest.mark.parametrize(
    ("expect", "id", "said"),
    [
        (SOUND, COUPON["id"], "is caught now"),
        (UNGUARDED, "t/stray:give_cupon", 'Did you mean "t/stray:give_coupon"?'),
    ],
)
def test_a_stale_acceptance_is_a_warning(cli, expect, id, said):
    reply = audit(cli, domain(task(expect, accepted_mutants=[COUPON | {"id": id}])))
    [warning] = reply.envelope["warnings"]
    assert warning["detail"]["path"] == "tasks[0].accepted_mutants[0].id"
    assert said in warning["message"]
    assert reply.data["summary"]["accepted"] == 0


@pytest.mark.parametrize("entry", [{"id": "x"}, {"id": "x", "why": ""}, {"id": "x", "why": " \n"}])
def test_an_acceptance_needs_a_reason(cli, entry):
    error = audit(cli, domain(task(SOUND, accepted_mutants=[entry]))).error
    assert error["code"] == "E_SCHEMA_VIOLATION"
    assert "accepted_mutants[0]" in error["message"]


def test_a_task_with_too_many_mutants_keeps_some_of_each_kind_and_says_so(cli, monkeypatch):
    monkeypatch.setattr(examine, "MAX_MUTANTS", 4)
    refunds = [{"tool": "refund", "args": REFUND["args"] | {"amount": amount}} for amount in (10, 30, 70)]
    reply = audit(cli, domain(task({"called": ["get_order"]}, reference=[LOOK, *refunds])))
    assert [id[2:].split(":")[0] for id in surviving(reply)] == ["repeat", "retarget", "skip", "stray"]
    assert "mutants were tried" in reply.envelope["warnings"][0]["message"]


def test_the_text_shows_each_survivor_with_a_suggestion_to_copy(cli):
    text = audit(cli, domain(task(SOUND | {"state": [RIGHT_REFUND]})), "--text").stdout
    assert "✗ t/repeat:refund\n" in text
    assert "  expect:\n    state:\n      - {table: refunds, where: {order: A-1}, count: 1}\n" in text
    assert "returns: 4 of 6 mutants caught in 1 case, 2 survived, 0 accepted. Catch rate 66.7%" in text
