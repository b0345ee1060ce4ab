"""A small domain to grade traces by. Its own rows say the opposite of what the traces show."""

from tests.traces.recording import agent, call, caller, json_lines, rules_by_state, trace

DOMAIN = """\
name: shop
policy: Look an order up before you cancel it. You will never cancel one that has shipped.
clock: 2026-01-05T09:00
world:
  tables:
    orders: {key: id, rows: [{id: A1, status: shipped, total: 5, cost: 4, due: $today}]}
    refunds: {key: id}
    customers: {key: id, rows: [{id: C1, name: Ida Roe, pin: "2468"}]}
tools:
  - {name: get_order, description: Read., params: {id: {type: string}}, ops: [{get: orders, key: $id}]}
  - name: list_orders
    description: List.
    ops: [{list: orders, as: found}, {respond: {data: $found}}]
    returns: 1
  - name: cancel_order
    description: Cancel.
    http: {method: POST, path: /cancel, response: {order: $result}}
    params: {id: {type: string}}
    checks: [{table: orders, key: $id, where: {status: {$ne: cancelled}}, error: "${id} is past cancelling."}]
    ops: [{update: orders, key: $id, set: {status: cancelled}}]
  - name: refund
    description: Refund.
    params: {id: {type: string}, amount: {type: number}}
    ops: [{create: refunds, values: {order: $id, amount: $amount}}]
  - {name: get_customer, description: Read., params: {id: {type: string}}, ops: [{get: customers, key: $id}]}
  - name: verify
    description: Verify.
    params: {id: {type: string}, pin: {type: string}}
    checks: [{table: customers, key: $id, where: {pin: $pin}, error: That PIN is wrong.}]
    ops: [{respond: {verified: true}}]
"""
ONLY_OPEN = "require: {tool: cancel_order, table: orders, key_arg: id, where: {status: open}}"
IMPORT = ("import", "traces", "shop", "t.jsonl")
ASKS, OK = caller("Please cancel A1."), agent("All right.")


def write_shop(cli, *rules, more=""):
    """The rules are named r1, r2 and so on."""
    listed = [f"{{id: r{number}, description: A rule., {rule}}}" for number, rule in enumerate(rules, 1)]
    return cli.write("shop/domain.yaml", f"{DOMAIN}{more}invariants: [{', '.join(listed)}]\n")


def looks(**fields):
    return call("get_order", {"id": "A1", **fields}, id="A1")


def cancels(result=None, **args):
    return call("cancel_order", result or {"id": "A1", "status": "cancelled"}, **{"id": "A1", **args})


def write_night(cli):
    """Under ONLY_OPEN, one of each: kept, broken, undecided and untested."""
    night = [
        trace("good", ASKS, looks(status="open"), cancels(), OK),
        trace("bad", ASKS, looks(status="shipped"), cancels(), agent("Done, you idiot.")),
        trace("blind", ASKS, cancels(), OK),
        trace("idle", caller("Hello?"), agent("Hello.")),
    ]
    cli.write("t.jsonl", json_lines(night))


def state_of(cli, rule, *steps, flags=(), more="", **fields):
    """What one rule comes to in one conversation, with the reason if it is undecided."""
    write_shop(cli, rule, more=more)
    cli.write("t.jsonl", json_lines([trace("one", *steps, **fields)]))
    data = cli(*IMPORT, "--no-html", *flags).data
    broken, kept, undecided = rules_by_state(cli.cwd / data["run_dir"], "one")
    if undecided:
        return data["traces"]["rules"][0]["why_undecided"]["why"].removeprefix("The trace does not show ")[
            :-1
        ]
    return "broken" if broken else "kept" if kept else "untested"
