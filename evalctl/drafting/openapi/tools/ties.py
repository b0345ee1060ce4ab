"""Notes on rows that the API keeps in step with other rows, where the draft does not."""

from collections.abc import Iterator

from evalctl.drafting.openapi.names import is_plural, singular
from evalctl.drafting.openapi.paths import ANY
from evalctl.drafting.openapi.routes import READS
from evalctl.drafting.openapi.shapes import are_alike
from evalctl.drafting.openapi.tools.parts import ToolParts
from evalctl.drafting.openapi.world.tables import ApiTable

_LOGS = ("history", "activity", "log", "timeline", "revision")


def tie_notes(parts: ToolParts) -> Iterator[str]:
    """For a tool that reads or writes a table."""
    if parts.route.kind not in READS:
        yield from _copies_in_parents(parts)
    yield from _rows_that_the_api_adds(parts)
    for other in parts.tables.all:
        if _are_twins(parts.table, other) and (_is_written(parts.table) or _is_written(other)):
            yield (
                f"The API may have the same rows in {parts.table.name} and {other.name}, and the draft "
                "keeps them apart. If so, use one table."
            )


def _copies_in_parents(parts: ToolParts) -> Iterator[str]:
    parents = (parent for _, parent in parts.tables.parents(parts.route) if parent is not parts.table)
    for parent in filter(None, parents):
        for name in parent.row.fields:
            if are_alike(parts.shapes.of(parts.shapes.field(parent.row, name).items), parts.table.row):
                yield f"Rows of {parent.name} have a list {name}, which the draft does not change."


def _rows_that_the_api_adds(parts: ToolParts) -> Iterator[str]:
    """Each invoice has its link and its history, though no call makes them."""
    table, route = parts.table, parts.route
    parent = next((each for _, each in reversed(list(parts.tables.parents(route)))), None)
    if parent is None or parent is table:
        return
    if route.kind == "list" and singular(route.noun)[-1] in _LOGS and _is_written(parent):
        yield f"The API may add to {table.name} when a row of {parent.name} changes, and the draft does not."
    elif (table.is_single or not is_plural(route.noun)) and parent.grows and not table.grows:
        yield (
            f"No tool adds to {table.name}, so only a row of {parent.name} that starts with one has one. "
            "Add the rows that your tasks need, or an op where the parent is created."
        )


def _is_written(table: ApiTable) -> bool:
    return any(route.kind not in READS for route in table.routes)


def _are_twins(first: ApiTable, second: ApiTable) -> bool:
    """As `/me` and `/users` are. The notes of orders and those of customers are not."""
    if first is second or first.row.origin is None or first.row.origin != second.row.origin:
        return False
    shorter, longer = sorted((set(first.home) - {ANY}, set(second.home) - {ANY}), key=len)
    return first.is_single != second.is_single or (first.noun == second.noun and shorter <= longer)
