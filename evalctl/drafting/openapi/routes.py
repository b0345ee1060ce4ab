"""What an operation does, as far as its method, path, name and response tell."""

from collections.abc import Sequence
from typing import Literal

from evalctl.drafting.openapi.names import ID_WORDS, Words, has_key, is_plural, same_name, singular, words
from evalctl.drafting.openapi.operations import ApiInput, Operation
from evalctl.drafting.openapi.paths import (
    ANY,
    VERBS,
    PathPattern,
    Verb,
    home_of,
    names_a_field,
    noun_of,
    spelled_verb,
    split,
)
from evalctl.drafting.openapi.responses import ResponseRows, is_wrapper, unwrap
from evalctl.drafting.openapi.shapes import SCALARS, ApiShape, ApiShapes, are_alike
from evalctl.drafting.openapi.spec import Map

RouteKind = Literal["get", "list", "create", "update", "upsert", "delete", "action", "lookup"]

READS = ("get", "list", "lookup")
CREATES = ("create", "upsert")

# A segment such as `cancelOrders` is plural, and no collection.
_ACTIONS = {
    "update",
    "delete",
    "remove",
    "cancel",
    "close",
    "suspend",
    "set",
    "sign",
    "generate",
    "calculate",
}
_ACTIONS |= {"validate", "verify", "confirm", "approve", "reject", "send", "sync", "merge", "move", "reset"}
# These tie two rows together or part them, and neither add nor remove one.
_LINKS = {"attach", "detach", "link", "unlink", "assign", "unassign", "associate", "disassociate", "untag"}


class ApiRoute:
    """An operation, with the kind of thing that it does and the rows that it answers with.

    `home` is the path of the collection or the single thing that the operation concerns. `params` are the
    path's params, each with the path before it. `is_item` says that the last names a row, and `is_alias`
    that it does so by some other field than the key. `key_input` names the row where the path does not.
    `holder` is the input that has the fields of a row, or a list of rows, where the body wraps them.
    """

    def __init__(self, operation: Operation, shapes: ApiShapes, prefixes: set[PathPattern]) -> None:
        """`prefixes` are the paths that a param follows in some other path."""
        self.operation, self._shapes = operation, shapes
        pattern, self.params = split(operation.resource_path)
        if is_alias := names_a_field(pattern, self.params):
            self.params = (*self.params[:-1], (pattern[:-2], self.params[-1][1]))
            pattern = (*pattern[:-2], ANY)
        self.is_alias, self.is_item = is_alias, pattern[-1:] == (ANY,)
        self.key_input: ApiInput | None = None
        self.kind: RouteKind
        spelled = None if operation.method in ("put", "patch") else spelled_verb(pattern)
        self.is_rpc = spelled is not None and self._read_as_rpc(*spelled)
        if not self.is_rpc:
            self._read_as_resource(pattern, prefixes)
        self.holder = None if self.kind in READS else self._find_holder()

    @property
    def verbs(self) -> Words:
        """The first word of its name, and that of its summary."""
        return (*words(self.operation.id)[:1], *words(self.operation.summary)[:1])

    @property
    def has_table(self) -> bool:
        """Whether it reads or writes the rows of a table, as an action and a lookup do not."""
        return self.kind not in ("action", "lookup")

    @property
    def row_input(self) -> ApiInput | None:
        """The input that names the one row which it concerns."""
        if self.is_item and self.kind != "list":
            return self.operation.input("path", self.params[-1][1])
        return self.key_input

    @property
    def is_batch(self) -> bool:
        return self.holder is not None and self.holder.shape.type == "array"

    @property
    def held_fields(self) -> Map:
        """The fields of the row that its body wraps."""
        return self._shapes.element(self.holder.shape).fields if self.holder else {}

    def find_key_input(self) -> ApiInput | None:
        """For an order, `id`, `order_id` or `order`."""
        nouns = [singular(noun) for noun in (self.noun, self.noun[-1:], *map(words, self.response.keys[-1:]))]
        sent = {each.name: each for each in self.operation.sent if each.shape.type in SCALARS}
        wanted = [(*noun, id) for id in ID_WORDS for noun in ((), *nouns)] + nouns
        return next((sent[name] for each in wanted if (name := same_name(each, sent))), None)

    def _place(self, home: PathPattern, wants_list: bool) -> None:
        self.home, self.noun = home, noun_of(home)
        self.response = unwrap(self._shapes, self.operation.result, self.noun, wants_list)
        if wants_list and not self.is_item and self.operation.result.type is None:
            self.response = ResponseRows(self.response.row, True)

    def _read_as_rpc(self, verb: Verb, home: PathPattern) -> bool:
        self._place(home, verb == "list")
        self.kind = verb
        if verb in ("list", "create"):
            return self.response.is_list == (verb == "list") and self.response.row.type in ("object", None)
        key = self.find_key_input() or (self._required_field() if verb == "get" else None)
        self.key_input = None if self.response.is_list and not self._names_one(key) else key
        return self.key_input is not None

    def _read_as_resource(self, pattern: PathPattern, prefixes: set[PathPattern]) -> None:
        method, noun = self.operation.method, noun_of(home_of(pattern))
        verbs = {VERBS.get(word) for word in (*words(self.operation.id)[:1], noun[0])}
        reads = method == "get" or (method == "post" and bool(verbs & {"get", "list"}))
        names_many = not self.is_item and (is_plural(noun) or "list" in verbs)
        self._place(home_of(pattern), reads and (pattern in prefixes or names_many))
        if not reads:
            self.kind = "delete" if method == "delete" else "update"
        elif self.response.row.type not in ("object", None):
            self.kind = "lookup"
        elif self.response.is_list:
            named = self.operation.input("path", self.params[-1][1]) if self.is_item else None
            self.kind = "get" if self._names_one(named) else "list"
        else:
            self.kind = "get" if method == "get" and (self.is_item or self.response.row.type) else "lookup"
            if self.kind == "get" and not self.is_item and not self.params:
                self.key_input = self._required_field()

    def _names_one(self, sent: ApiInput | None) -> bool:
        """Whether an answer that is a list holds just the one row which this input names."""
        if sent is None:
            return False
        name, one, called = words(sent.name), singular(self.noun)[-1], words(self.operation.id)
        is_own = name[0] in ID_WORDS or (
            one in name and name[-1] in (*ID_WORDS, "number", "code", "key", one)
        )
        return is_own or (one in called and self.noun[-1] not in called and VERBS.get(called[0]) == "get")

    def _required_field(self) -> ApiInput | None:
        """Its only required input, if that identifies the row of the answer."""
        required = [each for each in self.operation.sent if each.required]
        if len(required) != 1 or required[0].shape.type not in SCALARS or required[0].shape.enum:
            return None
        is_field = same_name(words(required[0].name), self.response.row.fields) is not None
        return required[0] if is_field or required[0] is self.find_key_input() else None

    def _find_holder(self) -> ApiInput | None:
        row, body = self.response.row, [each for each in self.operation.sent if each.place != "query"]
        for each in body:
            inner = self._shapes.element(each.shape)
            if not inner.fields or same_name(words(each.name), row.fields):
                continue
            is_named = is_wrapper(each.name, self.noun) and (len(body) == 1 or are_alike(inner, row))
            if each.place == "whole" or each.name in self.response.keys[:1] or is_named:
                return each
        return None


