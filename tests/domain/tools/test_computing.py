"""Expressions in tools and events: what they read, what a failure does to a trial, and their validation."""

import pytest

from evalctl.domain.grading.grader import grade
from evalctl.domain.lint import lint
from tests.domain.desk import LOOK, NUMBER, OPTIONAL_TEXT, VERIFY, book, play, reference, rule, tool

PARAMS = {"x": OPTIONAL_TEXT, "n": NUMBER | {"required": False}}
WRITE = {"update": "loads", "key": "L-1", "set": {"status": "held"}}


def expr(source):
    return {"$expr": source}


def act(*ops, **more):
    return [tool("act", *ops, params=PARAMS, **more)]


def test_an_expression_reads_the_trial_the_clock_and_the_writes_before_it(desk):
    seen = expr("[world.loads['L-1'].status, held.id, calls[0].tool, context.line, today + days(1), tool]")
    episode = desk.start(
        more_tools=act(WRITE | {"as": "held"}, {"respond": {"seen": [seen]}}, returns=1),
        task_fields={"given": {"context": {"line": 7}}},
        clock="2026-11-02T09:00",
    )

    call = play(episode, VERIFY).call("act", {})

    assert call.result == {"seen": [["held", "L-1", "verify", 7, "2026-11-03", "act"]]}


def test_what_the_agent_passes_is_never_evaluated(desk):
    sent = {"$expr": "1 / 0", "a.b": "$today"}
    ops = [{"update": "loads", "key": "L-3", "set": expr("args.x")}, {"respond": "$x"}]
    episode = desk.start(more_tools=[tool("act", *ops, params={"x": {"type": "object"}}, returns=1)])

    assert episode.call("act", {"x": sent}).result == sent
    assert episode.world.table("loads").get("L-3") == {"id": "L-3", "status": "booked"} | sent


def test_outside_tools_and_events_an_expr_is_data(desk):
    assert desk.start(task_fields={"given": {"context": {"q": expr("1")}}}).context == {"q": expr("1")}


@pytest.mark.parametrize(("n", "result", "writes"), [(1, "held", 1), (0, "nothing", 0)])
def test_an_op_that_is_skipped_gives_null(desk, n, result, writes):
    answer = {"respond": expr("held.status if held else 'nothing'")}
    episode = desk.start(more_tools=act(WRITE | {"when": "args.n > 0", "as": "held"}, answer, returns=1))

    assert (episode.call("act", {"n": n}).result, len(episode.changes())) == (result, writes)


@pytest.mark.parametrize(
    ("args", "error"),
    [({"x": "l-1", "n": 2350}, None), ({"x": "l-1", "n": 2351}, "No: 2351"), ({"x": "l-9", "n": 1}, "No: 1")],
)
def test_a_check_on_a_row_can_have_an_expression_too(desk, args, error):
    check = {"table": "loads", "key": expr("args.x.upper()"), "that": "args.n <= row.ceiling"}
    tools = act(WRITE, checks=[check | {"error": expr("f'No: {args.n}'")}])

    assert desk.start(more_tools=tools).call("act", args).error == error


def test_an_event_can_compute_from_the_row(desk):
    event = {"after": {"tool": "verify"}, "update": "loads", "key": "L-1"}
    episode = desk.start(task_fields={"events": [event | {"set": {"ceiling": expr("row.ceiling - 50")}}]})

    assert play(episode, VERIFY).call(*LOOK).result["ceiling"] == 2300


def failing(desk, source, **changes):
    return desk.start(more_tools=act(WRITE, {"respond": expr(source)}), clock="2026-11-02T09:00", **changes)


REJECTIONS = [
    ("world.loads[args.x].status", {"x": "L-9"}, "loads L-9 not found"),
    ("world.loads[args.x.upper()].status", {"x": "l-9"}, "loads L-9 not found"),
    ("world.carriers[args.n].status", {"n": 1.5}, "carriers 1.5 not found"),
    ("args.x > today", {"x": "Tuesday"}, 'Argument "x" must be a date such as 2026-11-02'),
    ("date(args.x)", {"x": "2026-02-30"}, 'Argument "x" must be a date'),
    ("args.x >= '2026-01-01'", {"x": "30/01/2026"}, 'Argument "x" must be a date'),
    ("args.x * 2", {"x": "lots"}, 'Argument "x" must be a number, not "lots".'),
    ("5 < args.x", {"x": "lots"}, 'Argument "x" must be a number, not "lots".'),
    ("matches('a', args.x)", {"x": "("}, 'Argument "x" must be a pattern'),
]
DEFECTS = [
    ("1 / args.n", {"n": 0}, "divides by zero"),
    ("args.n + 1", {}, "null is not a number"),
    ("today + days(args.n)", {"n": 1e30}, "OverflowError"),
    ("args.n ** 3", {"n": 10**1000}, "small whole number"),
    ("world.loads[args.x].ceiling", {"x": "L-3"}, 'has no field "ceiling"'),
    ("world.loads['L-9'].status", {"x": "L-1"}, 'has no row "L-9"'),
    ("world.loads[args.x].code + 1", {"x": "L-1"}, '"Blue-Fox" is not a number'),
]


