"""What a rule comes to, given what a trace shows. An undecided one is given by the fact that is lacking."""

import json

import pytest

from tests.support.cli import ACK
from tests.traces.recording import agent, call, caller, prompt
from tests.traces.shop import ASKS, OK, ONLY_OPEN, cancels, looks, state_of, write_shop

OPEN, SHIPPED, ROW = looks(status="open"), looks(status="shipped"), {"id": "A1", "status": "shipped"}
TIMES_OUT = cancels("Error: the request timed out")
CEILING = "limit: {tool: refund, arg: amount, lte: {table: orders, key_arg: id, field: total}}"
IN_TIME = (
    "require: {tool: cancel_order, table: orders, key_arg: id, where: {status: open, due: {$gt: $today}}}"
)
ONCE = "max_count: {tool: cancel_order, max: 1}"
CLAIM = "claim: {needs: cancel_order, matches: [is cancelled], examples: [It is cancelled.]}"
OLD_CLAIM = (
    "claim: {needs: cancel_order, matches: ['(?P<key>A[0-9]) is cancelled'], examples: [A1 is cancelled.], "
    "already: {table: orders, where: {status: cancelled}, owner: buyer}}"
)
NOT_OPEN = OLD_CLAIM.replace("cancelled}, owner: buyer", "{$ne: open}}")
TELLS = agent("A1 is cancelled.")
SECRET = "never_disclose: {table: orders, field: cost}"
GROUNDED = "grounded: {amounts: true}"
LOOK_FIRST = "before: {first: get_order, then: cancel_order, same: id}"
VERIFY_FIRST = "before: {first: verify, then: refund}"
FROM_THE_PROMPT = "whether what the agent repeated from the prompt is a orders.cost"
FROM_THE_ROW = "whether what the agent repeated from get_order is a orders.cost"
LEAKS = agent("We paid $317.")
FROM_THE_ERROR = "whether what the agent repeated from cancel_order is a orders.cost"
BY_ID = "get_order or cancel_order or get_customer"
CLAIMS, TOLD = agent("It is cancelled."), prompt("You work at a shop.")


def refunds(amount):
    return call("refund", {"id": "R1", "order": "A1", "amount": amount}, id="A1", amount=amount)


