"""The reader of a file of records, one at a time: a JSON list, JSON Lines, or values one after another."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.files.document import Keys
from evalctl.files.formats.json_reader import parse_json
from evalctl.files.limits import MAX_FILE_BYTES, MAX_LINE_CHARACTERS, MAX_PROBLEMS
from evalctl.files.text import check_line, check_values, compose_accents, read_chunks, unusable

_OPENING = re.compile(r"[\[{]\s*")
_BETWEEN_VALUES = re.compile(r"\s*[,:]?\s*")
# A file that was joined from several has a byte order mark where each began.
_FILLED = re.compile(r"[^\s\ufeff]")
# JSON that is only cut off is found wrong this near to its end, unless it is cut inside a string.
_LONGEST_WORD = 16


class JsonRecord(Struct, frozen=True):
    """One record of a file. `line` is where it starts, and `keys` holds its index if it is in a list."""

    line: int
    keys: Keys
    value: Any


def read_records(
    path: Path, file: str, on_bad_line: Callable[[Problem], None] | None = None
) -> Iterator[JsonRecord]:
    """The content decides which form the file has, whatever its name. The limits are on each record.

    With `on_bad_line`, a line of JSON Lines that is not JSON goes to that, and raises nothing.
    """
    cursor = _Cursor(read_chunks(path, file), file)
    opening, first = cursor.next_character(), cursor.peek_line()
    is_list = opening == "["
    if opening not in "[{":
        check_line(len(first), file, cursor.line)
    is_lines = (not is_list or cursor.goes_on_after(len(first))) and _is_json(first)
    if on_bad_line is not None and not is_lines and not is_list:
        second = cursor.peek_line(len(first) + 1)
        is_lines = second.startswith("{") and _is_json(second)
    del first
    if is_lines:
        yield from _lines(cursor, on_bad_line)
    elif is_list:
        yield from _items(cursor)
    else:
        while cursor.next_character():
            yield JsonRecord(cursor.line, (), cursor.take_value())


class _Cursor:
    """A position in a file's text, of which only the part around it is held."""

    def __init__(self, chunks: Iterator[str], file: str) -> None:
        self.file, self.line = file, 1
        self._chunks, self._text, self._at, self._column = chunks, "", 0, 0

    def next_character(self) -> str:
        """Moves to the next that is not blank, and returns it. At the end of the file that is nothing."""
        while not (found := _FILLED.search(self._text, self._at)):
            self.skip(len(self._text) - self._at)
            if not self._read_more():
                return ""
        self.skip(found.start() - self._at)
        return found[0]

    def skip(self, length: int) -> None:
        end = self._at + length
        newline = self._text.rfind("\n", self._at, end)
        self.line += self._text.count("\n", self._at, end)
        self._column = self._column + length if newline < 0 else end - newline - 1
        self._at = end

    def peek_line(self, ahead: int = 0) -> str:
        """The rest of the line from so many characters ahead, or enough of it to be over the limit."""
        while (end := self._text.find("\n", self._at + ahead)) < 0:
            if len(self._text) - self._at - ahead > MAX_LINE_CHARACTERS or not self._read_more():
                return self._text[self._at + ahead :]
        return self._text[self._at + ahead : end]

    def goes_on_after(self, length: int) -> bool:
        while not _FILLED.search(self._text, self._at + length):
            if len(self._text) - self._at > MAX_LINE_CHARACTERS or not self._read_more():
                return False
        return True

    def take(self, length: int) -> Any:
        """The value that the next characters hold. It is padded, so that an error has the right column."""
        text, line, column = self._text[self._at : self._at + length], self.line, self._column
        self.skip(length)
        try:
            return parse_json(compose_accents(text), self.file, line)
        except EvalctlError:
            return parse_json(" " * min(column, MAX_LINE_CHARACTERS) + text, self.file, line)

    def take_value(self) -> Any:
        while (length := self._value_length()) is None:
            if len(self._text) - self._at > MAX_FILE_BYTES:
                raise unusable(
                    self.file, f"The record is over the limit of {MAX_FILE_BYTES >> 20} MiB.", self.line
                )
            if not self._read_more():
                return self.take(len(self._text) - self._at)
            check_values(self._text, self.file, ",[")
        return self.take(length)

    def _value_length(self) -> int | None:
        """None if more text may complete the value. One that is wrong runs to the end of what is held."""
        try:
            end = json.JSONDecoder().raw_decode(self._text, self._at)[1]
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_WORD
            return None if is_cut else len(self._text) - self._at
        except (ValueError, RecursionError):
            return len(self._text) - self._at
        return None if end == len(self._text) else end - self._at

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long record is not scanned once for each chunk."""
        parts = [self._text[self._at :]]
        wanted = len(parts[0])
        for chunk in self._chunks:
            parts.append(chunk)
            if (wanted := wanted - len(chunk)) < 0:
                break
        self._text, self._at = "".join(parts), 0
        return len(parts) > 1


def _is_json(line: str) -> bool:
    if len(line) > MAX_LINE_CHARACTERS:
        return False
    try:
        json.loads(line, object_pairs_hook=lambda pairs: None)
    except (ValueError, RecursionError):
        return False
    return True


def _lines(cursor: _Cursor, on_bad_line: Callable[[Problem], None] | None) -> Iterator[JsonRecord]:
    """Bad lines raise together at the end."""
    problems: list[Problem] = []
    while cursor.next_character() and len(problems) < MAX_PROBLEMS:
        line, length = cursor.line, len(cursor.peek_line())
        check_line(length, cursor.file, line)
        try:
            value = cursor.take(length)
        except EvalctlError as error:
            if on_bad_line is None:
                problems += error.problems
            else:
                on_bad_line(error.problems[0])
        else:
            yield JsonRecord(line, (), value)
    if problems:
        raise invalid(problems)


def _items(cursor: _Cursor) -> Iterator[JsonRecord]:
    def refused(fault: str) -> EvalctlError:
        return unusable(cursor.file, f"This is not JSON: {fault}", cursor.line)

    cursor.skip(1)
    index, after = 0, cursor.next_character()
    while after not in ("]", ""):
        yield JsonRecord(cursor.line, (index,), cursor.take_value())
        if (after := cursor.next_character()) == ",":
            cursor.skip(1)
            if (after := cursor.next_character()) == "]":
                raise refused("a value is missing. Remove the comma after the last item.")
        elif after not in ("]", ""):
            raise refused("a comma is missing between two items of the list.")
        index += 1
    if not after:
        raise refused("the file ends before its list does.")
    cursor.skip(1)
    if cursor.next_character():
        raise refused("there is more after the end of the list.")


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
