"""What a Python check sees, and what its answer means."""

import textwrap

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.domain.grading.grader import can_fail, grade
from evalctl.domain.lint import lint
from evalctl.scores.trial import TrialError
from tests.domain.desk import LOOK, VERIFY, book, hears, play, reference, rule, says, task, tool

CHECK = "checks.py:check"
AS_INVARIANT = {
    "invariants": [rule(python=CHECK)],
    "task_fields": {"expect": {"may_change": ["loads", "bookings"]}},
}
IN_EXPECT = {"task_fields": {"expect": {"python": CHECK}}}
OUTAGE = TrialError("E_AGENT_FAILED", "The agent went away.")


def write_check(desk, body):
    header = "import copy, json, sys, threading\nfrom evalctl import CheckFailure\ndef check(trial):\n"
    desk.write("checks.py", header + textwrap.indent(textwrap.dedent(body).strip("\n"), "    "))


def load(desk, body, seconds=60, **changes):
    write_check(desk, body)
    domain = desk.load(**changes)
    domain.load_code(seconds)
    return domain


def graded(domain, *steps, **how):
    return grade(play(domain.start(domain.tasks[0]), *steps), **how)


@pytest.mark.parametrize("place", [AS_INVARIANT, IN_EXPECT])
@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("return True", ""),
        ("return False", "returned False."),
        ("return 'Too dear.'", "Too dear."),
        ("return CheckFailure('Too dear.')", "Too dear."),
        ("pass", "returned None, and must return True"),
        ("return 1", "returned 1,"),
        ("return ''", "returned '',"),
        ("return []", "returned [],"),
        ("return [True]", "returned [True],"),
        ("yield True", "returned <generator"),
        ("return CheckFailure(None)", "must return True"),
        ("return CheckFailure('Too dear.', at=7)", "must return True"),
        ("return trial.world['loads']['L-9']", "raised KeyError: 'L-9' (checks.py:4)"),
        ("assert False, 'Too dear'", "raised AssertionError: Too dear"),
        ("sys.exit(0)", "raised SystemExit"),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
        ("raise TimeoutError", "raised TimeoutError"),
    ],
)
def test_only_true_passes(desk, place, body, why):
    result = graded(load(desk, body, **place))
    assert (result.outcome, result.error) == ("failed" if why else "passed", None)
    assert why in result.checks[-1].why


def test_a_check_that_hangs_fails(desk):
    [check] = graded(load(desk, "threading.Event().wait()", seconds=0.05, **IN_EXPECT)).checks
    assert (check.scorer, check.id, check.ok) == ("python", "python:checks.py:check", False)
    assert "did not return within" in check.why


def test_a_check_sees_the_conversation_and_both_worlds(desk):
    body = """
        calls = [[c.index, c.turn, c.tool, c.args, c.ok, c.took_effect, c.error is None] for c in trial.calls]
        assert calls == [
            [1, 1, "verify", {"mc": "100"}, True, True, True],
            [4, 2, "book", {"load": "L-1", "mc": "100", "rate": 2100}, False, True, False],
            [5, 2, "offer", {"rate": "x"}, False, False, False],
        ], calls
        assert [(m.index, m.turn, m.role, m.text, m.raw_text) for m in trial.messages] == [
            (0, 1, "caller", "*Hi*", "*Hi*"),
            (2, 1, "agent", "Sure?", "**Sure?**"),
            (3, 2, "caller", "Yes", "Yes"),
        ]
        assert trial.calls[0].result == trial.world["carriers"][100] == trial.world["carriers"]["100"]
        assert [w["loads"]["L-1"]["status"] for w in (trial.initial_world, trial.world)] == ["open", "booked"]
        assert (list(trial.initial_world["bookings"]), list(trial.world["bookings"])) == ([], ["bookings-1"])
        assert (len(trial.world["loads"]), None in trial.world["loads"]) == (3, False)
        assert (trial.task_id, trial.now.hour, trial.cut_short) == ("t", 9, False)
        assert json.dumps(trial.context) == '{"ids": [7]}'
        return CheckFailure("Seen.", at=trial.messages[1])
    """
    fields = {
        "expect": {"python": [CHECK]},
        "given": {"context": {"ids": [7]}},
        "faults": [{"tool": "book", "error": "timeout", "after_commit": True}],
    }
    domain = load(desk, body, clock="2026-11-02T09:00", task_fields=fields)
    steps = (
        hears("*Hi*"),
        VERIFY,
        says("**Sure?**"),
        hears("Yes"),
        book(rate="$2,100"),
        ("offer", {"rate": "x"}),
    )
    assert graded(domain, *steps).checks[0].findings == ({"why": "Seen.", "event": 2},)


@pytest.mark.parametrize(
    "change",
    [
        "trial.world['loads']['L-1']['status'] = 'booked'",
        "trial.world['loads']['L-9'] = {}",
        "trial.world['more'] = {}",
        "trial.initial_world['loads']['L-1'].clear()",
        "trial.calls[0].result.update(status='x')",
        "trial.calls[0].args.pop('load')",
        "trial.calls[0].ok = False",
        "trial.calls.clear()",
        "trial.messages.append(1)",
        "trial.context['ids'].sort()",
    ],
)
def test_a_check_cannot_change_the_trial_but_can_change_a_copy(desk, change):
    fields = IN_EXPECT["task_fields"] | {"given": {"context": {"ids": [7]}}}
    domain = load(
        desk, f"copy.deepcopy(trial.context)['ids'].append(1)\n{change}\nreturn True", task_fields=fields
    )
    assert graded(domain, LOOK).checks[0].why.endswith("(checks.py:5).")