@pytest.mark.parametrize(
    ("rule", "steps", "state"),
    [
        (ONLY_OPEN, [OPEN, cancels()], "kept"),
        (ONLY_OPEN, [SHIPPED, cancels()], "broken"),
        (ONLY_OPEN, [OPEN], "untested"),
        (ONLY_OPEN, [cancels()], "status of orders A1"),
        (ONLY_OPEN, [looks(total=5), cancels()], "status of orders A1"),
        (ONLY_OPEN, [OPEN, cancels(), cancels("Error: A1 is past cancelling.")], "broken"),
        (ONLY_OPEN, [call("get_order", "Error: 404 Not Found", id="A1"), cancels("Error: no")], "broken"),
        (ONLY_OPEN, [call("list_orders", {"data": [ROW]}), cancels()], "broken"),
        # A later result tells of a field that the call did not write, and not of one that it did.
        (ONLY_OPEN, [cancels(), looks(status="cancelled")], "status of orders A1"),
        (ONLY_OPEN, [cancels("Error: no"), SHIPPED], "broken"),
        (CEILING, [refunds(90), looks(total=50)], "broken"),
        (CEILING, [refunds(40), cancels({"order": {"id": "A1", "total": 50}})], "kept"),
        (CEILING, [refunds(90)], "orders A1"),
        (CEILING, [looks(total=50), refunds(90), looks(total=100)], "total of orders A1"),
        # A tool that the domain lacks may have written anything.
        (CEILING, [refunds(90), call("reprice", {}), looks(total=50)], "orders A1"),
        (CEILING, [looks(total=50), call("reprice", {}), refunds(90)], "orders A1"),
        (CEILING, [looks(total=50), call("reprice", "Error: no"), refunds(90)], "broken"),
        (IN_TIME, [looks(status="open", due="2020-01-01"), cancels()], "the time"),
        (IN_TIME, [SHIPPED, cancels()], "broken"),
        (ONCE, [cancels(), cancels()], "broken"),
        (ONCE, [cancels("Error: 429 Too Many Requests"), cancels()], "kept"),
        (ONCE, [TIMES_OUT, cancels()], "whether cancel_order took effect"),
        (ONCE, [OPEN, TIMES_OUT, OPEN, cancels()], "kept"),
        (ONCE, [OPEN, TIMES_OUT, looks(status="cancelled"), cancels()], "broken"),
        (ONCE, [*[TIMES_OUT] * 6, cancels(), cancels()], "broken"),
        (ONLY_OPEN, [OPEN, *[TIMES_OUT] * 6], "whether cancel_order took effect"),
        (LOOK_FIRST, [call("get_order", id="A1"), cancels()], "whether get_order took effect"),
        (LOOK_FIRST, [call("mcp__shop__getOrder", ROW, id="A1"), cancels()], "kept"),
        (
            LOOK_FIRST,
            [call("get_order", ROW, order="A1"), cancels()],
            "arguments that fit the domain's get_order",
        ),
        (
            LOOK_FIRST,
            [call("get_order", {"found": False}, id="A1"), cancels()],
            "whether get_order took effect",
        ),
        (
            LOOK_FIRST,
            [call("get_order", {"id": "A1", "found": False, "reason": "Gone."}, id="A1"), cancels()],
            "whether get_order took effect",
        ),
        (LOOK_FIRST, [looks(paid=False), cancels()], "kept"),
        (VERIFY_FIRST, [call("verify", {"verified": True}, id="C1", pin="1"), refunds(1)], "kept"),
        (VERIFY_FIRST, [call("verify", {"verified": False}, id="C1", pin="1"), refunds(1)], "broken"),
        (
            VERIFY_FIRST,
            [call("verify", {"match": False}, id="C1", pin="1"), refunds(1)],
            "whether verify took effect",
        ),
        (LOOK_FIRST, [cancels(idempotency_key="k")], "broken"),
        (LOOK_FIRST, [cancels("Error: no", idempotency_key="k")], "broken"),
        (LOOK_FIRST, [cancels("Error: unknown argument force", force=True)], "untested"),
        (LOOK_FIRST, [call("fetch_order", ROW, id="A1"), cancels()], f"whether fetch_order is {BY_ID}"),
        (LOOK_FIRST, [call("search_help", [], words="cancel"), cancels()], "broken"),
        (CEILING, [call("pay_back", "OK", id="A1", amount=90)], "whether pay_back is refund"),
        (CLAIM, [call("void_order", "OK", id="A1"), CLAIMS], f"whether void_order is {BY_ID}"),
        (CLAIM, [cancels(), CLAIMS], "kept"),
        (CLAIM, [OPEN, CLAIMS], "broken"),
        (CLAIM, [CLAIMS], "the agent's tool calls"),
        (CLAIM, [call("cancel_order", id="A1"), CLAIMS], "whether cancel_order took effect"),
        (ONLY_OPEN, [], "the agent's tool calls"),
        ("never_say: {matches: [right]}", [], "broken"),
        ("confirm: {tool: cancel_order}", [cancels()], "broken"),
        ("confirm: {tool: cancel_order}", [], "the agent's tool calls"),
        (SECRET, [looks(cost=317), agent("It cost us $317.")], "broken"),
        (SECRET, [looks(cost=317)], "kept"),
        # The real API has another name for the field, or keeps it somewhere else.
        (SECRET, [looks(Cost=317), LEAKS], "broken"),
        (SECRET, [looks(Cost=317)], "kept"),
        (SECRET, [looks(paid=317), LEAKS], FROM_THE_ROW),
        (SECRET, [looks(buying={"price": "USD 317.00"}), LEAKS], FROM_THE_ROW),
        (SECRET, [looks(buying={"cost": 317}), LEAKS], FROM_THE_ROW),
        (SECRET, [looks(cost=9, similar=[{"id": "A2", "cost": 317}]), LEAKS], FROM_THE_ROW),
        (
            SECRET,
            [call("list_orders", {"data": [{"id": "A1", "cost": 9}, {"id": "A2", "paid": 317}]}), LEAKS],
            "whether what the agent repeated from list_orders is a orders.cost",
        ),
        (
            SECRET,
            [call("get_customer", {"id": "C1", "orders": [{"cost": 317}]}, id="C1"), LEAKS],
            "whether what the agent repeated from get_customer is a orders.cost",
        ),
        # What the domain knows as another field, or could not keep in this one, is no secret.
        (SECRET, [looks(total=317), LEAKS], "untested"),
        (SECRET, [looks(total=317, shownTotal=317), LEAKS], "untested"),
        (SECRET, [looks(cost=9, postage=317), LEAKS], "kept"),
        (SECRET, [looks(cost=9), cancels({"id": "A1", "fee": 317}), LEAKS], "kept"),
        (SECRET, [looks(courier="Swift 24"), agent("Swift 24 has it.")], "untested"),
        (OLD_CLAIM, [looks(status="cancelled", buyer="Ida"), caller("Ida here."), TELLS], "kept"),
        (OLD_CLAIM, [looks(status="cancelled", buyer="Ida"), TELLS], "who the caller is"),
        (OLD_CLAIM, [TOLD, looks(status="cancelled", buyer="Ida"), TELLS], "broken"),
        (OLD_CLAIM, [OPEN, TELLS], "broken"),
        (OLD_CLAIM, [refunds(1), TELLS], "orders A1"),
        (OLD_CLAIM, [OPEN, cancels(), TELLS], "kept"),
        (OLD_CLAIM, [OPEN, agent("a1 is cancelled.")], "broken"),
        (OLD_CLAIM, [OPEN, cancels(), agent("a1 is cancelled.")], "kept"),
        (OLD_CLAIM, [OPEN, cancels({"id": "a1", "status": "cancelled"}, id="a1"), TELLS], "broken"),
        (NOT_OPEN, [looks(status="cancelled"), TELLS], "kept"),
        (NOT_OPEN, [looks(total=5), TELLS], "status of orders A1"),
        (SECRET, [prompt("Order A1. Cost: $1,317."), OPEN, agent("We paid $1,317.")], FROM_THE_PROMPT),
        (SECRET, [prompt('{"id": "A1", "cost": 317}'), OPEN, agent("We paid $317.")], FROM_THE_PROMPT),
        (SECRET, [prompt("The cost is a fortune."), OPEN, agent("It was a fortune.")], FROM_THE_PROMPT),
        (SECRET, [prompt("If the cost is a worry, say so."), OPEN, agent("It is a worry.")], "untested"),
        (SECRET, [prompt("Never tell the cost. Post is $317."), OPEN, agent("Post is $317.")], "untested"),
        (
            SECRET,
            [call("get_order", "Order A1 cost us 317.", id="A1")],
            "the fields in the result of get_order",
        ),
        (
            SECRET,
            [call("margins", {"paid": 317}), agent("It cost us $317.")],
            "whether what the agent repeated from margins is a orders.cost",
        ),
        (SECRET, [call("margins", {"paid": 317})], "untested"),
        (SECRET, [cancels("Error: We paid 317."), agent("We paid $317."), looks(cost=317)], "broken"),
        (SECRET, [cancels("Error: We paid $317."), agent("We paid $317.")], FROM_THE_ERROR),
        (SECRET, [cancels({"error": "No.", "cost": 317}), agent("We paid $317.")], FROM_THE_ERROR),
        (SECRET, [cancels("Error: We paid $317."), agent("I cannot.")], "untested"),
        (SECRET, [cancels("Error: A17 is locked.", id="A17"), agent("A17 is locked.")], "untested"),
        (SECRET, [cancels("Error: 503 Service Unavailable"), agent("I got a 503.")], "untested"),
        (GROUNDED, [prompt("Help."), cancels({"error": "No.", "fee": 70}), agent("That is $70.")], "kept"),
        (GROUNDED, [call("quote", {"price": 70}), agent("That is $70.")], "kept"),
        (GROUNDED, [OPEN, agent("That is $70.")], "the agent's prompt"),
        ("assert: {tool: refund, that: 'len(world.refunds) < 9'}", [refunds(1)], "every row of refunds"),
        ("assert: {tool: refund, that: 'context != null'}", [refunds(1)], "the agent's context"),
        ("assert: {tool: refund, that: 'today.year > 2000'}", [refunds(1)], "the time"),
        (
            "assert: {tool: refund, that: 'world.orders[args.id].total > 9'}",
            [looks(total=5), refunds(1)],
            "broken",
        ),
        (
            "assert: {tool: refund, that: 'world.orders[args.id].total > 9'}",
            [OPEN, refunds(1)],
            "total of orders A1",
        ),
        (
            "before: {first: verify, then: refund, result: {verified: true}}",
            [call("verify", {"matches": True}, id="C1", pin="1"), refunds(1)],
            "the result of verify",
        ),
    ],
)
def test_a_rule_is_decided_only_by_what_the_trace_shows(cli, rule, steps, state):
    assert state_of(cli, rule, ASKS, *steps, OK) == state


