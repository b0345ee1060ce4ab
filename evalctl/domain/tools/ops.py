"""Tools that are written as `checks` and `ops`."""

from itertools import islice
from typing import Any

from msgspec import structs

from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tools import Op, Precondition, Tool
from evalctl.domain.tools.calls import ToolError
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.tables import Layer, Transaction, TransactionTable
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, as_text, copied, is_absent
from evalctl.domain.world.where import bind


def run_ops(tool: Tool, transaction: Transaction, scope: Scope) -> Any:
    """The tool's result. Raises ToolError where the API rejects the call."""
    for check in tool.checks:
        if not meets(check, transaction[check.table], scope):
            raise ToolError(as_text(scope.value(check.error)))
    results = []
    for op in tool.ops:
        results.append(run_op(op, transaction, scope))
        if op.name is not None:
            scope = structs.replace(scope, results=scope.results | {op.name: results[-1]})
    return copied(results[tool.returns])


def meets(check: Precondition, table: Layer, scope: Scope) -> bool:
    key = scope.value(check.key)
    if is_absent(key):
        return True
    row = table.get(as_text(key))
    return row is not None and bind(check.where, scope).holds(row)


def run_op(op: Op, transaction: Transaction, scope: Scope) -> Any:
    if op.table is None:
        response = scope.value(op.respond)
        return None if response is MISSING else response
    table = transaction[op.table]
    if op.list:
        return _list(table, op, scope)
    if op.create:
        return _create(table, scope.value(op.values))
    key, row = _find(table, scope.value(op.key))
    if op.update:
        row = row | scope.value(op.set)
        table.put(key, row)
    elif op.delete:
        table.remove(key)
    return row


def _find(table: TransactionTable, key: Any) -> tuple[str, Row]:
    if is_absent(key):
        raise ToolError(f"{table.name} row not found: no key was given")
    row = table.get(as_text(key))
    if row is None:
        raise ToolError(f"{table.name} {as_text(key)} not found")
    return as_text(key), row


def _list(table: TransactionTable, op: Op, scope: Scope) -> list[Row]:
    clause, limit = bind(op.where, scope), as_number(scope.value(op.limit))
    most = None if limit is MISSING else min(max(int(limit), 0), len(table))
    return list(islice((row for _, row in table.candidates(clause) if clause.holds(row)), most))


def _create(table: TransactionTable, row: Row) -> Row:
    field = table.key_field
    if field is not None and row.get(field) is not None:
        key = as_text(row[field])
        if table.get(key) is not None:
            raise ToolError(f"{table.name} {key} already exists")
    else:
        key = table.generate_key()
        if field is not None:
            row = {field: key} | {name: value for name, value in row.items() if name != field}
    table.put(key, row)
    return row
