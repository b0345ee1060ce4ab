"""Tools that are written as `checks` and `ops`."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import structs

from evalctl.domain.expressions.budget import ExpressionError, MissingRow, UnfitValue, within_budget
from evalctl.domain.expressions.evaluator import holds
from evalctl.domain.expressions.names import WorldView, clock_names
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tools import ITEM, Op, Precondition, Tool, is_computed
from evalctl.domain.tools.calls import ToolDefect, ToolError
from evalctl.domain.tools.listing import list_rows
from evalctl.domain.world.tables import Layer, Transaction, TransactionTable, TrialWorld
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, as_text, copied, dotted, is_absent, leaves, shown
from evalctl.domain.world.where import bind
from evalctl.domain.world.writing import NoSuchPlace, merged_into, with_fields


def run_ops(tool: Tool, transaction: Transaction, scope: Scope) -> Any:
    """The tool's result. Raises ToolError where the API rejects the call."""
    scope, results = _computing(scope, transaction), []
    for index, check in enumerate(tool.checks):
        try:
            if (finding := _check(check, transaction.__getitem__, scope)) != "met":
                status = check.status or (404 if finding == "no_row" else None)
                raise ToolError(as_text(scope.value(check.error)), status=status)
        except ExpressionError as error:
            raise _failure(error, scope, f"checks[{index}] of the tool {tool.name}") from None
    for index, op in enumerate(tool.ops):
        try:
            results.append(_run_op(op, transaction, scope))
        except (ExpressionError, NoSuchPlace) as error:
            raise _failure(error, scope, f"ops[{index}] of the tool {tool.name}") from None
        if op.name is not None:
            scope = structs.replace(scope, results=scope.results | {op.name: results[-1]})
    return copied(results[tool.returns])


def run_op(op: Op, transaction: Transaction, scope: Scope) -> Any:
    """Make the write of one of a task's events. Raises ToolError if it cannot be made."""
    try:
        return _run_op(op, transaction, _computing(scope, transaction))
    except (ExpressionError, NoSuchPlace) as error:
        raise _failure(error, scope, f"the event that writes {op.table}") from None


def failed_checks(tool: Tool, world: TrialWorld, scope: Scope) -> int:
    """How many checks would reject a call. One that cannot be evaluated in this scope does not count."""
    scope, count = _computing(scope, Transaction(world)), 0
    for check in tool.checks:
        try:
            count += _check(check, world.table, scope) != "met"
        except ExpressionError:
            continue
    return count


def _computing(scope: Scope, transaction: Transaction) -> Scope:
    """The scope in which `$expr` is evaluated. Its `world` has the writes of the ops so far."""

    def names() -> dict[str, Any]:
        world = WorldView(transaction.world.seed, transaction.__getitem__)
        return scope.trial_names() | clock_names(scope.clock) | {"world": world}

    return structs.replace(scope, trial_names=names, computes=True)


def _at_row(scope: Scope, row: Row) -> Scope:
    return structs.replace(scope, trial_names=lambda: scope.trial_names() | {"row": row})


def _failure(error: Exception, scope: Scope, place: str) -> ToolError:
    """A value that the agent passed is rejected, as an API would. Any other failure is the suite's."""
    if isinstance(error, MissingRow) and _argument_with(error.key, scope):
        return ToolError(f"{error.table} {error.key} not found", status=404)
    if (
        isinstance(error, UnfitValue)
        and isinstance(error.value, str)
        and (path := _argument_with(error.value, scope))
    ):
        return ToolError(f'Argument "{path}" must be {error.wanted}, not {shown(error.value)}.', status=400)
    return ToolDefect(f"In {place}: {error}")


def _argument_with(text: str, scope: Scope) -> str | None:
    """The path of an argument that is this text, but for case and the spaces around it."""
    for keys, value in leaves(scope.args):
        if value is not None and as_text(value).strip().casefold() == text.strip().casefold():
            return dotted(keys)
    return None


def _check(
    check: Precondition, open_table: Callable[[str], Layer], scope: Scope
) -> Literal["met", "unmet", "no_row"]:
    try:
        if check.table is not None:
            if is_absent(key := scope.value(check.key)):
                return "met"
            if (row := open_table(check.table).get(as_text(key))) is None:
                return "no_row"
            scope = _at_row(scope, row)
            if not bind(check.where, scope).holds(row):
                return "unmet"
        return "met" if check.that is None or holds(check.that, scope.expression_names()) else "unmet"
    except MissingRow as missing:
        if _argument_with(missing.key, scope) is None:
            raise
        return "no_row"


def _run_op(op: Op, transaction: Transaction, scope: Scope) -> Any:
    if op.each is None:
        return _run_once(op, transaction, scope)
    if is_absent(items := scope.value(op.each)):
        return []
    if not isinstance(items, list):
        raise ExpressionError(f"`each` is {shown(items)}, where a list is needed.")
    scopes = (structs.replace(scope, results=scope.results | {ITEM: item}) for item in items)
    with within_budget():
        return [_run_once(op, transaction, at_item) for at_item in scopes]


def _run_once(op: Op, transaction: Transaction, scope: Scope) -> Any:
    if op.when is not None and not holds(op.when, scope.expression_names()):
        return None
    if op.table is None:
        response = scope.value(op.respond)
        return None if response is MISSING else response
    table = transaction[op.table]
    if op.list:
        return list_rows(table, op, scope)
    if op.create:
        return _create(table, _written({}, op.values, table.seed_table.is_flat, scope))
    key = scope.value(op.key)
    if op.or_create is not None and (is_absent(key) or table.get(as_text(key)) is None):
        row = _written({}, op.or_create, table.seed_table.is_flat, scope)
        return _create(table, _updated(table, row, op, scope), None if is_absent(key) else key)
    key, row = _find(table, key)
    if op.update:
        row = _updated(table, row, op, scope)
        table.put(key, row)
    elif op.delete:
        table.remove(key)
    return row


def _updated(table: TransactionTable, row: Row, op: Op, scope: Scope) -> Row:
    return _written(row, op.set, table.seed_table.has_column, _at_row(scope, row), merge=op.merge)


def _written(
    row: Row, fields: Any, is_flat: Callable[[str], bool], scope: Scope, *, merge: bool = False
) -> Row:
    """Only a name that the author wrote can be a path. Those in an expression's result may be the agent's."""
    values = scope.computed(fields, dict) if is_computed(fields) else scope.value(fields)
    if merge:
        values = merged_into(row, values)
    return row | values if is_computed(fields) else with_fields(row, values, is_flat)


def _find(table: TransactionTable, key: Any) -> tuple[str, Row]:
    if is_absent(key):
        raise ToolError(f"{table.name} row not found: no key was given", status=404)
    row = table.get(as_text(key))
    if row is None:
        raise ToolError(f"{table.name} {as_text(key)} not found", status=404)
    return as_text(key), row


def _create(table: TransactionTable, row: Row, key: Any = None) -> Row:
    field = table.key_field
    if key is None and field is not None and row.get(field) is not None:
        key = row[field]
        if table.get(as_text(key)) is not None:
            raise ToolError(f"{table.name} {as_text(key)} already exists")
    else:
        key = table.generate_key() if key is None else key
        if field is not None:
            row = {field: key} | {name: value for name, value in row.items() if name != field}
    table.put(as_text(key), row)
    return row
