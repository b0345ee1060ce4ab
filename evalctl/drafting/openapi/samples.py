"""Values that fit a shape: the spec's examples made to fit, and values that are made up."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import UNSET

from evalctl.contract.words import clip
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.fitting import fits, fitting_numbers, fitting_texts
from evalctl.domain.tools.params import convert
from evalctl.domain.world.values import MISSING, as_text, is_number
from evalctl.drafting.openapi.shapes import SCALARS, ApiShape, ApiShapes

PLACEHOLDER_TEXT = "example "

_DEEPEST = 6
_MOST_FIELDS = 100
_MOST_ITEMS = 5
_FIELDS_AT_DEPTH = (_MOST_FIELDS, 20, 8, 0)
_LONGEST_TEXT = 500


def bounded(example: Any, depth: int = 0) -> Any:
    """A copy of an example, cut to a size that a person will read."""
    if isinstance(example, dict):
        fields = islice(example.items(), _MOST_FIELDS if depth < _DEEPEST else 0)
        return {name: bounded(value, depth + 1) for name, value in fields if len(name) < _LONGEST_TEXT}
    if isinstance(example, list):
        return [bounded(item, depth + 1) for item in example[: _MOST_ITEMS if depth < _DEEPEST else 0]]
    return clip(example, _LONGEST_TEXT) if isinstance(example, str) else example


def fitted(shape: ApiShape, value: Any) -> Any:
    """A scalar in the shape's type and its enum's spelling, or MISSING if it cannot fit."""
    kind: Any = shape.type if shape.type in SCALARS else "string"
    value = convert(Param(kind), as_text(value) if kind == "string" and isinstance(value, bool) else value)
    if value is MISSING:
        return value
    if shape.enum and value not in shape.enum:
        value = next(
            (each for each in shape.enum if as_text(each).lower() == as_text(value).lower()), MISSING
        )
        value = convert(Param(kind), as_text(value)) if value is not MISSING else value
    return value if value is not MISSING and fits(Param(kind, **shape.enforced), value) else MISSING


def scalars(shape: ApiShape, name: str) -> Iterator[Any]:
    """Some values that fit, the spec's own first."""
    made: list[Any] = [False, True]
    if shape.type in ("integer", "number"):
        made = fitting_numbers(Param("number", **shape.enforced))
    elif shape.type != "boolean":
        made = fitting_texts(Param("string", **shape.enforced), f"{PLACEHOLDER_TEXT}{name}", f"other {name}")
    for value in (*shape.examples, shape.default, *shape.enum, *made):
        if value is not UNSET and (fit := fitted(shape, value)) is not MISSING and fit != "":
            yield fit


def sample(shapes: ApiShapes, shape: ApiShape, name: str, depth: int = 0) -> Any:
    """A value for an answer: the spec's own example, or else a placeholder that fits."""
    if shape.type in SCALARS or (shape.type is None and not shape.examples):
        return next(scalars(shape, name), f"{PLACEHOLDER_TEXT}{name}")
    for example in shape.examples:
        if (value := conformed(shapes, shape, bounded(example), depth)) is not MISSING:
            return value
    if shape.type == "array":
        size = min(shape.constraints.get("min_items", 0), _MOST_ITEMS) or int(depth < 2)
        return [
            sample(shapes, shapes.of(shape.items), name, depth + 1) for _ in range(size * (depth < _DEEPEST))
        ]
    shown = set(islice(shape.fields, _FIELDS_AT_DEPTH[min(depth, len(_FIELDS_AT_DEPTH) - 1)]))
    row = {}
    for inner in shape.fields if depth < _DEEPEST else ():
        field = shapes.field(shape, inner)
        is_telling = inner in shown and inner != "errors" and (not depth or field.examples or len(shown) < 6)
        if not field.write_only and (inner in shape.required or is_telling):
            row[inner] = sample(shapes, field, inner, depth + 1)
    return row


def conformed(shapes: ApiShapes, shape: ApiShape, value: Any, depth: int = 0, *, sent: bool = False) -> Any:
    """An example without what breaks its own schema, as many do, and with what the schema requires.

    It is MISSING if nothing is left. `sent` says that it is a request's.
    """
    if shape.type is None or shape.doubt or (value is None and shape.nullable):
        return value
    if shape.type in SCALARS:
        return value if is_number(value) and {"string", "integer"} <= shape.types else fitted(shape, value)
    if not isinstance(value, list if shape.type == "array" else dict):
        return MISSING
    if isinstance(value, list):
        items = (conformed(shapes, shapes.of(shape.items), item, depth + 1, sent=sent) for item in value)
        return [item for item in items if item is not MISSING]
    row, spellings = {}, {name.lower(): name for name in shape.fields if name not in value}
    value = {
        name if name in shape.fields else spellings.get(name.lower(), name): value[name] for name in value
    }
    for name in dict.fromkeys((*value, *(name for name in shape.fields if name in shape.required))):
        field = shapes.of(shape.fields.get(name, shape.other_values))
        item = conformed(shapes, field, value[name], depth + 1, sent=sent) if name in value else MISSING
        is_needed = name in shape.required and not (field.read_only if sent else field.write_only)
        if item is MISSING and is_needed and depth < _DEEPEST:
            item = sample(shapes, field, name, depth + 1)
        if item is not MISSING and (name in shape.fields or shape.other_values is not False or sent):
            row[name] = item
    return row
