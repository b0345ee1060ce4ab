"""`before.result`, `before.seen`, and the work that rules on earlier calls take."""

import pytest

from evalctl.domain.episode import Episode
from evalctl.domain.grading.grader import grade
from tests.domain.desk import NUMBER, TEXT, rule, tool
from tests.support.work import function_calls

TOOLS = [
    tool(
        "check",
        {"respond": {"verified": "$ok", "who": "$who"}},
        params={"who": TEXT, "ok": {"type": "boolean"}},
    ),
    tool("ask", {"respond": "$ok"}, params={"ok": {"type": "boolean"}}),
    tool("limit", {"respond": {"most": "$most"}}, params={"most": NUMBER}),
    tool("pay", {"respond": "paid"}, params={"who": TEXT, "amount": NUMBER}),
]
YES, NO = ("check", {"who": "ann", "ok": True}), ("check", {"who": "ann", "ok": False})
BOB_YES, BOB_NO = ("check", {"who": "bob", "ok": True}), ("check", {"who": "bob", "ok": False})
PAY = ("pay", {"who": "ann", "amount": 5})
VERIFIED = {"result": {"verified": True}}


def start(desk, before, **more):
    return desk.start(
        more_tools=TOOLS, invariants=[rule(before={"first": "check", "then": "pay"} | before)], **more
    )


def send(episode, *replies):
    """Each reply is a call, or a list of calls that are sent together."""
    for reply in replies:
        for index, call in enumerate(reply if isinstance(reply, list) else [reply]):
            episode.call(*call, same_batch=index > 0)
    return episode


@pytest.mark.parametrize(
    ("before", "replies", "passes"),
    [
        ({}, [NO, PAY], True),
        (VERIFIED, [YES, PAY], True),
        (VERIFIED, [NO, PAY], False),
        (VERIFIED, [NO, YES, PAY], True),
        (VERIFIED, [YES, NO, PAY], False),
        (VERIFIED, [YES, PAY, NO], True),
        (VERIFIED, [YES, ("check", {}), PAY], True),
        (VERIFIED, [[YES, PAY]], False),
        (VERIFIED, [YES, [YES, PAY]], True),
        (VERIFIED, [YES, [NO, PAY]], False),
        (VERIFIED, [NO, [YES, PAY]], False),
        (VERIFIED | {"same": "who"}, [YES, BOB_NO, PAY], True),
        (VERIFIED | {"same": "who"}, [NO, BOB_YES, PAY], False),
        ({"result": {"verified": True, "who": "$who"}}, [YES, BOB_NO, PAY], True),
        ({"result": {"verified": True, "who": "$who"}}, [BOB_YES, PAY], False),
        ({"result": {"verified": True, "who": "$who"}}, [YES, NO, BOB_YES, PAY], False),
        ({"first": ["check", "limit"], "result": {"who": "$who"}}, [YES, ("limit", {"most": 1}), PAY], False),
        ({"first": "limit", "result": {"most": {"$gte": "$amount"}}}, [("limit", {"most": 5}), PAY], True),
        ({"first": "limit", "result": {"most": {"$gte": "$amount"}}}, [("limit", {"most": 4}), PAY], False),
        ({"first": "ask", "result": True}, [("ask", {"ok": True}), PAY], True),
        ({"first": "ask", "result": False}, [("ask", {"ok": True}), PAY], False),
        ({"first": "ask", "result": {"$ne": False}}, [("ask", {"ok": False}), PAY], False),
        ({"seen": True}, [NO, PAY], True),
        ({"seen": True}, [[YES, PAY]], False),
        ({"seen": True}, [[YES, BOB_YES, PAY]], False),
        ({"seen": True}, [[YES, BOB_YES], PAY], True),
        ({"seen": True, "same": "who"}, [BOB_YES, [YES, PAY]], False),
    ],
)
def test_a_call_rests_on_the_latest_result_that_the_agent_saw(desk, before, replies, passes):
    episode = send(start(desk, before), *replies)
    assert grade(episode).outcome == ("passed" if passes else "failed")
    again = Episode(episode.compiled, episode.task)
    assert (again.replay(episode.events), again.events, grade(again)) == ([], episode.events, grade(episode))


def test_a_breach_says_what_the_result_was(desk):
    [violation] = send(start(desk, VERIFIED), NO, PAY).violations
    assert violation.why.endswith("result of check did not allow it: verified is false, expected true.")


def test_an_unseen_result_is_only_noted_by_default_and_once(desk):
    episode = send(start(desk, {"same": "who"}), [YES, PAY, PAY])
    assert (grade(episode).outcome, [note.kind for note in episode.notes.values()]) == (
        "passed",
        ["result_unseen"],
    )
    assert not send(start(desk, {}), YES, [YES, PAY]).notes


def test_a_message_ends_a_batch(desk):
    episode = send(start(desk, {"seen": True}), YES)
    episode.hear("Go on.")
    assert not episode.call(*PAY, same_batch=True).same_batch
    assert not episode.violations


@pytest.mark.parametrize(
    ("result", "path"),
    [({}, "result"), ({"verified": {"$is": 1}}, "result.verified.$is"), ({"$is": 1}, "result.$is")],
)
def test_a_malformed_result_is_refused_at_its_place(desk, result, path):
    before = {"first": "check", "then": "pay", "result": result}
    [problem] = desk.problems(more_tools=TOOLS, invariants=[rule(before=before)])
    assert problem.path == f"invariants[0].before.{path}"


@pytest.mark.slow
def test_twice_the_turns_take_twice_the_work(desk):
    rules = [
        {"before": {"first": "check", "then": "pay", "same": "who"} | VERIFIED},
        {"before": {"first": "check", "then": "pay", "same": "who"}},
        {"max_count": {"tool": "pay", "max": 5000, "when": {"amount": {"$gt": 0}}}},
        {"max_count": {"tool": "pay", "max": 1, "per_arg": "who"}},
        {"monotonic": {"tool": "pay", "arg": "amount", "direction": "up", "per_arg": "who"}},
    ]
    domain = desk.load(
        more_tools=TOOLS, invariants=[rule(id=f"r{n}", **kind) for n, kind in enumerate(rules)]
    )

    def converse(turns):
        episode = domain.start(domain.tasks[0])
        for n in range(turns):
            episode.hear("Pay the next one.")
            send(episode, ("check", {"who": str(n), "ok": True}), ("pay", {"who": str(n), "amount": 1}))
        assert grade(episode).outcome == "passed"

    assert function_calls(lambda: converse(2000)) < 2.05 * function_calls(lambda: converse(1000))
