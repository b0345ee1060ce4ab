"""Where a response has its rows. It may wrap them in `data`, `response` or a page."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from evalctl.drafting.openapi.names import Words, ends_with, has_key, is_plural, singular, snake_case, words
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import as_list, as_map

_WRAPPERS = {"data", "payload", "result", "results", "response", "item", "items", "value", "values"}
_WRAPPERS |= {"content", "records", "entries", "embedded", "resources", "list"}
_METADATA_FIELDS = re.compile(
    r"errors?|problems?|warnings?|meta(_data)?|links?|success|ok|response_metadata|object|kind|ur[il]|start|end|limit|offset|request_id"
    r"|(.*_)?(pag(e|es|ing|ination)|next|prev(ious)?|cursor|total|count|more|continuation)(_.*)?"
)


class ResponseRows(Struct, frozen=True):
    """The rows in a response. `keys` lead from the response to its row, or to its list of rows."""

    row: ApiShape
    is_list: bool = False
    keys: tuple[str, ...] = ()

    def rows_in(self, example: Any) -> Iterator[dict[str, Any]]:
        for step in self.keys:
            # Some examples leave out an outer wrapper.
            holds_list = self.is_list and step == self.keys[-1]
            if isinstance(example, dict) and (step in example or holds_list):
                example = example.get(step)
        yield from filter(None, map(as_map, as_list(example) or [example]))


def is_wrapper(name: str, noun: Words) -> bool:
    return snake_case(name) in _WRAPPERS or ends_with(singular(words(name)), singular(noun))


def unwrap(
    shapes: ApiShapes, shape: ApiShape, noun: Words, wants_list: bool, keys: tuple[str, ...] = ()
) -> ResponseRows:
    """Where a response has its rows.

    Without `wants_list`, a list is the payload only if nothing of substance stands beside it.
    """
    if shape.type == "array":
        return ResponseRows(shapes.of(shape.items), True, keys)
    fields = {
        name: shapes.field(shape, name)
        for name in shape.fields
        if not _METADATA_FIELDS.fullmatch(snake_case(name)) or words(name) == noun
    }
    lists = [name for name, field in fields.items() if field.type == "array"]
    objects = [name for name, field in fields.items() if field.fields]
    named = [name for name in lists + objects if is_wrapper(name, noun)]
    of_rows = [name for name in lists if shapes.of(fields[name].items).type == "object"]
    has_id = has_key(fields, singular(noun))
    if wants_list:
        found = [name for name in named if name in lists] or ([] if has_id else named or of_rows[:1])
    elif len(fields) == 1:
        is_enveloped = len(shape.fields) > 1 and not has_id
        found = named or of_rows or (objects if is_enveloped else [])
    else:
        few = len(fields) <= 3
        found = [n for n in named if n in objects and not has_id and (few or words(n) == singular(noun))]
    if not found or len(keys) == 3:
        return ResponseRows(shape, False, keys)
    is_one = found[0] in objects and is_plural(noun) and ends_with(words(found[0]), singular(noun))
    if is_one:
        return ResponseRows(fields[found[0]], False, (*keys, found[0]))
    return unwrap(shapes, fields[found[0]], noun, wants_list, (*keys, found[0]))
