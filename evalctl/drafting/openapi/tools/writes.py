"""The op of a tool that creates or changes rows, one at a time or in a batch."""

import re
from typing import Any

from evalctl.domain.spec.tools import ITEM
from evalctl.domain.world.values import as_text
from evalctl.drafting.openapi.names import words
from evalctl.drafting.openapi.paths import VERBS
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.shapes import SCALARS, ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.api_fields import note_sums, starting_values
from evalctl.drafting.openapi.tools.params import MAX_ENUM, Argument, computed
from evalctl.drafting.openapi.tools.parts import ToolParts

# An expression has a limit on its length.
_LONGEST_VALUE = 200
_UNIQUE = re.compile(r"\b(must|has to|needs to|should) be unique", re.IGNORECASE)
_REPLACES = re.compile(r"\b(replac|overwrit)", re.IGNORECASE)


class WriteDraft:
    """A create, an update or an upsert. `stored` has the argument that each field of a row is set from.

    `unstored` are the API's names of fields that a row cannot hold as they are sent.
    """

    def __init__(self, parts: ToolParts) -> None:
        self._parts, self._table, self._route = parts, parts.table, parts.route
        self._holder = parts.arguments.of(parts.route.holder) if parts.route.holder else None
        self._is_opaque = self._holder is not None and not parts.arguments.fields_of(self._holder)
        self.stored: dict[str, Argument] = {}
        self.unstored: set[str] = set()
        parts.require_references(self._table)
        self._store()
        self.op = {"create": self._create, "update": self._update, "upsert": self._upsert}[self._route.kind]()
        if self._holder and self._route.is_batch:
            (kind, table), *rest = self.op.items()
            self.op = {kind: table, "each": self._holder.template, **dict(rest)}
        note_sums(parts, self.stored)

    def _store(self) -> None:
        parts, body = self._parts, self._route.operation.body
        inner = parts.arguments.fields_of(self._holder) if self._holder else []
        headers = [each for each in parts.arguments.all if each.input.place == "header"]
        beside = (
            [] if self._is_opaque else [each for each in (*parts.sent, *headers) if each is not self._holder]
        )
        unknown: list[str] = []
        for each in (*inner, *beside):
            if each.input is not self._route.key_input:
                self._store_argument(each, unknown, has_named_fields=bool(inner))
        self._limit_to_the_rows_enums()
        if self._holder:
            parts.use(self._holder)
        unique = [each.name for each in self.stored.values() if _UNIQUE.search(each.input.shape.description)]
        if unique:
            parts.notes.append(f"The spec says that {listing(unique)} must be unique. Add a check for it.")
        if unknown:
            parts.notes.append(
                f"The API's rows have no field for {listing(unknown)}, and the draft adds one. "
                "Write what the API does with it."
            )
        if body.is_open and body.fields:
            parts.notes.append("The API takes more fields than the spec names, and the draft refuses them.")

    def _store_argument(self, argument: Argument, unknown: list[str], *, has_named_fields: bool) -> None:
        """Gives it a field of the row, or notes why it has none. `unknown` gets it if the field is new."""
        parts, row, sent = self._parts, self._table.row, argument.input
        field = self._table.field(
            sent.name.lower().removeprefix("x-") if sent.place == "header" else sent.name
        )
        if sent.shape.write_only:
            parts.notes.append(
                f"{argument.name} is write-only, so it is not stored. Add a check if it must match."
            )
        elif field and _differ_in_kind(parts.shapes, sent.shape, parts.shapes.field(row, field)):
            parts.notes.append(
                f"{argument.name} has another shape in the API's answers, so it is not stored. "
                "Write what the API makes of it."
            )
            self.unstored.add(sent.name)
        elif field or sent.place in ("body", "whole") or (sent.place == "query" and not row.fields):
            wanted = field or sent.name
            self.stored[argument.name if wanted in self.stored or not sent.name else wanted] = argument
            if sent.place == "whole" and not has_named_fields:
                parts.notes.append(
                    f"The body has no named fields, so one row holds all of it in `{argument.name}`."
                )
            elif row.fields and not field:
                unknown.append(argument.name)
        else:
            return
        parts.use(argument)

    def _limit_to_the_rows_enums(self) -> None:
        """A text argument with no limits of its own can have only the values that its field can."""
        for field, each in self.stored.items():
            allowed = self._parts.shapes.field(self._table.row, field).enum
            is_free = each.param.keys() <= {"type", "description", "required", "nullable"}
            if is_free and each.param["type"] == "string" and 0 < len(allowed) <= MAX_ENUM:
                each.param["enum"] = list(map(as_text, allowed))

    def _values(self, *, with_key: bool) -> Map:
        """What is sent for a row. A wrapper whose fields are not written out is stored whole."""
        key = self._table.key
        if not self._is_opaque:
            return {field: each.template for field, each in self.stored.items() if with_key or field != key}
        return computed(
            self._whole if with_key else f"{{k: v for k, v in {self._whole}.items() if k != {key!r}}}"
        )

    @property
    def _whole(self) -> str:
        """An expression for the object that has the fields of one row."""
        if self._holder is None:
            return "args"
        return ITEM if self._route.is_batch else f"({self._holder.expression} or {{}})"

    def _create(self) -> Map:
        table, scope = self._table, self._parts.scope()
        start, values = starting_values(self._parts, self.stored), self._values(with_key=True)
        if table.key not in (*table.row.fields, *self.stored) and all(
            r.kind == "create" for r in table.routes
        ):
            self._parts.notes.append(f"This is taken to add a row to {table.name}, though no key comes back.")
        start = {field: value for field, value in start.items() if len(repr(value)) < _LONGEST_VALUE}
        if self._is_opaque:
            fixed = ", ".join(f"{field!r}: args[{template[1:]!r}]" for field, template in scope.items())
            layers = [repr(start), self._whole, f"{{{fixed}}}"]
            return {
                "create": table.name,
                "values": computed(" | ".join(each for each in layers if each != "{}")),
            }
        for field, value in start.items():
            values[field] = self._or_else(self.stored[field], value) if field in self.stored else value
        return {"create": table.name, "values": values | scope}

    def _or_else(self, argument: Argument, value: Any) -> Map:
        holder, _, name = argument.name.rpartition(".")
        return computed(f"{self._whole if holder else 'args'}.get({name!r}, {value!r})")

    def _update(self) -> Map:
        parts, table, operation = self._parts, self._table, self._route.operation
        is_keyed = self._route.row_input is not None or table.is_single
        key = parts.row_key(checked=self._route.is_batch) if is_keyed else self._sent_key()
        changes = self._values(with_key=False)
        if not changes:
            parts.notes.append("The spec names nothing that this changes. Put that in `set`.")
        said = {VERBS.get(word) for word in (*words(operation.id), *words(operation.summary)[:1])}
        can_create = operation.method == "post" or not table.grows or "create" in said
        if (
            operation.method != "patch"
            and can_create
            and ("create" in said or not said & {"update", "delete"})
        ):
            parts.notes.append("This is taken to change a row that exists. The API may create one instead.")
        if operation.method == "put" and _REPLACES.search(
            f"{operation.id} {operation.summary} {operation.description}"
        ):
            parts.notes.append("The API may clear a field that a call leaves out, and the draft keeps it.")
        return {"update": table.name, "key": key, "set": changes} | self._merging()

    def _upsert(self) -> Map:
        table, scope, named = self._table, self._parts.scope(), self._route.key_input
        if named and self._parts.tables.naming_field(self._route) != table.key:
            self.stored[table.field(named.name) or named.name] = self._parts.arguments.of(named)
            self._parts.use(self._parts.arguments.of(named))
            named = None
        if named is None and table.key not in self.stored and not self._is_opaque:
            self._parts.notes.append("The API may change a row that exists, and the draft always adds one.")
            return self._create()
        key = self._parts.row_key() if named else self._sent_key()
        op = {"update": table.name, "key": key, "set": self._values(with_key=False)}
        return op | self._merging() | {"or_create": starting_values(self._parts, self.stored) | scope}

    def _sent_key(self) -> Any:
        """The key inside the body's wrapper, or inside each item of a batch."""
        key = self._table.key
        if key in self.stored:
            return self.stored[key].template
        if self.stored:
            self._parts.notes.append(
                f"The body has no {key}, so no row is found. Say in `key` what names one."
            )
        return computed(f"{self._whole}.get({key!r})")

    def _merging(self) -> Map:
        """A PUT gives a nested object whole. Any other update gives what changes in it."""
        has_objects = self._is_opaque or any(each.param["type"] == "object" for each in self.stored.values())
        return {"merge": True} if has_objects and self._route.operation.method != "put" else {}


def _differ_in_kind(shapes: ApiShapes, sent: ApiShape, held: ApiShape) -> bool:
    """As where a request has a URL, and the answer an object that describes the image."""
    if sent.type == held.type == "array":
        sent, held = shapes.of(sent.items), shapes.of(held.items)
    kinds = {"scalar" if shape.type in SCALARS else shape.type for shape in (sent, held)}
    return len(kinds) == 2 and None not in kinds and not (sent.doubt or held.doubt)
