"""Paths into a service's answer: `answer.text`, `messages[-1].content`, `[*].text`, or `.` for all of it.

A path may start with `.` or `$.`, as in jq and JSONPath.
"""

import re
from typing import Any

_STEP = re.compile(r"\[(-?\d{1,9}|\*)\]|([^.\[\]\s$]+)", re.ASCII)
_INDEX = re.compile(r"-?\d{1,9}", re.ASCII)
_BRACKETS = r"(\[(-?\d{1,9}|\*)\])"
_PATH = re.compile(rf"\.|(\$?\.|\$(?=\[))?([^.\[\]\s$]+|{_BRACKETS})(\.[^.\[\]\s$]+|{_BRACKETS})*", re.ASCII)


def is_path(text: str) -> bool:
    return _PATH.fullmatch(text) is not None


def values_at(value: Any, path: str) -> list[Any] | None:
    """All that a path leads to.

    None if the path leads nowhere. An empty list under `[*]` is no fault: it has no values.
    """
    found = [value]
    for index, key in _STEP.findall(path):
        reached = [inner for each in found if (inner := _step(each, index or key)) is not None]
        if found and not reached:
            return None
        found = [each for inner in reached for each in inner]
    return found


def value_at(value: Any, path: str) -> Any:
    """The first value, or None."""
    return next(iter(values_at(value, path) or ()), None)


def texts_at(value: Any, path: str) -> list[str]:
    return [each for each in values_at(value, path) or () if isinstance(each, str)]


def _step(value: Any, step: str) -> list[Any] | None:
    if isinstance(value, dict):
        return [value[step]] if step in value else None
    if not isinstance(value, list):
        return None
    if step == "*":
        return value
    return [value[int(step)]] if _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value) else None
