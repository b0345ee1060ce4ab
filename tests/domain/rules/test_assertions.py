"""An assertion that cannot be evaluated fails the trial, and `lint` knows which ones a reference can meet."""

import pytest

from evalctl.domain.audit.examine import audit
from evalctl.domain.grading.grader import grade
from evalctl.domain.lint import lint
from evalctl.domain.tools.calls import BrokenTool
from evalctl.files import limits
from tests.domain.desk import TEXT, VERIFY, book, failed_checks, hears, play, reference, rule, tool

UNEVALUABLE = [
    "world.loads[calls[0].args.load].status == 'open'",
    "not world.loads[calls[0].args.load].ceiling",
    "calls[0].result.ceiling > 0",
    "calls[5].ok",
    "1 / len(world.bookings) > 0",
    "not matches(calls[0].args.load, '^(a|aa)+$')",
]
MISSING_ROW = ("get_load", {"load": "a" * 60 + "!"})


@pytest.mark.parametrize("that", UNEVALUABLE)
def test_an_assertion_that_cannot_be_evaluated_fails_wherever_it_stands(desk, monkeypatch, that):
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.05)
    episode = desk.start(
        invariants=[rule(**{"assert": {"tool": "verify", "that": that}})],
        task_fields={"expect": {"assert": [that], "any_of": [{"assert": [that]}]}},
    )
    result = grade(play(episode, MISSING_ROW, VERIFY))
    assert (result.outcome, result.error) == ("failed", None)
    assert ["cannot be evaluated" in check.why for check in result.checks] == [True] * 3


def test_a_missing_row_that_also_crashes_the_tool_still_fails_the_trial(desk):
    desk.write("tools.py", "def act(world, args): return world['loads'][args['load']]")
    episode = desk.start(
        more_tools=[tool("act", python="tools.py:act", params={"load": TEXT})],
        invariants=[rule(**{"assert": {"tool": "act", "that": "world.loads[args.load].status == 'open'"}})],
    )
    with pytest.raises(BrokenTool):
        episode.call("act", {"load": "L-9"})
    assert (grade(episode).outcome, failed_checks(episode)) == ("failed", ["rule"])


@pytest.mark.parametrize(
    ("that", "solvable"),
    [
        ("any(m.role == 'caller' and 'yes' in words(m.text) for m in messages)", True),
        ("turn > 0", True),
        ("calls[0].turn > 0", True),
        ("len(calls) > 5", False),
    ],
)
def test_a_reference_is_not_held_to_an_assertion_on_speech_and_an_agent_is(desk, that, solvable):
    fields = {"expect": {"called": ["book"], "assert": [that]}, "reference": reference(VERIFY, book())}
    domain = desk.load(invariants=[rule(**{"assert": {"tool": "book", "that": that}})], task_fields=fields)
    [case] = lint(domain).cases
    assert (case.solvable, len(case.problems)) == (solvable, 0 if solvable else 2)
    assert failed_checks(play(domain.start(domain.tasks[0]), VERIFY, book())) == ["assert#1", "rule"]
    assert bool(failed_checks(play(domain.start(domain.tasks[0]), hears("Yes."), VERIFY, book()))) != solvable


def test_audit_takes_no_wrong_call_as_caught_by_what_its_agent_left_unsaid(desk):
    def survivors(expect):
        fields = {"expect": {"called": ["book"]} | expect, "reference": reference(book())}
        [case] = audit(desk.load(task_fields=fields), {"t"}).cases
        return [survivor.id for survivor in case.survivors]

    on_speech = {"assert": ["any(m.role == 'agent' for m in messages)"], "any_of": [{"reply_numbers": [5]}]}
    assert survivors(on_speech) == survivors({}) != []


def test_an_assertion_that_only_the_references_write_meets_makes_a_write_task(desk):
    fields = {"expect": {"assert": ["len(world.bookings) == 1"]}, "reference": reference(book())}
    [case] = lint(desk.load(task_fields=fields)).cases
    assert (case.write, case.noop_passes, case.problems) == (True, False, ())
