"""The tables behind a spec's routes: their names, their keys, and how they belong to each other."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from evalctl.drafting.openapi.names import (
    ID_WORDS,
    Words,
    ends_with,
    is_plural,
    legal_name,
    same_name,
    singular,
    words,
)
from evalctl.drafting.openapi.routes import ANY, ApiRoute, PathPattern, home_of, noun_of
from evalctl.drafting.openapi.shapes import ApiShape

# The key of the one row of something like `/settings`.
ONLY_ROW = "current"

_BEST_SOURCE = ("get", "list", "create", "update", "delete")
_VERSION = re.compile(r"v?\d[\w.-]*|api|rest", re.IGNORECASE)


class ApiTable(Struct, kw_only=True, eq=False):
    """A table that the spec's paths imply.

    `routes` are those that read or write it, best source first. `doubts` are the guesses made about it. A
    table that `is_single` has one row for each row of its parent, under the parent's key.
    """

    home: PathPattern
    routes: list[ApiRoute]
    row: ApiShape
    is_single: bool
    name: str = ""
    key: str = ""
    doubts: list[str] = []

    @property
    def noun(self) -> Words:
        return singular(noun_of(self.home))

    def field(self, name: str) -> str | None:
        """The field that a request's name for something stands for."""
        return same_name(words(name), (self.key, *self.row.fields))


class Link(Struct, frozen=True):
    """A param of a path, the field of a row that holds it, and the table that it names a row of."""

    param: str
    field: str
    parent: ApiTable | None


class ApiTables:
    """All the tables that a spec implies. `by_home` finds one by the path of its collection."""

    def __init__(self, routes: Sequence[ApiRoute]) -> None:
        self._item_params: dict[PathPattern, str] = {}
        for route in sorted(routes, key=lambda route: not route.is_item or route.kind == "list"):
            # In `/repos/{owner}/{repo}` it is the last param that names the row.
            self._item_params = {home_of(before): name for before, name in route.params} | self._item_params
        self.by_home: dict[PathPattern, ApiTable] = {}
        self.all: list[ApiTable] = []
        homes: dict[PathPattern, list[ApiRoute]] = {}
        for route in routes:
            if route.kind in _BEST_SOURCE:
                homes.setdefault(route.home, []).append(route)
        for home in sorted(homes, key=lambda home: (home not in self._item_params, len(home))):
            self._add(home, sorted(homes[home], key=lambda route: _BEST_SOURCE.index(route.kind)))
        self.all.sort(key=lambda table: len(table.home))
        for index, table in enumerate(self.all):
            table.name = _name(table, {earlier.name for earlier in self.all[:index]})
        for table in sorted(self.all, key=lambda table: table.home not in self._item_params):
            table.key = self._key(table)

    def parents(self, route: ApiRoute) -> Iterator[tuple[str, ApiTable | None]]:
        """Each param of the path, with the table that it is the key of."""
        last = {home_of(before): name for before, name in route.params}
        for before, name in route.params:
            yield name, self.by_home.get(home_of(before)) if last[home_of(before)] == name else None

    def links(self, route: ApiRoute) -> list[Link]:
        """The path's params as fields of the route's table. The one that names the row has its key."""
        table, links = self.by_home[route.home], []
        names_row = route.kind != "list" and (route.is_item or table.is_single)
        for index, (name, parent) in enumerate(self.parents(route), 1):
            is_key = names_row and index == len(route.params)
            field = table.key if is_key else _parent_field(table, name, parent, route.params[index - 1][0])
            links.append(Link(name, field, None if parent is table else parent))
        return links

    def named_by(self, name: str, own: ApiTable | None) -> ApiTable | None:
        """The table that an argument with this name holds a key of."""
        wanted = words(name)
        others = [table for table in self.all if not table.is_single and self._has_known_key(table)]
        by_noun = [
            table
            for table in others
            if wanted[: len(table.noun)] == table.noun
            and (wanted == words(table.key) or wanted[len(table.noun) :] in _key_endings(table))
        ]
        by_key = [table for table in others if len(wanted) > 1 and words(table.key) == wanted]
        by_path = [
            t for t in others if len(wanted) > 1 and words(self._item_params.get(t.home, "")) == wanted
        ]
        found = by_noun or by_key or by_path
        nearest = [table for table in found if len(table.home) == len(found[0].home)]
        return nearest[0] if len(nearest) == 1 and own not in found else None

    def _has_known_key(self, table: ApiTable) -> bool:
        is_listed = any(route.kind == "list" for route in table.routes)
        return table.home in self._item_params or (is_listed and table.key in table.row.fields)

    def hinted_by(self, name: str) -> ApiTable | None:
        """The table that a name such as `primaryGuestId` or `guestIds` may hold keys of."""
        wanted = singular(words(name))
        endings = ("_".join(wanted[start:]) for start in range(len(wanted) - 1))
        return next(filter(None, (self.named_by(ending, None) for ending in endings)), None)

    def _add(self, home: PathPattern, routes: list[ApiRoute]) -> None:
        row = next((route.response.row for route in routes if route.response.row.fields), ApiShape())
        is_view = home not in self._item_params and all(route.kind == "list" for route in routes)
        for table in self.all:
            is_alike = row.origin is not None and table.row.origin == row.origin and not table.is_single
            is_many = home in self._item_params or any(route.kind in ("list", "create") for route in routes)
            if is_alike and is_many and (is_view or noun_of(home) == noun_of(table.home)):
                table.routes += routes
                self.by_home[home] = table
                return
        is_single = not any(route.is_item or route.kind in ("list", "create") for route in routes)
        self.by_home[home] = ApiTable(home=home, routes=routes, row=row, is_single=is_single)
        self.all.append(self.by_home[home])

    def _key(self, table: ApiTable) -> str:
        route = table.routes[0]
        if table.is_single:
            if not route.params:
                return legal_name("row", table.row.fields, "row")
            name, parent = list(self.parents(route))[-1]
            return _parent_field(table, name, parent, route.params[-1][0])
        fields = _fields(table)
        if param := self._item_params.get(table.home):
            found = _matching(words(param), table.noun, fields)
            if found is None and table.row.fields and any(each.is_item for each in table.routes):
                table.doubts.append(
                    f"No field of {table.name} matches the path's {param}, so the draft adds one."
                )
            return found or param
        found = next(filter(None, (_matching((id,), table.noun, fields) for id in ID_WORDS)), None)
        if found is None and route.kind == "create":
            # An API tends to give all its keys one name, and does not take a new row's key from the caller.
            sent = [each.name for each in route.operation.inputs]
            keys = (other.key for other in self.all if other.key and not same_name(words(other.key), sent))
            if found := next(filter(None, map(table.field, keys)), None):
                table.doubts.append(f"{found} is a guess at the key of {table.name}.")
        return found or "id"


