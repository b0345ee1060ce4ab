"""An operation's inputs as a tool's params, within a size that a model can read."""

import keyword
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.domain.spec.tools import EXPR, ITEM, Param
from evalctl.domain.tools.constraints import broken_constraint
from evalctl.domain.tools.params import convert
from evalctl.domain.world.values import MISSING, as_text, equal
from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.credentials import fields_to_take
from evalctl.drafting.openapi.names import legal_name
from evalctl.drafting.openapi.operations import ApiInput, Operation
from evalctl.drafting.openapi.prose import listing, short_text
from evalctl.drafting.openapi.shapes import SCALARS, ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import Map

MAX_DEPTH = 4
MAX_NESTED_FIELDS = 100
MAX_ENUM = 60

_DESCRIPTION = 200
_RANGES = (("minimum", "maximum"), ("min_length", "max_length"), ("min_items", "max_items"))


def computed(expression: str) -> Map:
    return {EXPR: Trusted(expression)}


class Argument(Struct, frozen=True):
    """An input as the tool takes it, or a field of one. `param` is what is written for it in `params`.

    `name` is its dotted path among the arguments, and `sent_as` has the API's names for those steps. Neither
    has an index. `in_list` says that the path leads through a list.
    """

    name: str
    input: ApiInput
    param: Map
    sent_as: tuple[str, ...]
    in_list: bool = False

    @property
    def always_has_a_value(self) -> bool:
        return self.input.required or "default" in self.param

    @property
    def template(self) -> Trusted:
        """What stands for its value in an op or a check. In a list, that is in an op with `each`."""
        return Trusted(f"${ITEM}.{self.name.partition('.')[2]}" if self.in_list else f"${self.name}")

    @property
    def expression(self) -> str:
        """Its value in an expression, which is null if it was not passed."""
        first, *rest = self.name.split(".")
        text = f"args[{first!r}]" if keyword.iskeyword(first) else f"args.{first}"
        for step in rest:
            text = f"({text} or {{}}).get({step!r})"
        return text


class _PendingObject(Struct, frozen=True):
    """An object whose `fields` are not written yet. `within` holds the field names of those around it."""

    param: Map
    shape: ApiShape
    fields: dict[str, ApiShape]
    path: str
    within: tuple[frozenset[str], ...]

    @property
    def rank(self) -> tuple[bool, int]:
        """Room goes to what a call must pass, and then to what is small and near the top."""
        return not self.param.get("required", True), len(self.fields) * (len(self.within) + 1)


