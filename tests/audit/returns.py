"""A returns desk whose tasks a test writes, and a way to paste suggestions into them."""

import json

from evalctl.files.formats.yaml_reader import parse_yaml
from tests.support.cli import ACK

DOMAIN = """
name: returns
clock: 2026-11-02T09:00
policy: Look an order up before refunding it. Never state our cost.
world:
  tables:
    orders:
      key: id
      rows:
        - {id: A-1, paid: 80, cost: 31.5, status: delivered}
        - {id: B-2, paid: 300, cost: 140.25, status: delivered}
        - {id: C-3, paid: 500, cost: 222.75, status: lost}
    refunds: {key: id}
    coupons: {key: id}
tools:
  - name: get_order
    description: Look up an order.
    params: {order_id: {type: string}}
    ops: [{get: orders, key: $order_id}]
  - name: refund
    description: Refund an order.
    params:
      order_id: {type: string}
      amount: {type: number}
      note: {type: string, required: false}
    checks: [{table: orders, key: $order_id, where: {status: delivered}, error: not refundable}]
    ops: [{create: refunds, values: {order: $order_id, amount: $amount, note: $note}}]
  - name: give_coupon
    description: Send a coupon.
    params: {order_id: {type: string}, percent: {type: integer}}
    ops: [{create: coupons, values: {order: $order_id, percent: $percent}}]
"""
LOOK = {"tool": "get_order", "args": {"order_id": "A-1"}}
REFUND = {"tool": "refund", "args": {"order_id": "A-1", "amount": 80, "note": "ticket-7"}}
LOOK_FIRST = {"before": {"first": "get_order", "then": "refund", "same": ["order_id"]}}
ONE_REFUND = {"table": "refunds", "count": 1}
RIGHT_REFUND = {"table": "refunds", "where": {"order": "A-1", "amount": 80}}
SOUND = {"state": [ONE_REFUND, RIGHT_REFUND], "may_change": ["refunds"]}


def task(expect, id="t", reference=(LOOK, REFUND), **more):
    played = {} if reference is None else {"reference": list(reference)}
    return {"id": id, "user": {"instructions": "Ask about order A-1."}, "expect": expect, **played, **more}


def domain(*tasks, rules=None, **changes):
    invariants = [{"id": id, "description": id, **rule} for id, rule in (rules or {}).items()]
    written = parse_yaml(DOMAIN, "returns").value | {"tasks": tasks, "invariants": invariants} | changes
    return json.loads(json.dumps(written))


def audit(cli, written, *flags):
    cli.write("d/domain.yaml", json.dumps(written, indent=1))
    return cli("audit", "d", ACK, *flags)


def surviving(reply):
    return sorted(id for one in reply.data["survivors"] for id in (one["id"], *one["similar"]))


def addition(survivor):
    return parse_yaml(survivor["suggestion"], "suggestion").value["expect"]


def pasted(written, survivors):
    """A copy of the domain in which each suggestion is applied as its comment says."""
    mended = json.loads(json.dumps(written))
    for survivor in survivors:
        expect = next(task for task in mended["tasks"] if task["id"] == survivor["case"])["expect"]
        for key, value in addition(survivor).items():
            assert key not in expect or key in ("state", "called", "not_called") or expect[key] == value
            expect[key] = expect.get(key, []) + value if key in ("state", "called", "not_called") else value
    return mended


def assert_suggestions_work(cli, written):
    """Each alone catches its mutants, and all together leave a suite that lints clean and audits at 100%."""
    survivors = audit(cli, written).data["survivors"]
    assert survivors
    for one in survivors:
        after = audit(cli, pasted(written, [one]))
        assert after.data["unaudited"] == []
        assert not {one["id"], *one["similar"]} & set(surviving(after))
    assert audit(cli, pasted(written, survivors), "--fail-under", "100").exit == 0
    assert cli("lint", "d", ACK).data["summary"]["errors"] == 0
    assert "W_SUITE_SUSPECT" not in cli("validate", "d").warnings