def _fields(table: ApiTable) -> list[str]:
    sent = (each for route in table.routes for each in route.operation.inputs if each.place == "body")
    return [name for name in table.row.fields or [each.name for each in sent] if name]


def _matching(param: Words, noun: Words, fields: list[str]) -> str | None:
    """`orderId` is `order_id`, else `id`, else `AmazonOrderId`. A bare `id` may be `order_id`."""
    endings = (same_name(param[start:], fields) for start in range(len(param)))
    full = param if len(param) > 1 else (*noun[-1:], *param)
    longer = sorted((field for field in fields if ends_with(words(field), full)), key=len)
    return next(filter(None, (*endings, *longer)), None)


def _key_endings(table: ApiTable) -> set[Words]:
    key = words(table.key)
    return {key, key[-1:], *([("id",)] if key[-1:] and key[-1] in ID_WORDS else [])}


def _parent_field(table: ApiTable, param: str, parent: ApiTable | None, before: PathPattern) -> str:
    """A bare `id` in a parent's place is not this row's `id`."""
    name, noun = words(param), singular(noun_of(before))
    qualified = (
        (*noun, *name) if len(name) == 1 and (parent or name[0] in ID_WORDS) and name != noun else name
    )
    inherited = words(parent.key) if parent and len(words(parent.key)) > 1 else ()
    fields = [field for field in table.row.fields if table.is_single or field != table.key]
    found = same_name(qualified, fields) or same_name(inherited, fields)
    found = found or (param if qualified == name else "_".join(qualified))
    return found if table.is_single or found != table.key else f"parent_{found}"


def _name(table: ApiTable, taken: set[str]) -> str:
    """The last segment of its path, and as many before it as make the name clear."""
    segments = [words(each) for each in table.home if words(each) and not _VERSION.fullmatch(each)]
    name = segments.pop() if segments else ("items",)
    is_vague = ANY in table.home and (table.is_single or not is_plural(name))
    while segments and (is_vague or "_".join(name) in taken):
        name, is_vague = (*singular(segments.pop()), *name), False
    return legal_name("_".join(name), taken, "table")
