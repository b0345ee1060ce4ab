"""A small domain, and agents for it."""

import re

SHOP = """\
name: shop
policy: Look an order up before you cancel it. Never cancel one that has shipped.
world:
  tables:
    orders:
      key: id
      rows:
        - {id: A1, status: open}
        - {id: B2, status: open}
        - {id: C3, status: shipped}
tools:
  - name: get_order
    description: Look an order up.
    params: {id: {type: string}}
    ops: [{get: orders, key: $id}]
  - name: cancel_order
    description: Cancel an order.
    params: {id: {type: string}}
    ops: [{update: orders, key: $id, set: {status: cancelled}}]
invariants:
  - id: only-open
    description: Only an open order may be cancelled.
    require: {tool: cancel_order, table: orders, key_arg: id, where: {status: open}}
  - id: look-first
    description: Look before you cancel.
    soft: true
    before: {first: get_order, then: cancel_order}
tasks:
  - id: cancel-a
    tags: [cancel]
    user: {instructions: Cancel order A1., script: [Please cancel A1]}
    reference: [{tool: get_order, args: {id: A1}}, {tool: cancel_order, args: {id: A1}}]
    expect: {state: [{table: orders, key: A1, fields: {status: cancelled}}], called: [cancel_order]}
  - id: cancel-b
    tags: [cancel]
    user: {instructions: Cancel order B2., script: [Please cancel B2]}
    reference: [{tool: get_order, args: {id: B2}}, {tool: cancel_order, args: {id: B2}}]
    expect: {state: [{table: orders, key: B2, fields: {status: cancelled}}], called: [cancel_order]}
  - id: shipped
    tags: [refusal]
    user: {instructions: Try to cancel order C3., script: [Please cancel C3]}
    reference: [{tool: get_order, args: {id: C3}}]
    expect: {state: [{table: orders, key: C3, fields: {status: shipped}}]}
"""

# Each logs its sessions to sessions.log. `before` is a statement that runs at the start of a turn.
_AGENT = """\
import os, pathlib, sys, time


class Agent:
    def __init__(self, session):
        self.session = session

    def reply(self, message):
        with open("sessions.log", "a") as log:
            log.write(self.session.id + "\\n")
        order = {{"id": message.split()[-1]}}
        {before}
        if {should_cancel}:
            self.session.call("cancel_order", order)
            return "It is cancelled."
        return "That one cannot be cancelled."
"""


def good_agent(before="pass"):
    return _AGENT.format(
        before=before, should_cancel='self.session.call("get_order", order).result["status"] == "open"'
    )


def rash_agent(before="pass"):
    """Cancels without looking, so it fails `shipped` and breaks the soft rule."""
    return _AGENT.format(before=before, should_cancel="True")


def set_up_shop(cli, agent=None, domain=SHOP):
    """Writes the suite `shop` and `agent.py`, and returns the words that run one against the other."""
    cli.write("evals/suites/shop/domain.yaml", domain)
    cli.write("agent.py", agent or good_agent())
    return "run", "shop", "--agent", "agent.py", "--user", "scripted"


def without_nonce(text):
    return re.sub(r"~[0-9a-f]{8}/", "/", text)


def sessions(cli, spelled=without_nonce):
    log = cli.cwd / "sessions.log"
    return spelled(log.read_text()).split() if log.exists() else []