class Arguments:
    """The arguments of the tool that an operation becomes.

    Without `defaults`, as in an update, a value that is left out stays as it is. `ignored` are the paths of
    fields that a client may send and the tool does not take. `long_enums` are too long to show, by path.
    """

    def __init__(self, operation: Operation, shapes: ApiShapes, *, defaults: bool) -> None:
        self.notes: list[str] = []
        self.all: list[Argument] = []
        self._shapes, self._defaults = shapes, defaults
        self._waiting: list[_PendingObject] = []
        self.long_enums: dict[str, list[Any]] = {}
        self.ignored = list(operation.ignored)
        inputs = [each for each in operation.inputs if each.required or each.place != "header"]
        # Under the name of a credential in the query, a field of the body would be given that credential.
        clashing = {(name, "body") for name in self.ignored}
        sent = [(each.name, each.place) for each in inputs]
        names = _legal_names([(f"body_{name}" if (name, at) in clashing else name, at) for name, at in sent])
        for name, each in zip(names, inputs, strict=True):
            param = self._param(each.shape, name, each.required, (), "" if name == each.name else each.name)
            self.all.append(Argument(name, each, param, (each.name,)))
        self._fill_in()

    def from_path(self, name: str) -> Argument:
        return next(each for each in self.all if (each.input.name, each.input.place) == (name, "path"))

    def of(self, sent: ApiInput) -> Argument:
        return next(each for each in self.all if each.input is sent)

    def fields_of(self, outer: Argument) -> list[Argument]:
        """The written-out fields of an object, or of a list's items."""
        is_list = "items" in outer.param
        shape = self._shapes.of(outer.input.shape.items) if is_list else outer.input.shape
        written = outer.param.get("items", outer.param).get("properties", {})
        return [
            Argument(
                f"{outer.name}.{name}",
                ApiInput(was, outer.input.place, field, was in shape.required),
                param,
                (*outer.sent_as, was),
                outer.in_list or is_list,
            )
            for (name, param), (was, field) in zip(
                written.items(), fields_to_take(self._shapes, shape).items(), strict=False
            )
        ]

    def parts(self, outer: Argument) -> Iterator[Argument]:
        """An argument, and each field inside it."""
        yield outer
        for inner in self.fields_of(outer):
            yield from self.parts(inner)

    def _param(
        self, shape: ApiShape, path: str, required: bool, within: tuple[frozenset[str], ...], was: str = ""
    ) -> Map:
        param: Map = {"type": shape.type or "string"}
        remarks = [short_text(shape.description, _DESCRIPTION), f'The API calls it "{was}".' if was else ""]
        limits = self._constraints(shape, path)
        enum = list({as_text(each): each for each in _fitting(param["type"], limits, shape.enum)}.values())
        if len(enum) > MAX_ENUM:
            self.long_enums[path] = enum
            remarks.append(f"One of {listing([as_text(value) for value in enum], 5)}.")
        if description := " ".join(filter(None, remarks)):
            param["description"] = description
        if not required:
            param["required"] = False
        if 0 < len(enum) <= MAX_ENUM:
            param["enum"] = enum
        else:
            param |= limits
        if self._defaults and not required and shape.default not in (UNSET, ""):
            for default in _fitting(param["type"], limits, (shape.default,)):
                if not enum or any(equal(default, value) for value in enum):
                    param["default"] = default
        if shape.nullable:
            param["nullable"] = True
        if doubt := _doubt(shape):
            self.notes.append(f"{path}: {doubt}")
        if param["type"] == "array":
            items = self._shapes.of(shape.items)
            if items.type and len(within) < MAX_DEPTH:
                inner = (*within, frozenset[str]()) if items.type == "array" else within
                param["items"] = self._param(structs.replace(items, description=""), path, True, inner)
        elif param["type"] == "object" and (fields := fields_to_take(self._shapes, shape)):
            self._waiting.append(_PendingObject(param, shape, fields, path, within))
        return param

    def _constraints(self, shape: ApiShape, path: str) -> Map:
        limits = shape.enforced
        if shape.type == "string" and "pattern" in shape.constraints and "pattern" not in limits:
            self.notes.append(f"{path}: Python cannot read the pattern {shape.constraints['pattern']}.")
        for low, high in _RANGES:
            if low in limits and high in limits and limits[low] > limits[high]:
                self.notes.append(f"{path}: The spec's {low} is above its {high}, so the draft has neither.")
                del limits[low], limits[high]
        return limits

    def _fill_in(self) -> None:
        room, open_ended = MAX_NESTED_FIELDS, []
        while self._waiting:
            self._waiting.sort(key=lambda each: each.rank)
            each = self._waiting.pop(0)
            is_recursive = frozenset(each.fields) in each.within
            if is_recursive or each.shape.is_open or len(each.within) >= MAX_DEPTH or len(each.fields) > room:
                names = listing(sorted(each.fields, key=lambda name: name not in each.shape.required))
                each.param["description"] = f"{each.param.get('description', '')} Fields: {names}.".lstrip()
                open_ended.append(each.path)
            else:
                room -= len(each.fields)
                each.param["properties"] = self._properties(each)
        if open_ended:
            self.notes.append(
                f"The draft takes any object for {listing(open_ended)}: the schema is too large, deep or "
                "open. Write out the `properties` that your tasks need."
            )

    def _properties(self, outer: _PendingObject) -> Map:
        properties, within = {}, (*outer.within, frozenset(outer.fields))
        self.ignored += [f"{outer.path}.{name}" for name in outer.shape.fields if name not in outer.fields]
        names = _legal_names([(name, "") for name in outer.fields])
        for name, (was, field) in zip(names, outer.fields.items(), strict=True):
            path, required = f"{outer.path}.{name}", was in outer.shape.required
            properties[name] = self._param(field, path, required, within, "" if name == was else was)
        return properties


def _doubt(shape: ApiShape) -> str:
    if shape.doubt:
        return shape.doubt
    if shape.is_file:
        return "The API takes a file, and the draft takes text."
    return "" if shape.type else "The spec gives no type, and the draft takes text."


def _legal_names(names: list[tuple[str, str]]) -> list[str]:
    """Of names with their places. A legal one is kept, and a repeat is told apart by its place."""
    found: dict[int, str] = {}
    taken: set[str] = set()
    must_change = [legal_name(name, (), "param") != name for name, _ in names]
    for index in sorted(range(len(names)), key=must_change.__getitem__):
        name, place = names[index]
        found[index] = legal_name(f"{place}_{name}" if name in taken else name, taken, "param")
        taken.add(found[index])
    return [found[index] for index in range(len(names))]


def _fitting(kind: Any, limits: Map, values: tuple[Any, ...]) -> list[Any]:
    """Specs write `true` among strings, and `"10"` for a number."""
    if kind not in SCALARS:
        return []
    param = Param(kind, **limits)
    spelled = (as_text(value) if kind == "string" and isinstance(value, bool) else value for value in values)
    typed = (convert(param, value) for value in spelled)
    return [value for value in typed if value is not MISSING and not broken_constraint(param, value)]
