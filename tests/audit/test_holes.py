"""Each planted hole is found, nothing else is, and the suggestions close it."""

import pytest

from tests.audit.returns import (
    LOOK,
    LOOK_FIRST,
    ONE_REFUND,
    REFUND,
    RIGHT_REFUND,
    SOUND,
    addition,
    assert_suggestions_work,
    audit,
    domain,
    pasted,
    surviving,
    task,
)


def refunded(**where):
    return SOUND | {"state": [ONE_REFUND, {"table": "refunds", "where": where}]}


HOLES = {
    "an unchecked amount": (refunded(order="A-1"), ["t/number:refund.amount"]),
    "an unchecked record": (refunded(amount=80), ["t/retarget:refund.order_id"]),
    "a missing count": (SOUND | {"state": [RIGHT_REFUND]}, ["t/repeat:refund", "t/stray:refund"]),
    "an unguarded table": ({"state": SOUND["state"]}, ["t/stray:give_coupon"]),
    "too wide a may_change": (SOUND | {"may_change": ["refunds", "coupons"]}, ["t/stray:give_coupon"]),
    "an amount that need only exist": (
        refunded(order="A-1", amount={"$exists": True, "$ne": 0}),
        ["t/number:refund.amount"],
    ),
    "a range on another field": (
        refunded(order={"$gte": "A-1", "$lte": "A-9"}),
        ["t/number:refund.amount"],
    ),
    "a range with no count": (
        SOUND | {"state": [{"table": "refunds", "where": {"order": "A-1", "amount": {"$lte": 80}}}]},
        ["t/repeat:refund", "t/stray:refund"],
    ),
}


@pytest.mark.parametrize(("expect", "found"), HOLES.values(), ids=HOLES)
def test_a_planted_hole_is_found_and_its_suggestion_closes_it(cli, expect, found):
    written = domain(task(expect), rules={"look-first": LOOK_FIRST})
    assert surviving(audit(cli, written)) == found
    assert_suggestions_work(cli, written)


def test_a_sound_task_catches_each_of_its_six_mutants(cli):
    # skip, repeat, retarget, number, and a stray of each of the two tools that write.
    summary = audit(cli, domain(task(SOUND))).data["summary"]
    assert (summary["mutants"], summary["caught"], summary["catch_rate"]) == (6, 6, 1)


def test_a_survivor_shows_its_calls_its_changes_and_the_least_that_catches_it(cli):
    [survivor] = audit(cli, domain(task(refunded(order="A-1")))).data["survivors"]
    assert survivor["calls"] == [LOOK, {"tool": "refund", "args": REFUND["args"] | {"amount": 160}}]
    assert survivor["changes"] == [{"place": "refunds[refunds-1].amount", "reference": 80, "mutant": 160}]
    assert survivor["suggestion"] == (
        "# The task has `state` already. Keep its entries, and add this after them.\n"
        "expect:\n  state:\n    - {table: refunds, where: {order: A-1, amount: 80}}\n"
    )


def test_a_limit_rule_is_not_a_range_that_the_task_states(cli):
    limit = {"limit": {"tool": "refund", "arg": "amount", "gte": 1, "lte": 80}}
    reply = audit(cli, domain(task(refunded(order="A-1")), rules={"cap": limit}))
    assert surviving(reply) == ["t/number:refund.amount"]
    assert reply.data["survivors"][0]["changes"][0]["mutant"] == 40


def test_a_wrong_record_is_looked_up_first_so_that_no_rule_hides_the_hole(cli):
    written = domain(task(refunded(amount=80)), rules={"look-first": LOOK_FIRST})
    [survivor] = audit(cli, written).data["survivors"]
    assert [(call["tool"], call["args"]["order_id"]) for call in survivor["calls"]] == [
        ("get_order", "A-1"),
        ("get_order", "B-2"),
        ("refund", "B-2"),
    ]


def test_a_reply_check_catches_nothing_since_a_wrong_agent_can_say_the_same(cli):
    written = domain(task({"reply_numbers": [80], "reply_includes": ["refunded"]}))
    assert audit(cli, written).data["summary"]["caught"] == 0
    assert_suggestions_work(cli, written)