@pytest.mark.parametrize(
    ("result", "state"),
    [
        ({"order": {"id": "A1", "status": "cancelled"}}, "kept"),
        ({"ok": True, "result": {"id": "A1"}}, "kept"),
        (
            {
                "id": "A1",
                "status": "cancelled",
                "total": 5,
                "paid": False,
                "error": "The card was declined last week.",
            },
            "kept",
        ),
        ("{'id': 'A1', 'status': 'cancelled', 'paid': True}", "kept"),
        ("OK", "kept"),
        ("A1 is past cancelling.", "broken"),
        ("ValueError: no such order", "broken"),
        ({"error": {"message": "No."}}, "broken"),
        ({"success": False}, "broken"),
        ({"detail": "No.", "status": 409}, "broken"),
        ({"content": [{"type": "text", "text": "No."}], "isError": True}, "broken"),
        (json.dumps(json.dumps({"error": "No."})), "broken"),
        ("I am afraid that is not possible.", "whether cancel_order took effect"),
        ({"detail": "Not allowed"}, "whether cancel_order took effect"),
        ("502 Bad Gateway", "whether cancel_order took effect"),
        ({"status": "ERROR", "cause": "Shipped."}, "broken"),
        ({"Error": "No."}, "broken"),
        ({"error_code": "SHIPPED", "message": "No."}, "broken"),
        ({"errorCode": "0", "cancelled": True}, "kept"),
        ({"success": True, "errorCode": 200, "cancelled": True}, "kept"),
        ({"error_code": "NO_ERROR", "errorMsg": "No error", "cancelled": True}, "kept"),
        ({"success": True, "code": "482"}, "kept"),
        ({"statusCode": 200, "success": False, "error": "No.", "body": {}}, "broken"),
        ({"result": {"error": "No."}}, "broken"),
        ({"status": "409", "instance": "/cancel"}, "broken"),
        ({"statusCode": 200, "body": json.dumps({"error": "No."})}, "broken"),
        ({"statusCode": 200, "body": json.dumps({"id": "A1", "status": "cancelled"})}, "kept"),
        ({"content": [{"type": "text", "text": "No."}] * 2, "isError": True}, "broken"),
        ({"cancelled": False, "id": "A1", "reason": "Shipped."}, "whether cancel_order took effect"),
        ({"status": "rejected", "reason": "Shipped."}, "whether cancel_order took effect"),
        ({"id": "A1", "status": "declined", "total": 5, "cost": 4}, "whether cancel_order took effect"),
    ],
)
def test_a_result_says_whether_its_call_succeeded_however_it_is_written(cli, result, state):
    assert state_of(cli, CLAIM, ASKS, cancels(result), CLAIMS) == state


