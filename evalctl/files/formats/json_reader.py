"""The reader of JSON and JSON Lines that people or other programs wrote, which gives plain data."""

import json
import math
import re
from collections.abc import Iterator
from functools import cache
from sys import intern
from typing import Any

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.contract.words import clip
from evalctl.files.limits import MAX_DEPTH, MAX_DIGITS, MAX_PROBLEMS
from evalctl.files.text import check_values, filled_lines, unusable

_TOO_DEEP = f"values nest past the limit of {MAX_DEPTH} levels"
_STRING_OR_WORD = re.compile(r'"(?:[^"\\]++|\\.)*+"|[-+.\w]++')


class _BadNumber(ValueError):
    """A number in JSON that is too long or not finite. `written` is its text, to find its line by."""

    def __init__(self, written: str, fault: str) -> None:
        super().__init__(f"{clip(written, 40)} {fault}")
        self.written = written


def loads(text: str | bytes) -> Any:
    """Strict JSON within the nesting limit: no NaN and no infinity. Raises ValueError otherwise."""
    return _load(text, dict, int)


def json_or_text(text: str) -> Any:
    """What a text holds if `loads` takes it, and otherwise the text itself."""
    try:
        return loads(text)
    except ValueError:
        return text


def parse_json(text: str, file: str, first_line: int = 1, *, keys_may_repeat: bool = False) -> Any:
    """As `loads`, but a repeated key and a huge integer are refused too, and the error names the place."""
    check_values(text, file, ",[")
    try:
        return _load(text, dict if keys_may_repeat else _without_repeats, _integer)
    except json.JSONDecodeError as error:
        message = f"This is not JSON: {error.msg} (column {error.colno}).{_likely_cause(error)}"
        raise unusable(file, message, first_line + error.lineno - 1) from None
    except ValueError as error:
        line = None if "\n" in text.strip() else first_line
        if isinstance(error, _BadNumber):
            words = (word for word in _STRING_OR_WORD.finditer(text) if word[0].startswith(error.written))
            line = next((first_line + text.count("\n", 0, word.start()) for word in words), line)
        raise unusable(file, f"This JSON cannot be used: {error}.", line) from None


def _likely_cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith("```"):
        return " Remove the Markdown fence."
    if after.startswith(("//", "/*", "#")):
        return " JSON has no comments."
    if (before.endswith(",") and after.startswith(("]", "}"))) or "trailing comma" in error.msg:
        return " Remove the comma after the last item."
    if error.msg == "Extra data" and error.colno == 1:
        return " A file with a value on each line is JSON Lines, and its name ends in .jsonl."
    if before in ("[", "{") and not after:
        return " In JSON Lines each value is whole on one line, with no list around them."
    return "" if before or after else " It is empty."


def parse_json_lines(text: str, file: str) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. Blank lines are passed over, and bad ones raise together at the end."""
    problems: list[Problem] = []
    for number, line in filled_lines(text, file):
        try:
            yield number, parse_json(line, file, number)
        except EvalctlError as error:
            problems += error.problems
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise invalid(problems)


def _load(text: str | bytes, make_object: Any, make_integer: Any) -> Any:
    try:
        value = json.loads(text, cls=_decoder, make_object=make_object, make_integer=make_integer)  # type: ignore[arg-type]
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if isinstance(text, str) and text.count("{") + text.count("[") <= MAX_DEPTH:
        return value
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return value
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]
    raise ValueError(_TOO_DEEP)


@cache
def _decoder(make_object: Any, make_integer: Any) -> json.JSONDecoder:
    """Making one takes longer than reading a line of a file of rows."""
    return json.JSONDecoder(
        parse_int=make_integer, parse_float=_finite, parse_constant=_finite, object_pairs_hook=make_object
    )


def _integer(text: str) -> int:
    if len(text) > MAX_DIGITS:
        raise _BadNumber(text, f"is over the limit of {MAX_DIGITS} digits")
    return int(text)


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise _BadNumber(text, "is not a finite number")
    return number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'the key "{key}" appears twice in one object')
        found[intern(key)] = value  # Every line of a file of rows repeats the keys.
    return found
