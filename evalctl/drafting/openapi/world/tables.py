"""The tables behind a spec's routes: their names, their keys, and how they belong to each other."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from evalctl.drafting.openapi.names import (
    ID_WORDS,
    Words,
    is_plural,
    legal_name,
    same_name,
    singular,
    words,
)
from evalctl.drafting.openapi.paths import ANY, PathPattern, home_of, noun_of
from evalctl.drafting.openapi.routes import CREATES, ApiRoute
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes, are_alike
from evalctl.drafting.openapi.world.key_names import key_params, matching_field, reference_names

# The key of the one row of something like `/settings`.
ONLY_ROW = "current"

_BEST_SOURCE = ("get", "list", "create", "upsert", "update", "delete")
_NATURAL_KEYS = ("code", "key", "slug")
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

    @property
    def grows(self) -> bool:
        return any(route.kind in CREATES for route in self.routes)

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

    def __init__(self, routes: Sequence[ApiRoute], shapes: ApiShapes) -> None:
        self._item_params, self._shapes = key_params(routes), shapes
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
            is_repeated = sum(other.noun == table.noun for other in self.all) > 1
            table.name = _name(table, {earlier.name for earlier in self.all[:index]}, is_repeated)
        with_params = [table for table in self.all if table.home in self._item_params]
        found = [
            matching_field(words(self._item_params[each.home]), each.noun, _fields(each))
            for each in with_params
        ]
        self._keys_are_id = found.count("id") >= max(2, len(list(filter(None, found))) / 2)
        for table in sorted(self.all, key=lambda table: table.home not in self._item_params):
            table.key = self._key(table)
        self._referable = [table for table in self.all if not table.is_single and self._has_known_key(table)]
        self._by_reference: dict[Words, list[ApiTable]] = {}
        for table in self._referable:
            for name in reference_names(table.noun, words(table.key)):
                self._by_reference.setdefault(name, []).append(table)

    def parents(self, route: ApiRoute) -> Iterator[tuple[str, ApiTable | None]]:
        """Each param of the path, with the table that it is the key of."""
        last = {home_of(before): name for before, name in route.params}
        for before, name in route.params:
            table = self.by_home.get(home := home_of(before)) if last[home_of(before)] == name else None
            is_other_field = (
                table and name != self._item_params.get(home) and table.field(name) not in (None, table.key)
            )
            yield name, None if is_other_field else table

    def links(self, route: ApiRoute) -> list[Link]:
        """The path's params as fields of the route's table. The last may name the row."""
        table, links = self.by_home[route.home], []
        names_row = route.kind != "list" and (route.is_item or table.is_single)
        for index, (name, parent) in enumerate(self.parents(route), 1):
            field = _parent_field(table, name, parent, route.params[index - 1][0])
            if index == len(route.params) and names_row:
                field = table.key if table.is_single else self.naming_field(route)
            elif index == len(route.params) and route.is_item:
                field = table.field(name) or name
            links.append(Link(name, field, None if parent is table else parent))
        return links

    def owners(self, route: ApiRoute, param: str) -> dict[str, str]:
        """For the row that a param of the path names, each field that must hold an earlier param."""
        before = next(before for before, name in route.params if name == param)
        earlier = [name for path, name in route.params if len(path) < len(before)]
        for own in self.by_home[home_of(before)].routes:
            if own.row_input and own.is_item and own.params[-1][0] == before:
                return {link.field: name for link, name in zip(self.links(own), earlier, strict=False)}
        return {}

    def naming_field(self, route: ApiRoute) -> str:
        """The field by which a route finds its row: the key, or another, as for `/users/by-email/{email}`."""
        table, name = self.by_home[route.home], route.row_input.name if route.row_input else ""
        if name == self._item_params.get(table.home) and not route.is_alias:
            return table.key
        return table.field(name) or (name if route.is_alias else table.key)

    def named_by(self, name: str, own: ApiTable | None) -> ApiTable | None:
        """The table that an argument with this name holds a key of."""
        wanted, others = words(name), self._referable
        by_noun = self._by_reference.get(wanted, [])
        by_key = [table for table in others if len(wanted) > 1 and words(table.key) == wanted]
        by_path = [
            t
            for t in others
            if (len(wanted) > 1 or wanted == t.noun) and words(self._item_params.get(t.home, "")) == wanted
        ]
        # A table whose rows are much like one's own is another view of them, and not what they refer to.
        found = by_noun or [t for t in by_key or by_path if own is None or not are_alike(t.row, own.row)]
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
        is_many = any(route.row_input or route.kind in ("list", *CREATES) for route in routes)
        for table in self.all:
            is_alike = row.origin is not None and table.row.origin == row.origin and not table.is_single
            # The notes of orders and those of customers are two tables, unless some path has them all.
            is_shared = ANY not in home or ANY not in table.home or {*home} == {*table.home}
            is_digest = (
                bool(row.fields) and row.fields.keys() <= table.row.fields.keys() and not table.is_single
            )
            is_alike = is_alike or (is_digest and is_view and noun_of(home) == noun_of(table.home))
            if is_alike and is_many and is_shared and (is_view or noun_of(home) == noun_of(table.home)):
                table.routes += routes
                self.by_home[home] = table
                return
        self.by_home[home] = ApiTable(home=home, routes=routes, row=row, is_single=not is_many)
        self.all.append(self.by_home[home])

    def _takes_id(self, table: ApiTable) -> bool:
        """Whether the param that names a row has the type of its `id`."""
        types = {route.row_input.shape.type for route in table.routes if route.row_input}
        return "id" in table.row.fields and types == {self._shapes.field(table.row, "id").type}

    def _key(self, table: ApiTable) -> str:
        route = table.routes[0]
        if table.is_single:
            if not route.params:
                return legal_name("row", table.row.fields, "row")
            name, parent = list(self.parents(route))[-1]
            return _parent_field(table, name, parent, route.params[-1][0])
        fields = _fields(table)
        if param := self._item_params.get(table.home):
            found = matching_field(words(param), table.noun, fields)
            if found != "id" and "id" in fields and words(param) == (*table.noun, "id"):
                if self._keys_are_id:
                    return "id"
                table.doubts.append(f"{found} is taken for the key of {table.name}, which also has id.")
            if found is None and not any(each.is_item for each in table.routes):
                found = matching_field(("id",), table.noun, fields)  # As for `users.info?user=`.
            if found is None and words(param) == table.noun and self._takes_id(table):
                found = "id"
                table.doubts.append(f"The path's {param} is taken for the id of a row of {table.name}.")
            if found is None and table.row.fields and any(each.row_input for each in table.routes):
                table.doubts.append(
                    f"No field of {table.name} matches the path's {param}, so the draft adds one."
                )
            return found or param
        found = next(filter(None, (matching_field((id,), table.noun, fields) for id in ID_WORDS)), None)
        if found is None and route.kind in CREATES:
            # An API tends to give all its keys one name, and does not take a new row's key from the caller.
            sent = [each.name for each in route.operation.inputs]
            keys = (other.key for other in self.all if other.key and not same_name(words(other.key), sent))
            if found := next(filter(None, map(table.field, keys)), None):
                table.doubts.append(f"{found} is a guess at the key of {table.name}.")
        return found or next(filter(None, (same_name((name,), fields) for name in _NATURAL_KEYS)), "id")


def _fields(table: ApiTable) -> list[str]:
    sent = (each for route in table.routes for each in route.operation.inputs if each.place == "body")
    return [name for name in table.row.fields or [each.name for each in sent] if name]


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


def _name(table: ApiTable, taken: set[str], is_repeated: bool) -> str:
    """The last segment of its path, and as many before it as make the name clear."""
    segments = [words(each) for each in table.home if words(each) and not _VERSION.fullmatch(each)]
    name = segments.pop() if segments else ("items",)
    is_vague = ANY in table.home and (table.is_single or not is_plural(name) or is_repeated)
    while segments and (is_vague or "_".join(name) in taken):
        name, is_vague = (*singular(segments.pop()), *name), False
    return legal_name("_".join(name), taken, "table")
