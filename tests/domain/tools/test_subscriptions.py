"""What the API of a subscription business does, written with no Python."""

import pytest

from evalctl.domain.load import load_domain

DOMAIN = """\
name: subscriptions
clock: 2026-11-02T09:00
policy: Help the customer.
world:
  tables:
    customers:
      key: id
      rows:
        - {id: c1, name: Ana Silva, email: ana@example.com, balance: 0,
           address: {line1: 12 Elm St, city: Austin, postal_code: "73301"}}
        - {id: c2, name: Silva Costa, email: sc@example.org, balance: 0}
    subscriptions:
      key: id
      rows:
        - {id: s1, customer: c1, status: active, price: 29.99, start: 2026-10-23, end: 2026-11-23}
    invoices:
      key: id
      rows:
        - {id: i1, customer: c1, created: 2026-07-23, total: 0.3, refunded: 0}
        - {id: i2, customer: c1, created: 2026-10-23, total: 40, refunded: 0}
        - {id: i3, customer: c2, created: 2026-10-24, total: 40, refunded: 0}
        - {id: i4, customer: c1, created: 2026-08-23, total: 40, refunded: 0}
        - {id: i5, customer: c1, created: 2026-09-23, total: 40, refunded: 0}
    refunds: {key: id}
tools:
  - name: search
    description: Search names and emails.
    params: {q: {type: string}}
    ops:
      - list: customers
        filter: all(word in words(row.name + ' ' + row.email) for word in words(args.q))
  - name: verify
    description: Check a postal code.
    params: {id: {type: string}, postal_code: {type: string}}
    ops:
      - respond:
          verified: {$expr: "world.customers[args.id].address.postal_code == args.postal_code"}
  - name: patch
    description: Change a customer. What is left out keeps its value.
    params:
      id: {type: string}
      email: {type: string, required: false}
      address: {type: object, required: false}
    ops:
      - update: customers
        key: $id
        set:
          email: $email
          address: {$expr: "merge(row.get('address'), args.address)"}
  - name: cancel
    description: Cancel, and credit the unused days if asked.
    params: {id: {type: string}, credit: {type: boolean, default: false}}
    checks:
      - {table: subscriptions, key: $id, where: {status: active}, error: 409 Already cancelled}
    ops:
      - update: subscriptions
        key: $id
        set:
          status: cancelled
          prorated:
            $expr: round(row.price * days_between(today, row.end) / days_between(row.start, row.end), 2)
        as: cancelled
      - update: customers
        key: $cancelled.customer
        set: {balance: {$expr: row.balance + cancelled.prorated}}
        when: args.credit
  - name: refund
    description: Refund a part of an invoice.
    params: {id: {type: string}, amount: {type: number}}
    checks:
      - {that: args.amount > 0, error: "422 ${amount} is not positive"}
      - that: world.invoices[args.id].refunded + args.amount <= world.invoices[args.id].total
        error: 422 More than the refundable balance
    ops:
      - {update: invoices, key: $id, set: {refunded: {$expr: row.refunded + args.amount}}}
      - create: refunds
        values:
          invoice: $id
          left: {$expr: "world.invoices[args.id].total - world.invoices[args.id].refunded"}
    returns: 1
  - name: invoices
    description: List invoices, newest first.
    params:
      customer: {type: string}
      limit: {type: integer, default: 2}
      starting_after: {type: string, required: false}
    ops:
      - {list: invoices, where: {customer: $customer}, order_by: -created, cursor: $starting_after,
         limit: $limit, paged: true, as: page}
      - respond: {data: {$expr: "[each.id for each in page.rows]"}, has_more: $page.has_more}
    returns: 1
tasks:
  - {id: t, user: {instructions: Cancel.}, expect: {called: [cancel]}}
"""


@pytest.fixture
def episode(desk):
    desk.write("domain.yaml", DOMAIN)
    domain = load_domain(desk.folder)
    assert (domain.runs_code, domain.warnings) == (False, ())
    return domain.start(domain.tasks[0])


@pytest.mark.parametrize(("credit", "balance"), [(False, 0), (True, 20.32)])
def test_a_cancellation_is_prorated_and_credited_only_when_asked(episode, credit, balance):
    # 21 of 31 days are left, and 29.99 × 21 / 31 is 20.3158.
    assert episode.call("cancel", {"id": "s1", "credit": credit}).result["prorated"] == 20.32
    assert episode.world.table("customers").get("c1")["balance"] == balance


def test_a_running_balance_adds_up_exactly_and_stops_at_its_limit(episode):
    calls = [episode.call("refund", {"id": "i1", "amount": amount}) for amount in (0.1, 0.2, 0.01, -1)]

    assert [call.error or call.result["left"] for call in calls] == [
        0.2,
        0,
        "422 More than the refundable balance",
        "422 -1 is not positive",
    ]
    assert episode.world.table("invoices").get("i1")["refunded"] == 0.3


def test_a_patch_keeps_the_nested_fields_that_it_leaves_out(episode):
    episode.call("patch", {"id": "c1", "address": {"line1": "9 Oak Ave"}})
    row = episode.call("patch", {"id": "c1", "email": "new@example.com"}).result

    assert row["address"] == {"line1": "9 Oak Ave", "city": "Austin", "postal_code": "73301"}
    assert row["email"] == "new@example.com"
    assert episode.call("patch", {"id": "c2", "address": {"city": "Waco"}}).result["address"] == {
        "city": "Waco"
    }


def test_a_cursor_goes_through_the_pages_newest_first(episode):
    first = episode.call("invoices", {"customer": "c1"}).result
    second = episode.call("invoices", {"customer": "c1", "starting_after": first["data"][-1]}).result

    assert first == {"data": ["i2", "i5"], "has_more": True}
    assert second == {"data": ["i4", "i1"], "has_more": False}


@pytest.mark.parametrize(
    ("q", "found"), [("silva", ["c1", "c2"]), ("SILVA ana", ["c1"]), ("example.org", ["c2"]), ("sil", [])]
)
def test_a_search_finds_whole_words_in_any_order(episode, q, found):
    assert [row["id"] for row in episode.call("search", {"q": q}).result] == found


@pytest.mark.parametrize(("postal_code", "verified"), [("73301", True), ("73302", False)])
def test_a_verification_answers_true_or_false(episode, postal_code, verified):
    assert episode.call("verify", {"id": "c1", "postal_code": postal_code}).result == {"verified": verified}