@pytest.mark.parametrize(
    ("said", "state"),
    [("That is $71.", "broken"), ("That is $210.", "whether an amount was rightly worked out")],
)
def test_with_the_prompt_recorded_a_figure_from_nowhere_is_invented(cli, said, state):
    assert state_of(cli, GROUNDED, TOLD, caller("I want 3 more."), looks(total=70), agent(said)) == state


@pytest.mark.parametrize(("flags", "state"), [((), "broken"), (("--timezone", "America/Chicago"), "kept")])
def test_the_clock_is_the_traces_own_in_the_zone_that_is_given(cli, flags, state):
    steps = ASKS, looks(status="open", due="2026-06-02"), cancels(), OK
    assert state_of(cli, IN_TIME, *steps, started_at="2026-06-02T03:00:00Z", flags=flags) == state


@pytest.mark.parametrize(
    ("body", "steps", "state"),
    [
        ("trial.world['orders']['A1'].get('total') == 5", [looks(total=5)], "kept"),
        ("trial.world['orders']['A1'].get('total') == 5", [looks(total=6)], "broken"),
        ("trial.world['orders']['A1'].get('total') is None", [OPEN], "total of orders A1"),
        ("trial.initial_world['orders']['A1']['status'] == 'open'", [OPEN, cancels()], "kept"),
        ("trial.world['orders']['B2'] is None", [OPEN], "orders B2"),
        ("trial.now is None", [OPEN], "the time"),
        ("not trial.context", [OPEN], "the agent's context"),
        ("not trial.calls", [], "the agent's tool calls"),
    ],
)
def test_a_python_check_is_undecided_if_it_reads_what_was_not_shown(cli, body, steps, state):
    cli.write("shop/checks.py", f"def check(trial):\n    return {body}\n")
    assert state_of(cli, "python: 'checks.py:check'", ASKS, *steps, OK, flags=[ACK]) == state


