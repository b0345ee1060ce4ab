"""What an API's own client expects around a result and an error, as templates for the served world."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import UNSET

from evalctl.domain.world.values import leaves
from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.names import snake_case
from evalctl.drafting.openapi.routes import ApiRoute
from evalctl.drafting.openapi.rows import bounded, sample
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import Map

_DEEPEST = 3
_SUCCESS = re.compile(r"(is_)?(success(ful)?|ok)")
_COUNT = re.compile(r"(total_)?(count|total)|total_(items|results|records|elements|size)")
_MESSAGE = re.compile(r"(error_)?(message|msg|detail|description)|error|title")
_STATUS = re.compile(r"(http_)?(status|code|status_code)")

# From a field's name in snake case and its shape, its value. UNSET if it has no known meaning.
_Meaning = Callable[[str, ApiShape], Any]


def response_wrapper(route: ApiRoute, shapes: ApiShapes) -> Map | None:
    """The object in which the spec has an operation's rows, if it has one. It is always the last page."""
    response = route.response
    rows = [Trusted("$result")] if response.is_list and route.kind != "list" else Trusted("$result")

    def around(shape: ApiShape, keys: tuple[str, ...]) -> Any:
        if not keys:
            return rows
        inner = {keys[0]: around(shapes.field(shape, keys[0]), keys[1:])}
        return inner | _filled(shapes, shape, _beside_rows) | inner

    return around(route.operation.result, response.keys) if response.keys else None


def error_body(routes: Iterable[ApiRoute], shapes: ApiShapes) -> Map | None:
    """The shape that most of the spec's refusals have, if it has a place for a message."""
    found = [_filled(shapes, shape, _in_error) for route in routes for shape in route.operation.errors]
    usable = [body for body in found if any(leaf == "$message" for _, leaf in leaves(body))]
    uses = Counter(map(repr, usable))
    return max(usable, key=lambda body: uses[repr(body)], default=None)


def _beside_rows(name: str, shape: ApiShape) -> Any:
    if shape.type == "boolean":
        return _SUCCESS.fullmatch(name) is not None
    if shape.type in ("integer", "number") and _COUNT.fullmatch(name):
        return Trusted("$count")
    if shape.type == "array":
        return []
    # A made-up cursor would have a client ask for the same page for ever.
    return None if shape.nullable or re.search("next|cursor|token", name) else UNSET


def _in_error(name: str, shape: ApiShape) -> Any:
    if shape.type == "string" and not shape.enum and _MESSAGE.fullmatch(name):
        return Trusted("$message")
    if shape.type in ("integer", "number") and _STATUS.fullmatch(name):
        return Trusted("$status")
    return False if shape.type == "boolean" and _SUCCESS.fullmatch(name) else UNSET


def _filled(shapes: ApiShapes, shape: ApiShape, meaning: _Meaning, depth: int = 1) -> Map:
    """The fields that have a meaning or hold one that has, and an example of each other required one."""
    filled: Map = {}
    for name in shape.fields:
        field = shapes.field(shape, name)
        value = meaning(snake_case(name), field)
        holder = shapes.of(field.items) if field.type == "array" else field
        if value is UNSET and depth < _DEEPEST and (inner := _filled(shapes, holder, meaning, depth + 1)):
            value = inner if holder is field else [inner]
        if value is UNSET and name in shape.required:
            value = bounded(sample(shapes, field, name))
        if value is not UNSET:
            filled[name] = value
    return filled
