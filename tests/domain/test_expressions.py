"""The language of expressions, and `assert` in invariants and in `expect`."""

import pytest

from evalctl.domain.expressions.budget import ExpressionError
from evalctl.domain.expressions.evaluator import value_of
from evalctl.domain.grading.grader import grade
from tests.domain.desk import LOOK, VERIFY, book, broken_at, failed_checks, hears, offer, play, rule, says

NAMES = {
    "order": {"items": [{"price": 0.1}, {"price": 0.2}], "placed": "2026-01-31", "note": "Late, again"},
    "zip": "02134",
}


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("sum(item.price for item in order.items) <= 0.3", True),
        ("0.1 + 0.2", 0.3),
        ("80 * 0.5", 40),
        ("round(2.675, 2)", 2.68),
        ("round(-0.5)", -1),
        ("round(30 * 10 / 31, 2)", 9.68),
        ("'1000' > 500", True),
        ("zip == '2134'", False),
        ("true == 1", False),
        ("order.get('gift', 'none')", "none"),
        ("max(order.items, key=lambda item: item.price)", {"price": 0.2}),
        ("sorted([3, 1, 2], reverse=true)[:2]", [3, 2]),
        ("{'a': 1, 'b': 1} | {'b': 2}", {"a": 1, "b": 2}),
        ("{**{'a': 1}, 'b': null}", {"a": 1, "b": None}),
        ("f'{1234.5:,.2f} {7:03d}'", "1,234.50 007"),
        ("add_months(order.placed, 1)", "2026-02-28"),
        ("days_between(order.placed, '2026-03-01T09:00')", 29),
        ("date(order.placed) + days(1) == '2026-02-01'", True),
        ("date(order.placed) + hours(9)", "2026-01-31T09:00"),
        (r"matches(order.note, r'(?i)\blate\b')", True),
        ("'again' in words(order.note)", True),
        ("any(item.price > 0 or item.missing for item in order.items)", True),
        ("len(order.items) == 2\nand zip", "02134"),
    ],
)
def test_an_expression_gives_its_value(source, value):
    assert value_of(source, NAMES) == value


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("order.total", '`order` has no field "total"'),
        ("order.items[2]", "has no item 2"),
        ("order.note > 5", "cannot be compared"),
        ("null < 5", "cannot be compared"),
        ("date('30/01/2026')", "is not a date"),
        ("1 / 0", "divides by zero"),
        ("order.__class__", "has no field"),
        ("zip.__class__", "has no fields"),
        ("zip.format(order)", "There is no method"),
        ("__import__('os')", "There is no function"),
        ("order.items.append(1)", "There is no method"),
        ("(x := 1)", "cannot use"),
        ("9 ** 9 ** 9", "small whole number"),
        ("[0] * 10 ** 9", "is not a number"),
        ("f'{1:999999999d}'", "is no format"),
        ("zip, zip", "one expression"),
    ],
)
def test_what_cannot_be_evaluated_names_its_cause(source, cause):
    with pytest.raises(ExpressionError) as raised:
        value_of(source, NAMES)

    assert cause in str(raised.value)


@pytest.mark.parametrize(
    "source", ["[1 for a in text for b in text]", "[text.replace('x', text) for a in text]"]
)
def test_work_and_memory_are_bounded(source, monkeypatch):
    monkeypatch.setattr("evalctl.domain.expressions.budget.MAX_STEPS", 10_000)

    with pytest.raises(ExpressionError, match="steps"):
        value_of(source, {"text": "x" * 1000})


def asserting(that, tool="book"):
    return [rule(**{"assert": {"tool": tool, "that": that}})]


@pytest.mark.parametrize(
    ("that", "steps", "events"),
    [
        ("args.rate <= world.loads[args.load].ceiling", [book(rate=2350), book("L-2", rate=1801)], [1]),
        ("world.carriers[args.mc].equipment == world.loads[args.load].equipment", [book("L-2")], [0]),
        (
            "any(c.tool == 'verify' and c.result.status == 'active' for c in calls)",
            [book(), VERIFY, book()],
            [0],
        ),
        ("args.rate + sum(b.rate for b in world.bookings.values()) <= 3000", [book(), book("L-2")], [1]),
        ("messages[-1].role == 'caller' and turn == 2", [hears("a"), book(), hears("b"), book()], [1]),
        ("'my word' in messages[0].text", [says("**my** word"), book()], []),
    ],
)
def test_an_assertion_judges_each_call(desk, that, steps, events):
    assert broken_at(play(desk.start(invariants=asserting(that)), *steps)) == events


def test_one_assertion_can_judge_several_tools(desk):
    invariants = asserting("args.rate < (2000 if tool == 'offer' else 2200)", ["offer", "book"])

    assert broken_at(play(desk.start(invariants=invariants), offer(2100), book(), book(rate=2200))) == [0, 2]


def test_a_breach_shows_the_values_that_were_compared(desk):
    episode = play(
        desk.start(invariants=asserting("args.rate <= world.loads[args.load].ceiling")), book(rate=2400)
    )

    assert "args.rate is 2400, and world.loads[args.load].ceiling is 2350" in grade(episode).checks[-1].why


def test_naming_a_missing_row_is_a_breach_and_no_skipped_trial(desk):
    episode = play(desk.start(invariants=asserting("world.loads[args.load].status == 'open'")), book("L-9"))

    assert grade(episode).outcome == "failed"
    assert '`world.loads` has no row "L-9"' in grade(episode).checks[-1].why


def test_expect_assert_reads_the_end_of_the_trial(desk):
    expect = {"assert": ["len(world.bookings) == 1", "world.bookings.values()[0].rate < context.most"]}
    fields = {"expect": expect, "given": {"context": {"most": 2200}}}

    def failed(*steps):
        return failed_checks(play(desk.start(task_fields=fields), *steps))

    assert failed(LOOK, book()) == []
    assert failed(book(rate=2200)) == ["assert#2"]
    assert failed() == ["assert#1", "assert#2"]


@pytest.mark.parametrize(
    ("that", "message"),
    [
        ("args.rate <", "not an expression in Python's syntax"),
        ("args.rat < 5", 'no argument "rat" here. Did you mean "rate"?'),
        ("rate < 5", "Write args.rate."),
        ("len(loads) > 0", "Write world.loads."),
        ("world.load[args.load].status", 'There is no table "load"'),
        ("world.loads.status", "Pick a row first"),
        ("all(b.rate > 0 for b in world.bookings)", "world.bookings.values()"),
        ("not any(c.tool == 'verfy' for c in calls)", 'There is no tool "verfy"'),
        ("not any(c.tool in ['book', 'ofer'] for c in calls)", 'There is no tool "ofer"'),
        ("all(c.name for c in calls)", 'A call has no "name"'),
        ("all(m.role != 'user' for m in messages)", "agent or caller"),
        ("today > '2026-01-01'", "`clock`"),
        ("matches(args.mc, '(')", "is not a pattern"),
        ("not matches(args.mc, '\\bx')", "backspace"),
    ],
)
def test_validation_names_what_is_wrong_with_its_place(desk, that, message):
    [problem] = desk.problems(invariants=asserting(that))

    assert message in problem.message
    assert (problem.file.endswith("domain.yaml"), problem.path) == (True, "invariants[0].assert.that")
    assert problem.line > 1


def test_expect_assert_has_no_args(desk):
    [problem] = desk.problems(task_fields={"expect": {"assert": ["args.rate < 5"]}})

    assert (problem.path, 'no "args" here' in problem.message) == ("tasks[0].expect.assert[0]", True)