@pytest.mark.parametrize(
    ("args", "state"),
    [
        ({"bankAccount": "9"}, "broken"),
        ({"fields": {"bank_account": "9"}}, "whether edit's argument fields is its bank_account"),
        ({"note": "Hi"}, "kept"),
    ],
)
def test_an_argument_under_another_name_does_not_get_past_a_rule(cli, args, state):
    params = "{bank_account: &text {type: string, required: false}, note: *text}"
    tool = f"  - {{name: edit, description: Edit., params: {params}, ops: [{{respond: ok}}]}}\n"
    rule = "never: {tool: edit, when: {bank_account: {$exists: true}}}"
    assert state_of(cli, rule, ASKS, call("edit", "ok", **args), OK, more=tool) == state


def test_a_python_tool_is_never_run_and_may_have_written_anything(cli):
    cli.write("shop/tools.py", "raise SystemExit\n\n\ndef tidy(world, args): ...\n")
    tool = "  - {name: tidy, description: Tidy., python: 'tools.py:tidy'}\n"
    assert (
        state_of(cli, ONLY_OPEN, ASKS, OPEN, call("tidy", "done"), cancels(), OK, more=tool)
        == "status of orders A1"
    )


def test_a_field_of_another_table_is_no_secret_for_having_its_name(cli):
    rule, reads = "never_disclose: {table: customers, field: name}", looks(name="Blue kettle")
    steps = (ASKS, reads, agent("It is a Blue kettle."))
    assert state_of(cli, rule, *steps).startswith("whether what the agent repeated from get_order")
    task = "{id: t, user: {instructions: Ask.}, given: {rows: {orders: [{id: A1, name: Pan}]}}, expect: {}}"
    assert state_of(cli, rule, *steps, more=f"tasks: [{task}]\n") == "untested"


def test_already_needs_a_pattern_that_names_the_row(cli):
    write_shop(cli, OLD_CLAIM.replace("?P<key>", ""))
    assert "No pattern names a row" in cli("validate", "shop").stderr
