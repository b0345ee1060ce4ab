"""The reader of a file of records, one at a time: a JSON list, JSON Lines or a single value."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from evalctl.files.document import Keys
from evalctl.files.formats.json_reader import parse_json, parse_json_lines
from evalctl.files.text import check_values

_LIST_START = re.compile(r"\s*\[\s*")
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
    if start := _LIST_START.match(text):
        return _items(text, file, start.end())
    if (first := _FIRST_LINE.search(text)) and not _is_json(first[0]):
        return iter([JsonRecord(1, (), parse_json(text, file))])
    return (JsonRecord(line, (), value) for line, value in parse_json_lines(text, file))


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _items(text: str, file: str, start: int) -> Iterator[JsonRecord]:
    decoder, index, line, counted = json.JSONDecoder(), 0, 1, 0
    while True:
        try:
            _, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            break
        line, counted = line + text.count("\n", counted, start), start
        yield JsonRecord(line, (index,), parse_json(text[start:end], file, line))
        if _LIST_END.match(text, end):
            return
        if not (comma := _COMMA.match(text, end)):
            break
        index, start = index + 1, comma.end()
    parse_json(text, file)  # The list is empty, or this says what is wrong with it.
