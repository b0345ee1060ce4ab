"""Dotted names and operator maps in what a tool, an event or a task's given rows write."""

import re

import pytest

from evalctl.domain.lint import lint
from tests.domain.desk import NUMBER, OPTIONAL_TEXT, VERIFY, play, tool

ANA = {"id": "a", "home": {"line1": "Elm", "city": "Waco"}, "items": [{"n": 1}, {"n": 2}], "balance": 10}
TABLES = {"people": {"key": "id", "rows": [ANA, {"id": "b", "geo.lat": 1}]}}
PARAMS = {"x": OPTIONAL_TEXT, "amount": NUMBER | {"default": 5}}
UPDATE = {"update": "people", "key": "a"}


def with_op(desk, op, **changes):
    return desk.load(tables=TABLES, more_tools=[tool("act", op, params=PARAMS)], **changes)


def result_of(desk, op, **args):
    domain = with_op(desk, op)
    result = domain.start(domain.tasks[0]).call("act", args).result
    assert domain.start(domain.tasks[0]).world.table("people").get("a") == ANA
    return result


@pytest.mark.parametrize(
    ("fields", "changed"),
    [
        ({"home.line1": "Oak"}, {"home": {"line1": "Oak", "city": "Waco"}}),
        ({"home.line1": "$x", "home.city": "Hutto"}, {"home": {"line1": "Elm", "city": "Hutto"}}),
        ({"home.post code": 7}, {"home": ANA["home"] | {"post code": 7}}),
        ({"items.1.n": 5}, {"items": [{"n": 1}, {"n": 5}]}),
        ({"work.desk.floor": 3}, {"work": {"desk": {"floor": 3}}}),
        ({"geo.lat": 2}, {"geo.lat": 2}),
        ({"No. of items": 2, "@odata.id": 1}, {"No. of items": 2, "@odata.id": 1}),
    ],
)
def test_a_dotted_name_in_set_changes_the_nested_field(desk, fields, changed):
    assert result_of(desk, UPDATE | {"set": fields}) == ANA | changed


def test_a_dotted_name_in_values_is_nested_where_other_rows_have_it_so(desk):
    created = result_of(
        desk, {"create": "people", "values": {"id": "c", "home.city": "$x", "a.b": 1}}, x="Kyle"
    )

    assert created == {"id": "c", "home": {"city": "Kyle"}, "a.b": 1}


def test_an_event_and_a_given_row_change_nested_fields_too(desk):
    fields = {
        "given": {"rows": {"people": [{"id": "a", "home.city": "Kyle"}]}},
        "events": [UPDATE | {"after": {"tool": "verify"}, "set": {"home.line1": "Oak"}}],
    }
    episode = play(desk.start(tables=TABLES, task_fields=fields), VERIFY)

    assert episode.world.table("people").get("a") == ANA | {"home": {"line1": "Oak", "city": "Kyle"}}


def test_a_field_that_only_a_dotted_name_or_an_expression_writes_gets_no_warning(desk):
    expect = {"expect": {"state": [{"table": "people", "where": {"work": {"$exists": True}}}]}}

    for fields in ({"work.desk": 1}, {"$expr": "{'work': 1}"}):
        assert with_op(desk, UPDATE | {"set": fields}, task_fields=expect).warnings == ()


@pytest.mark.parametrize(
    ("fields", "changed"),
    [
        ({"balance": {"$inc": "$amount"}}, {"balance": 15}),
        ({"$inc": {"balance": -3}}, {"balance": 7}),
        ({"balance": {"$mul": 1.1}}, {"balance": 11}),
        ({"balance": {"$min": "$amount"}}, {"balance": 5}),
        ({"items": {"$push": {"n": 3}}}, {"items": [{"n": 1}, {"n": 2}, {"n": 3}]}),
    ],
)
def test_validation_says_what_to_write_for_an_operator_and_that_works(desk, fields, changed):
    [warning] = with_op(desk, UPDATE | {"set": fields}).warnings
    field, source = re.search(r'Write (\w+): \{\$expr: "(.+)"\}\.$', warning.message).groups()

    assert result_of(desk, UPDATE | {"set": {field: {"$expr": source}}}) == ANA | changed


@pytest.mark.parametrize(
    ("op", "path"),
    [
        (UPDATE | {"set": {"balance": {"$inc": "$amount"}}}, "set.balance.$inc"),
        (UPDATE | {"set": {"home": {"city": {"$unset": True}}}}, "set.home.city.$unset"),
        (UPDATE | {"set": {"balance": {"$exp": "1"}}}, "set.balance.$exp"),
        ({"create": "people", "values": {"balance": {"$add": [1, 2]}}}, "values.balance.$add"),
    ],
)
def test_lint_fails_on_an_operator_that_would_be_stored(desk, op, path):
    [problem] = lint(with_op(desk, op)).problems

    assert (problem.severity, problem.path) == ("error", f"tools[5].ops[0].{path}")


def test_lint_fails_on_an_operator_in_an_event(desk):
    event = UPDATE | {"after": {"tool": "verify"}, "set": {"balance": {"$inc": 1}}}
    domain = desk.load(tables=TABLES, task_fields={"events": [event]})

    [problem] = lint(domain).problems
    assert (problem.severity, problem.path) == ("error", "tasks[0].events[0].set.balance.$inc")
    assert [warning.message for warning in domain.warnings] == [problem.message]


def test_a_marker_of_data_is_no_operator(desk):
    domain = with_op(desk, UPDATE | {"set": {"boss": {"$ref": "b"}, "doc": {"$oid": "5f"}, "by": {"$5": 1}}})

    assert (domain.warnings, lint(domain).problems) == ((), ())
