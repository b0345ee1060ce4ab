"""The requests with which a tool is tried: the spec's examples, and values that are made from its schemas."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any, Literal

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import MISSING, equal
from evalctl.drafting.openapi.check.client import ApiRequest, CheckFailed, DraftClient
from evalctl.drafting.openapi.credentials import fields_to_take
from evalctl.drafting.openapi.operations import ApiInput
from evalctl.drafting.openapi.samples import bounded, conformed, fitted, scalars
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import as_map
from evalctl.drafting.openapi.tools.draft import ToolDraft
from evalctl.drafting.openapi.tools.params import MAX_DEPTH, Argument

# Which fields an object gets: the required ones, those and one more, or all.
Extent = Literal["least", "one", "all"]

_MOST_EXAMPLES = 3
_MOST_ITEMS = 20
_MOST_TRIED = 4
_MOST_PARTS = 2_000


def made_value(
    shapes: ApiShapes,
    shape: ApiShape,
    name: str,
    extent: Extent,
    unlike: Any = MISSING,
    depth: int = 0,
    parts: Iterator[int] | None = None,
) -> Any:
    """A value that fits a request's schema and, if it can, differs from `unlike`. Raises CheckFailed.

    `parts` counts what has been made of the whole value, since references can multiply its fields.
    """
    parts = parts or count()
    if next(parts) > _MOST_PARTS:
        raise CheckFailed(f"It cannot be tried, since its request would have over {_MOST_PARTS:,} values.")
    if shape.type == "array":
        size = min(shape.constraints.get("min_items") or 1, _MOST_ITEMS) if depth < 3 * MAX_DEPTH else 0
        # Nothing in a list is merged, so its fields need less trying.
        inner: Extent = extent if depth < 2 else "one"
        return [made_value(shapes, shapes.of(shape.items), name, inner, unlike, depth + 1, parts)] * size
    if shape.type != "object":
        values = list(islice(scalars(shape, name), _MOST_TRIED))
        if not values:
            raise CheckFailed(f"It cannot be tried, since no value that fits {name} could be made up.")
        return next((value for value in values if not equal(value, unlike)), values[0])
    fields = fields_to_take(shapes, shape)
    needed = shape.least_fields
    optional = [each for each in fields if each not in needed] if depth < MAX_DEPTH - 1 else []
    objects = [each for each in optional if fields[each].type == "object"] if depth == 0 else []
    wanted = needed.union({"least": [], "one": optional[:1] + objects, "all": optional}[extent])
    if not shape.fields and extent != "least":
        return {f"{extent}_key": "value"} if not shape.is_open else {}
    return {
        each: made_value(shapes, field, each, extent, as_map(unlike).get(each, MISSING), depth + 1, parts)
        for each, field in fields.items()
        if each in wanted and depth < 3 * MAX_DEPTH
    }


class ToolRequests:
    """Requests for one tool. Each names rows that the client's present trial has."""

    def __init__(self, tool: ToolDraft, client: DraftClient) -> None:
        self._tool, self._client, self._parts = tool, client, tool.parts

    def made(self, extent: Extent = "least", row: Row | None = None) -> ApiRequest:
        """A made-up request. With a `row`, it is for that row, and its values differ from the row's."""
        request, stored = ApiRequest(), self._tool.write.stored if self._tool.write else {}
        field_of = {each.name: field for field, each in stored.items()}
        for each in self._parts.arguments.all:
            if self._is_sent(each.input, extent, is_stored=each.name in field_of):
                request = self._with_value(request, each, extent, row, field_of.get(each.name, ""))
        for field, each in stored.items():
            if "enum" in each.param and not each.input.shape.enum and request.value_of(each):
                others = [value for value in each.param["enum"] if value != (row or {}).get(field)]
                request = request.having(each, (others or each.param["enum"])[0])
        return self._aimed(request, row)

    def examples(self, row: Row | None = None) -> Iterator[ApiRequest]:
        operation = self._tool.route.operation
        for example in operation.body_examples[:_MOST_EXAMPLES]:
            body = conformed(self._parts.shapes, operation.body, bounded(example), sent=True)
            if isinstance(body, dict | list):
                request = self.made()
                request.body = body
                yield self._aimed(request, row)

    def _is_sent(self, sent: ApiInput, extent: Extent, *, is_stored: bool) -> bool:
        route = self._tool.route
        if sent.required or sent is route.holder:
            return True
        if sent.place == "body" and sent.name in route.operation.body.least_fields:
            return True
        return is_stored and (extent == "all" or (extent == "one" and sent.shape.type == "object"))

    def _with_value(
        self, request: ApiRequest, argument: Argument, extent: Extent, row: Row | None, field: str
    ) -> ApiRequest:
        """The request with a value for one argument, which differs from what `row` has in `field`."""
        sent = argument.input
        if sent is self._tool.route.holder:  # It stands for the row itself, or for a list of rows.
            unlike, depth = row, -1 if sent.shape.type == "array" else 0
        else:
            unlike, depth = (row or {}).get(field, MISSING), 1
        try:
            value = made_value(self._parts.shapes, sent.shape, sent.name, extent, unlike, depth)
        except CheckFailed:
            if sent.place == "path":  # A row will give that one.
                return request
            raise
        return request.having(argument, value)

    def _aimed(self, request: ApiRequest, row: Row | None) -> ApiRequest:
        """The request with its references leading to rows that exist, and its own key to `row`."""
        for argument, table in self._parts.references:
            in_path = argument.input.place == "path"
            first = next(iter(self._client.rows(table.name).values()), {})
            named = self._parts.owners(argument.input.name) if in_path else {}
            for field, each in (named | {table.key: argument}).items():
                if field in first and (in_path or request.value_of(each)):
                    request = request.having(each, typed_for(each, first[field]))
        for field, argument in self.naming_arguments().items() if row else ():
            if row and field in row:
                is_list = argument.input.shape.type == "array" and not isinstance(row[field], list)
                request = request.having(
                    argument, [row[field]] if is_list else typed_for(argument, row[field])
                )
        return request

    def naming_arguments(self) -> dict[str, Argument]:
        """By field, the arguments that say which row is meant."""
        parts, route = self._parts, self._tool.route
        if not route.has_table:
            return {}
        named = {link.field: parts.arguments.from_path(link.param) for link in parts.tables.links(route)}
        if route.key_input:
            named[parts.tables.naming_field(route)] = parts.arguments.of(route.key_input)
        elif (
            self._tool.write and not route.is_item and (sent := self._tool.write.stored.get(parts.table.key))
        ):
            named.setdefault(parts.table.key, sent)
        for each in self._tool.listing.filters.all if self._tool.listing else ():
            if each.argument.always_has_a_value:
                named[each.field] = each.argument
        return named


def typed_for(argument: Argument, value: Any) -> Any:
    """A row's value as a client would send it in that argument."""
    return value if (fit := fitted(argument.input.shape, value)) is MISSING else fit
