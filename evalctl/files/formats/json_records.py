"""The reader of a file of records, one at a time: a JSON list, JSON Lines or a single value."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from evalctl.files.document import Keys
from evalctl.files.formats.json_reader import parse_json, parse_json_lines
from evalctl.files.text import check_values

_OPENING = re.compile(r"[\[{]\s*")
_BETWEEN_VALUES = re.compile(r"\s*[,:]?\s*")
_LIST_END = re.compile(r"\s*\]\s*\Z")
_COMMA = re.compile(r"\s*,\s*")
_FIRST_LINE = re.compile(r"\S.*")


class JsonRecord(Struct, frozen=True):
    """One record of a file. `line` is where it starts, and `keys` holds its index if it is in a list."""

    line: int
    keys: Keys
    value: Any


def parse_records(text: str, file: str) -> Iterator[JsonRecord]:
    """The content decides which form the file has, whatever its name."""
    check_values(text, file, ",[")
    first = _FIRST_LINE.search(text)
    if first and first[0].startswith("["):
        return _items(text, file)
    if first and not _is_json(first[0]):
        return iter([JsonRecord(1, (), parse_json(text, file))])
    return (JsonRecord(line, (), value) for line, value in parse_json_lines(text, file))


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _items(text: str, file: str) -> Iterator[JsonRecord]:
    for index, (line, start, end) in enumerate(value_spans(text)):
        yield JsonRecord(line, (index,), parse_json(text[start:end], file, line))
        if _LIST_END.match(text, end):
            return
        if not _COMMA.match(text, end):
            break
    parse_json(text, file)  # The list is empty, or this says what is wrong with it.


def value_spans(text: str) -> Iterator[tuple[int, int, int]]:
    """The line, start and end of each item of a JSON list, or of each key and value of an object.

    It stops at the first thing that is not a value.
    """
    decoder, line, counted = json.JSONDecoder(), 1, 0
    start = next(_OPENING.finditer(text)).end()
    with suppress(ValueError, RecursionError):
        while True:
            _, end = decoder.raw_decode(text, start)
            line, counted = line + text.count("\n", counted, start), start
            yield line, start, end
            start = next(_BETWEEN_VALUES.finditer(text, end)).end()
