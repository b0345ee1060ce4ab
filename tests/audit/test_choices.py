"""The audit of a task that has more than one right outcome."""

import pytest

from tests.audit.returns import LOOK, ONE_REFUND, REFUND, SOUND, audit, domain, surviving, task

COUPON = {"tool": "give_coupon", "args": {"order_id": "A-1", "percent": 5}}
A_COUPON = {"state": [{"table": "coupons", "where": {"order": "A-1"}}]}


def refund_of(amount):
    return {"state": [{"table": "refunds", "where": {"order": "A-1", "amount": amount}}]}


def still_passes(cli, *calls):
    """Whether the domain, as it now is, passes an agent that makes these calls."""
    made = "".join(f"        self.session.call({call['tool']!r}, {call['args']!r})\n" for call in calls)
    agent = "class Agent:\n    def __init__(self, session):\n        self.session = session\n"
    cli.write("agent.py", f"{agent}    def reply(self, message):\n{made}        return 'Done.'\n")
    return cli("run", "d", "--agent", "agent.py", "--user", "scripted", "--fail-under", "100").exit == 0


def apply(cli, only, **changes):
    only["user"]["script"] = ["Please help with A-1."]
    unasked = [{"id": f"*/unasked:{tool}", "why": "Asked for."} for tool in ("refund", "give_coupon")]
    return audit(cli, domain(only, accepted_mutants=unasked, **changes), "--apply")


@pytest.mark.parametrize(
    ("alternatives", "survives"),
    [
        ([refund_of({"$gte": 40, "$lte": 80}), A_COUPON], False),
        ([refund_of(80), refund_of(40)], False),
        ([{"state": [ONE_REFUND]}, A_COUPON], True),
        ([{"state": [ONE_REFUND]}, refund_of({"$gte": 0, "$lte": 999}) | {"called": ["give_coupon"]}], True),
    ],
)
def test_a_value_is_allowed_by_an_alternative_that_the_mutant_meets(cli, alternatives, survives):
    reply = audit(cli, domain(task({"any_of": alternatives})))
    assert ("t/number:refund.amount" in surviving(reply)) == survives


def test_no_check_is_written_that_fails_another_alternative(cli):
    reply = apply(cli, task({"any_of": [{"state": [ONE_REFUND]}, A_COUPON]}))
    assert all("only one alternative" in one["suggestion"] for one in reply.data["survivors"])
    assert "t/number:refund.amount" in surviving(reply)
    assert still_passes(cli, COUPON)


def test_no_check_is_written_that_narrows_a_range_of_count(cli):
    apply(cli, task({"state": [*SOUND["state"], {"table": "coupons", "count": {"max": 1}}]}))
    assert still_passes(cli, LOOK, REFUND, COUPON)


def test_no_check_is_written_that_pins_the_order_of_two_creates(cli):
    tools = domain()["tools"]
    tools[1]["ops"][0]["as"] = "made"
    tools[1]["ops"].insert(1, {"update": "orders", "key": "$order_id", "set": {"refund": "$made.id"}})
    other = {"tool": "refund", "args": {"order_id": "B-2", "amount": 300}}
    reply = apply(cli, task({"called": ["refund"]}, "t", [REFUND, other]), tools=tools)
    assert reply.data["survivors"] == []
    assert still_passes(cli, other, REFUND)
