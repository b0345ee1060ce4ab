"""A param's bounds, pattern and format: how JSON Schema spells each, and which one a value breaks."""

import ipaddress
import operator
import re
from collections.abc import Callable
from datetime import date, datetime
from fractions import Fraction
from typing import Any

from evalctl.contract.words import count
from evalctl.domain.spec.tools import Param, TextFormat
from evalctl.domain.world.patterns import compile_pattern
from evalctl.domain.world.values import as_text
from evalctl.files.regexes import is_found

_NUMBERS, _TEXT, _LIST = ("number", "integer"), ("string",), ("array",)

# For each key of a param, its name in JSON Schema and the types that can have it.
CONSTRAINTS = {
    "minimum": ("minimum", _NUMBERS),
    "maximum": ("maximum", _NUMBERS),
    "exclusive_minimum": ("exclusiveMinimum", _NUMBERS),
    "exclusive_maximum": ("exclusiveMaximum", _NUMBERS),
    "multiple_of": ("multipleOf", _NUMBERS),
    "min_length": ("minLength", _TEXT),
    "max_length": ("maxLength", _TEXT),
    "pattern": ("pattern", _TEXT),
    "format": ("format", _TEXT),
    "min_items": ("minItems", _LIST),
    "max_items": ("maxItems", _LIST),
}

_DAY = r"\d{4}-\d\d-\d\d"
# For each format: what a message calls it, an example, its spelling, and a reader that knows its ranges.
FORMATS: dict[TextFormat, tuple[str, str, str, Callable[[str], Any]]] = {
    "date": ("a date", "2026-01-30", _DAY, date.fromisoformat),
    "date-time": ("a time", "2026-01-30T09:00:00Z", rf"{_DAY}[T ]\d\d:\d\d.*", datetime.fromisoformat),
    "email": ("an email address", "ada@example.com", r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", str),
    "uuid": (
        "a UUID",
        "6f1c2b9e-3d4a-4c5b-8e7f-0a1b2c3d4e5f",
        r"[\dA-F]{8}(-[\dA-F]{4}){3}-[\dA-F]{12}",
        str,
    ),
    "uri": ("a URL", "https://example.com/a", r"[A-Z][A-Z\d+.-]*:\S+", str),
    "ipv4": ("an IPv4 address", "192.0.2.1", ".+", ipaddress.IPv4Address),
    "ipv6": ("an IPv6 address", "2001:db8::1", ".+", ipaddress.IPv6Address),
}


def constraint_keywords(param: Param) -> dict[str, Any]:
    """A param's constraints as JSON Schema."""
    written = ((keyword, getattr(param, key)) for key, (keyword, _) in CONSTRAINTS.items())
    return {keyword: value for keyword, value in written if value is not None}


def has_format(text: str, name: TextFormat) -> bool:
    _, _, spelling, read = FORMATS[name]
    if not re.fullmatch(spelling, text, re.ASCII | re.IGNORECASE):
        return False
    try:
        read(text.upper())
    except ValueError:
        return False
    return True


def broken_constraint(param: Param, value: Any) -> str | None:
    """For a value of the param's type, the words that follow "must", or None if it meets them all."""
    if isinstance(value, str):
        return _broken_size(len(value), param.min_length, param.max_length, "character") or _broken_spelling(
            param, value
        )
    if isinstance(value, list):
        return _broken_size(len(value), param.min_items, param.max_items, "item")
    for bound, holds, words in (
        (param.minimum, operator.ge, "at least"),
        (param.maximum, operator.le, "at most"),
        (param.exclusive_minimum, operator.gt, "above"),
        (param.exclusive_maximum, operator.lt, "below"),
        (param.multiple_of, _is_multiple, "a multiple of"),
    ):
        if bound is not None and not holds(value, bound):
            return f"be {words} {as_text(bound)}"
    return None


def _is_multiple(value: float, step: float) -> bool:
    """By their decimal digits, since 19.99 is no multiple of 0.01 in binary."""
    return Fraction(repr(value)) % Fraction(repr(step)) == 0


def _broken_size(size: int, least: int | None, most: int | None, noun: str) -> str | None:
    if least is not None and size < least:
        return f"have at least {count(least, noun)}"
    return f"have at most {count(most, noun)}" if most is not None and size > most else None


def _broken_spelling(param: Param, text: str) -> str | None:
    if param.format is not None and not has_format(text, param.format):
        return "be {} such as {}".format(*FORMATS[param.format])
    if param.pattern is None:
        return None
    # As in JSON Schema, a final `$` is the very end. Python's also matches before a last line break.
    pattern = compile_pattern(re.sub(r"(?<!\\)\$$", r"\\Z", param.pattern))
    return None if not isinstance(pattern, str) and is_found(pattern, text) else f"match {param.pattern}"
