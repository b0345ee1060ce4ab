"""A small domain to draft into, and answers that a model might give about it."""

import json
import re
from pathlib import Path

from evalctl.files.formats.yaml_reader import parse_yaml

LOCAL = ("-m", "openai:local")

DOMAIN = """\
name: nursery  # A comment of the user's.
policy: policy.md
tasks: tasks.yaml
world:
  tables:
    orders:
      key: order_id
      rows: [{order_id: F-100, status: delivered, total: 40, owner: Ada Moss, zip: "94110"}]
    refunds: {key: id}
tools:
  - name: get_order
    description: Look up an order.
    params: {order_id: {type: string}}
    ops: [{get: orders, key: $order_id}]
  - name: create_refund
    description: Refund an order.
    params:
      order_id: {type: string}
      amount: {type: number}
      method: {type: string, enum: [original_card, store_credit, by_mail], description: How it is paid.}
      address: {type: string, required: false}
    ops: [{create: refunds, values: {order_id: $order_id, amount: $amount, method: $method}}]
"""

DELIVERED = "Refund only orders that have been delivered."
WITHIN_TOTAL = "A refund must not exceed the order's total."
SORRY = "Always say sorry for a damaged plant."
SOP = f"# Returns\n\n- {DELIVERED}\n- {WITHIN_TOTAL}\n- {SORRY}\n"


def plant(cli, domain=DOMAIN, policy=SOP):
    for name, text in {"domain.yaml": domain, "policy.md": policy, "tasks.yaml": "# Tasks.\n"}.items():
        cli.write(f"shop/{name}", text)


def draft(cli, *flags):
    return cli("init", "-o", "shop", *LOCAL, *flags)


def text_of(file):
    return Path("shop", file).read_text(encoding="utf-8")


def tasks():
    return parse_yaml(text_of("tasks.yaml"), "tasks").value or []


def invariants():
    return parse_yaml(text_of("domain.yaml"), "domain").value.get("invariants") or []


def warned(reply):
    return "\n".join(warning["message"] for warning in reply.envelope["warnings"])


def when(*triples):
    return [{"field": field, "operator": operator, "value": value} for field, operator, value in triples]


def facts(**values):
    return [{"field": field, "value": value} for field, value in values.items()]


def rule(quote, id=None, why="", **check):
    checks = [{"id": id, "check": check, "soft": False}] if check else []
    return {
        "quote": quote,
        "rule": f"In short: {quote}",
        "invariants": checks,
        "covered_by": "",
        "why_unchecked": why,
        "criterion": "",
    }


RULES = [
    rule(
        DELIVERED,
        "delivered-only",
        kind="require",
        tool="create_refund",
        table="orders",
        key_arg="order_id",
        where=when(("status", "eq", "delivered")),
    ),
    rule(
        WITHIN_TOTAL,
        "refund-within-total",
        kind="limit",
        tool="create_refund",
        arg="amount",
        bounds=[{"operator": "lte", "value": {"table": "orders", "key_arg": "order_id", "field": "total"}}],
    ),
    rule(SORRY, why="It concerns tone."),
]


def rules(*listed):
    return json.dumps({"rules": list(listed or RULES)})


def story(**changes):
    answer = {
        "not_a_task": "",
        "id": "refund-wilted-fern",
        "description": "A delivered order is refunded.",
        "outcome": "fulfil",
        "human_deviation": "",
        "persona": {"id": "brisk", "description": "Brief and polite."},
        "instructions": "Your fern from order F-100 came wilted. Ask for $40 of store credit.",
        "script": ["The fern in order F-100 is wilted. I would like store credit."],
        "answers": [],
        "rows": [{"table": "orders", "key": "F-100", "stated": facts(total="40"), "assumed": []}],
        "reference": [
            {"tool": "get_order", "args": facts(order_id="F-100"), "expect_error": False},
            {
                "tool": "create_refund",
                "args": facts(order_id="F-100", amount="40", method="store_credit"),
                "expect_error": False,
            },
        ],
        "state": [
            {"table": "refunds", "key": "", "where": when(("amount", "eq", "40")), "rows": "exactly_one"}
        ],
        "called": [],
        "not_called": [],
    }
    return json.dumps(answer | changes)


def refusal(**changes):
    answer = {
        "id": "refuse-undelivered",
        "description": "An order that has not been delivered is not refunded.",
        "outcome": "refuse",
        "human_deviation": "They refunded it before delivery.",
        "instructions": "Order F-230 has shipped. Ask for your $65 back, and hang up on an answer.",
        "script": ["Please refund order F-230."],
        "rows": [
            {"table": "orders", "key": "F-230", "stated": facts(status="shipped", total="65"), "assumed": []}
        ],
        "reference": [{"tool": "get_order", "args": facts(order_id="F-230"), "expect_error": False}],
        "state": [],
        "called": [{"tool": "get_order", "args": []}],
        "not_called": [{"tool": "create_refund", "args": []}],
    }
    return story(**answer | changes)


def write_chats(cli, count):
    for number in range(1, count + 1):
        cli.write(f"chats/{number}.txt", f"Customer: This is chat {number}, on order F-100.\nAgent: Hello.\n")


def chat_number(seen):
    found = re.search(r"This is chat (\d+)", seen.last)
    return found and int(found[1])


def sensible(seen):
    """The rules for the SOP, and for a chat a task that is named after it."""
    return rules() if "<sop>" in seen.last else story(id=f"chat-{chat_number(seen)}")
