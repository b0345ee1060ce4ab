"""What an API's own client expects in and around a result and an error, as templates."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from msgspec import UNSET, Struct

from evalctl.domain.world.values import MISSING, leaves
from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.names import Words, singular, snake_case, words
from evalctl.drafting.openapi.operations import Operation
from evalctl.drafting.openapi.routes import ApiRoute
from evalctl.drafting.openapi.samples import bounded, conformed, sample
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import Map

_DEEPEST = 3
_SUCCESS = re.compile(r"(is_)?(success(ful)?|ok)")
_MORE_OR_FAILED = re.compile(r"more|next|truncated|incomplete|error")
_COUNT = re.compile(r"(total_)?(count|total)|total_(items|results|records|elements|size)")
_MESSAGE = re.compile(r"(error_)?(message|msg|detail|description)|error|title")
_STATUS = re.compile(r"(http_)?(status|code|status_code)")
_KIND = ("object", "type", "kind")


class AnswerField(Struct, frozen=True):
    """A field of an answer, with the way to it."""

    path: tuple[str, ...]
    shape: ApiShape
    required: bool


# A field's value, or UNSET if it has no known meaning.
_Meaning = Callable[[AnswerField], Any]


def wrapped(route: ApiRoute, shapes: ApiShapes, rows: Any, meaning: _Meaning | None = None) -> Any:
    """The rows inside the object that the spec has around them, if it has one."""
    meaning = meaning or partial(beside_rows, total=Trusted("$count"))

    def around(shape: ApiShape, depth: int) -> Any:
        if depth == len(keys := route.response.keys):
            return rows
        inner = {keys[depth]: around(shapes.field(shape, keys[depth]), depth + 1)}
        return inner | _filled(shapes, shape, meaning, keys[:depth], skipped=keys[depth])

    return around(route.operation.result, 0)


def beside_rows(field: AnswerField, total: Any) -> Any:
    """A field of a wrapper that holds all the rows."""
    name, shape = snake_case(field.path[-1]), field.shape
    if shape.type == "boolean":
        return True if _SUCCESS.fullmatch(name) else False if _MORE_OR_FAILED.search(name) else UNSET
    if shape.type in ("integer", "number") and _COUNT.fullmatch(name):
        return total
    if shape.type == "array":
        return []
    return None if shape.nullable else constant(name, shape, ("list",)) if len(field.path) == 1 else UNSET


def constant(name: str, shape: ApiShape, noun: Words) -> Any:
    """The value of a field that says what kind of object holds it, as in `object: order`. Otherwise UNSET."""
    if snake_case(name) not in _KIND or shape.type != "string":
        return UNSET
    if len(shape.enum) == 1:
        return shape.enum[0]
    return next(
        (each for each in (*shape.enum, *shape.examples) if singular(words(str(each))) == singular(noun)),
        UNSET,
    )


def example_answer(operation: Operation, shapes: ApiShapes) -> Any:
    """The spec's example of a whole answer, or one that is made up."""
    examples = (conformed(shapes, operation.result, bounded(each)) for each in operation.examples)
    example = next((each for each in examples if each is not MISSING), MISSING)
    if example is MISSING:
        return {"ok": True} if operation.result.type is None else sample(shapes, operation.result, "answer")
    return example


def error_body(routes: Iterable[ApiRoute], shapes: ApiShapes) -> Map | None:
    """The shape that most of the spec's refusals have, if it has a place for a message."""
    schemas = (schema for route in routes for schema in route.operation.errors.values())
    found = [_filled(shapes, shapes.of(schema), _in_error) for schema in schemas]
    usable = [body for body in found if any(leaf == "$message" for _, leaf in leaves(body))]
    uses = Counter(map(repr, usable))
    return max(usable, key=lambda body: uses[repr(body)], default=None)


def _in_error(field: AnswerField) -> Any:
    name, shape = snake_case(field.path[-1]), field.shape
    if shape.type == "string" and not shape.enum and _MESSAGE.fullmatch(name):
        return Trusted("$message")
    if shape.type in ("integer", "number") and _STATUS.fullmatch(name):
        return Trusted("$status")
    if shape.type == "string" and field.required and not shape.enum and _STATUS.fullmatch(name):
        return Trusted("${status}")  # The example would name one cause for every error.
    return False if shape.type == "boolean" and _SUCCESS.fullmatch(name) else UNSET


def _filled(
    shapes: ApiShapes, shape: ApiShape, meaning: _Meaning, path: tuple[str, ...] = (), skipped: str = ""
) -> Map:
    """The fields that have a meaning or hold one that has, and an example of each other required one."""
    filled: Map = {}
    for name in (name for name in shape.fields if name != skipped):
        field, at = shapes.field(shape, name), (*path, name)
        value = meaning(AnswerField(at, field, name in shape.required))
        holder = shapes.element(field)
        if value is UNSET and len(at) < _DEEPEST and (inner := _filled(shapes, holder, meaning, at)):
            value = inner if holder is field else [inner]
        if value is UNSET and name in shape.required:
            # A made-up cursor would have a client ask for the same page for ever.
            is_cursor = field.type == "string" and re.search("next|cursor|token", snake_case(name))
            value = "" if is_cursor else bounded(sample(shapes, field, name))
        if value is not UNSET:
            filled[name] = value
    return filled
