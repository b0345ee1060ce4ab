"""The op `list`: which rows it gives, in what order, and how they are cut into pages."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any

from evalctl.domain.expressions.budget import ExpressionError, within_budget
from evalctl.domain.expressions.evaluator import holds
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tools import Op, is_computed
from evalctl.domain.tools.calls import ToolError
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.ordering import classify, is_blank
from evalctl.domain.world.tables import TransactionTable
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, as_text, lookup, shown
from evalctl.domain.world.where import Clause, bind

PAGE_FIELDS = ("rows", "has_more", "next", "total")

_KeyedRow = tuple[str, Row]


def list_rows(table: TransactionTable, op: Op, scope: Scope) -> Any:
    """The rows, or a page that holds them. Without an order, a cursor or a page, it stops at `limit`."""
    clause = bind(op.where, scope)
    is_wanted = _row_test(clause, op.filter, scope)
    offset, limit = _count(op.offset, scope, table) or 0, _count(op.limit, scope, table)
    end = None if limit is None else offset + limit
    fields, cursor = _order(op, scope), _cursor(table, op, scope)
    # The cursor's row keeps its place even if it has since stopped matching.
    candidates = table.candidates(clause, () if cursor is None else (cursor,))
    with within_budget():
        found = ((key, row) for key, row in candidates if key == cursor or is_wanted(row))
        if not fields and cursor is None and not op.paged:
            return [row for _, row in islice(found, offset, end)]
        rows = _sorted(found, fields)
        start = 0 if cursor is None else 1 + [key for key, _ in rows].index(cursor)
        total = len(rows) - (start > 0 and not is_wanted(rows[start - 1][1]))
    page = rows[start:][offset:end]
    if not op.paged:
        return [row for _, row in page]
    has_more = end is not None and start + end < len(rows)
    last = _key_of(table, *page[-1]) if has_more and page else None
    return dict(zip(PAGE_FIELDS, ([row for _, row in page], has_more, last, total), strict=True))


def _row_test(clause: Clause, condition: str | None, scope: Scope) -> Callable[[Row], bool]:
    if condition is None:
        return clause.holds
    names = scope.expression_names()
    return lambda row: clause.holds(row) and holds(condition, names | {"row": row})


def _count(written: Any, scope: Scope, table: TransactionTable) -> int | None:
    """A number of rows. None if none was given."""
    value = scope.value(written)
    if (number := as_number(value)) is not MISSING:
        return min(max(int(number), 0), len(table))
    if is_computed(written) and value is not None:
        raise ExpressionError(f"{shown(value)} is not a number of rows.")
    return None


def _order(op: Op, scope: Scope) -> list[str]:
    written = scope.value(list(op.order_by) if isinstance(op.order_by, tuple) else op.order_by)
    fields = written if isinstance(written, list) else [written]
    return list(dict.fromkeys(as_text(field) for field in fields if not is_blank(field)))


def _cursor(table: TransactionTable, op: Op, scope: Scope) -> str | None:
    if is_blank(key := scope.value(op.cursor)):
        return None
    if table.get(as_text(key)) is None:
        raise ToolError(f"{table.name} {as_text(key)} not found", status=404)
    return as_text(key)


def _key_of(table: TransactionTable, key: str, row: Row) -> Any:
    """The key in the type that the row has it in."""
    stored = row.get(table.key_field or "")
    return stored if as_text(stored) == key else key


def _sorted(found: Iterable[_KeyedRow], fields: list[str]) -> list[_KeyedRow]:
    """Rows that tie keep the table's order."""
    rows = list(found)
    for field in reversed(fields):
        descends = field.startswith("-")
        rows.sort(key=partial(_rank, field.removeprefix("-"), descends), reverse=descends)
    return rows


def _rank(field: str, descends: bool, keyed: _KeyedRow) -> tuple[Any, ...]:
    """A row without the field comes last in either direction."""
    if is_blank(value := lookup(keyed[1], field)):
        return (not descends,)
    notation, form = classify(value)
    if notation == "other_date":
        raise ExpressionError(f"Rows cannot be ordered by {field}: {shown(value)} is not an ISO date.")
    return descends, notation, form
