import pytest

from tests.domain.desk import NUMBER, TEXT, rule, task, tool

CLOCK = {"clock": "2026-11-02T09:00"}
LOOKUP = {"table": "loads", "key_arg": "load", "field": "ceiling"}
REQUIRE = {"tool": "book", "table": "loads", "key_arg": "load"}
SAME_TWICE = [{"id": "a", "criterion": "c"}] * 2


def a_tool(*ops, **more):
    return {"more_tools": [tool("x", *ops, **more)]}


def a_param(param, use=1):
    return a_tool({"respond": use}, params={"p": param})


def a_rule(**kind):
    return {"invariants": [rule(**kind)]}


def a_task(**fields):
    return {"task_fields": fields}


def expecting(**expect):
    return a_task(expect=expect)


def rows(*written):
    return {"tables": {"t": {"key": "id", "rows": list(written)}}}


def state(where):
    return expecting(state=[{"table": "loads", "where": where}])


@pytest.mark.parametrize(
    ("changes", "path", "words"),
    [
        ({"clock": "2026-02-30T09:00"}, "clock", "not a clock"),
        (a_task(clock="2026-11-02T09:00Z"), "tasks[0].clock", "not a clock"),
        ({"policy": " \n"}, "policy", "blank"),
        ({"judged": SAME_TWICE}, "judged[1].id", "already used"),
        (a_task(judged=SAME_TWICE), "judged[1].id", "already used"),
        ({"tasks": [task(), task()]}, "tasks[1].id", "already used"),
        ({"invariants": [rule(never={"tool": "book"})] * 2}, "invariants[1].id", "already used"),
        ({"personas": [{"id": "a", "description": "b"}] * 2}, "personas[1].id", "already used"),
        ({"more_tools": [tool("book", {"respond": 1})]}, "tools[5].name", "already used"),
        ({"tables": {"t": {"rows": []}}}, "tables.t", '"key" is required'),
        (rows({"id": 1}, {"id": "1"}), "t.rows[1].id", "unique"),
        (rows({"ID": 1}), "t.rows[0]", 'no "id"'),
        (rows({"id": None}), "t.rows[0].id", "text or a number"),
        (rows({"id": "$today"}, {"id": "2026-11-02"}) | CLOCK, "tables.t", "same key"),
        (rows({"id": 1, "at": ["$now+1w"]}) | CLOCK, "t.rows[0].at[0]", "not a time"),
        (rows({"id": 1, "at": "$today+999999d"}) | CLOCK, "t.rows[0].at", "not a time"),
        ({"more_tools": [tool("a b", {"respond": 1})]}, "tools[5].name", "1 to 64"),
        (a_tool(), "tools[5]", "needs at least one"),
        (a_tool({"respond": 1}, returns=1), "returns", "0 at most"),
        (a_tool({"respond": 1}, params={"a": TEXT}, input_schema={"type": "object"}), "[5]", "not both"),
        (a_tool({"get": "loads", "list": "loads"}), "ops[0]", "has get and list"),
        (a_tool({"get": "loads"}), "ops[0]", "needs `key`"),
        (a_tool({"get": "loads", "key": 1, "where": {}}), "ops[0].where", "takes no"),
        (a_tool({"list": "lods"}), "ops[0].list", 'Did you mean "loads"?'),
        (a_tool({"list": "loads", "limit": "ten"}), "ops[0].limit", "whole number"),
        (a_tool({"respond": 1}, checks=[{"table": "z", "key": 1, "error": "e"}]), "[0].table", "no table"),
        (a_param(TEXT, {"a": ["$q"]}), "respond.a[0]", 'no argument "q"'),
        (a_param(TEXT, "see ${q}"), "respond", 'no argument "q"'),
        (a_param({"type": "object", "properties": {"zip": TEXT}}, "$p.zpi"), "respond", '"zip"'),
        (a_param({"type": "array"}, "$p.sku"), "respond", "a number must follow"),
        (a_param(NUMBER | {"default": "many"}), "p.default", "must be a number"),
        (a_param(TEXT | {"enum": ["a"], "default": "b"}), "p.default", "one of"),
        (a_param(NUMBER | {"enum": [1, "x"]}), "p.enum[1]", "must be a number"),
        (a_param(TEXT | {"items": TEXT}), "p.items", "type array"),
        (a_rule(), "invariants[0]", "has none"),
        (a_rule(never={"tool": "bok"}), "never.tool", 'Did you mean "book"?'),
        (a_rule(before={"first": ["verify", "z"], "then": "book"}), "first[1]", "no tool"),
        (a_rule(before={"first": "verify", "then": "book", "same": ["load"]}), "same[0]", "verify has no"),
        (a_rule(require=REQUIRE | {"where": {"status": "$z"}}), "where.status", 'no argument "z"'),
        (a_rule(limit={"tool": "book", "arg": "rate"}), "limit", "needs a bound"),
        (a_rule(limit={"tool": "book", "arg": "rate", "lt": LOOKUP | {"key_arg": "z"}}), "lt.key_arg", '"z"'),
        (a_rule(max_count={"tool": "book", "max": 0}), "max", "1 or more"),
        (a_rule(max_count={"tool": "book", "max": 1, "per_arg": "z"}), "per_arg", '"z"'),
        (a_rule(never_disclose={"table": "loads", "field": "celing"}), "field", 'Did you mean "ceiling"?'),
        (
            rows({"id": 1, "pin": "12"}) | a_rule(never_disclose={"table": "t", "field": "pin"}),
            "field",
            "never",
        ),
        (a_task(id="a\nb"), "id", "one line"),
        (a_task(persona="z"), "persona", "no persona"),
        (a_task(given={"rows": {"z": []}}), "rows.z", "no table"),
        (a_task(given={"rows": {"loads": [{"status": "x"}]}}), "rows.loads[0]", 'no "id"'),
        (a_task(faults=[{"tool": "z", "error": "timeout"}]), "faults[0].tool", "no tool"),
        (a_task(faults=[{"tool": "book", "latency_ms": 60_001}]), "latency_ms", "60000 or less"),
        (a_task(events=[{"after": {"tool": "book"}, "update": "loads", "key": 1}]), "events[0]", "`set`"),
        (expecting(end_state="reference"), "end_state", "no reference"),
        (expecting(may_change=["z"]), "may_change[0]", "no table"),
        (expecting(reply_includes=[""]), "reply_includes[0]", "empty"),
        (expecting(reply_includes=[" "]), "reply_includes[0]", "blank"),
        (expecting(not_called=[{"tool": "book", "args": {"$any": [{"z": 1}]}}]), "$any[0].z", '"z"'),
        (state({"$any": []}), "$any", "one or more"),
        (state({"$any": [{}]}), "$any[0]", "one or more"),
        (state({"status": {"$regex": "("}}), "$regex", "not a regular expression"),
        (state({"status": {"$exists": "yes"}}), "$exists", "true or false"),
        (state({"status": {"$gt": None}}), "$gt", "a number or text"),
        (state({"status": {"$contains": {"a": {"$like": 1}}}}), "a.$like", "Unknown operator"),
    ],
)
def test_a_mistake_is_refused_at_its_place(desk, changes, path, words):
    [problem] = desk.problems(**changes)
    assert problem.path.endswith(path)
    assert words in problem.message


