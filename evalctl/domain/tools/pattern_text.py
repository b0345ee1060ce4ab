"""Makes up a text for a regular expression. The caller checks that it matches."""

import re
import string
import warnings
from importlib import import_module
from typing import Any

# The standard library has no public way to take a pattern apart.
_PARSER = import_module("re._parser")
_CHARACTERS = string.ascii_letters + "1234567890" + "_-. @+/:"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_LONGEST = 500


def text_matching(pattern: str, repeats: int, choice: int) -> str:
    """What may repeat does so `repeats` times, as far as it may. Each `choice` picks other characters."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _spelled(_PARSER.parse(pattern), repeats, choice)
    except (re.error, OverflowError, RecursionError):
        return ""


def _spelled(parts: Any, repeats: int, choice: int) -> str:
    text = ""
    for operation, operand in parts:
        kind = str(operation)
        if kind == "LITERAL":
            text += chr(operand)
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            allowed = [each for each in _CHARACTERS if _is_in(each, kind, operand)] or [""]
            text += allowed[choice % len(allowed)]
        elif kind == "BRANCH":
            text += _spelled(operand[1][choice % len(operand[1])], repeats, choice)
        elif kind == "SUBPATTERN":
            text += _spelled(operand[-1], repeats, choice)
        elif kind.endswith("_REPEAT"):
            least, most, inner = operand
            text += _spelled(inner, repeats, choice) * min(max(least, repeats), most, _LONGEST)
    return text[:_LONGEST]


def _is_in(character: str, kind: str, operand: Any) -> bool:
    if kind == "IN":
        is_negated = str(operand[0][0]) == "NEGATE"
        return is_negated != any(_is_in(character, str(each), inner) for each, inner in operand)
    if kind == "RANGE":
        return bool(operand[0] <= ord(character) <= operand[1])
    if kind == "CATEGORY":
        name = str(operand)
        return bool(re.match(_CATEGORIES[name.rpartition("_")[2]], character)) != ("NOT" in name)
    if kind in ("LITERAL", "NOT_LITERAL"):
        return bool(ord(character) == operand) == (kind == "LITERAL")
    return kind == "ANY"
