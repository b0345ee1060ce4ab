"""Holds an answer to the spec's own schema, and not to the shape that the draft was made from."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from evalctl.contract.words import clip
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.constraints import broken_constraint
from evalctl.domain.world.values import as_text, shown
from evalctl.drafting.openapi.constraints import constraints_of
from evalctl.drafting.openapi.shapes import ApiShape
from evalctl.drafting.openapi.spec import Map, OpenApiSpec, as_list, as_map
from evalctl.files.regexes import TooSlow

_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_KINDS: dict[type, Any] = {str: "string", int: "number", float: "number", list: "array"}


class ResponseSchemas:
    """A spec's schemas as JSON Schema. Each is translated when a value first reaches it."""

    def __init__(self, spec: OpenApiSpec) -> None:
        self._spec = spec
        self._known: dict[int, tuple[Any, Map]] = {}
        # By schema and part of the value. References that multiply would apply one billions of times.
        self._outcomes: dict[tuple[int, int], ValidationError | None] = {}
        keywords = {"written": self._apply, "constraints": _check_constraints}
        self._validator = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]

    def violation(self, schema: Any, value: Any) -> str | None:
        """Where and how the value first breaks the schema."""
        self._outcomes = {}
        try:
            error = best_match(self._validator({"written": schema}, registry=Registry()).iter_errors(value))
        except (RecursionError, TooSlow):
            return "the schema cannot be applied"
        if error is None:
            return None
        place = ".".join(map(str, error.absolute_path))
        message = error.message.replace(repr(error.instance), shown(error.instance), 1)
        return clip(f"{place}: {message}" if place else message, 200)

    def _apply(self, validator: Any, written: Any, value: Any, _: Any) -> Iterator[ValidationError]:
        if not isinstance(written, dict):
            return
        if written.keys() == {"$ref"} and isinstance(written["$ref"], str):
            written = self._spec.target(written)
        if value is None and True in map(written.get, ("nullable", "x-nullable")):
            return
        if id(written) not in self._known:
            self._known[id(written)] = written, self._translated(written)
        if (key := (id(written), id(value))) not in self._outcomes:
            errors = validator.descend(value, self._known[id(written)][1])
            self._outcomes[key] = best_match(islice(errors, 1))
        if error := self._outcomes[key]:
            # A copy, since jsonschema adds to an error's path on its way out.
            yield ValidationError(error.message, instance=error.instance, path=error.absolute_path)

    def _translated(self, written: Map) -> Map:
        """`oneOf` is taken for `anyOf`, since the variants of most specs overlap."""
        fields = as_map(written.get("properties"))
        parts = as_list(written.get("allOf"))
        if isinstance(written.get("$ref"), str):
            parts = [*parts, self._spec.target(written)]
        types = [each for each in as_list(written.get("type")) or [written.get("type")] if each in _TYPES]
        enum = as_list(written.get("enum")) or ([written["const"]] if "const" in written else [])
        required = [name for name in as_list(written.get("required")) if isinstance(name, str)]
        more = written.get("additionalProperties")
        schema = {
            "type": types,
            "enum": enum
            + [as_text(each) for each in enum if "string" in types and not isinstance(each, str)],
            "required": [
                name for name in required if self._spec.resolve(fields.get(name)).get("writeOnly") is not True
            ],
            "properties": {name: {"written": field} for name, field in fields.items()},
            "items": {"written": written.get("items")},
            "allOf": _distinct(parts),
            "anyOf": _distinct(as_list(written.get("oneOf")) + as_list(written.get("anyOf"))),
            "constraints": constraints_of(written),
        }
        present: Map = {key: value for key, value in schema.items() if value}
        if "patternProperties" not in written:
            present["additionalProperties"] = False if more is False else {"written": more}
        return present


def _distinct(parts: list[Any]) -> list[Map]:
    """A keyword for each of these schemas, with a repeated `$ref` only once."""
    by_content = {repr(part) if as_map(part).keys() == {"$ref"} else id(part): part for part in parts}
    return [{"written": part} for part in by_content.values()]


def _check_constraints(_: Any, constraints: Map, value: Any, __: Any) -> Iterator[ValidationError]:
    if kind := _KINDS.get(type(value)):
        limits = ApiShape(type=kind, constraints=constraints).enforced
        if broken := broken_constraint(Param(kind, **limits), value):
            yield ValidationError(f"{shown(value)} must {broken}")
