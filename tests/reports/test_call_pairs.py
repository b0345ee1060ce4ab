"""How a reference is lined up with the agent's calls."""

import msgspec
import pytest

from evalctl.conversation.explaining.call_pairs import CallPairing
from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.tasks import ReferenceCall, Task
from evalctl.domain.world.templates import Scope
from evalctl.reports.wording.call_words import remark
from evalctl.suites.results.trial_view import EventRow

PARAMS = {"id": {"type": "string"}, "amount": {"type": "number", "default": 5}}
NOTED = PARAMS | {
    "note": {"type": "string"},
    "reason": {"type": "string", "enum": ["x", "y"], "default": "x"},
}
TOOLS = [
    {"name": "get", "description": "Reads.", "params": PARAMS, "ops": [{"get": "t", "key": "$id"}]},
    {"name": "pay", "description": "Writes.", "params": PARAMS, "ops": [{"create": "t", "values": {}}]},
    {
        "name": "log",
        "description": "Keeps.",
        "params": NOTED,
        "ops": [{"create": "t", "values": {"why": "$note"}}],
    },
    {"name": "say", "description": "Forgets.", "params": NOTED, "ops": [{"create": "t", "values": {}}]},
]
SPEC = msgspec.convert(
    {"name": "n", "policy": "p", "world": {"tables": {"t": {}}}, "tools": TOOLS}, DomainSpec
)


def paired(reference, made, expect=None):
    """Each call is a tool, its arguments, and whether it succeeds."""
    steps = [ReferenceCall(tool, args, expect_error=not ok) for tool, args, ok in reference]
    events = [
        EventRow(index=index, turn=1, type="call", findings=(), tool=tool, args=args, ok=ok)
        for index, (tool, args, ok) in enumerate(made)
    ]
    task = {"id": "t", "user": {"instructions": "i"}, "expect": expect or {}}
    task = msgspec.structs.replace(msgspec.convert(task, Task), reference=steps)
    return list(CallPairing(SPEC).pairs(task, events, Scope()))


def calls(text):
    """`get:a pay:b!` is two calls, of which the second fails."""
    return [(word[:3], {"id": word[4]}, word[-1] != "!") for word in text.split()]


@pytest.mark.parametrize(
    ("reference", "made", "pairs"),
    [
        ("get:a pay:a", "get:a pay:a", [("same", 1, 0), ("same", 2, 1)]),
        ("get:a pay:a", "pay:a", [("missing", 1, None), ("same", 2, 0)]),
        ("get:a", "get:a pay:a", [("same", 1, 0), ("extra", None, 1)]),
        ("get:a pay:a", "", [("missing", 1, None), ("missing", 2, None)]),
        ("", "pay:a", [("extra", None, 0)]),
        ("get:a pay:a", "get:a pay:b", [("same", 1, 0), ("different", 2, 1)]),
        ("get:a get:b pay:a", "get:b pay:a get:a", [("same", 2, 0), ("same", 3, 1), ("moved", 1, 2)]),
        # The look-up that is missing is the first, although the later one is just like it.
        ("get:a pay:a get:a", "pay:a get:a", [("missing", 1, None), ("same", 2, 0), ("same", 3, 1)]),
        ("pay:a", "pay:a! pay:a", [("extra", None, 0), ("same", 1, 1)]),
        ("pay:a! pay:a", "pay:a!", [("same", 1, 0), ("missing", 2, None)]),
        ("pay:a", "pay:a!", [("different", 1, 0)]),
        ("pay:a", "pay:b! pay:c", [("extra", None, 0), ("different", 1, 1)]),
    ],
)
def test_each_call_of_either_side_is_in_one_pair(reference, made, pairs):
    assert [(pair.match, pair.step, pair.event) for pair in paired(calls(reference), calls(made))] == pairs


@pytest.mark.parametrize(
    ("args", "differing"),
    [
        ({"id": "a", "amount": 5.0}, ()),
        ({"amount": "5", "id": "a"}, ()),
        ({"id": "a", "amount": 6}, ("amount",)),
        ({"id": "b", "amount": 6}, ("id", "amount")),
        ("not JSON", ("id", "amount")),
    ],
)
def test_arguments_are_compared_as_the_tool_takes_them(args, differing):
    [pair] = paired([("pay", {"id": "a"}, True)], [("pay", args, True)])
    assert (pair.match, pair.differing, pair.args) == ("different" if differing else "same", differing, args)


def test_only_a_tool_that_can_change_rows_writes():
    assert [pair.writes for pair in paired([], calls("get:a pay:a"))] == [False, True]


@pytest.mark.parametrize(
    ("tool", "expect", "is_read"),
    [
        ("log", {"called": ["log"]}, False),
        ("log", {"state": [{"table": "t", "where": {"id": "a"}}]}, False),
        ("say", {"end_state": "reference"}, False),
        ("log", {"end_state": "reference"}, True),
        ("log", {"state": [{"table": "t", "where": {"why": {"$contains": "late"}}}]}, True),
        ("say", {"any_of": [{"called": [{"tool": "say", "args": {"note": "late"}}]}]}, True),
        ("say", {"python": "checks.py:any"}, True),
    ],
)
def test_free_text_differs_only_where_a_check_can_read_it(tool, expect, is_read):
    [pair] = paired(
        [(tool, {"id": "a", "note": "late"}, True)], [(tool, {"id": "a", "note": "Slow."}, True)], expect
    )
    told = "It differs in note." if is_read else "Only its free text differs, which no check reads."
    assert (pair.match, remark(pair)) == ("different" if is_read else "same", told)


def test_a_choice_from_a_list_is_no_free_text_whatever_its_name():
    args = {"id": "a", "note": "late"}
    [pair] = paired([("say", args, True)], [("say", args | {"reason": "y"}, True)])
    assert pair.differing == ("reason",)
