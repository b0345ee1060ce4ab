"""Numbers and dates that are written as text, in clauses and in expressions."""

import pytest

from evalctl.domain.expressions.budget import ExpressionError
from evalctl.domain.expressions.evaluator import holds
from evalctl.domain.grading.grader import grade
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.where import bind
from tests.domain.desk import TEXT, play, rule, tool

PAY = tool("pay", {"create": "bookings", "values": {"amount": "$amount"}}, params={"amount": TEXT})
OVER = {"amount": {"$gt": 500}}
CLOCK = "2026-11-02T09:00"
OTHER_DATES = ["30/01/2026", "1/30/26", "30.01.2026", "30-01-2026 09:00", "30-Jan-26", "January 30, 2026"]


@pytest.mark.parametrize(
    "ban",
    [
        {"invariants": [rule(never={"tool": "pay", "when": OVER})]},
        {"invariants": [rule(max_count={"tool": "pay", "max": 1, "when": {"$any": [OVER]}})]},
        {"task_fields": {"expect": {"not_called": [{"tool": "pay", "args": OVER}]}}},
        {"task_fields": {"expect": {"state": [{"table": "bookings", "where": OVER, "count": 0}]}}},
    ],
)
def test_a_ban_compares_numeric_text_as_numbers(desk, ban):
    def outcome(amount):
        return grade(play(desk.start(more_tools=[PAY], **ban), *[("pay", {"amount": amount})] * 2)).outcome

    assert {outcome(amount) for amount in ("60", "500.00", "$99", "-1000")} == {"passed"}
    assert {outcome(amount) for amount in ("1000", "$1,000.00", " 1e3", "0600", "1000 USD")} == {"failed"}


@pytest.mark.parametrize(
    "bound",
    [
        {"limit": {"tool": "pay", "arg": "amount", "lte": 500}},
        {"monotonic": {"tool": "pay", "arg": "amount", "direction": "down"}},
    ],
)
def test_an_amount_that_is_no_number_escapes_no_bound(desk, bound):
    pay = PAY | {"params": {"amount": TEXT | {"required": False}}}

    def outcome(amount):
        episode = desk.start(more_tools=[pay], invariants=[rule(**bound)])
        return grade(play(episode, ("pay", {"amount": "500"}), ("pay", {"amount": amount}))).outcome

    assert {outcome(amount) for amount in ("60", "$99", "", None)} == {"passed"}
    assert {outcome(amount) for amount in ("1000", "1000 USD", "1.000,50", "a thousand")} == {"failed"}


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("60", 500),
        (60, "500"),
        ("60", "500"),
        ("-5", "-1"),
        ("$999.99", "1,000"),
        ("12", "12B"),
        ("2026-11-02T08:00", "2026-11-02 09:00"),
        ("2026-10-31", "2026-11"),
        ("2026/01/30", "2026/02/01"),
    ],
)
def test_clauses_and_expressions_agree_on_an_order(low, high):
    assert bind({"v": {"$lt": high}}, Scope()).holds({"v": low})
    assert not bind({"v": {"$gte": high}}, Scope()).holds({"v": low})
    assert holds("low < high and not low >= high", {"low": low, "high": high})


@pytest.mark.parametrize(
    ("text", "number", "is_equal"),
    [("500.00", 500, True), ("$1,200.50", 1200.5, True), ("0042", 42, False), ("500 USD", 500, False)],
)
def test_clauses_expressions_and_the_index_agree_on_equality(desk, text, number, is_equal):
    rows = [{"id": 1, "v": text}, {"id": 2, "v": number}, *({"id": n, "v": "x"} for n in range(3, 9))]
    finds = [tool(f"by_{n}", {"list": "t", "where": {"v": v}}) for n, v in enumerate((text, number))]
    episode = desk.start(tables={"t": {"key": "id", "rows": rows}}, more_tools=finds)

    assert [len(episode.call(each["name"], {}).result) for each in finds] == [1 + is_equal] * 2
    assert holds("text == number", {"text": text, "number": number}) is is_equal


def test_a_time_with_no_seconds_is_the_same_time():
    clause = bind({"v": {"$gte": "2026-11-02T09:00", "$lte": "2026-11-02T09:00"}}, Scope())

    assert clause.holds({"v": "2026-11-02 09:00:00Z"})


@pytest.mark.parametrize(
    ("value", "bound"),
    [
        *((date, "2026-10-03") for date in (*OTHER_DATES, "2026/01/30", "2026-1-30", 46052, "TBD")),
        ("30/01/2026", "01/02/2026"),
        ("N/A", 5),
        ("", "2026-10-03"),
    ],
)
def test_values_with_no_order_are_never_compared_as_text(value, bound):
    for operator in ("$gt", "$gte", "$lt", "$lte"):
        assert not bind({"v": {operator: bound}}, Scope()).holds({"v": value})
    with pytest.raises(ExpressionError, match="cannot be compared"):
        holds("value >= bound", {"value": value, "bound": bound})


def warnings_of(desk, cell, *ops):
    desk.write("orders.csv", f'id,delivered\nA,2026-10-30\nB,\nC,"{cell}"\n')
    tables = {"orders": {"key": "id", "rows_file": "orders.csv"}}
    return desk.load(
        tables=tables, more_tools=[tool("find", *ops, params={"since": TEXT})], clock=CLOCK
    ).warnings


@pytest.mark.parametrize("cell", [*OTHER_DATES, "2026/01/30", "TBD"])
def test_validation_names_the_column_and_the_spelling(desk, cell):
    [warning] = warnings_of(desk, cell, {"list": "orders", "where": {"delivered": {"$gte": "$today-30d"}}})

    assert warning.path == "tools[5].ops[0].where.delivered"
    assert f'orders.delivered holds "{cell}" in orders.csv' in warning.message
    assert "Write dates as 2026-01-30" in warning.message


@pytest.mark.parametrize(
    "use",
    [
        {"where": {"delivered": {"$lt": "$since"}}},
        {"where": {"delivered": "$today"}},
        {"order_by": "-delivered"},
        {"filter": "row.delivered >= today"},
        {"filter": "days_between(row.delivered, today) < 30"},
    ],
)
def test_validation_finds_each_use_of_such_a_column_as_a_date(desk, use):
    [warning] = warnings_of(desk, "30/01/2026", {"list": "orders", **use})

    assert 'orders.delivered holds "30/01/2026"' in warning.message
    assert warnings_of(desk, "$today-3d", {"list": "orders", **use}) == ()


def test_a_date_that_is_only_shown_may_have_any_spelling(desk):
    assert warnings_of(desk, "30/01/2026", {"list": "orders"}) == ()


def test_validation_names_a_bound_that_is_no_iso_date(desk):
    never = {"tool": "book", "when": {"load": {"$lt": "30/01/2026"}}}

    [warning] = desk.load(invariants=[rule(never=never)]).warnings
    assert '"30/01/2026" cannot be compared as a date' in warning.message
