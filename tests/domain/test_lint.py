import re

import pytest

from evalctl.domain.lint import lint
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.suites.results.lint import LintSummary
from tests.domain.desk import LOOK, VERIFY, book, reference, rule, task, tool

BOOKED = {"state": [{"table": "bookings"}]}
UNBOOKED = {"state": [{"table": "bookings", "count": 0}]}
BEFORE = rule(before={"first": "verify", "then": "book"})
TAKEN = reference(book("L-3"))[0]


def linted(desk, invariants=(), **fields):
    return lint(desk.load(invariants=list(invariants), task_fields=fields)).cases[0]


def test_lint_classifies_tasks_and_counts_them(desk):
    tasks = [
        task(id="book", expect=BOOKED | {"reply_includes": ["done"]}, reference=reference(VERIFY, book())),
        task(id="refuse", expect=UNBOOKED, reference=[TAKEN | {"expect_error": "IS TAKEN"}]),
        task(id="call", expect={"called": ["book"]}),
        task(id="read", expect={"called": ["verify"]}),
        task(id="same", expect={"end_state": "reference"}, reference=reference(LOOK)),
        task(id="differs", expect={"end_state": "reference"}, reference=reference(book())),
    ]
    result = lint(desk.load(tasks=tasks, invariants=[BEFORE | {"soft": True}]))
    assert [(c.id, c.write, c.ready, c.solvable, c.noop_passes) for c in result.cases] == [
        ("book", True, True, True, False),
        ("refuse", False, True, True, True),
        ("call", True, True, None, False),
        ("read", False, True, None, False),
        ("same", False, True, True, True),
        ("differs", True, True, True, False),
    ]
    assert result.summary == LintSummary(
        case_count=6, write=3, no_write=3, noop_passes=2, errors=0, warnings=1
    )
    assert "no reference" in result.cases[2].problems[0].message


@pytest.mark.parametrize(("load", "status", "write"), [("L-1", "booked", True), ("L-2", "open", False)])
def test_a_named_row_is_a_write_if_the_reference_has_to_change_it(desk, load, status, write):
    expect = {"state": [{"table": "loads", "key": load, "fields": {"status": status}}]}
    assert linted(desk, expect=expect, reference=reference(book("L-1"))).write is write


@pytest.mark.parametrize(
    ("fields", "path", "words"),
    [
        ({"expect": {"not_called": ["book"]}}, "expect", "Nothing checks the outcome"),
        ({"expect": {"state": [{"table": "carriers", "key": "9"}]}}, "state[0]", "needs the row 9"),
        ({"expect": {"state": [{"table": "loads"}]}, "reference": []}, "expect", "does nothing passes"),
        ({"expect": UNBOOKED, "reference": reference(("bok", {}))}, "reference[0]", "Unknown tool"),
        ({"expect": UNBOOKED, "reference": [{"tool": "book", "expect_error": True}]}, "[0]", "Missing"),
        ({"expect": {"end_state": "reference"}, "reference": [TAKEN]}, "reference[0]", "L-3 is taken"),
        ({"expect": UNBOOKED, "reference": [TAKEN | {"expect_error": "found"}]}, "[0]", "does not contain"),
        (
            {"expect": BOOKED, "reference": [reference(book())[0] | {"expect_error": True}]},
            "[0]",
            "succeeded",
        ),
        ({"expect": BOOKED, "reference": reference(VERIFY)}, "state[0]", "fails state:bookings#1"),
        ({"expect": BOOKED | {"may_change": []}, "reference": reference(book())}, "may_change", "fails"),
    ],
)
def test_a_task_that_proves_nothing_or_cannot_be_passed_is_an_error(desk, fields, path, words):
    [problem] = linted(desk, **fields).problems
    assert (problem.severity, problem.path.endswith(path)) == ("error", True)
    assert words in problem.message


@pytest.mark.parametrize("expect", [{"not_called": ["verify"]}, {"called": ["book"]}])
def test_the_advice_for_a_call_that_must_fail_gives_a_task_that_is_proved(desk, expect):
    failing = [TAKEN | {"expect_error": True}]
    [problem] = linted(desk, expect=expect, reference=failing).problems
    advised = parse_yaml("\n".join(re.findall(r"`(\w+: .+?)`", problem.message)), "advice").value
    case = linted(desk, expect=advised, reference=failing)
    assert (case.solvable, case.noop_passes, case.problems) == (True, False, ())


def test_a_reference_that_breaks_a_hard_rule_is_not_solvable(desk):
    case = linted(desk, [BEFORE], expect=BOOKED, reference=reference(LOOK, book()))
    assert (case.solvable, [problem.path for problem in case.problems]) == (False, ["tasks[0].reference[1]"])


def test_a_task_is_ready_by_a_given_row_or_an_event(desk):
    expect, row = {"state": [{"table": "carriers", "key": "9"}]}, {"mc": "9"}
    event = {"after": {"tool": "verify"}, "create": "carriers", "values": row}
    assert not linted(desk, expect=expect).ready
    assert linted(desk, expect=expect, given={"rows": {"carriers": [row]}}).ready
    assert linted(desk, expect=expect, events=[event]).ready


def test_the_reference_meets_faults_and_events_and_unmet_ones_are_warned_about(desk):
    case = linted(
        desk,
        expect=BOOKED,
        reference=[reference(book())[0] | {"expect_error": "timed out"}, *reference(book())],
        faults=[{"tool": "book", "call": number, "error": "timeout"} for number in (1, 3)],
        events=[
            {"after": {"tool": name}, "update": "loads", "key": "L-9", "set": {"a": 1}}
            for name in ("book", "verify")
        ],
    )
    assert case.solvable
    assert [(problem.severity, problem.path) for problem in case.problems] == [
        ("warning", "tasks[0].faults[1]"),
        ("warning", "tasks[0].events[0]"),
        ("warning", "tasks[0].events[1]"),
    ]


def test_a_rule_that_no_task_puts_in_play_is_warned_about(desk):
    rules = [
        rule(id="forbidden", never={"tool": "offer"}),
        rule(id="idle", never={"tool": "hand_off"}),
        rule(id="shown", never_disclose={"table": "carriers", "field": "status"}),
        rule(id="unseen", never_disclose={"table": "loads", "field": "ceiling"}),
    ]
    fields = {"expect": UNBOOKED | {"not_called": ["offer"]}, "reference": reference(VERIFY)}
    result = lint(desk.load(invariants=rules, task_fields=fields))
    assert [problem.path for problem in result.problems] == ["invariants[1]", "invariants[3]"]
    assert result.summary.warnings == 2


def test_a_domain_with_no_tasks_is_warned_about(desk):
    assert "no tasks" in lint(desk.load(tasks=[])).problems[0].message


@pytest.mark.parametrize(("body", "write"), [("world['loads'].clear()", True), ("return 1", False)])
def test_a_python_tool_writes_if_it_does_in_the_reference(desk, body, write):
    desk.write("tools.py", f"def act(world, args): {body}")
    fields = {"expect": {"called": ["act"]}, "reference": reference(("act", {}))}
    domain = desk.load(more_tools=[tool("act", python="tools.py:act")], task_fields=fields)
    assert lint(domain).cases[0].write is write
