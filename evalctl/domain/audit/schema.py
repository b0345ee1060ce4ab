"""Reading a tool's JSON Schema, and editing its arguments."""

from collections.abc import Iterator
from typing import Any

from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.constraints import CONSTRAINTS, FORMATS
from evalctl.domain.tools.fitting import fits, fitting_numbers, fitting_texts, next_number
from evalctl.domain.world.values import MISSING, copied, dotted, is_index, is_number, leaves, lookup
from evalctl.files.document import Keys

_DEEPEST = 6
_MOST_ITEMS = 100
_TEXTS = {"date": "2030-01-15", "date-time": "2030-01-15T10:00:00Z", "email": "someone@example.com"}


class ArgumentSchema:
    """A part of a schema. It is a guide only: the tool itself decides what it accepts."""

    def __init__(self, schema: Any, root: Any = None) -> None:
        self._root = schema if root is None else root
        self._schema = self._flattened(schema, 0)
        self.enum = [value for value in self._schema.get("enum", ()) if value is not None]
        self.names = list(self._schema.get("properties", ()))

    def _flattened(self, schema: Any, depth: int) -> dict[str, Any]:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return {}
        parts = [*schema.get("allOf", ()), *schema.get("anyOf", ())[:1], *schema.get("oneOf", ())[:1]]
        if isinstance(reference := schema.get("$ref"), str):
            parts.append(lookup(self._root, reference.removeprefix("#/").replace("/", ".")))
        merged: dict[str, Any] = {}
        for part in (*(self._flattened(part, depth + 1) for part in parts), schema):
            merged |= part | {"properties": merged.get("properties", {}) | part.get("properties", {})}
        return merged

    @property
    def kind(self) -> str:
        written = self._schema.get("type", "object" if self.names else "string")
        kinds: list[str] = written if isinstance(written, list) else [written]
        return next((kind for kind in kinds if kind != "null"), "null")

    def at(self, keys: Keys) -> "ArgumentSchema":
        shape = self
        for key in keys:
            schema = shape._schema
            inner = schema.get("items") if isinstance(key, int) else schema.get("properties", {}).get(key)
            shape = ArgumentSchema(inner, self._root)
        return shape

    def as_key(self, key: str) -> Any:
        """A row's key as this argument. Keys are kept as text, and an `input_schema` coerces nothing."""
        return int(key) if self.kind in ("integer", "number") and key.isascii() and key.isdigit() else key

    @property
    def _param(self) -> Param:
        """Its constraints, as a param has them."""
        limits = {
            key: self._schema[keyword]
            for key, (keyword, kinds) in CONSTRAINTS.items()
            if self.kind in kinds and not isinstance(self._schema.get(keyword), bool | None)
        }
        if limits.get("format") not in FORMATS:
            limits.pop("format", None)
        kind: Any = self.kind
        return Param(kind, **limits)

    def allows(self, value: Any) -> bool:
        """Whether each number and text in a value meets its bounds, pattern and format."""
        scalars = ((keys, leaf) for keys, leaf in leaves(value) if is_number(leaf) or isinstance(leaf, str))
        return all(fits(self.at(keys)._param, leaf) for keys, leaf in scalars)

    def past(self, number: float, direction: int) -> float:
        """One more or one less, for a direction of 1 or -1, or else the next multiple that way."""
        return next_number(self._param, number, direction) if self._param.multiple_of else number + direction

    def made_up(self) -> list[Any]:
        """Some numbers or texts that it allows."""
        if self.kind in ("number", "integer"):
            return fitting_numbers(self._param)
        return fitting_texts(self._param, "something else")

    def example(self, depth: int = 0) -> Any:
        schema = self._schema
        if self.enum or "const" in schema:
            return schema.get("const", next(iter(self.enum), None))
        if self.kind == "object":
            names = schema.get("required", ()) if depth < _DEEPEST else ()
            return {name: self.at((name,)).example(depth + 1) for name in names}
        if self.kind == "array":
            size = min(int(self._param.min_items or 1), _MOST_ITEMS)
            return [self.at((0,)).example(depth + 1) for _ in range(size)] if depth < _DEEPEST else []
        if self.kind == "boolean":
            return True
        if self.kind in ("number", "integer"):
            above = schema.get("exclusiveMinimum")
            usual = above + 1 if is_number(above) else max(schema.get("minimum", 1), 1)
        else:
            usual = _TEXTS.get(schema.get("format", ""), "something else")
        return usual if self.allows(usual) else next(iter(self.made_up()), usual)

    def examples(self) -> Iterator[dict[str, Any]]:
        """The required arguments with each optional one in turn, then alone."""
        least = self.example()
        yield from (least | {name: self.at((name,)).example()} for name in self.names if name not in least)
        yield least


def path_of(dotted: str) -> Keys:
    return tuple(int(step) if is_index(step) else step for step in dotted.split("."))


def with_value(args: dict[str, Any], keys: Keys, value: Any) -> dict[str, Any]:
    """A copy with one value set, or removed if it is MISSING. A path that leads nowhere changes nothing."""
    changed: dict[str, Any] = copied(args)
    holder, last = lookup(changed, dotted(keys[:-1])) if keys[:-1] else changed, keys[-1]
    if isinstance(holder, dict) or (isinstance(holder, list) and last in range(len(holder))):
        holder[last] = value  # type: ignore[index]
        if value is MISSING:
            del holder[last]  # type: ignore[arg-type]
    return changed
