"""The reader of a table's rows from a JSON, JSON Lines or CSV file."""

import json
import posixpath
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import Problem, invalid
from evalctl.files.document import Keys, spell_path
from evalctl.files.formats.csv_reader import parse_csv
from evalctl.files.formats.json_reader import parse_json, parse_json_lines
from evalctl.files.limits import MAX_ROW_PROBLEMS
from evalctl.files.text import compose_accents, unusable

_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class Rows(Struct, frozen=True):
    """The rows of one file.

    `keys` come with a JSON object from key to row. `lines` gives the line on which each row starts.
    """

    file: str
    rows: list[Any]
    lines: Callable[[], list[int]]
    keys: list[str] | None = None
    warnings: tuple[Problem, ...] = ()

    def problem(self, index: int, inside: Keys, message: str) -> Problem:
        row = index if self.keys is None else self.keys[index]
        return Problem(self.file, self.lines()[index], spell_path((row, *inside)), message)


def parse_rows(text: str, file: str, key: str | None = None) -> Rows:
    """The rows, each a map, in the format that the file's extension names. `key` is their key field."""
    text = compose_accents(text)
    match posixpath.splitext(file)[1].lower():
        case ".json":
            found = _from_json(text, file)
        case ".jsonl" | ".ndjson" if text.lstrip().startswith("["):
            raise unusable(file, "This is a JSON list, and not a row on each line. Name the file .json.", 1)
        case ".jsonl" | ".ndjson":
            numbered = list(parse_json_lines(text, file))
            rows, lines = [row for _, row in numbered], cache(lambda: [line for line, _ in numbered])
            found = Rows(file, rows, lines)
        case ".csv" | ".tsv":
            table = parse_csv(text, file, key)
            found = Rows(file, table.rows, lambda: table.lines, warnings=table.warnings)
        case _:
            raise unusable(file, "A file of rows must end in .json, .jsonl, .ndjson, .csv or .tsv.")
    others = [index for index, row in enumerate(found.rows) if not isinstance(row, dict)]
    if others:
        message = "A row must be a JSON object."
        if found.keys is not None:
            message += " A file that is an object maps each key to its row. Otherwise make it a list of rows."
        raise invalid([found.problem(index, (), message) for index in others[:MAX_ROW_PROBLEMS]])
    return found


def _from_json(text: str, file: str) -> Rows:
    value = parse_json(text, file)
    if isinstance(value, dict):
        return Rows(file, list(value.values()), cache(lambda: _lines(text, 2 * len(value))[::2]), list(value))
    if not isinstance(value, list):
        raise unusable(file, "This must be a list of rows, or an object from key to row.")
    return Rows(file, value, cache(lambda: _lines(text, len(value))))


def _lines(text: str, count: int) -> list[int]:
    """The line of each item of a valid JSON list, or of each key and value of an object."""
    decoder, lines = json.JSONDecoder(), []
    line, counted, end = 1, 0, len(text) - len(text.lstrip()) + 1
    for _ in range(count):
        start = next(_BETWEEN_VALUES.finditer(text, end)).end()
        line, counted = line + text.count("\n", counted, start), start
        lines.append(line)
        _, end = decoder.raw_decode(text, start)
    return lines