@pytest.mark.parametrize(("source", "args", "error"), REJECTIONS)
def test_a_value_of_the_agents_is_rejected_as_an_api_would(desk, source, args, error):
    episode = failing(desk, source)

    assert episode.call("act", args).error.startswith(error)
    assert (episode.changes(), grade(episode).outcome) == ((), "passed")


@pytest.mark.parametrize(("source", "args", "cause"), DEFECTS)
def test_any_other_failure_writes_nothing_and_keeps_the_trial_from_passing(desk, source, args, cause):
    episode = failing(desk, source)

    assert episode.call("act", args).error == "500 Internal Server Error: the call could not be carried out."
    graded = grade(episode)
    assert (episode.changes(), graded.outcome, graded.error.code) == ((), "skipped", "E_TOOL_FAILED")
    assert "ops[1] of the tool act" in graded.error.message
    assert cause in graded.error.message


@pytest.mark.parametrize(("source", "args"), [case[:2] for case in REJECTIONS + DEFECTS])
@pytest.mark.parametrize(
    "changes",
    [
        {"invariants": [rule(never={"tool": "book"})]},
        {"task_fields": {"expect": {"state": [{"table": "bookings", "count": 0}]}}},
        {"task_fields": {"expect": {"called": ["verify"]}}},
    ],
)
def test_no_failure_excuses_what_the_agent_does_wrong(desk, source, args, changes):
    assert grade(play(failing(desk, source, **changes), ("act", args), book())).outcome == "failed"


@pytest.mark.parametrize(
    "tools",
    [
        act(WRITE, checks=[{"that": "1 / 0", "error": "No."}]),
        act(WRITE, checks=[{"that": "false", "error": expr("1 / 0")}]),
        act(WRITE | {"when": "1 / 0"}),
        act(WRITE | {"set": expr("[1]")}),
        act(WRITE | {"set": {"status.code": 1}}),
        act({"list": "loads", "filter": "row.ceiling > 0"}),
        act({"list": "loads", "limit": expr("'all'")}),
        act({"list": "loads", "where": {"id": {"$nin": expr("'L-1'")}}}),
    ],
)
def test_a_defect_in_any_part_of_a_tool_is_no_pass(desk, tools):
    episode = play(desk.start(more_tools=tools), ("act", {}))

    assert (episode.changes(), grade(episode).outcome) == ((), "skipped")


def test_a_defect_behind_a_fault_or_in_an_event_is_no_pass(desk):
    fault = {"tool": "act", "error": "timeout", "after_commit": True}
    event = {"after": {"tool": "act"}, "update": "loads", "key": "L-3", "set": {"n": expr("row.ceiling")}}

    for source, fields in (("1 / 0", {"faults": [fault]}), ("1", {"events": [event]})):
        assert grade(play(failing(desk, source, task_fields=fields), ("act", {}))).outcome == "skipped"


def test_a_check_gives_its_own_error_for_a_row_that_the_agent_made_up(desk):
    episode = desk.start(more_tools=act(WRITE, checks=[{"that": "world.loads[args.x].id", "error": "404"}]))

    assert (episode.call("act", {"x": "L-9"}).error, grade(episode).outcome) == ("404", "passed")


def test_lint_names_a_defect_even_where_the_reference_expects_an_error(desk):
    steps = [reference(("act", {}))[0] | {"expect_error": True}]
    fields = {"reference": steps, "expect": {"end_state": "reference"}}
    domain = desk.load(more_tools=act({"respond": expr("1 / 0")}), task_fields=fields)

    [problem] = lint(domain).cases[0].problems
    assert (problem.severity, problem.path) == ("error", "tasks[0].reference[0]")
    assert "divides by zero" in problem.message
    assert grade(domain.start(domain.tasks[0])).outcome == "skipped"


PAGE = {"list": "loads", "paged": True, "as": "page"}


