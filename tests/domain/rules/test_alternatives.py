"""`any_of`, and `count` as a range."""

import pytest

from evalctl.domain.grading.grader import can_fail, grade
from evalctl.domain.lint import lint
from evalctl.files import limits
from evalctl.scores.trial import TrialError
from tests.domain.desk import VERIFY, book, offer, play, reference, rule, says

BOOKED, OFFERED = {"state": [{"table": "bookings"}]}, {"called": ["offer"]}
OUTAGE = TrialError("E_AGENT_FAILED", "The agent went away.")


def start(desk, expect, **fields):
    return desk.start(task_fields={"expect": expect, **fields})


def linted(desk, expect, *calls, **top):
    return lint(desk.load(task_fields={"expect": expect, "reference": reference(*calls)}, **top))


@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        ([VERIFY, book()], "passed"),
        ([VERIFY, offer(5), says("It is 5.")], "passed"),
        ([VERIFY, book(), offer(5), says("It is 5.")], "failed"),
        ([VERIFY, offer(5)], "failed"),
        ([VERIFY, says("It is 5.")], "failed"),
        ([book()], "failed"),
        ([VERIFY], "failed"),
    ],
)
def test_one_alternative_must_hold_in_full_and_so_must_the_keys_beside_it(desk, steps, outcome):
    either = [BOOKED | {"not_called": ["offer"]}, OFFERED | {"reply_numbers": [5], "may_change": []}]
    assert grade(play(start(desk, {"called": ["verify"], "any_of": either}), *steps)).outcome == outcome


def test_a_failure_says_what_each_alternative_lacks_with_the_closest_first(desk):
    expect = {"any_of": [BOOKED | OFFERED, {"not_called": ["verify"]}]}
    [check] = grade(play(start(desk, expect), VERIFY)).checks
    assert (check.scorer, check.id) == ("any_of", "any_of")
    assert check.findings == (
        {
            "why": 'No alternative holds. Alternative 2 fails: verify(mc="100") was called, and must not be.',
            "event": 0,
        },
        {"why": "Alternative 1 fails 2 checks, such as: bookings has no rows; expected at least one."},
    )


@pytest.mark.parametrize(("steps", "outcome"), [([book()], "passed"), ([book(rate=1)], "failed")])
def test_alternatives_nest_and_can_use_the_reference(desk, steps, outcome):
    expect = {"any_of": [OFFERED, {"any_of": [{"called": ["verify"]}, {"end_state": "reference"}]}]}
    assert grade(play(start(desk, expect, reference=reference(book())), *steps)).outcome == outcome


def test_a_reference_that_an_alternative_uses_must_play_and_is_hashed(desk):
    expect = {"any_of": [OFFERED, {"end_state": "reference"}]}
    assert grade(start(desk, expect, reference=reference(book("L-3")))).outcome == "skipped"
    domains = [
        desk.load(task_fields={"expect": expect, "reference": reference(book(rate=n))}) for n in (1, 2)
    ]
    assert len({domain.hashes(domain.tasks[0])[1] for domain in domains}) == 2


@pytest.mark.parametrize(("steps", "outcome"), [([book()], "skipped"), ([book(), offer(1)], "failed")])
def test_an_error_fails_a_trial_only_if_every_alternative_is_already_lost(desk, steps, outcome):
    expect = {"any_of": [BOOKED | {"not_called": ["offer"]}, OFFERED | {"not_called": ["book"]}]}
    assert grade(play(start(desk, expect), *steps), error=OUTAGE).outcome == outcome


SLOW = {"called": [{"tool": "verify", "args": {"mc": {"$regex": "^(a|aa)+$"}}}]}


@pytest.mark.parametrize(
    ("expect", "outcome"),
    [
        ({"any_of": [SLOW, {"not_called": ["book"]}]}, "passed"),
        ({"any_of": [{"not_called": SLOW["called"]}, BOOKED]}, "skipped"),
        ({"any_of": [{"not_called": SLOW["called"]} | OFFERED, BOOKED]}, "failed"),
        ({"not_called": SLOW["called"], "assert": ["world.loads['L-9'].status == 'open'"]}, "failed"),
    ],
)
def test_a_pattern_that_cannot_be_decided_matters_only_if_the_outcome_hangs_on_it(
    desk, monkeypatch, expect, outcome
):
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.05)
    assert grade(play(start(desk, expect), ("verify", {"mc": "a" * 60 + "!"}))).outcome == outcome


