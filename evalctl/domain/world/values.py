"""Plain JSON data: how it is compared, printed, copied and reached into."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any, Final, TypeGuard

from evalctl.contract.words import clip
from evalctl.files.document import Keys
from evalctl.files.limits import MAX_DEPTH


class _Missing(Enum):
    """The type of `MISSING`."""

    MISSING = "missing"


# A field that is not there, or an argument that was not passed. It is not null.
MISSING: Final = _Missing.MISSING

_MAX_INTEGER_BITS = 4096
_AMOUNT = re.compile(r"([-+]?\$?|\$-)((\d{1,3}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_LONGEST_AMOUNT = 100
_ZERO_PADDED = re.compile(r"0[0-9]+")


class NotJson(ValueError):
    """The error for a value that JSON cannot hold."""


def is_number(value: Any) -> TypeGuard[int | float]:
    return type(value) in (int, float)


def is_absent(value: Any) -> bool:
    return value is None or value is MISSING


def digits_of(text: str) -> str | None:
    """Text that is an amount, such as `$2,100.50`, with only its sign, digits, point and exponent."""
    if len(text) > _LONGEST_AMOUNT or not _AMOUNT.fullmatch(text := text.strip()):
        return None
    return text.replace("$", "").replace(",", "")


def amount_in(text: str) -> Any:
    """The number that the whole text is, or MISSING."""
    if (digits := digits_of(text)) is None:
        return MISSING
    if digits.lstrip("+-").isdigit():
        return int(digits)
    return number if math.isfinite(number := float(digits)) else MISSING


def number_equal_to(text: str) -> Any:
    """As `amount_in`, but digits with a leading zero are a code, and 0042 is not the PIN 42."""
    return MISSING if _ZERO_PADDED.fullmatch(text) else amount_in(text)


def as_text(value: Any) -> str:
    """A value inside text, or as a key. `2100.0` prints as `2100`, and an absent value as nothing."""
    if isinstance(value, str):
        return value
    return "" if is_absent(value) else as_json(value)


def as_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_json(key)}:{as_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_json, value)) + "]"
    if isinstance(value, float) and (value == 0 or 1e-6 <= abs(value) < 1e21):
        return format(Decimal(repr(value + 0.0)), "f").removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)


def shown(value: Any) -> str:
    """A value as a message quotes it."""
    return "missing" if value is MISSING else clip(as_json(value), 80)


def equal(left: Any, right: Any) -> bool:
    """Equality in conditions and rules, where a number also equals text that spells it."""
    if isinstance(left, str):
        return bool(number_equal_to(left) == right if is_number(right) else left == right)
    if isinstance(right, str):
        return is_number(left) and left == number_equal_to(right)
    return _compare_parts(left, right, equal)


def same(left: Any, right: Any) -> bool:
    """Equality between worlds: 5 is 5.0, but it is not "5", and true is not 1."""
    return left is right or _compare_parts(left, right, same)


def _compare_parts(left: Any, right: Any, compare: Callable[[Any, Any], bool]) -> bool:
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(compare(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(compare, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def lookup(value: Any, field: str) -> Any:
    """A field, or MISSING. `a.0` leads into `a`, but a field that is itself called `a.0` comes first."""
    while not (isinstance(value, dict) and field in value):
        step, dot, field = field.partition(".")
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and is_index(step) and int(step) < len(value):
            value = value[int(step)]
        else:
            return MISSING
        if not dot:
            return value
    return value[field]


def dotted(keys: Keys) -> str:
    """The way to a value, as `lookup` takes it."""
    return ".".join(map(str, keys))


def is_index(step: str) -> bool:
    return step.isascii() and step.isdigit() and len(step) < 10


def leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Everything in a value that is not a map or a list, with the way to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*keys, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from leaves(item, (*keys, index))
    else:
        yield keys, value


def maps(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, dict[str, Any]]]:
    """Every map in a value, outermost first, with the way to it."""
    if isinstance(value, dict):
        yield keys, value
        for key, item in value.items():
            yield from maps(item, (*keys, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from maps(item, (*keys, index))


def differences(found: Any, wanted: Any, field: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The dotted fields in which two values are not the `same`, each with both of its values."""
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        found, wanted = dict(enumerate(found)), dict(enumerate(wanted))
    if isinstance(found, dict) and isinstance(wanted, dict):
        for key in found | wanted:
            inner = f"{field}.{key}" if field else str(key)
            yield from differences(found.get(key, MISSING), wanted.get(key, MISSING), inner)
    elif not same(found, wanted):
        yield field, found, wanted


def copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if isinstance(value, list) else value


def plain(value: Any, depth: int = 0) -> Any:
    """A copy, as JSON data, of a value that came from someone's code. Raises NotJson if it is not that."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int) and value.bit_length() <= _MAX_INTEGER_BITS:
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, int | float):
        raise NotJson("a number that is too large or not finite")
    if depth >= MAX_DEPTH:
        raise NotJson(f"values nested past the limit of {MAX_DEPTH} levels")
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if not isinstance(value, Mapping):
        raise NotJson(f"a value of type {type(value).__name__}")
    if not all(isinstance(key, str) for key in value):
        raise NotJson("a map with a key that is not text")
    return {str.__str__(key): plain(item, depth + 1) for key, item in value.items()}
