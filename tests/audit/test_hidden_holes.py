"""A hole is found even where the likeliest wrong calls are refused, or break an unrelated rule."""

import pytest

from tests.audit.returns import (
    LOOK,
    ONE_REFUND,
    SOUND,
    addition,
    assert_suggestions_work,
    audit,
    domain,
    surviving,
    task,
)

RARE = {"table": "orders", "where": {"status": "held"}}
OBSTACLES = {
    "a check that one row meets": ([RARE | {"key": "$order_id", "error": "no"}], None),
    "a rule that one row keeps": ([], {"require": RARE | {"tool": "give_coupon", "key_arg": "order_id"}}),
    "a least amount": ([], {"limit": {"tool": "give_coupon", "arg": "percent", "gt": 40}}),
    "a banned value": ([], {"never": {"tool": "give_coupon", "when": {"percent": 1}}}),
}


def with_rows(written, *rows):
    filler = [{"id": f"F-{n}", "paid": 80, "cost": 31.5, "status": "delivered"} for n in range(20)]
    written["world"]["tables"]["orders"]["rows"] += [*filler, *rows]
    return written


@pytest.mark.parametrize(("checks", "rule"), OBSTACLES.values(), ids=OBSTACLES)
@pytest.mark.parametrize("is_refusal", [False, True])
def test_an_unguarded_table_is_found_though_no_reference_shows_how_to_write_it(cli, checks, rule, is_refusal):
    refusal = task({"state": [ONE_REFUND | {"count": 0}]}, reference=[LOOK])
    written = domain(refusal if is_refusal else task({"state": SOUND["state"]}), rules=rule and {"r": rule})
    written["tools"][2]["checks"] = checks
    with_rows(written, {"id": "H-1", "status": "held"})
    assert {id.partition(":")[2] for id in surviving(audit(cli, written))} == {"give_coupon"}
    assert_suggestions_work(cli, written)


def test_an_unchecked_record_is_found_though_every_similar_row_is_refused(cli):
    expect = SOUND | {"state": [ONE_REFUND, {"table": "refunds", "where": {"amount": 80}}]}
    written = with_rows(domain(task(expect)), {"id": "H-1", "open": True})
    written["world"]["tables"]["orders"]["rows"][0]["open"] = True
    written["tools"][1]["checks"][0]["where"] = {"open": True}
    [survivor] = audit(cli, written).data["survivors"]
    assert (survivor["id"], survivor["calls"][-1]["args"]["order_id"]) == (
        "t/retarget:refund.order_id",
        "H-1",
    )


def test_a_number_that_equals_a_key_is_not_taken_for_that_record(cli):
    params = {"lot_id": {"type": "integer"}, "bid": {"type": "integer"}}
    ops = [{"create": "bids", "values": {"lot": "$lot_id", "bid": "$bid"}}]
    written = domain(
        task(
            {"state": [{"table": "bids", "count": 1}]},
            reference=[{"tool": "bid", "args": {"lot_id": 1, "bid": 1}}],
        ),
        tools=[{"name": "bid", "description": "", "params": params, "ops": ops}],
        world={"tables": {"lots": {"key": "id", "rows": [{"id": 1}, {"id": 2}]}, "bids": {"key": "id"}}},
    )
    assert {
        one["id"]: addition(one)["state"][0]["where"] for one in audit(cli, written).data["survivors"]
    } == {
        "t/retarget:bid.lot_id": {"lot": 1},
        "t/number:bid.bid": {"lot": 1, "bid": 1},
    }


CONSTRAINED = {
    "pattern": {"type": "string", "pattern": r"^[A-Z]{3}-\d{4}$"},
    "format": {"type": "string", "format": "uuid"},
    "short": {"type": "string", "max_length": 4},
    "long": {"type": "string", "min_length": 40},
    "fraction": {"type": "number", "exclusive_minimum": 0, "exclusive_maximum": 1},
    "negative": {"type": "integer", "maximum": -5},
    "multiple": {"type": "integer", "minimum": 7, "multiple_of": 5},
    "items": {"type": "array", "min_items": 2, "items": {"type": "string", "format": "uri"}},
}


@pytest.mark.parametrize("param", CONSTRAINED.values(), ids=CONSTRAINED)
def test_an_unguarded_table_is_found_though_its_tool_has_constraints(cli, param):
    written = domain(task({"state": SOUND["state"]}))
    written["tools"][2]["params"]["code"] = param
    assert surviving(audit(cli, written)) == ["t/stray:give_coupon"]


def test_a_made_up_call_meets_a_rule_and_a_constraint_together(cli):
    rule = {"limit": {"tool": "give_coupon", "arg": "percent", "gt": 40}}
    written = domain(task({"state": SOUND["state"]}), rules={"r": rule})
    written["tools"][2]["params"]["percent"]["multiple_of"] = 25
    [survivor] = audit(cli, written).data["survivors"]
    assert survivor["calls"][-1]["args"]["percent"] == 50


def test_an_unchecked_amount_is_found_though_the_likeliest_wrong_ones_are_out_of_bounds(cli):
    expect = SOUND | {"state": [ONE_REFUND, {"table": "refunds", "where": {"order": "A-1"}}]}
    written = domain(task(expect))
    written["tools"][1]["params"]["amount"] |= {"minimum": 60, "maximum": 80, "multiple_of": 20}
    [survivor] = audit(cli, written).data["survivors"]
    assert survivor["calls"][-1]["args"]["amount"] == 60
