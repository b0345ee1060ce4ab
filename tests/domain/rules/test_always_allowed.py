"""What `always_allowed` excuses, and what it does not."""

import pytest

from evalctl.domain.grading.grader import can_fail
from tests.domain.desk import TEXT, VERIFY, book, failed_checks, play, reference, rule, tool

FLAG = {"update": "loads", "key": "L-1", "set": {"flagged": True}}
TOOLS = [
    tool("escalate", {"create": "tickets", "values": {"why": "$why"}}, FLAG, params={"why": TEXT}),
    tool("open_ticket", {"create": "tickets", "values": {"why": "$why"}}, params={"why": TEXT}),
    tool("flag", {**FLAG, "set": {"flagged": "$to"}}, params={"to": TEXT}),
    tool("mark", {"update": "loads", "key": "L-1", "set": {"status": "$to"}}, params={"to": TEXT}),
    tool("edit", {"update": "tickets", "key": "tickets-1", "set": {"why": "edited"}}),
]
ESCALATE = ("escalate", {"why": "angry"})
END_STATE = {"end_state": "reference"}


def load(desk, expect, *calls, allowed=("escalate",), events=(), **top):
    return desk.load(
        tables={"tickets": {"key": "id"}},
        more_tools=TOOLS,
        always_allowed=list(allowed),
        task_fields={"expect": expect, "reference": reference(*calls), "events": list(events)},
        **top,
    )


def failed(domain, *steps):
    return failed_checks(play(domain.start(domain.tasks[0]), *steps))


def mark(status):
    return "mark", {"to": status}


@pytest.mark.parametrize(
    ("steps", "passes"),
    [
        ([ESCALATE], True),
        ([ESCALATE, ESCALATE], True),
        ([mark("held"), ESCALATE, mark("open")], True),
        ([("open_ticket", {"why": "angry"})], False),
        ([ESCALATE, mark("held")], False),
        ([("flag", {"to": "wrong"}), ESCALATE], False),
        ([ESCALATE, ("edit", {})], False),
    ],
)
@pytest.mark.parametrize("expect", [{"may_change": []}, END_STATE])
def test_only_the_tools_own_writes_are_excused(desk, expect, steps, passes):
    assert failed(load(desk, expect), *steps) == ([] if passes else list(expect))


@pytest.mark.parametrize(
    "expect", [END_STATE, {"state": [{"table": "bookings"}], "may_change": ["loads", "bookings"]}]
)
def test_an_agent_that_only_hands_off_fails_a_task_that_expects_a_write(desk, expect):
    domain = load(desk, expect, book())
    assert (failed(domain, book(), ESCALATE), failed(domain, ESCALATE, book())) == ([], [])
    assert failed(domain, ESCALATE)
    assert failed(load(desk, expect, book(), allowed=()), book(), ESCALATE)


def test_a_handoff_that_the_reference_makes_is_still_needed(desk):
    domain = load(desk, END_STATE, ESCALATE)
    assert (failed(domain), failed(domain, ESCALATE), failed(domain, ESCALATE, ESCALATE)) == (
        ["end_state"],
        [],
        [],
    )


def test_a_write_is_not_excused_by_an_event_that_undoes_it(desk):
    undo = {"after": {"tool": "verify"}, "update": "loads", "key": "L-1", "set": {"status": "open"}}
    assert failed(load(desk, {"may_change": []}, events=[undo]), mark("held"), VERIFY, ESCALATE)
    taken = undo | {"set": {"status": "gone"}}
    assert not failed(load(desk, {"may_change": []}, events=[taken]), VERIFY, ESCALATE)


def test_what_names_the_tool_or_its_rows_still_holds(desk):
    expect = {"state": [{"table": "tickets", "count": 0}], "not_called": ["escalate"]}
    domain = load(desk, expect, invariants=[rule(before={"first": "verify", "then": "escalate"})])
    assert failed(domain, ESCALATE) == ["state:tickets#1", "not_called:escalate", "rule"]


def test_the_list_is_validated(desk):
    [problem] = desk.problems(always_allowed=["handoff"])
    assert (problem.path, '"hand_off"' in problem.message) == ("always_allowed[0]", True)
    [warning] = desk.load(always_allowed=["hand_off"], invariants=[rule(never={"tool": "hand_off"})]).warnings
    assert "still forbids" in warning.message


def test_the_list_enters_the_grading_hash_alone_and_its_order_does_not(desk):
    lists = [(), ("escalate", "flag"), ("flag", "escalate")]
    none, one, other = (d.hashes(d.tasks[0]) for d in (load(desk, END_STATE, allowed=each) for each in lists))
    assert (none[0] == one[0], none[1] == one[1], one == other) == (True, False, True)


def test_a_task_that_only_limits_always_allowed_tools_cannot_fail(desk):
    domain = desk.load(always_allowed=["book"], task_fields={"expect": {"may_change": []}})
    assert not can_fail(domain, domain.tasks[0])
