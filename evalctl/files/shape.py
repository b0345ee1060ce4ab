"""Lists every way in which plain data differs from a msgspec type.

`msgspec.convert` stops at the first fault and cannot suggest a name, so data is checked here before it
is converted.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec import inspect

from evalctl.contract.suggest import suggestion
from evalctl.contract.words import clip
from evalctl.files.document import Keys

# The path of a faulty value, and the message that says what is wrong with it.
Flaw = tuple[Keys, str]

_KINDS: dict[type[inspect.Type], tuple[tuple[type, ...], str]] = {
    inspect.NoneType: ((type(None),), "null"),
    inspect.BoolType: ((bool,), "true or false"),
    inspect.IntType: ((int,), "a whole number"),
    inspect.FloatType: ((int, float), "a number"),
    inspect.StrType: ((str,), "text"),
    inspect.ListType: ((list,), "a list"),
    inspect.VarTupleType: ((list,), "a list"),
    inspect.DictType: ((dict,), "a map"),
    inspect.StructType: ((dict,), "a map"),
}


def flaws(value: Any, shape: Any, keys: Keys = ()) -> list[Flaw]:
    """The path and message of each fault. With none, `msgspec.convert(value, shape)` succeeds."""
    return list(_check(value, _describe(shape), keys))


@cache
def _describe(shape: Any) -> inspect.Type:
    return inspect.type_info(shape)


def _bare(kind: inspect.Type) -> inspect.Type:
    return _bare(kind.type) if isinstance(kind, inspect.Metadata) else kind


def _takes(kind: inspect.Type, value: Any) -> bool:
    if isinstance(kind, inspect.LiteralType):
        return any(type(value) is type(allowed) for allowed in kind.values)
    return isinstance(kind, inspect.AnyType) or type(value) in _KINDS[type(kind)][0]


def _name(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.LiteralType):
        return " or ".join(json.dumps(value) for value in kind.values)
    return _KINDS[type(kind)][1]


def _check(value: Any, kind: inspect.Type, keys: Keys) -> Iterator[Flaw]:
    kind = _bare(kind)
    choices = [_bare(choice) for choice in kind.types] if isinstance(kind, inspect.UnionType) else [kind]
    match next((choice for choice in choices if _takes(choice, value)), None):
        case None:
            yield keys, _mismatch(value, choices)
        case inspect.StructType() as struct:
            yield from _check_struct(value, struct, keys)
        case inspect.DictType() as mapping:
            yield from _check_length(value, mapping, keys)
            for key, item in value.items():
                yield from _check(item, mapping.value_type, (*keys, key))
        case inspect.ListType() | inspect.VarTupleType() as sequence:
            yield from _check_length(value, sequence, keys)
            for index, item in enumerate(value):
                yield from _check(item, sequence.item_type, (*keys, index))
        case inspect.StrType() as text:
            yield from _check_length(value, text, keys)
            if text.pattern is not None and not re.search(text.pattern, value):
                yield keys, f"{_shown(value)} must fit the pattern {text.pattern}."
        case inspect.IntType() | inspect.FloatType() as number:
            yield from _check_bounds(value, number, keys)
        case inspect.LiteralType() as literal if value not in literal.values:
            yield keys, f"{_shown(value)} is not allowed.{suggestion(str(value), map(str, literal.values))}"


def _check_struct(value: dict[str, Any], struct: inspect.StructType, keys: Keys) -> Iterator[Flaw]:
    fields = {field.encode_name: field for field in struct.fields}
    for key, item in value.items():
        if key in fields:
            yield from _check(item, fields[key].type, (*keys, key))
        elif struct.forbid_unknown_fields:
            yield (*keys, key), f'Unknown key "{key}".{suggestion(key, fields)}'
    for name, field in fields.items():
        if field.required and name not in value:
            yield keys, f'The key "{name}" is required. Add it.'


def _check_length(value: Any, kind: Any, keys: Keys) -> Iterator[Flaw]:
    if kind.min_length is not None and len(value) < kind.min_length:
        yield keys, "This must not be empty." if not value else f"This needs a length of {kind.min_length}."
    if kind.max_length is not None and len(value) > kind.max_length:
        yield keys, f"This may have a length of {kind.max_length} at most, and has {len(value)}."


def _check_bounds(value: float, kind: inspect.IntType | inspect.FloatType, keys: Keys) -> Iterator[Flaw]:
    for broken, words in (
        (kind.ge is not None and value < kind.ge, f"{kind.ge} or more"),
        (kind.gt is not None and value <= kind.gt, f"more than {kind.gt}"),
        (kind.le is not None and value > kind.le, f"{kind.le} or less"),
        (kind.lt is not None and value >= kind.lt, f"less than {kind.lt}"),
    ):
        if broken:
            yield keys, f"This must be {words}, not {value}."


def _mismatch(value: Any, choices: list[inspect.Type]) -> str:
    named = [choice for choice in choices if not isinstance(choice, inspect.NoneType)] or choices
    message = f"This must be {' or '.join(dict.fromkeys(map(_name, named)))}, not {_shown(value)}."
    if isinstance(value, int | float) and any(isinstance(choice, inspect.StrType) for choice in choices):
        return f"{message} Put it in quotes."
    return message


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a map" if isinstance(value, dict) else "a list"
    if value is None:
        return "empty"
    return clip(json.dumps(value, ensure_ascii=False), 60)
