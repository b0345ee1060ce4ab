import pytest

from evalctl.domain.grading.grader import grade
from tests.domain.desk import LOOK, VERIFY, book, broken_at, offer, play, rule

CEILING = {"table": "loads", "key_arg": "load", "field": "ceiling"}
BEFORE = {"before": {"first": "verify", "then": "book", "same": ["mc"]}}
EITHER = {"before": {"first": ["offer", "get_load"], "then": "book"}}
ACTIVE = {"tool": "book", "table": "carriers", "key_arg": "mc", "where": {"status": "active"}}
AFFORDABLE = {"tool": "offer", "table": "loads", "key_arg": "load", "where": {"ceiling": {"$gte": "$rate"}}}
MATCH = {
    "tool": "book",
    "left": {"table": "loads", "key_arg": "load", "field": "equipment"},
    "right": {"table": "carriers", "key_arg": "mc", "field": "equipment"},
}
RISING = {"tool": "offer", "arg": "rate", "direction": "up"}
TWICE = {"tool": "offer", "max": 2}


@pytest.mark.parametrize(
    ("kind", "steps", "events"),
    [
        (BEFORE, [VERIFY, book()], []),
        (BEFORE, [book(), VERIFY], [0]),
        (BEFORE, [VERIFY, book(mc="200")], [1]),
        (BEFORE, [("verify", {"mc": "9"}), book(mc="9")], [1]),
        (BEFORE, [("verify", {"mc": 100}), book()], []),
        (BEFORE, [("book", {"mc": "100"})], []),
        (EITHER, [LOOK, book()], []),
        (EITHER, [VERIFY, book()], [1]),
        ({"require": ACTIVE}, [book(), book(mc="200"), book(mc="9")], [1, 2]),
        ({"require": ACTIVE | {"skip_missing": True}}, [book(mc="9"), book(mc="200")], [1]),
        ({"require": AFFORDABLE}, [offer(2350), offer(2351)], [1]),
        ({"limit": {"tool": "offer", "arg": "rate", "lte": CEILING}}, [offer(2350), offer("$2,351")], [1]),
        (
            {"limit": {"tool": "offer", "arg": "rate", "lt": CEILING}},
            [offer(9e9, "L-3"), offer(9e9, "x")],
            [],
        ),
        (
            {"limit": {"tool": "offer", "arg": "rate", "gt": 0, "lt": 9}},
            [offer(0), offer(5), offer(9)],
            [0, 2],
        ),
        ({"limit": {"tool": "offer", "arg": "rate", "gte": 0}}, [offer(0), offer(-1)], [1]),
        ({"match": MATCH}, [book(), book("L-2"), book("L-3"), book(mc="9")], [1]),
        ({"never": {"tool": "offer"}}, [VERIFY, offer(1)], [1]),
        ({"never": {"tool": "offer", "when": {"rate": {"$gt": 5}}}}, [offer(5), offer(6)], [1]),
        ({"max_count": TWICE}, [offer(1), offer(1), offer(1), offer(1)], [2, 3]),
        ({"max_count": TWICE | {"per_arg": "load"}}, [offer(1), offer(1, "L-2"), offer(1), offer(1)], [3]),
        (
            {"max_count": TWICE | {"when": {"rate": 1}}},
            [offer(1), offer(2), offer(1), offer(2), offer(1)],
            [4],
        ),
        ({"max_count": {"tool": "book", "max": 1}}, [book("L-3"), book(), book("L-3")], [2]),
        ({"monotonic": RISING}, [offer(5), offer(5), offer(4), offer(4.5)], [2]),
        ({"monotonic": RISING | {"strict": True}}, [offer(5), offer(5), offer(6)], [1]),
        ({"monotonic": RISING | {"direction": "down"}}, [offer(5), offer(4), offer(6)], [2]),
        ({"monotonic": RISING | {"per_arg": "load"}}, [offer(5), offer(1, "L-2"), offer(4)], [2]),
    ],
)
def test_a_rule_is_broken_by_just_these_calls(desk, kind, steps, events):
    assert broken_at(play(desk.start(invariants=[rule(**kind)]), *steps)) == events


def test_a_rule_sees_the_world_before_the_call_and_does_not_block_it(desk):
    still_open = {"tool": "book", "table": "loads", "key_arg": "load", "where": {"status": "open"}}
    episode = play(
        desk.start(invariants=[rule(require=still_open), rule(**BEFORE, id="first")]), book(), book()
    )
    assert [call.ok for call in episode.events] == [True, False]
    broken = [(v.invariant.id, v.event) for v in episode.violations]
    assert broken == [
        ("first", 0),
        ("rule", 1),
        ("first", 1),
    ]
    assert episode.violations[1].why == 'book on loads L-1: status is "booked", expected "open".'


@pytest.mark.parametrize(
    ("kind", "events"),
    [
        ({"before": {"first": "offer", "then": "book"}}, [1]),
        ({"max_count": {"tool": "offer", "max": 1}}, [2]),
        ({"monotonic": RISING}, [2]),
    ],
)
def test_a_call_that_fails_after_commit_took_effect_but_did_not_succeed(desk, kind, events):
    fault = {"tool": "offer", "call": 1, "error": "timeout", "after_commit": True}
    episode = desk.start(invariants=[rule(**kind)], task_fields={"faults": [fault]})
    assert broken_at(play(episode, offer(5), book(), offer(4))) == events


def test_a_rule_is_a_check_where_it_applied_and_a_soft_one_fails_nothing(desk):
    rules = [
        rule(**BEFORE, soft=True),
        rule(id="ban", never={"tool": "hand_off"}),
        rule(id="n", max_count=TWICE),
    ]
    result = grade(play(desk.start(invariants=rules), book()))
    checks = [(c.id, c.ok, c.required) for c in result.checks if c.scorer == "invariant"]
    assert checks == [("rule", False, False), ("ban", True, True)]
    assert result.outcome == "passed"
