"""Finds the rows inside a response that wraps them in `data`, `payload` or a page."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from evalctl.drafting.openapi.names import Words, ends_with, has_key, singular, words
from evalctl.drafting.openapi.shapes import Shape, Shapes
from evalctl.drafting.openapi.spec import as_list, as_map

_WRAPPERS = {"data", "payload", "result", "results", "response", "item", "items", "value", "values"}
_WRAPPERS |= {"content", "records", "entries", "embedded", "resources", "list"}
_TRIMMINGS = re.compile(
    r"errors?|warnings?|meta(_data)?|links?|success|ok|object|kind|ur[il]|start|end|limit|offset|request_id"
    r"|(.*_)?(pag(e|es|ing|ination)|next|prev(ious)?|cursor|total|count|more|continuation)(_.*)?"
)


class Payload(Struct, frozen=True):
    """`way` leads from a response to its row, or to its list of rows."""

    row: Shape
    is_list: bool = False
    way: tuple[str, ...] = ()

    def rows_in(self, example: Any) -> Iterator[dict[str, Any]]:
        for step in self.way:
            # Some examples leave out an outer wrapper.
            if step in as_map(example) or (
                self.is_list and step == self.way[-1] and isinstance(example, dict)
            ):
                example = example.get(step)
        yield from filter(None, map(as_map, as_list(example) or [example]))


def is_wrapper(name: str, noun: Words) -> bool:
    return "_".join(words(name)) in _WRAPPERS or ends_with(singular(words(name)), singular(noun))


def unwrap(shapes: Shapes, shape: Shape, noun: Words, wants_list: bool, way: tuple[str, ...] = ()) -> Payload:
    """Without `wants_list`, a list is the payload only if nothing of substance stands beside it."""
    if shape.type == "array":
        return Payload(shapes.of(shape.items), True, way)
    fields = {
        name: shapes.field(shape, name)
        for name in shape.fields
        if not _TRIMMINGS.fullmatch("_".join(words(name))) or words(name) == noun
    }
    lists = [name for name, field in fields.items() if field.type == "array"]
    objects = [name for name, field in fields.items() if field.fields]
    named = [name for name in lists + objects if is_wrapper(name, noun)]
    of_rows = [name for name in lists if shapes.of(fields[name].items).type == "object"]
    has_id = has_key(fields, singular(noun))
    if wants_list:
        found = [name for name in named if name in lists] or ([] if has_id else named or of_rows[:1])
    elif len(fields) == 1:
        found = named or of_rows
    else:
        found = [] if has_id or len(fields) > 3 else [name for name in named if name in objects]
    if not found or len(way) == 3:
        return Payload(shape, False, way)
    return unwrap(shapes, fields[found[0]], noun, wants_list, (*way, found[0]))
