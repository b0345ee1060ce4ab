import copy
import json
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalctl.contract.errors import EvalctlError
from evalctl.domain.events import Event
from evalctl.domain.grading.grader import can_fail, grade
from evalctl.domain.lint import lint
from evalctl.domain.load import load_domain
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.calls import BrokenTool
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.where import OPERATORS, bind
from evalctl.files.store import decode_json, encode_json
from tests.domain.desk import LOOK, NUMBER, TEXT, VERIFY, Desk, book, offer, reference, rule, spec, tool
from tests.support.seeded import seeded

pytestmark = pytest.mark.slow

steady = seeded(60)

WORDS = [
    "",
    " ",
    "a",
    "a.b",
    "0",
    "L-1",
    "loads",
    "book",
    "load",
    "rate",
    "now",
    "x.yaml",
    "tools.py:act",
    "(",
    "\ud83d",
    "\0",
]
TEMPLATES = [
    "$a",
    "$a.b",
    "${a}",
    "$b.0",
    "$load",
    "$today",
    "$now-90m",
    "${today+1d}",
    "$today+9999999999d",
    "${",
    "$",
]
names = st.sampled_from([*WORDS, *TEMPLATES, *OPERATORS, "$any", "$ref", "type", "tool", "key", "table"])
numbers = (
    st.integers(-2, 3)
    | st.sampled_from([10**30, -(10**200)])
    | st.floats(allow_nan=False, allow_infinity=False)
)
scalars = st.none() | st.booleans() | numbers | names | st.text(max_size=5)
junk = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)

CODE = """\
from evalctl import ToolError

def act(world, args):
    rows = world["things"]
    for verb, key, n in args["steps"]:
        if verb == "put":
            rows[key] = {"id": key, "box": {"n": n}}
        elif verb == "drop":
            rows.pop(key, None)
        elif key in rows:
            rows[key]["box"]["n"] = n
    if args["end"] == "reject":
        raise ToolError("No.")
    return 1 / (args["end"] == "commit")
"""
SEED = {key: {"id": key, "box": {"n": 0}} for key in "abc"}
OPS = {
    "put": {"create": "things", "values": {"id": "$key", "box": {"n": "$n"}}},
    "drop": {"delete": "things", "key": "$key"},
    "edit": {"update": "things", "key": "$key", "set": {"box": {"n": "$n"}}},
}
PARAMS = {"key": TEXT, "n": NUMBER, "guard": TEXT}
keys = st.sampled_from("abcde")
step = st.tuples(st.sampled_from(list(OPS)), keys, st.integers(0, 2))
op_call = st.tuples(step, keys).map(lambda d: (d[0][0], {"key": d[0][1], "n": d[0][2], "guard": d[1]}))
python_call = st.fixed_dictionaries(
    {"steps": st.lists(step, max_size=4), "end": st.sampled_from(["commit", "reject", "crash"])}
).map(lambda args: ("act", args))


@pytest.fixture(scope="module")
def things(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("things"))
    desk.write("tools.py", CODE)
    tools = [tool(name, op, {"get": "things", "key": "$guard"}, params=PARAMS) for name, op in OPS.items()]
    tools += [
        tool("all", {"list": "things"}),
        tool("act", python="tools.py:act", input_schema={"type": "object"}),
    ]
    return desk.load(tables={"things": {"key": "id", "rows": list(SEED.values())}}, more_tools=tools)


def modelled(before, name, args):
    """What a plain dict makes of a call: the new rows, or None if the call fails."""
    rows = copy.deepcopy(before)
    if name != "act" and (args["key"] in rows) == (name == "put"):
        return None
    for verb, key, n in args["steps"] if name == "act" else [(name, args["key"], args["n"])]:
        if verb == "drop":
            rows.pop(key, None)
        elif verb == "put" or key in rows:
            rows[key] = {"id": key, "box": {"n": n}}
    return rows if (args["end"] == "commit" if name == "act" else args["guard"] in rows) else None


