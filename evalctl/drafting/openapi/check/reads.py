"""Tries the tools that read: a get finds its row and no other, and a list filters, sorts and pages."""

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import MISSING, as_text, lookup
from evalctl.drafting.openapi.check.calls import ToolCalls
from evalctl.drafting.openapi.check.client import CheckFailed
from evalctl.drafting.openapi.check.requests import made_value
from evalctl.drafting.openapi.samples import fitted, scalars
from evalctl.drafting.openapi.tools.filters import NO_FILTER, Filter
from evalctl.drafting.openapi.tools.reads import ListDraft

_EXCLUDE_EQUALS = ("$gt", "$lt", "$ne")
_LARGEST_PAGE = 200


def check_get(calls: ToolCalls) -> None:
    row = calls.first_row()
    calls.succeed(calls.requests.made(row=row), "A request for a row that exists")
    if calls.read(row) is None:
        raise CheckFailed("It answers with another row than the one that was asked for.")
    calls.refuse_unknown_row(row)


def check_list(calls: ToolCalls, listing: ListDraft) -> None:
    row = _listed_row(calls, listing)
    calls.succeed(calls.requests.made(row=row))
    for each in listing.filters.all:
        _check_filter(calls, each, row)
    if listing.ordering.by:
        _check_order(calls, listing, row)
    if all(
        each.operator not in _EXCLUDE_EQUALS or not each.argument.input.required
        for each in listing.filters.all
    ):
        _plant(calls, row)
        if calls.read(row) is None:
            raise CheckFailed("It does not list a row that its table has.")
        if calls.tool.parts.table.key not in calls.requests.naming_arguments():
            _check_paging(calls, listing, row)


def _listed_row(calls: ToolCalls, listing: ListDraft) -> Row:
    """A row of the table, made to match the filters that every request has."""
    row = dict(next(iter(calls.stored().values())))
    for each in listing.filters.all:
        if each.argument.always_has_a_value:
            shape = calls.tool.parts.shapes.element(each.argument.input.shape)
            if fitted(shape, row.get(each.field)) is MISSING:
                row[each.field] = _value_for(calls, each)
    return row


def _value_for(calls: ToolCalls, tried: Filter) -> object:
    """One that both the argument and the field can have, if there is one."""
    shapes, sent = calls.tool.parts.shapes, tried.argument.input
    shape = shapes.element(sent.shape)
    shared = (
        fitted(shape, value)
        for value in scalars(shapes.field(calls.tool.parts.table.row, tried.field), sent.name)
    )
    own = [value for value in scalars(shape, sent.name) if as_text(value).lower() not in NO_FILTER]
    return next((value for value in (*shared, *own) if value is not MISSING), None) or made_value(
        shapes, shape, sent.name, "least"
    )


def _plant(calls: ToolCalls, *rows: Row) -> None:
    calls.client.restart(**{calls.tool.parts.table.name: rows})


def _copy(calls: ToolCalls, row: Row, number: int) -> Row:
    return row | {calls.tool.parts.table.key: calls.unused_key(number)}


def _check_filter(calls: ToolCalls, tried: Filter, row: Row) -> None:
    """One row has the value that is asked for, and the other has none."""
    key, argument = calls.tool.parts.table.key, tried.argument
    value = row[key] if tried.field == key else _value_for(calls, tried)
    is_list = calls.tool.parts.shapes.field(calls.tool.parts.table.row, tried.field).type == "array"
    having = row | {tried.field: [value] if is_list else value}
    lacking = {
        field: item
        for field, item in row.items()
        if field in calls.requests.naming_arguments() and field != tried.field
    }
    _plant(calls, having, _copy(calls, lacking, 1))
    sent = [value, value] if argument.input.shape.type == "array" else value
    request = calls.requests.made(row=row).having(argument, sent)
    found = calls.keys_in(calls.succeed(request, f"A request with {argument.name}", validate=False))
    is_right = (
        as_text(row[key]) not in found if tried.operator in _EXCLUDE_EQUALS else found == [as_text(row[key])]
    )
    if not is_right:
        raise CheckFailed(f"{argument.name} does not pick the rows by their {tried.field}.")


def _check_order(calls: ToolCalls, listing: ListDraft, row: Row) -> None:
    """The order of an answer must not hang on that of the table."""
    if (by := listing.ordering.by) is None:
        return
    field = str(choice := by.param["enum"][0]).removeprefix("-")
    rows = [_copy(calls, row, number) | {field: number} for number in (1, 2)]
    orders = []
    for planted in (rows, rows[::-1]):
        _plant(calls, *planted)
        orders.append(
            calls.keys_in(calls.succeed(calls.requests.made(row=row).having(by, choice), validate=False))
        )
    if orders[0] != orders[1]:
        raise CheckFailed(f"{by.name} does not sort the rows.")


def _check_paging(calls: ToolCalls, listing: ListDraft, row: Row) -> None:
    """With one row more than a page holds, each way to go on must give every row once."""
    paging, request, size = listing.paging, calls.requests.made(row=row), 2
    if sizer := paging.roles.get("size"):
        allowed = (fitted(sizer.input.shape, each) for each in (2, *scalars(sizer.input.shape, sizer.name)))
        size = next(
            (int(each) for each in allowed if as_text(each).isdigit() and 0 < int(each) <= _LARGEST_PAGE), 0
        )
        if not size:
            raise CheckFailed(f"It cannot be tried, since no small value fits {sizer.name}.")
        request = request.having(sizer, size)
    _plant(calls, *(_copy(calls, row, number) for number in range(size + 1)))
    first = calls.succeed(request)
    if sizer and len(calls.keys_in(first)) != size:
        raise CheckFailed(f"{sizer.name} does not set the size of a page.")
    if paging.more_at and lookup(first, ".".join(paging.more_at)) is not bool(sizer):
        raise CheckFailed(f"{'.'.join(paging.more_at)} does not say whether another page follows.")
    for role in (role for role in paging.roles if role != "size"):
        keys = [key for body in calls.pages(request, role) for key in calls.keys_in(body)]
        if sorted(keys) != sorted(calls.stored()):
            raise CheckFailed(f"Paging by {paging.roles[role].name} does not give each row once.")