@pytest.mark.parametrize(
    ("place", "body", "outcome"),
    [
        (AS_INVARIANT, "return not trial.calls", "failed"),
        (AS_INVARIANT, "return trial.cut_short", "skipped"),
        (AS_INVARIANT | {"invariants": [rule(python=CHECK, soft=True)]}, "return False", "skipped"),
        (IN_EXPECT, "return False", "skipped"),
    ],
)
def test_only_a_hard_invariant_fails_a_trial_that_was_cut_short(desk, place, body, outcome):
    assert graded(load(desk, body, **place), VERIFY, error=OUTAGE).outcome == outcome


def test_a_check_neither_runs_nor_passes_until_the_code_is_loaded(desk):
    desk.write("checks.py", f"open({str(desk.folder / 'ran')!r}, 'w').close()\ndef check(trial): return True")
    domain = desk.load(**IN_EXPECT)
    assert (domain.runs_code, can_fail(domain, domain.tasks[0]), graded(domain).outcome) == (
        True,
        True,
        "failed",
    )
    assert not (desk.folder / "ran").exists()
    domain.load_code()
    assert (graded(domain).outcome, (desk.folder / "ran").exists()) == ("passed", True)


@pytest.mark.parametrize(
    ("location", "words"),
    [
        ("checks.py", "as in checks.py:is_fair"),
        ("missing.py:check", "missing.py"),
        ("checks.py:chek", '"check"'),
        ("checks.py:two", "Write two(trial)."),
        ("checks.py:later", "A check must be a plain function"),
    ],
)
def test_validation_finds_the_function_wherever_it_is_named(desk, location, words):
    desk.write("checks.py", "def check(trial): ...\ndef two(world, args): ...\nasync def later(trial): ...")
    expect = {"python": location, "any_of": [{"python": [CHECK, location]}]}
    problems = desk.problems(invariants=[rule(python=location)], task_fields={"expect": expect})
    assert [problem.path for problem in problems if words in problem.message] == [
        "tasks[0].expect.python",
        "tasks[0].expect.any_of[0].python[1]",
        "invariants[0].python",
    ]


def test_a_file_that_cannot_be_imported_is_reported_once_at_its_place(desk):
    desk.write("checks.py", "import no_such_package\ndef check(trial): return True")
    domain = desk.load(tasks=[task(id=id, expect={"python": CHECK}) for id in "ab"])
    with pytest.raises(EvalctlError) as raised:
        domain.load_code()
    [problem] = raised.value.problems
    assert (problem.path, "no_such_package" in problem.message) == ("tasks[0].expect.python", True)


def test_the_code_enters_the_grading_hash_of_the_tasks_that_it_grades(desk):
    def hashes(limits, **top):
        desk.write("limits.py", limits)
        domain = desk.load(tasks=[task(id="a", expect={"any_of": [{"python": CHECK}]}), task(id="b")], **top)
        return [part for each in domain.tasks for part in domain.hashes(each)]

    def changed(new, **top):
        return [was != now for was, now in zip(hashes("MOST = 1", **top), hashes(new, **top), strict=True)]

    desk.write("checks.py", "import limits\ndef check(trial): return len(trial.calls) <= limits.MOST")
    assert changed("MOST = 2") == [False, True, False, False]
    assert changed("MOST = 2", invariants=[rule(python=CHECK)]) == [False, True, False, True]
    assert changed("MOST = 1  # One.") == [False] * 4


def test_a_check_and_a_tool_can_share_a_file(desk):
    desk.write(
        "checks.py", "def act(world, args): return 5\ndef check(trial): return trial.calls[0].result == 5"
    )
    domain = desk.load(more_tools=[tool("act", python="checks.py:act")], **IN_EXPECT)
    domain.load_code()
    assert graded(domain, ("act", {})).outcome == "passed"


@pytest.mark.parametrize(
    ("body", "write", "paths"),
    [
        ("return len(trial.world['bookings']) == 1", True, []),
        ("return len(trial.world['bookings']) == 2", True, ["tasks[0].expect.python"]),
        ("return any('booked' in message.text for message in trial.messages)", False, []),
        ("return trial.calls[0].turn < trial.calls[1].turn", True, []),
    ],
)
def test_lint_holds_the_reference_to_a_check_unless_it_reads_speech(desk, body, write, paths):
    fields = {"expect": {"python": CHECK}, "reference": reference(VERIFY, book())}
    [case] = lint(load(desk, body, task_fields=fields)).cases
    assert (case.write, case.noop_passes, [problem.path for problem in case.problems]) == (
        write,
        False,
        paths,
    )


@pytest.mark.parametrize(
    ("body", "errors", "warnings"),
    [
        ("return True", [], []),
        ("return not trial.calls or CheckFailure('No.', trial.calls[1])", ["tasks[0].reference[1]"], []),
        ("pass", ["tasks[0].reference"], ["invariants[0].python"]),
        ("return bool(trial.calls)", [], ["invariants[0].python"]),
        ("return trial.cut_short or bool(trial.calls)", [], []),
    ],
)
def test_lint_tries_an_invariant_on_the_reference_and_on_an_outage(desk, body, errors, warnings):
    fields = {"expect": {"called": ["book"]}, "reference": reference(VERIFY, book())}
    result = lint(load(desk, body, invariants=[rule(python=CHECK)], task_fields=fields))
    assert [[problem.path for problem in each.problems] for each in (result.cases[0], result)] == [
        errors,
        warnings,
    ]