@steady
@given(st.lists(st.tuples(st.integers(0, 1), op_call | python_call), max_size=12))
def test_a_failed_call_changes_nothing_and_no_trial_sees_anothers_writes(things, calls):
    episodes, models = [things.start(things.tasks[0]) for _ in range(2)], [SEED, SEED]
    for which, (name, args) in calls:
        with suppress(BrokenTool):
            episodes[which].call(name, args)
        after = modelled(models[which], name, args)
        assert episodes[which].events[-1].ok == (after is not None)
        models[which] = models[which] if after is None else after
        for episode, model in zip(episodes, models, strict=True):
            assert episode.call("all", {}).result == list(model.values())
            changed = {key: model.get(key) for key in SEED | model if model.get(key) != SEED.get(key)}
            assert {change.key: change.after for change in episode.changes()} == changed


@steady
@given(junk, junk, junk)
def test_any_template_is_filled_in_and_an_argument_is_kept_as_it_is(written, a, b):
    scope = Scope(datetime(2026, 11, 2), {"a": Param("object"), "b": Param("array")}, {"a": a, "b": b})
    before = copy.deepcopy(written)
    assert scope.value({"rest": written, "a": "$a"})["a"] == a
    assert written == before


conditions = (
    junk
    | st.fixed_dictionaries(
        {}, optional={"$in": st.lists(junk, max_size=2), "$nin": st.lists(junk, max_size=2)}
    )
    | st.dictionaries(st.sampled_from(list(OPERATORS)), junk, max_size=2)
)
clauses = st.dictionaries(st.sampled_from(["a", "a.b", "a.0"]), conditions, max_size=2)


@steady
@given(clauses | st.fixed_dictionaries({"$any": st.lists(clauses, max_size=2)}), junk, junk)
def test_a_clause_that_validates_tests_any_row_and_explains_a_miss(tmp_path_factory, where, field, argument):
    desk = Desk(tmp_path_factory.getbasetemp() / "clauses")
    schema = {"type": "object", "properties": {"a": {}, "b": {}}}
    finder = tool("hand_off", {"list": "loads", "where": where}, input_schema=schema)
    with suppress(EvalctlError):
        desk.load(tools=[finder])
        clause = bind(where, Scope(None, {"a": Param("object")}, {"a": argument}))
        assert clause.holds({"a": field}) == (clause.misses({"a": field}) == [])


