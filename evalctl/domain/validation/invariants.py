"""What can be wrong with an invariant."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from evalctl.contract.suggest import suggestion
from evalctl.domain.grading.mentions import Passage
from evalctl.domain.grading.secrets import SHORTEST_TEXT, ValueCounts, protected
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.invariants import (
    KINDS,
    Before,
    CallRule,
    Invariant,
    Limit,
    Lookup,
    Match,
    MaxCount,
    Monotonic,
    Never,
    NeverDisclose,
    Require,
)
from evalctl.domain.spec.tools import Tool
from evalctl.domain.validation.clauses import check_call_clause, check_row_clause
from evalctl.domain.validation.names import Names, check_argument
from evalctl.domain.validation.place import Place, check_one_of
from evalctl.domain.validation.templates import Templates
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import MISSING, lookup


def check_invariant(at: Place, invariant: Invariant, names: Names, has_clock: bool) -> None:
    check_one_of(at, invariant.rules, KINDS)
    for kind, rule in invariant.rules.items():
        if isinstance(rule, NeverDisclose):
            _check_disclosure(at / kind, rule, names)
        else:
            _check_call_rule(at / kind, rule, names, has_clock)


def _each(at: Place, written: Any) -> Iterator[tuple[Place, Any]]:
    for index, item in enumerate(listed(written)):
        yield at / index if isinstance(written, tuple) else at, item


def _check_call_rule(at: Place, rule: CallRule, names: Names, has_clock: bool) -> None:
    tool = names.tools.find(at / ("then" if isinstance(rule, Before) else "tool"), rule.tool)
    if isinstance(rule, MaxCount | Monotonic) and rule.per_arg is not None:
        check_argument(at / "per_arg", tool, rule.per_arg)
    if isinstance(rule, Never | MaxCount):
        check_call_clause(
            at / "when", rule.when, Templates(has_clock), tool, only_warn=isinstance(rule, Never)
        )
    if isinstance(rule, Limit | Monotonic):
        param = check_argument(at / "arg", tool, rule.arg)
        is_coerced = tool is not None and tool.input_schema is None
        if is_coerced and param is not None and param.type not in ("number", "integer"):
            (at / "arg").warn(f"{rule.arg} is of type {param.type}, and only a number can break this rule.")
    match rule:
        case Before():
            _check_before(at, rule, tool, names)
        case Require():
            _check_require(at, rule, names, Templates(has_clock, tool))
        case Limit():
            _check_limit(at, rule, tool, names)
        case Match():
            _check_lookup(at / "left", rule.left, tool, names)
            _check_lookup(at / "right", rule.right, tool, names)
            if rule.left == rule.right:
                at.warn("Both sides are the same value, so this rule can never be broken.")


def _check_before(at: Place, rule: Before, then: Tool | None, names: Names) -> None:
    firsts = [names.tools.find(place, name) for place, name in _each(at / "first", rule.first)]
    for place, name in _each(at / "same", rule.same):
        for tool in (*firsts, then):
            check_argument(place, tool, name)


def _check_require(at: Place, rule: Require, names: Names, templates: Templates) -> None:
    table = names.tables.find(at / "table", rule.table)
    check_argument(at / "key_arg", templates.tool, rule.key_arg)
    check_row_clause(at / "where", rule.where, templates, names, table)
    if rule.skip_missing and not rule.where:
        at.warn("With no conditions and skip_missing, this rule can never be broken.")


def _check_limit(at: Place, rule: Limit, tool: Tool | None, names: Names) -> None:
    if not rule.bounds:
        at.error("A limit needs a bound: lte, gte, lt or gt.")
    for name, bound in rule.bounds.items():
        if isinstance(bound, Lookup):
            _check_lookup(at / name, bound, tool, names)


def _check_lookup(at: Place, place: Lookup, tool: Tool | None, names: Names) -> None:
    names.check_field(at / "field", names.tables.find(at / "table", place.table), place.field)
    check_argument(at / "key_arg", tool, place.key_arg)


def _check_disclosure(at: Place, rule: NeverDisclose, names: Names) -> None:
    for place, unless in _each(at / "unless", rule.unless):
        check_argument(place / "arg", names.tools.find(place / "tool", unless.tool), unless.arg)
    for place, word in _each(at / "never_with", rule.never_with):
        if not word.strip():
            place.error("This must not be blank.")
    table = names.tables.find(at / "table", rule.table)
    if table is None or not names.tools.all_usable:
        return
    rows = [*names.starting_rows(table), *names.written_rows(table.name)]
    values = {value for row in rows for value in protected(row, rule.field)}
    if values:
        if not names.code and not _may_be_shown(values, table, names):
            at.warn(f"No tool or prompt shows {table.name}.{rule.field}, so the agent cannot leak it.")
    elif not names.may_gain(table, rule.field):
        report = (at / "field").error if table.rows and not names.code else (at / "field").warn
        report(f"This rule can never be broken: {_unprotected(rule, rows)}")


def _unprotected(rule: NeverDisclose, rows: list[dict[str, Any]]) -> str:
    if any(lookup(row, rule.field) is not MISSING for row in rows):
        return f"{rule.field} holds no number, and no text of {SHORTEST_TEXT} characters or more."
    fields = sorted({name for row in rows for name in row})
    return f'no row of {rule.table} has "{rule.field}".{suggestion(rule.field, fields)}'


def _may_be_shown(values: set[Any], table: SeedTable, names: Names) -> bool:
    # A later op may pass on any part of a named result.
    returned = [
        op
        for tool in names.tools.usable.values()
        for index, op in enumerate(tool.ops)
        if index == tool.returns or op.name is not None
    ]
    # A value that is written as a template is only known in a trial.
    if any(op.table == table.name for op in returned) or any(str(value).startswith("$") for value in values):
        return True
    outline = names.outline
    shown = [outline.spec.policy, *(task.given.context for task in outline.tasks.values())]
    shown += [op.respond for op in returned if op.respond is not UNSET]
    for name in {op.table for op in returned}:
        if name is not None and name in names.tables.usable:
            shown += [*names.starting_rows(names.tables.usable[name]), *names.written_rows(name)]
    return bool(ValueCounts((value, 1) for value in values).find(Passage.of(shown)))
