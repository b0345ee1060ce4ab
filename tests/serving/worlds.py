"""A store with routes, and its trials served on loopback with no agent."""

import asyncio
import json
from contextlib import contextmanager

from evalctl.conversation.serving.listening import Listening
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.trials.live import LiveTrial
from evalctl.domain.load import load_domain
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.runs.suite import Attempt
from evalctl.scores.cases import Case

STORE = """\
name: store
policy: Help the caller.
world:
  tables:
    orders:
      key: id
      rows: [{id: A1, status: open}, {id: a/b c, status: open}, {id: C3, status: shipped}]
    notes: {key: id}
tools:
  - name: get_order
    description: Look an order up.
    http: {method: GET, path: "/orders/{id}"}
    params: {id: {type: string}}
    ops: [{get: orders, key: $id}]
  - name: open_orders
    description: List the open orders.
    http: {method: GET, path: /orders/open}
    ops: [{list: orders, where: {status: open}}]
  - name: cancel_order
    description: Cancel an order.
    http: {method: POST, path: "/orders/{id}:cancel"}
    params: {id: {type: string}}
    checks: [{table: orders, key: $id, where: {status: open}, error: "${id} is not open."}]
    ops: [{update: orders, key: $id, set: {status: cancelled}}]
  - name: add_note
    description: Add a note to an order.
    http: {method: POST, path: "/orders/{orderId}/notes"}
    status: 201
    params:
      order_id: {type: string}
      stars: {type: integer, required: false}
      tags: {type: array, required: false, items: {type: integer}}
      address: {type: object, required: false, properties: {floor: {type: integer}}}
      idempotency_key: {type: string, required: false}
      origin: {type: string, required: false}
    checks: [{that: (args.stars or 0) <= 5, error: Too many stars., status: 422}]
    ops: [{create: notes, values: {order: $order_id}}]
  - name: hand_off
    description: Fetch a person.
    ends_conversation: true
    ops: [{respond: done}]
tasks:
  - {id: t, user: {instructions: Cancel A1., script: [Cancel A1]}, expect: {called: [cancel_order]}}
"""


class Served:
    """A server, and a way to open trials on it."""

    def __init__(self, domain, listening):
        self.domain, self.server = domain, WorldServer(domain.compiled, listening)

    def trial(self):
        task = self.domain.tasks[0]
        case = Case(id=task.id, description="", tags=(), critical=False, inputs="", grading="")
        nowhere = dict.fromkeys(("folder", "run_dir", "snapshot", "spend"))
        attempt = Attempt(run_id="r", case=case, trial=0, number=0, **nowhere)
        return LiveTrial(attempt, self.domain.start(task), b"[]", None)

    def open(self):
        """A new trial, and its world URL."""
        live = self.trial()
        return live, self.server.address_for(live).url


@contextmanager
def serving(folder, *, faults=(), listening=None, more_tools=(), **top):
    written = parse_yaml(STORE, "store").value | top
    written["tools"] += more_tools
    written["tasks"][0]["faults"] = list(faults)
    (folder / "domain.yaml").write_text(json.dumps(written))
    with serving_domain(load_domain(folder), listening) as served:
        yield served


@contextmanager
def serving_domain(domain, listening=None):
    domain.load_code()
    served = Served(domain, listening or Listening())
    try:
        yield served
    finally:
        asyncio.run(served.server.close())
