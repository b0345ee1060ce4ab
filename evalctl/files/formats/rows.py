"""The reader of a table's rows from a JSON, JSON Lines or CSV file."""

import posixpath
from functools import cache

from evalctl.contract.errors import invalid
from evalctl.files.document import Rows
from evalctl.files.formats.csv_reader import parse_csv
from evalctl.files.formats.json_reader import parse_json, parse_json_lines
from evalctl.files.formats.json_records import value_spans
from evalctl.files.limits import MAX_ROW_PROBLEMS
from evalctl.files.text import compose_accents, unusable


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
            lines = [line for line, _ in numbered]
            found = Rows(file, [row for _, row in numbered], lambda: lines)
        case ".csv" | ".tsv":
            found = parse_csv(text, file, key)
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
        return Rows(file, list(value.values()), cache(lambda: _lines(text)[::2]), list(value))
    if not isinstance(value, list):
        raise unusable(file, "This must be a list of rows, or an object from key to row.")
    return Rows(file, value, cache(lambda: _lines(text)))


def _lines(text: str) -> list[int]:
    return [line for line, _, _ in value_spans(text)]
