"""What an operation does, as far as its method, path and response tell.

A response may wrap its rows in `data`, `response` or a page, and `unwrap` finds them there.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct

from evalctl.drafting.openapi.names import (
    Words,
    ends_with,
    has_key,
    is_plural,
    same_name,
    singular,
    snake_case,
    words,
)
from evalctl.drafting.openapi.operations import PLACEHOLDER, Operation
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import as_list, as_map

_WRAPPERS = {"data", "payload", "result", "results", "response", "item", "items", "value", "values"}
_WRAPPERS |= {"content", "records", "entries", "embedded", "resources", "list"}
_METADATA_FIELDS = re.compile(
    r"errors?|warnings?|meta(_data)?|links?|success|ok|object|kind|ur[il]|start|end|limit|offset|request_id"
    r"|(.*_)?(pag(e|es|ing|ination)|next|prev(ious)?|cursor|total|count|more|continuation)(_.*)?"
)

RouteKind = Literal["get", "list", "create", "update", "delete", "action", "lookup"]
# A path's segments, with ANY for each param.
PathPattern = tuple[str, ...]

ANY = "{}"

_FORMAT = re.compile(r"\.(json|xml|ya?ml|\{(format|ext)\w*\})$")
_LISTS = {"list", "search", "find", "query"}
_READS = {"get", "fetch", "retrieve", "lookup", "read", *_LISTS}
# A segment such as `cancelOrders` is plural, and no collection.
_VERBS = {"update", "delete", "remove", "cancel", "close", "suspend", "set", "sign", "generate", "calculate"}
_VERBS |= {"validate", "verify", "confirm", "approve", "reject", "send", "sync", "merge", "move", "reset"}


class ResponseRows(Struct, frozen=True):
    """The rows in a response. `keys` lead from the response to its row, or to its list of rows."""

    row: ApiShape
    is_list: bool = False
    keys: tuple[str, ...] = ()

    def rows_in(self, example: Any) -> Iterator[dict[str, Any]]:
        for step in self.keys:
            # Some examples leave out an outer wrapper.
            holds_list = self.is_list and step == self.keys[-1]
            if isinstance(example, dict) and (step in example or holds_list):
                example = example.get(step)
        yield from filter(None, map(as_map, as_list(example) or [example]))


def is_wrapper(name: str, noun: Words) -> bool:
    return snake_case(name) in _WRAPPERS or ends_with(singular(words(name)), singular(noun))


def unwrap(
    shapes: ApiShapes, shape: ApiShape, noun: Words, wants_list: bool, keys: tuple[str, ...] = ()
) -> ResponseRows:
    """Without `wants_list`, a list is the payload only if nothing of substance stands beside it."""
    if shape.type == "array":
        return ResponseRows(shapes.of(shape.items), True, keys)
    fields = {
        name: shapes.field(shape, name)
        for name in shape.fields
        if not _METADATA_FIELDS.fullmatch(snake_case(name)) or words(name) == noun
    }
    lists = [name for name, field in fields.items() if field.type == "array"]
    objects = [name for name, field in fields.items() if field.fields]
    named = [name for name in lists + objects if is_wrapper(name, noun)]
    of_rows = [name for name in lists if shapes.of(fields[name].items).type == "object"]
    has_id = has_key(fields, singular(noun))
    if wants_list:
        found = [name for name in named if name in lists] or ([] if has_id else named or of_rows[:1])
    elif len(fields) == 1:
        found = named or of_rows
    else:
        found = [] if has_id or len(fields) > 3 else [name for name in named if name in objects]
    if not found or len(keys) == 3:
        return ResponseRows(shape, False, keys)
    return unwrap(shapes, fields[found[0]], noun, wants_list, (*keys, found[0]))


class ApiRoute:
    """An operation, with the kind of thing that it does and the rows that it answers with.

    `home` is the path of the collection or the single thing that the operation concerns. `params` are the
    path's params, each with the path before it. `is_item` says that the last names a row.
    """

    def __init__(self, operation: Operation, shapes: ApiShapes, prefixes: set[PathPattern]) -> None:
        """`prefixes` are the paths that a param follows in some other path."""
        self.operation = operation
        pattern, self.params = _split(operation.path)
        self.home, self.is_item = home_of(pattern), pattern[-1:] == (ANY,)
        self.noun = noun_of(self.home)
        verbs = {*words(operation.id)[:1], self.noun[0]}
        reads = operation.method == "get" or (operation.method == "post" and bool(verbs & _READS))
        names_many = not self.is_item and (is_plural(self.noun) or bool(verbs & _LISTS))
        wants_list = reads and (pattern in prefixes or names_many)
        self.response = unwrap(shapes, operation.result, self.noun, wants_list)
        if wants_list and not self.is_item and operation.result.type is None:
            self.response = ResponseRows(self.response.row, True)
        write: RouteKind = "delete" if operation.method == "delete" else "update"
        self.kind: RouteKind = _kind_of_read(operation, self.response, self.is_item) if reads else write


def noun_of(pattern: PathPattern) -> Words:
    return next((words(segment) for segment in reversed(pattern) if words(segment)), ("items",))


def read_routes(operations: Sequence[Operation], shapes: ApiShapes) -> list[ApiRoute]:
    """What is read at a path tells whether it is a collection, and so what a write to it means."""
    prefixes = {before for each in operations for before, _ in _split(each.path)[1]}
    routes = [ApiRoute(operation, shapes, prefixes) for operation in operations]
    collections = {*map(home_of, prefixes), *(route.home for route in routes if route.kind == "list")}
    singles = {route.home for route in routes if route.kind == "get"} - collections
    for route in routes:
        route.kind = _kind_in_context(route, collections, singles)
    return routes


def home_of(pattern: PathPattern) -> PathPattern:
    return home_of(pattern[:-1]) if pattern[-1:] == (ANY,) else pattern


def _kind_of_read(operation: Operation, response: ResponseRows, is_item: bool) -> RouteKind:
    if response.row.type not in ("object", None):
        return "lookup"
    if response.is_list:
        return "list"
    return "get" if operation.method == "get" and (is_item or response.row.type) else "lookup"


def _kind_in_context(route: ApiRoute, collections: set[PathPattern], singles: set[PathPattern]) -> RouteKind:
    if route.is_item or route.kind in ("list", "lookup") or route.home in singles:
        return route.kind
    if route.kind == "get":
        return "lookup"
    is_many = route.home in collections or (is_plural(route.noun) and _answers_with_a_row(route))
    return "create" if is_many and route.operation.method == "post" else "action"


def _answers_with_a_row(route: ApiRoute) -> bool:
    """A plural path may ask a question. What is created comes back with a key, or much as it was sent."""
    fields, noun = route.response.row.fields, singular(route.noun)
    if route.noun[0] in _VERBS or route.response.is_list:
        return False
    sent = [each.name for each in route.operation.inputs]
    echoed = [field for field in fields if same_name(words(field), sent)]
    return has_key(fields, noun) or len(echoed) * 4 >= len(fields)


def _split(path: str) -> tuple[PathPattern, tuple[tuple[PathPattern, str], ...]]:
    """`/Calls/{Sid}.json` is an item, and `/calls/{id}:end` an action on one."""
    pattern: list[str] = []
    params = []
    for segment in filter(None, re.split(r"[/:](?![^{]*\})", _FORMAT.sub("", re.split("[?#]", path)[0]))):
        names = PLACEHOLDER.findall(segment)
        if names and words(lead := segment.partition("{")[0]) and not lead.endswith(("v", "V")):
            pattern.append(lead)  # As in `/Orders({id})`.
        for name in names:
            params.append((tuple(pattern), name))
            pattern.append(ANY)
        pattern += [] if names else [segment]
    return tuple(pattern), tuple(params)