@pytest.mark.parametrize(
    ("count", "passing", "words"),
    [
        ({"min": 1, "max": 2}, [1, 2], "expected 1 to 2."),
        ({"max": 1}, [0, 1], "expected at most 1."),
        ({"min": 2}, [2, 3], "expected at least 2."),
        ({"max": 0}, [0], "expected none."),
    ],
)
def test_a_range_includes_both_of_its_ends(desk, count, passing, words):
    given = {"rows": {"loads": [{"id": "L-3", "status": "open"}]}}
    expect, bookings = {"state": [{"table": "bookings", "count": count}]}, [book(f"L-{n}") for n in (1, 2, 3)]
    checks = [grade(play(start(desk, expect, given=given), *bookings[:n])).checks[0] for n in range(4)]
    assert [n for n, check in enumerate(checks) if check.ok] == passing
    assert all(check.ok or check.why.endswith(words) for check in checks)


def counted(count, **more):
    return {"state": [{"table": "bookings", "count": count, **more}]}


@pytest.mark.parametrize(
    ("expect", "path", "words"),
    [
        ({"any_of": []}, "any_of", "must not be empty"),
        ({"any_of": [BOOKED, {}]}, "any_of[1]", "always holds"),
        ({"any_of": [BOOKED, {"called": []}]}, "any_of[1]", "always holds"),
        ({"any_of": [{"caled": ["book"]}]}, "any_of[0].caled", '"called"'),
        ({"any_of": [{"any_of": [{"called": ["bok"]}]}]}, "any_of[0].any_of[0].called[0]", '"book"'),
        ({"any_of": [{"assert": ["len(world.bokings)"]}]}, "any_of[0].assert[0]", '"bookings"'),
        ({"any_of": [{"end_state": "reference"}]}, "any_of[0].end_state", "no reference"),
        (counted({}), "state[0].count", "Any number"),
        (counted({"min": 0}), "state[0].count", "Any number"),
        (counted({"min": 2, "max": 1}), "state[0].count", "Swap"),
        (counted({"max": -1}), "state[0].count.max", "0 or more"),
        (counted({"max": 1}, key="B"), "state[0].count", "no range"),
    ],
)
def test_a_faulty_alternative_or_range_is_refused_at_its_place(desk, expect, path, words):
    [problem] = desk.problems(task_fields={"expect": expect})
    assert (problem.path, words in problem.message) == (f"tasks[0].expect.{path}", True)


@pytest.mark.parametrize(
    ("expect", "calls", "write", "errors"),
    [
        ({"any_of": [BOOKED | {"reply_includes": ["done"]}, OFFERED]}, [book()], False, []),
        ({"any_of": [BOOKED, {"called": ["book"]}]}, [book()], True, []),
        ({"any_of": [BOOKED, OFFERED]}, [VERIFY], False, ["The reference fails any_of"]),
        ({"any_of": [BOOKED, {"not_called": ["offer"]}]}, [book()], False, ["Nothing checks the outcome"]),
        ({"any_of": [BOOKED, {"state": [{"table": "loads"}]}]}, [book()], True, ["does nothing passes"]),
        ({"any_of": [OFFERED, {"state": [{"table": "carriers", "key": 9}]}]}, [offer(1)], False, ["row 9"]),
        (counted({"max": 1}), [book()], False, []),
        (counted({"min": 1, "max": 2}), [book()], True, []),
    ],
)
def test_lint_reads_alternatives_and_ranges(desk, expect, calls, write, errors):
    [case] = linted(desk, expect, *calls).cases
    assert (case.write, len(case.problems)) == (write, len(errors))
    assert all(words in problem.message for words, problem in zip(errors, case.problems, strict=True))


def test_an_alternative_that_the_reference_does_not_take_puts_its_rules_in_play(desk):
    rules = [rule(id=tool, max_count={"tool": tool, "max": 1}) for tool in ("book", "offer", "hand_off")]
    result = linted(desk, {"any_of": [BOOKED, OFFERED, {"called": ["verify"]}]}, VERIFY, invariants=rules)
    assert [problem.path for problem in result.problems] == ["invariants[2]"]


@pytest.mark.parametrize(("key", "fails"), [("100", False), ("9", True)])
def test_a_task_cannot_fail_if_one_alternative_always_holds(desk, key, fails):
    expect = {"any_of": [BOOKED, {"state": [{"table": "carriers", "key": key}]}]}
    domain = desk.load(task_fields={"expect": expect})
    assert can_fail(domain, domain.tasks[0]) is fails