@pytest.mark.parametrize(
    ("tools", "path", "message"),
    [
        (act({"respond": {"a": [expr("1 +")]}}), "ops[0].respond.a[0].$expr", "Python's syntax"),
        (act({"respond": expr("$n + 1")}), "ops[0].respond.$expr", "args.NAME"),
        (act({"respond": expr("args.m")}), "ops[0].respond.$expr", 'no argument "m"'),
        (act({"respond": expr("row.id")}), "ops[0].respond.$expr", "Only an update's `set`"),
        (act({"respond": expr("round()")}), "ops[0].respond.$expr", "missing a required argument"),
        (act({"respond": expr(5)}), "ops[0].respond.$expr", "Put it in quotes"),
        (act({"respond": expr("min(1") | {"2)": None}}), "ops[0].respond", "has a comma"),
        (act({"respond": expr("late")}, WRITE | {"as": "late"}), "ops[0].respond.$expr", 'no "late" here'),
        (act(WRITE | {"as": "turn"}, {"respond": expr("turn")}), "ops[1].respond.$expr", "another `as`"),
        (act(WRITE | {"when": "n > 1"}), "ops[0].when", "Write args.n."),
        (act(WRITE | {"when": "c.ok for c in calls"}), "ops[0].when", "all(…) or any(…)"),
        (act(WRITE | {"when": "[c.ok for c in calls if c.turn]"}), "ops[0].when", "all(…) or any(…)"),
        (act(WRITE | {"when": "not (c.ok for c in calls)"}), "ops[0].when", "all(…) or any(…)"),
        (act(WRITE | {"when": "[turn > 1] if calls else false"}), "ops[0].when", "all(…) or any(…)"),
        (act(WRITE | {"key": {"id": 1}}), "ops[0].key", "must be an expression"),
        (act(WRITE | {"paged": True}), "ops[0].paged", "takes no `paged`"),
        (act(WRITE, checks=[{"that": "world.lods", "error": "No."}]), "checks[0].that", 'no table "lods"'),
        (act(WRITE, checks=[{"error": "No."}]), "checks[0]", "or `that`"),
        (act(WRITE, checks=[{"table": "loads", "that": "true", "error": "No."}]), "checks[0]", '"key"'),
        (act({"list": "loads", "filter": "rwo.id"}), "ops[0].filter", 'no "rwo" here'),
        (act({"list": "loads", "where": expr("true")}), "ops[0].where.$expr", "`filter`"),
        (act({"list": "loads", "where": {"id": expr("y")}}), "ops[0].where.id.$expr", 'no "y" here'),
        (act({"list": "loads", "order_by": "id desc"}), "ops[0].order_by", "Write -id."),
        (act({"list": "loads", "offset": "two"}), "ops[0].offset", "whole number"),
        (act({"list": "loads", "cursor": "$y"}), "ops[0].cursor", 'no argument "y"'),
        (act(PAGE, {"respond": "$page.more"}), "ops[1].respond", "is a page"),
        (act(PAGE, {"respond": expr("page.data")}), "ops[1].respond.$expr", 'A page has no "data"'),
    ],
)
def test_validation_names_what_is_wrong_with_its_place(desk, tools, path, message):
    [problem] = desk.problems(more_tools=tools)

    assert message in problem.message
    assert (problem.file.endswith("domain.yaml"), problem.path) == (True, f"tools[5].{path}")
    assert problem.line > 100


@pytest.mark.parametrize(
    ("op", "message"),
    [
        (WRITE | {"set": {"n": expr("row.celing")}}, 'Did you mean "ceiling"?'),
        ({"list": "loads", "order_by": "-celing"}, 'Did you mean "ceiling"?'),
        ({"respond": {"$exp": "1"}}, 'Did you mean "$expr"?'),
        ({"respond": "$n * 2"}, "This stays text"),
        (WRITE | {"when": "args.x == 'a' or 'b'"}, "'b' is only a piece of text"),
    ],
)
def test_validation_warns_of_a_likely_slip(desk, op, message):
    [warning] = desk.load(more_tools=act(op)).warnings

    assert message in warning.message


def test_a_rules_clause_takes_no_expression(desk):
    [problem] = desk.problems(invariants=[rule(never={"tool": "book", "when": {"rate": expr("5")}})])

    assert "write `assert`" in problem.message


def test_a_secret_that_only_an_expression_shows_gets_no_warning(desk):
    tables = {"vault": {"key": "id", "rows": [{"id": 1, "pin": "8642"}]}}
    tools, secret = act({"respond": expr("world.vault[1]")}), {"table": "vault", "field": "pin"}

    assert desk.load(tables=tables, more_tools=tools, invariants=[rule(never_disclose=secret)]).warnings == ()


@pytest.mark.parametrize(
    ("fields", "result"),
    [({"clock": "2027-01-31T23:30"}, ["2027-01-31 23:30:00", "2027-01-31"]), ({}, ["None", "None"])],
)
def test_a_python_tool_has_the_tasks_clock(desk, fields, result):
    desk.write("tools.py", "def act(world, args):\n    return str(world.now), str(world.today)\n")
    episode = desk.start(more_tools=[tool("act", python="tools.py:act")], task_fields=fields)

    assert episode.call("act", {}).result == result
