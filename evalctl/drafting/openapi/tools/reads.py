"""The ops of a tool that lists rows."""

from evalctl.drafting.openapi.names import words
from evalctl.drafting.openapi.paths import noun_of
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.routes import CREATES
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.filters import Filters
from evalctl.drafting.openapi.tools.ordering import Ordering
from evalctl.drafting.openapi.tools.paging import Paging
from evalctl.drafting.openapi.tools.parts import ToolParts


class ListDraft:
    """Which rows a list gives, in what order and in what pages."""

    def __init__(self, parts: ToolParts) -> None:
        table, route = parts.table, parts.route
        self.paging = Paging(route, table, parts.arguments, parts.shapes)
        self.ordering = Ordering(table, route.operation, parts.sent)
        parts.use(*self.paging.roles.values(), *self.ordering.used)
        rest = [each for each in parts.sent if each.name not in parts.used]
        self.filters = Filters(table, parts.shapes, rest, parts.scope())
        parts.use(*(each.argument for each in self.filters.all))
        self.ops: list[Map] = self.paging.ops(
            {"list": table.name} | self.filters.operands | self.ordering.operands
        )
        parts.notes += [*self.filters.notes, *self.ordering.notes, *self.paging.notes]
        self._note_guesses(parts)

    def _note_guesses(self, parts: ToolParts) -> None:
        table, route = parts.table, parts.route
        if route.noun != noun_of(table.home) or (route.operation.method != "get" and not route.is_rpc):
            parts.notes.append(f"This is taken for a search of {table.name}. Check which rows it gives.")
        field, states = parts.states(table)
        named = [state for state in states if state.lower() in words(route.operation.summary)]
        if len(named) == 1 and field not in (each.field for each in self.filters.all):
            parts.notes.append(
                f'The summary says "{named[0]}". If only such rows are listed, add that to `where`.'
            )
        is_filled_here = any(each.kind in CREATES and each.home == route.home for each in table.routes)
        is_shared = route.is_item or any(each.home != route.home for each in table.routes)
        invented = [name for name in parts.scope() if name not in table.row.fields]
        if invented and is_shared and (route.is_item or not is_filled_here):
            parts.notes.append(
                f"The list filters on {listing(invented)}, which the API's rows lack and no tool sets."
            )
