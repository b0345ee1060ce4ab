"""The op of a tool that creates or changes rows, one at a time or in a batch."""

import re
from typing import Any

from msgspec import UNSET

from evalctl.domain.spec.tools import ITEM
from evalctl.domain.world.values import MISSING, as_text
from evalctl.drafting.openapi.names import snake_case, words
from evalctl.drafting.openapi.paths import VERBS
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.samples import bounded, conformed, sample
from evalctl.drafting.openapi.shapes import SCALARS, ApiShape
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.answers import constant
from evalctl.drafting.openapi.tools.params import MAX_ENUM, Argument, computed
from evalctl.drafting.openapi.tools.parts import STATES, ToolParts

_DERIVED = re.compile(r"(\w+_)?(total|subtotal|balance|due|remaining|outstanding)(_\w+)?")
_MONEY = re.compile(r"(\w+_)?(amount|quantity|qty|price|items|lines)")
_CREATED = re.compile(r"(date_)?creat(ed|ion|e)(_(at|on|date|time|utc))*")
_REPLACES = re.compile(r"\b(replac|overwrit)", re.IGNORECASE)


class WriteDraft:
    """A create, an update or an upsert. `stored` has the argument that each field of a row is set from.

    `unstored` are the API's names of fields that a row cannot hold as they are sent.
    """

    def __init__(self, parts: ToolParts) -> None:
        self._parts, self._table, self._route = parts, parts.table, parts.route
        self._holder = parts.arguments.of(parts.route.holder) if parts.route.holder else None
        self.stored: dict[str, Argument] = {}
        self.unstored: set[str] = set()
        parts.require_references(self._table)
        self._store()
        self.op = {"create": self._create, "update": self._update, "upsert": self._upsert}[self._route.kind]()
        if self._holder and self._route.is_batch:
            (kind, table), *rest = self.op.items()
            self.op = {kind: table, "each": self._holder.template, **dict(rest)}
        self._note_effects()

    def _store(self) -> None:
        parts, table, unknown = self._parts, self._table, []
        inner = parts.arguments.fields_of(self._holder) if self._holder else []
        headers = [each for each in parts.arguments.all if each.input.place == "header"]
        for each in (*inner, *(each for each in parts.sent if each is not self._holder), *headers):
            name, place = each.input.name, each.input.place
            field = table.field(name.lower().removeprefix("x-") if place == "header" else name)
            if each.input is self._route.key_input:
                continue
            if each.input.shape.write_only:
                parts.notes.append(
                    f"{each.name} is write-only, so it is not stored. Add a check if it must match."
                )
                parts.use(each)
            elif field and _differ_in_kind(each.input.shape, held := parts.shapes.field(table.row, field)):
                kinds = f"{each.name} is sent as {each.param['type']} and answered as {held.type}"
                parts.notes.append(f"{kinds}, so it is not stored. Write what the API makes of it.")
                self.unstored.add(name)
                parts.use(each)
            elif field or place in ("body", "whole") or (place == "query" and not table.row.fields):
                self.stored[each.name if (field or name) in self.stored or not name else field or name] = each
                parts.use(each)
                if place == "whole" and each not in inner:
                    parts.notes.append(
                        f"The body has no named fields, so one row holds all of it in `{each.name}`."
                    )
                elif table.row.fields and not field:
                    unknown.append(each.name)
        for field, each in self.stored.items():
            allowed = parts.shapes.field(table.row, field).enum
            is_free = each.param.keys() <= {"type", "description", "required", "nullable"}
            if is_free and each.param["type"] == "string" and 0 < len(allowed) <= MAX_ENUM:
                each.param["enum"] = list(map(as_text, allowed))  # The row can have no other value.
        if self._holder:
            parts.use(self._holder)
        if unknown:
            parts.notes.append(
                f"The API's rows have no field for {listing(unknown)}, and the draft adds one. "
                "Write what the API does with it."
            )
        if self._route.operation.body.is_open and self._route.operation.body.fields:
            parts.notes.append("The API takes more fields than the spec names, and the draft refuses them.")

    def _values(self, before: Map, after: Map, *, with_key: bool) -> Map:
        """What is sent, with values that it overrides and values that override it."""
        sent = {
            field: each.template
            for field, each in self.stored.items()
            if with_key or field != self._table.key
        }
        if self._holder is None or self._parts.arguments.fields_of(self._holder):
            return before | sent | after
        # Its fields are not written out, so the whole object is stored.
        whole = ITEM if self._route.is_batch else f"({self._holder.expression} or {{}})"
        scope = ", ".join(f"{field!r}: args[{template[1:]!r}]" for field, template in after.items())
        kept = whole if with_key else f"{{k: v for k, v in {whole}.items() if k != {self._table.key!r}}}"
        return computed(" | ".join([*[repr(before)] * bool(before), kept, *[f"{{{scope}}}"] * bool(scope)]))

    def _create(self) -> Map:
        table, scope = self._table, self._parts.scope()
        given, stand_ins = self._starting_values(scope)
        if table.key not in (*table.row.fields, *self.stored) and all(
            r.kind == "create" for r in table.routes
        ):
            self._parts.notes.append(f"This is taken to add a row to {table.name}, though no key comes back.")
        values = self._values({} if self.stored else given, scope, with_key=True)
        if not self.stored:
            return {"create": table.name, "values": values}
        for field, value in stand_ins.items():
            values[field] = self._or_else(self.stored[field], value)
        return {"create": table.name, "values": values | given}

    def _or_else(self, argument: Argument, value: Any) -> Map:
        holder, _, name = argument.name.rpartition(".")
        source = ITEM if argument.in_list else f"(args[{holder!r}] or {{}})" if holder else "args"
        return computed(f"{source}.get({name!r}, {value!r})")

    def _starting_values(self, scope: Map) -> tuple[Map, Map]:
        """What a new row gets in the fields that no call sets, and in those that a call may leave out."""
        table, shapes = self._table, self._parts.shapes
        given, stand_ins, guessed = {}, {}, []
        for name in (name for name in table.row.fields if name != table.key and name not in scope):
            field, sent = shapes.field(table.row, name), self.stored.get(name)
            if field.write_only or (sent and (sent.input.required or "default" in sent.param)):
                continue
            value = (
                constant(name, field, table.noun)
                if field.default is UNSET
                else conformed(shapes, field, field.default)
            )
            if (
                value in (UNSET, MISSING)
                and name in table.row.required
                and (field.nullable or field.type == "array")
            ):
                value = None if field.nullable else []
            elif value in (UNSET, MISSING) and (
                name in table.row.required or words(name) in STATES or not sent and _is_stamp(name, field)
            ):
                value = sample(shapes, field, name) if name in table.row.required else UNSET
                guessed.append(name)
            if value not in (UNSET, MISSING):
                (stand_ins if sent else given)[name] = bounded(value)
        if guessed:
            self._parts.notes.append(
                f"The API's answer also has {listing(guessed)}. Put in `values` what a new row gets."
            )
        return given, stand_ins

    def _update(self) -> Map:
        parts, table, operation = self._parts, self._table, self._route.operation
        is_keyed = self._route.row_input is not None or table.is_single
        key = parts.row_key(checked=self._route.is_batch) if is_keyed else self._sent_key()
        changes = self._values({}, {}, with_key=False)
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
        if named is None and table.key not in self.stored and (self.stored or not self._holder):
            self._parts.notes.append("The API may change a row that exists, and the draft always adds one.")
            return self._create()
        key = self._parts.row_key() if named else self._sent_key()
        given, stand_ins = self._starting_values(scope)
        op = {"update": table.name, "key": key, "set": self._values({}, {}, with_key=False)}
        return op | self._merging() | {"or_create": given | stand_ins | scope}

    def _sent_key(self) -> Any:
        """The key inside the body's wrapper, or inside each item of a batch."""
        key = self._table.key
        if key in self.stored:
            return self.stored[key].template
        if self.stored:
            self._parts.notes.append(
                f"The body has no {key}, so no row is found. Say in `key` what names one."
            )
        whole = ITEM if self._route.is_batch else f"({self._holder and self._holder.expression} or {{}})"
        return computed(f"{whole}.get({key!r})")

    def _merging(self) -> Map:
        """A PUT gives a nested object whole. Any other update gives what changes in it."""
        has_objects = not self.stored or any(each.param["type"] == "object" for each in self.stored.values())
        return {"merge": True} if has_objects and self._route.operation.method != "put" else {}

    def _note_effects(self) -> None:
        """Sums that the API keeps, in this row or in one that it refers to."""
        parts, operation = self._parts, self._route.operation
        said = set(words(f"{operation.summary} {operation.description}"))
        has_amounts = any(_MONEY.fullmatch(snake_case(name)) for name in self.stored)
        others = [table for _, table in parts.references]
        others += filter(None, (parts.tables.named_by(f"{name}_id", self._table) for name in self.stored))
        for table in dict.fromkeys((self._table, *others)):
            sums = []
            for name in table.row.fields:
                field = parts.shapes.field(table.row, name)
                is_sent = table is self._table and name in self.stored and not field.read_only
                is_named = (
                    table is not self._table and words(name)[-1:] != ("id",) and set(words(name)) <= said
                )
                is_sum = has_amounts and _DERIVED.fullmatch(snake_case(name)) and not is_sent
                if field.type in ("integer", "number") and name != table.key and (is_sum or is_named):
                    sums.append(name)
            if sums:
                parts.notes.append(
                    f"The API may work out {listing(sums)} in {table.name} anew, and the draft does not. "
                    "Add an op or an `$expr` for it."
                )


def _is_stamp(name: str, shape: ApiShape) -> bool:
    """Whether the API sets this field to the time at which a row is made. A draft has no clock."""
    is_time = bool({"date", "time", "timestamp"} & set(words(name))) and not {"updated", "modified"} & set(
        words(name)
    )
    return _CREATED.fullmatch(snake_case(name)) is not None or (shape.read_only and is_time)


def _differ_in_kind(sent: ApiShape, held: ApiShape) -> bool:
    """As where a request has a URL, and the answer an object that describes the image."""
    kinds = {"scalar" if shape.type in SCALARS else shape.type for shape in (sent, held)}
    return len(kinds) == 2 and None not in kinds and not (sent.doubt or held.doubt)
