"""An operation's inputs as a tool's params, within a size that a model can read."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.params import convert
from evalctl.domain.world.values import MISSING, as_text, equal
from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.names import legal_name
from evalctl.drafting.openapi.operations import ApiInput, Operation
from evalctl.drafting.openapi.prose import listing, plain
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import Map

MAX_DEPTH = 4
MAX_NESTED_FIELDS = 100
MAX_ENUM = 60

_DESCRIPTION = 200
_SCALARS = ("string", "number", "integer", "boolean")


class Argument(Struct, frozen=True):
    """An input as the tool takes it. `param` is what is written under `name` in `params`."""

    name: str
    input: ApiInput
    param: Map

    @property
    def template(self) -> Trusted:
        """What stands for the argument's value in an op or a check."""
        return Trusted(f"${self.name}")

    def parts(self, in_list: bool = False) -> Iterator[tuple["Argument", bool]]:
        """Itself and each field inside it, named by its path, and whether that path leads through a list."""
        yield self, in_list
        holder = self.param.get("items", self.param)
        for name, param in holder.get("properties", {}).items():
            part = Argument(f"{self.name}.{name}", structs.replace(self.input, name=name), param)
            yield from part.parts(in_list or holder is not self.param)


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

    Without `defaults`, as in an update, a value that is left out stays as it is.
    """

    def __init__(self, operation: Operation, shapes: ApiShapes, *, defaults: bool) -> None:
        self.notes: list[str] = []
        self.all: list[Argument] = []
        self._shapes, self._defaults = shapes, defaults
        self._waiting: list[_PendingObject] = []
        names = _legal_names([(each.name, each.place) for each in operation.inputs])
        for name, each in zip(names, operation.inputs, strict=True):
            param = self._param(each.shape, name, each.required, (), "" if name == each.name else each.name)
            self.all.append(Argument(name, each, param))
        self._fill_in()

    def from_path(self, name: str) -> Argument:
        return next(each for each in self.all if (each.input.name, each.input.place) == (name, "path"))

    def _param(
        self, shape: ApiShape, path: str, required: bool, within: tuple[frozenset[str], ...], was: str = ""
    ) -> Map:
        param: Map = {"type": shape.type or "string"}
        remarks = [plain(shape.description, _DESCRIPTION), f'The API calls it "{was}".' if was else ""]
        enum = list({as_text(value): value for value in _fitting(param["type"], shape.enum)}.values())
        if len(enum) > MAX_ENUM:
            remarks.append(f"One of {listing([as_text(value) for value in enum], 5)}.")
        if description := " ".join(filter(None, remarks)):
            param["description"] = description
        if not required:
            param["required"] = False
        if 0 < len(enum) <= MAX_ENUM:
            param["enum"] = enum
        if self._defaults and not required and shape.default not in (UNSET, ""):
            for default in _fitting(param["type"], (shape.default,)):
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
        elif param["type"] == "object" and (fields := self._shapes.writable_fields(shape)):
            self._waiting.append(_PendingObject(param, shape, fields, path, within))
        return param

    def _fill_in(self) -> None:
        room, open_ended = MAX_NESTED_FIELDS, []
        while self._waiting:
            self._waiting.sort(key=lambda each: each.rank)
            each = self._waiting.pop(0)
            is_recursive = frozenset(each.fields) in each.within
            if is_recursive or len(each.within) >= MAX_DEPTH or len(each.fields) > room:
                names = listing(sorted(each.fields, key=lambda name: name not in each.shape.required))
                each.param["description"] = f"{each.param.get('description', '')} Fields: {names}.".lstrip()
                open_ended.append(each.path)
            else:
                room -= len(each.fields)
                each.param["properties"] = self._properties(each)
        if open_ended:
            self.notes.append(
                f"The draft takes any object for {listing(open_ended)}: the schema is too large or too deep. "
                "Write out the `properties` that your tasks need."
            )

    def _properties(self, outer: _PendingObject) -> Map:
        properties, within = {}, (*outer.within, frozenset(outer.fields))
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


def _fitting(kind: Any, values: tuple[Any, ...]) -> list[Any]:
    """Specs write `true` among strings, and `"10"` for a number."""
    if kind not in _SCALARS:
        return []
    spelled = (as_text(value) if kind == "string" and isinstance(value, bool) else value for value in values)
    return [fitted for value in spelled if (fitted := convert(Param(kind), value)) is not MISSING]