def read_routes(operations: Sequence[Operation], shapes: ApiShapes) -> list[ApiRoute]:
    """What each operation does.

    What is read at a path tells whether it is a collection, and so what a write to it means.
    """
    prefixes = {before for each in operations for before, _ in split(each.resource_path)[1]}
    routes = [ApiRoute(operation, shapes, prefixes) for operation in operations]
    collections = set(map(home_of, prefixes))
    collections |= {route.home for route in routes if route.kind == "list" or route.key_input}
    rows = {route.home: route.response.row for route in routes if route.kind == "get"}
    at_top = {noun_of(home) for home in collections if ANY not in home}
    for route in routes:
        if route.kind not in READS and (_is_action(route, rows) or _is_membership(route, at_top)):
            route.kind, route.key_input = "action", None
        elif not (route.is_item or route.is_rpc or route.key_input or route.kind in ("list", "lookup")):
            is_collection = route.home in collections
            if is_collection or route.home not in rows:
                route.kind = "lookup" if route.kind == "get" else _kind_of_write(route, is_collection)
        if route.holder and route.response.keys[:1] == (route.holder.name,):
            _drop_answer_fields(route)
    return routes


def _is_action(route: ApiRoute, rows: dict[PathPattern, ApiShape]) -> bool:
    """Whether a write that looks like one on a collection or a row is none."""
    if route.is_item and len(route.noun) == 1 and route.noun[0] in _ACTIONS:
        return True
    parents = [home_of(before) for before, _ in route.params if home_of(before) != route.home]
    if not parents or (route.home in rows and not _LINKS.intersection(route.verbs)):
        return False
    answers_with_parent = are_alike(route.response.row, rows.get(parents[-1], ApiShape()))
    return answers_with_parent or bool(_LINKS.intersection(route.verbs))


def _is_membership(route: ApiRoute, at_top: set[Words]) -> bool:
    """As `DELETE /teams/{team}/users/{id}` is, where `/users` holds the users themselves."""
    if ANY not in route.home or route.noun not in at_top:
        return False
    if route.operation.method == "delete" or route.is_item:
        return route.operation.method == "delete" or not route.operation.sent
    return route.find_key_input() is not None or has_key(route.held_fields, singular(route.noun))


def _kind_of_write(route: ApiRoute, is_collection: bool) -> RouteKind:
    """Of one whose path ends in no param. Its name counts for more than its method."""
    operation = route.operation
    said = [*words(operation.id), *words(operation.summary)[:3]]
    first = next((VERBS[word] for word in route.verbs if word in VERBS), None)
    if not (is_collection or ((is_plural(route.noun) or first == "create") and _answers_with_a_row(route))):
        return "action"
    creates = any(word in ("create", "creates") for word in said)
    if operation.method != "delete" and ("upsert" in said or (creates and {"update", "updates"} & set(said))):
        route.key_input = None if route.holder else route.find_key_input()
        return "upsert"
    if first in ("update", "delete") or operation.method in ("patch", "delete"):
        route.key_input = None if route.holder else route.find_key_input()
        if route.key_input is None and (route.holder is None or operation.method == "delete"):
            return "action"
        return "delete" if operation.method == "delete" else "update"
    return "create" if operation.method == "post" or first == "create" else "action"


def _answers_with_a_row(route: ApiRoute) -> bool:
    """A plural path may ask a question. What is created comes back with a key, or much as it was sent."""
    fields, noun = route.response.row.fields, singular(route.noun)
    if route.noun[0] in _ACTIONS or (route.response.is_list and not route.is_batch):
        return False
    if not is_plural(route.noun):
        return has_key(fields, noun)
    sent = [each.name for each in route.operation.inputs]
    echoed = [field for field in fields if same_name(words(field), sent)]
    return route.is_batch or has_key(fields, noun) or len(echoed) * 4 >= len(fields)


def _drop_answer_fields(route: ApiRoute) -> None:
    """Where a request and its answer share one wrapper, what stands beside the rows is the answer's."""
    for each in route.operation.sent:
        if each is not route.holder and each.place == "body" and each.name in route.operation.result.fields:
            route.operation.drop(each)