def full_domain():
    lookup = {"table": "loads", "key_arg": "load", "field": "ceiling"}
    kinds = {
        "before": {"first": ["verify"], "then": "book", "same": ["mc"]},
        "require": {
            "tool": "book",
            "table": "loads",
            "key_arg": "load",
            "where": {"ceiling": {"$gte": "$rate"}},
        },
        "limit": {"tool": "offer", "arg": "rate", "lte": lookup, "gt": 0},
        "match": {"tool": "book", "left": lookup, "right": lookup | {"key_arg": "mc"}},
        "never": {"tool": "offer", "when": {"$any": [{"rate": {"$in": [7]}}]}},
        "max_count": {"tool": "offer", "max": 2, "per_arg": "load", "when": {"load": {"$regex": "L"}}},
        "monotonic": {"tool": "offer", "arg": "rate", "direction": "up"},
        "never_disclose": {
            "table": "loads",
            "field": "ceiling",
            "unless": {"tool": "offer", "arg": "rate"},
            "never_with": ["max"],
        },
    }
    stop = {"type": "object", "properties": {"on": TEXT | {"default": "$today"}, "n": NUMBER | {"enum": [1]}}}
    schema = {"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"pattern": "a"}}}
    where = {"stops": {"$contains": {"n": "$stops.0.n"}}}
    return spec(
        clock="2026-11-02T09:00",
        tables={
            "days": {"key": "on", "rows": [{"on": "$today", "stops": []}]},
            "more": {"rows_file": "m.json"},
        },
        more_tools=[
            tool(
                "plan",
                {"list": "days", "where": where, "limit": 2},
                {"delete": "days", "key": "$today"},
                params={"stops": {"type": "array", "items": stop}},
            ),
            tool("act", python="tools.py:act", input_schema=schema),
        ],
        invariants=[rule(id=kind, **{kind: body}) for kind, body in kinds.items()],
        personas=[{"id": "p", "description": "Curt."}],
        task_fields={
            "persona": "p",
            "user": {"instructions": "By ${today}.", "opening": "Hi", "script": ["Hi"]},
            "given": {"rows": {"loads": [{"id": "L-2", "due": "$now"}]}, "context": {"a": 1}},
            "faults": [
                {"tool": "offer", "call": [1], "error": "rate_limit", "retry_after": 2, "after_commit": True}
            ],
            "events": [
                {"after": {"tool": "verify", "call": 1}, "update": "loads", "key": "L-2", "set": {"a": 1}}
            ],
            "reference": [
                reference(offer(4))[0] | {"expect_error": "429"},
                *reference(
                    VERIFY, LOOK, offer(5), book(), ("plan", {"stops": [{"n": 1}]}), ("act", {"a": "a"})
                ),
            ],
            "expect": {
                "state": [
                    {"table": "bookings", "where": {"rate": 2100}, "count": 1},
                    {"table": "loads", "key": "L-1", "fields": {"status": "booked"}},
                ],
                "called": [{"tool": "book", "args": {"mc": "100"}}],
                "not_called": ["hand_off"],
                "reply_includes": ["${today}"],
                "reply_numbers": [5],
                "may_change": ["loads", "bookings", "days"],
                "end_state": "reference",
            },
        },
    )


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("full"))
    desk.write("tools.py", "def act(world, args): return args")
    desk.write("m.json", {"k": {"v": 1}})
    desk.write("domain.yaml", full_domain())
    domain = load_domain(desk.folder)
    assert (domain.warnings, lint(domain).summary.errors, lint(domain).summary.warnings) == ((), 0, 0)
    return desk, domain


@steady
@given(st.randoms(use_true_random=True), st.sampled_from(["replace", "replace", "delete", "swap"]), junk)
def test_a_mutated_domain_works_or_is_refused_with_places(full, random, how, value):
    desk, written = full[0], json.loads(json.dumps(full_domain()))
    (parent, key), (other, other_key) = random.sample(list(slots(written)), 2)
    if how == "delete":
        del parent[key]
    else:
        parent[key] = value if how == "replace" else copy.deepcopy(other[other_key])
    desk.write("domain.yaml", written)
    try:
        domain = load_domain(desk.folder)
    except EvalctlError as error:
        assert error.problems
        assert all(problem.file and problem.line and problem.message for problem in error.problems)
        return
    assert len(lint(domain).cases) == len(domain.tasks)
    for task in domain.tasks:
        episode = domain.start(task)
        episode.say("Max 2350 on Nov 2.")
        assert encode_json([grade(episode), domain.hashes(task), can_fail(domain, task), domain.tool_schemas])


@steady
@given(st.data())
def test_any_arguments_get_an_answer_that_can_be_stored_and_replayed(full, data):
    domain = full[1]
    episode = domain.start(domain.tasks[0])
    for schema in data.draw(st.lists(st.sampled_from(domain.tool_schemas), max_size=4)):
        episode.call(
            schema.name,
            data.draw(junk | st.fixed_dictionaries(dict.fromkeys(schema.input_schema["properties"], junk))),
        )
        episode.say(data.draw(st.text("0123456789,.-$ \nx")))
    again = domain.start(domain.tasks[0])
    assert again.replay(decode_json(encode_json(episode.events), list[Event])) == []
    assert grade(again) == grade(episode)