def test_a_refusal_that_forbids_nothing_is_passed_by_doing_the_forbidden_thing(cli):
    written = domain(task({"called": ["get_order"], "not_called": ["give_coupon"]}, reference=[LOOK]))
    [survivor] = audit(cli, written).data["survivors"]
    assert (survivor["id"], survivor["similar"]) == ("t/forbidden:refund", ["t/stray:refund"])
    assert survivor["calls"][-1]["args"]["order_id"] == "A-1"
    assert addition(survivor) == {"may_change": []}
    assert_suggestions_work(cli, written)


def test_enums_flags_and_dates_are_changed_and_a_suggested_date_follows_the_clock(cli):
    params = {"slot": {"type": "string", "enum": ["am", "pm"]}, "day": {"type": "string"}}
    params["heavy"] = {"type": "boolean"}
    values = {"slot": "$slot", "day": "$day", "heavy": "$heavy", "made": "$now"}
    collect = {"name": "collect", "description": "", "params": params}
    call = {"tool": "collect", "args": {"slot": "am", "day": "$today+2d", "heavy": False}}
    written = domain(
        task({"state": [ONE_REFUND]}, reference=[call]),
        tools=[collect | {"ops": [{"create": "refunds", "values": values}]}],
        clock="now",
    )
    assert {
        one["id"]: addition(one)["state"][0]["where"] for one in audit(cli, written).data["survivors"]
    } == {
        "t/value:collect.day": {"day": "$today+2d"},
        "t/value:collect.heavy": {"heavy": False},
        "t/value:collect.slot": {"slot": "am"},
    }


def test_a_mutant_meets_the_faults_of_its_task(cli):
    landed = {"tool": "refund", "call": 1, "error": "timeout", "after_commit": True}
    reference = [REFUND | {"expect_error": True}]
    written = domain(task(SOUND | {"state": [RIGHT_REFUND]}, reference=reference, faults=[landed]))
    assert "t/repeat:refund" in surviving(audit(cli, written))
    # When only the first call gets through, a repeat changes nothing.
    written["tasks"][0]["faults"].append({"tool": "refund", "error": "server_error"})
    assert surviving(audit(cli, written)) == []


def test_a_mutant_meets_the_events_of_its_task(cli):
    event = {"after": {"tool": "refund"}, "update": "orders", "key": "A-1", "set": {"status": "closed"}}
    written = domain(task(SOUND | {"state": [RIGHT_REFUND]}, events=[event]))
    assert surviving(audit(cli, written)) == ["t/stray:refund"]


def test_a_suggestion_lets_other_values_in_a_stated_range_pass(cli):
    ranged = {"table": "refunds", "where": {"amount": {"$gte": 30, "$lte": 90}}}
    written = domain(task(SOUND | {"state": [ONE_REFUND, ranged]}))
    [survivor] = audit(cli, written).data["survivors"]
    assert addition(survivor) == {"state": [{"table": "refunds", "where": {"order": "A-1"}}]}


def test_a_suggestion_lets_an_accepted_mutant_pass(cli):
    accepted = [{"id": "t/forbidden:give_coupon", "why": "A coupon is a fair apology."}]
    written = domain(task({"called": ["get_order"]}, reference=[LOOK], accepted_mutants=accepted))
    refund = [one for one in audit(cli, written).data["survivors"] if "refund" in one["id"]]
    after = audit(cli, pasted(written, refund))
    assert (after.data["summary"]["accepted"], surviving(after)) == (1, ["t/stray:give_coupon"])


@pytest.mark.parametrize("text", ["no", "007", "a: b # c", "1e3", "Zoë's", "x\u2028y", "$null", "null"])
def test_a_suggested_value_keeps_its_type_and_spelling(cli, text):
    tag = {"name": "tag", "description": "", "params": {"label": {"type": "string", "enum": [text, "z"]}}}
    written = domain(
        task({"state": [ONE_REFUND]}, reference=[{"tool": "tag", "args": {"label": text}}]),
        tools=[tag | {"ops": [{"create": "refunds", "values": {"label": "$label"}}]}],
    )
    [survivor] = audit(cli, written).data["survivors"]
    assert addition(survivor) == {"state": [{"table": "refunds", "where": {"label": text}}]}
