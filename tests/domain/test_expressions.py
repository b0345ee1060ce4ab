"""The language of expressions, and `assert` in invariants and in `expect`."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from evalctl.domain.expressions.budget import ExpressionError
from evalctl.domain.expressions.evaluator import value_of
from evalctl.domain.grading.grader import grade
from tests.domain.desk import (
    LOOK,
    VERIFY,
    book,
    broken_at,
    failed_checks,
    hears,
    offer,
    play,
    reference,
    rule,
    says,
)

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
        ("sum(['$1,000.10', '0.20'])", 1000.3),
        ("0.1 in {0.1: 'a'}", True),
        ("list({10, 9, 1.5})", [1.5, 10, 9]),
        (
            "merge({'a': {'b': 1, 'c': 1}}, {'a': {'b': null}, 'd': [1]})",
            {"a": {"b": None, "c": 1}, "d": [1]},
        ),
        ("[merge(null, {'a': 1}), merge({'a': 1}, null), merge(null, null)]", [{"a": 1}, {"a": 1}, None]),
        ("zip.startswith(['01', '02'])", True),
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
        ("date(order.placed) - date('2026-01-28') != 3", "A duration is not a number"),
        ("0x1" + "0" * 2000, "cannot use"),
        ("sorted(order.items, by='price')", "unexpected keyword argument 'by'"),
        ("[a for a in [0] " + "for a in [[a]] " * 120 + "]", "nested past the limit"),
        ("zip, zip", "one expression"),
    ],
)
def test_what_cannot_be_evaluated_names_its_cause(source, cause):
    with pytest.raises(ExpressionError) as raised:
        value_of(source, NAMES)

    assert cause in str(raised.value)


@pytest.mark.parametrize(
    "source",
    [
        "[1 for a in text for b in text]",
        "[text.replace('x', text) for a in text]",
        "len([-n for n in [2 ** 4000] for a in text[:200]])",
        "len([text.strip(text) for a in text[:10]])",
        "len([text.split('x') for a in text[:10]])",
        "len([findall(text, '') for a in text[:10]])",
        "len([any(s) for s in [set(numbers)] for a in text])",
        "[a for a in [0] " + "for a in [[a, a]] " * 40 + "]",
    ],
)
def test_work_and_memory_are_bounded(source, monkeypatch):
    monkeypatch.setattr("evalctl.domain.expressions.budget.MAX_STEPS", 10_000)

    with pytest.raises(ExpressionError, match="steps"):
        value_of(source, {"text": "x" * 1000, "numbers": list(range(1, 100))})


def test_time_is_bounded_where_steps_are_not_the_limit(monkeypatch):
    monkeypatch.setattr("evalctl.domain.expressions.budget.MAX_CPU_SECONDS", -1)

    with pytest.raises(ExpressionError, match="CPU time"):
        value_of("[1 for a in text]", {"text": "x" * 1000})


@pytest.mark.parametrize("source", ["words(text)", "text.split()", "findall(text, 'x')"])
def test_a_huge_text_is_refused_before_it_is_taken_apart(source):
    with pytest.raises(ExpressionError, match="cannot be taken apart"):
        value_of(source, {"text": "x " * 300_000})


def test_threads_do_not_see_each_others_names():
    def total(n):
        return value_of("sum(n for each in text)", {"n": n, "text": "x" * 5000})

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, range(8))) == [5000 * n for n in range(8)]


@pytest.mark.slow
@pytest.mark.parametrize("has_expression", [False, True])
def test_only_a_suite_with_an_expression_imports_the_language(desk, has_expression):
    desk.load(
        invariants=asserting("args.rate > 0") if has_expression else [],
        task_fields={"reference": reference(book())},
    )
    program = (
        "import io, sys; from evalctl.cli.dispatch import dispatch;"
        "dispatch(['lint', sys.argv[1]], io.StringIO()); print(*sys.modules)"
    )

    ran = subprocess.run(
        [sys.executable, "-c", program, desk.folder], capture_output=True, text=True, check=True
    )

    language = {"simpleeval", "evalctl.domain.expressions.functions", "evalctl.domain.expressions.syntax"}
    assert "evalctl.domain.lint" in ran.stdout.split()
    assert language & set(ran.stdout.split()) == (language if has_expression else set())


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


def test_validation_looks_at_each_side_of_a_chained_comparison_once(desk):
    that = "args.rate"
    for _ in range(40):
        that = f"(0 < {that} < 9)"

    assert desk.load(invariants=asserting(that)).warnings == ()


def test_expect_assert_has_no_args(desk):
    [problem] = desk.problems(task_fields={"expect": {"assert": ["args.rate < 5"]}})

    assert (problem.path, 'no "args" here' in problem.message) == ("tasks[0].expect.assert[0]", True)