@pytest.mark.parametrize(
    "holder",
    [
        lambda where: a_tool({"list": "loads", "where": where}),
        lambda where: a_tool(
            {"respond": 1}, checks=[{"table": "loads", "key": 1, "error": "e", "where": where}]
        ),
        lambda where: a_rule(require=REQUIRE | {"where": where}),
        lambda where: a_rule(never={"tool": "book", "when": where}),
        lambda where: a_rule(max_count={"tool": "book", "max": 1, "when": where}),
        state,
        lambda where: expecting(state=[{"table": "loads", "key": 1, "fields": where}]),
        lambda where: expecting(called=[{"tool": "book", "args": where}]),
    ],
)
def test_a_malformed_clause_is_refused_wherever_it_stands(desk, holder):
    problems = desk.problems(**holder({"load": {"$like": "x"}, "mc": {"$in": "x"}, "$or": []}))
    assert [problem.path.rpartition(".")[2] for problem in problems] == ["$like", "$in", "$or"]
    assert '"$any"' in problems[2].message


@pytest.mark.parametrize(
    ("changes", "path", "words"),
    [
        ({"policy": "my rules.md"}, "policy", "No file has this name"),
        ({"policy": "By ${today}."}, "policy", "Without a clock"),
        (a_tool({"respond": "$today"}), "respond", "Without a clock"),
        (rows({"id": 1, "note": "by ${today}"}) | CLOCK, "note", "stays as it is written"),
        (a_param(NUMBER, "$p.amount"), "respond", "not filled in"),
        (a_tool({"update": "loads", "key": "a", "set": {"id": "b"}}), "set.id", "old key"),
        (expecting(), "expect", "expects nothing"),
        (expecting(called=["book"], may_change=None), "may_change", "empty"),
        (expecting(reply_includes=["$today"]) | CLOCK, "reply_includes[0]", "Write ${today}"),
        (expecting(state=[{"table": "loads", "key": 1, "where": {}}]), "where", "ignored"),
        (expecting(state=[{"table": "loads", "fields": {}}]), "fields", "ignored"),
        (expecting(state=[{"table": "loads", "key": 1, "count": 0, "fields": {}}]), "fields", "ignored"),
        (expecting(state=[{"table": "loads", "key": 1, "count": 2}]), "count", "one row"),
        (expecting(not_called=[{"tool": "book", "args": {"load": "$load"}}]), "args.load", "not filled in"),
        (expecting(not_called=[{"tool": "book", "args": {"load": True}}]), "args.load", "never true"),
        (
            a_param(TEXT | {"enum": ["a"]}) | a_rule(never={"tool": "x", "when": {"p": {"$in": ["a", "A"]}}}),
            "when.p",
            'never "A"',
        ),
        (state({"staus": "open"}), "where.staus", 'Did you mean "status"?'),
        (state({"status": {"$contains": ""}}), "$contains", "tests nothing"),
        (state({"status": {"$in": []}}), "$in", "never holds"),
        (state({"status": {"a": {"$gt": 1}}}), "status", "dotted field"),
        (a_rule(never={"tool": "book", "when": {"z": 1}}), "when.z", 'no argument "z"'),
        (a_rule(require=REQUIRE | {"where": {}, "skip_missing": True}), "require", "never be broken"),
        (a_rule(limit={"tool": "book", "arg": "mc", "lt": 5}), "arg", "only a number"),
        (
            a_rule(limit={"tool": "book", "arg": "rate", "lt": LOOKUP | {"field": "cap"}}),
            "lt.field",
            "No row",
        ),
        (a_rule(match={"tool": "book", "left": LOOKUP, "right": LOOKUP}), "match", "never be broken"),
        (
            rows({"id": 1, "pin": 4321}) | a_rule(never_disclose={"table": "t", "field": "pin"}),
            "close",
            "shows",
        ),
        (a_task(faults=[{"tool": "book"}]), "faults[0]", "does nothing"),
        (a_task(faults=[{"tool": "book", "error": "timeout", "status": 500}]), "status", "no effect"),
        (a_task(user={"instructions": "i", "script": ["a", "b"]}, max_turns=1), "script", "after 1"),
    ],
)
def test_what_checks_less_than_it_seems_to_is_warned_about(desk, changes, path, words):
    [warning] = desk.load(**changes).warnings
    assert warning.path.endswith(path)
    assert words in warning.message


def test_a_field_that_only_a_write_brings_is_no_mistake(desk):
    desk.write("tools.py", "def act(world, args):\n    world['loads']['L-1']['paid'] = 1\n")
    domain = desk.load(
        more_tools=[tool("act", python="tools.py:act")],
        invariants=[rule(never_disclose={"table": "bookings", "field": "rate"})],
        **state({"paid": 1, "payd": 1}),
    )
    assert [warning.path for warning in domain.warnings] == ["tasks[0].expect.state[0].where.payd"]
