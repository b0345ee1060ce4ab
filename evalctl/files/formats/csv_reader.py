"""The reader of CSV as people and spreadsheets save it: separated by commas, semicolons, tabs or bars."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.files.document import Rows
from evalctl.files.limits import MAX_ROW_PROBLEMS
from evalctl.files.text import check_line, check_values, unusable

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_DECLARED = re.compile(r'\s*"?sep=([^\n"])"?[,;\t]*(?=\n|\Z)', re.IGNORECASE)
# Only a quote at the start of a cell opens one. Any other is text, such as an inch mark.
_QUOTED_CELL = re.compile(r'(?<![^\n\t,;|]) *+"(?:[^"]|"")++"')
_FILLED_LINE = re.compile(r'^(?=.*[^\s,;|"]).+', re.MULTILINE)
# csv.Sniffer is slow on a long sample.
_SAMPLE_LENGTH = 2**16
_LINE = re.compile(r".+\n?|\n")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_STYLED_NUMBER = re.compile(r"[-+(\u2212]?[$€£]?\s?\d+([.,'\s]\d{3})*([.,]\d+)?([eE][-+]?\d+)?\s?[$€£%)]?")
_ID = re.compile(r"[0-9]+")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
# A float holds no more, and a longer run of digits is an id.
_MAX_DIGITS = 15

# The line on which a record starts, and its cells.
_NumberedRecord = tuple[int, list[str]]


def parse_csv(text: str, file: str, key: str | None = None) -> Rows:
    """Cells are text, unless their whole column is plainly numeric. The `key` column never loses a digit."""
    check_values(text, file, "\n" + "".join(_SEPARATORS))
    declared = _DECLARED.match(text)
    if declared:
        text = "\n" * declared[0].count("\n") + text[declared.end() :]
    if key is not None:
        text = _without_title(text, key, declared[1] if declared else _SEPARATORS)
    separator = declared[1] if declared else _separator(text, file)
    records = list(_records(text, separator, file))
    if not records:
        raise unusable(file, "The file is empty. Its first line must name the columns.")
    body = records[1:]
    lines, columns, warnings = [line for line, _ in body], {}, []
    for position, name in _columns(records[0], body, file).items():
        cells = [record[position] for _, record in body]
        columns[name] = _typed(cells, is_key=name == key)
        if columns[name] is cells and name != key:
            warnings += _almost_numeric(cells, lines, name, file)
        elif columns[name] is not cells and separator == ";":
            warnings += _maybe_thousands(cells, lines, name, file)
    if body and _TOTAL.fullmatch(next(cell for cell in body[-1][1] if cell)):
        warnings.append(
            Problem(file, lines[-1], "", "This looks like a total, and is read as a row. Remove it.")
        )
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return Rows(file, rows, lambda: lines, warnings=tuple(warnings))


def _without_title(text: str, key: str, separators: Iterable[str]) -> str:
    """The header is the first line that names the key. Those above it are emptied, and so still counted."""
    lines = _LINE.findall(text[:_SAMPLE_LENGTH])
    # The key in another case will do too, so that the error is about the key and not the title.
    for fold in (str, str.casefold):
        counts = [count for mark in separators if (count := _lines_above(lines, key, mark, fold)) is not None]
        if counts:
            break
    above = min(counts, default=0)
    return "\n" * above + text[sum(map(len, lines[:above])) :]


def _lines_above(lines: list[str], key: str, separator: str, fold: Callable[[str], str]) -> int | None:
    """How many lines come before the first record that has the key as a cell, if there is one."""
    reader, count = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "), 0
    with suppress(csv.Error):
        for record in reader:
            if fold(key) in (fold(cell.strip()) for cell in record):
                return count
            count = reader.line_num
    return None


def _records(text: str, separator: str, file: str) -> Iterator[_NumberedRecord]:
    """Each record that is not blank, with its first line."""
    reader = csv.reader(
        _lines(text, file), delimiter=separator, skipinitialspace=separator != " ", strict=True
    )
    line = 1
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            message = f"A cell is over the limit of {csv.field_size_limit():,} characters"
            raise unusable(file, f"{message}, or a quote is not closed.", line) from None
        fix = 'Close each quoted cell, and write a quote inside one as "".'
        raise unusable(file, f"This is not CSV: {error}. {fix}", line) from None


def _lines(text: str, file: str) -> Iterator[str]:
    for number, line in enumerate(_LINE.finditer(text), 1):
        check_line(line.end() - line.start(), file, number)
        yield line[0]


def _separator(text: str, file: str) -> str:
    """Found from the header line, less its quoted names, whose content would mislead csv.Sniffer."""
    filled = _FILLED_LINE.search(_QUOTED_CELL.sub("name", text[:_SAMPLE_LENGTH]))
    header = filled[0] if filled else ""
    marks = [mark for mark in _SEPARATORS if mark in header and next(_widths(text, mark), 0) > 1]
    if len(marks) > 1:
        return _separator_of_rows(text, marks, file)
    try:
        return csv.Sniffer().sniff(header, "".join(marks)).delimiter
    except csv.Error:
        # There is one column, unless the line is a title above a table, which `_columns` will refuse.
        below = (mark for mark in _SEPARATORS if min(islice(_widths(text, mark), 1, None), default=0) > 1)
        return next(below, ",")


def _separator_of_rows(text: str, marks: list[str], file: str) -> str:
    """In a header such as `name;price, net`, csv.Sniffer would take the comma. The rows must settle it."""
    fitting = [mark for mark in marks if len(set(_widths(text, mark))) == 1]
    if len(fitting) != 1:
        names = " or ".join(_SEPARATORS[mark] for mark in marks)
        message = f"The columns may be separated by {names}. Say which in a first line such as sep=;"
        raise unusable(file, message, 1)
    return fitting[0]


def _widths(text: str, separator: str) -> Iterator[int]:
    try:
        yield from (len(cells) for _, cells in _records(text, separator, ""))
    except EvalctlError:
        yield 0


def _columns(header: _NumberedRecord, body: list[_NumberedRecord], file: str) -> dict[int, str]:
    """The name of each column, by position. Spreadsheets add empty, unnamed ones, which are left out."""
    line, names = header
    columns = {position: name for position, name in enumerate(names) if name}
    if len(set(columns.values())) < len(columns):
        repeated = Counter(columns.values()).most_common(1)[0][0]
        raise unusable(file, f'Two columns are named "{repeated}". Rename one.', line)
    needed = max(columns) + 1
    ragged = [
        (number, cells)
        for number, cells in body
        if len(cells) < needed or any(cell for position, cell in enumerate(cells) if position not in columns)
    ]
    if ragged:
        raise invalid([_ragged(header, record, file) for record in ragged[:MAX_ROW_PROBLEMS]])
    return columns


def _ragged(header: _NumberedRecord, record: _NumberedRecord, file: str) -> Problem:
    (header_line, names), (line, cells) = header, record
    if len(cells) == len(names):
        position = next(place for place, cell in enumerate(cells, 1) if cell and not names[place - 1])
        message = f"Column {position} has values and no name. Name it, or remove any title above the header."
        return Problem(file, header_line, "", message)
    if len(cells) > len(names):
        fix = "Quote any cell that holds the separator, and remove any title above the header."
    else:
        fix = "Give every row a cell for each column, even an empty one, and remove any note below the table."
    counts = (
        f"The number of cells is {len(cells)} here, and {len(names)} in the header on line {header_line}."
    )
    return Problem(file, line, "", f"{counts} {fix}")


def _is_plain(cell: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(cell)) and ("." in cell or len(cell.lstrip("-")) <= _MAX_DIGITS)


def _typed(cells: list[str], *, is_key: bool) -> list[Any]:
    """The cells as numbers, an empty one as null, if they are plainly numeric. Otherwise the same list."""
    if not any(cells) or not all(_is_plain(cell) and len(cell) < 100 for cell in cells if cell):
        return cells
    if is_key and any("." in cell or cell == "-0" for cell in cells):
        return cells
    return [(float(cell) if "." in cell else int(cell)) if cell else None for cell in cells]


def _almost_numeric(cells: list[str], lines: list[int], name: str, file: str) -> list[Problem]:
    """Text compares by its letters, so a column of amounts that stays text must not do so in silence."""
    filled = [cell for cell in cells if cell]
    if 2 * sum(len(cell) < 100 and bool(_STYLED_NUMBER.fullmatch(cell)) for cell in filled) < len(filled):
        return []
    # Digits alone, such as 00123, are an id.
    odd = (at for at, cell in enumerate(cells) if cell and not _is_plain(cell) and not _ID.fullmatch(cell))
    if (index := next(odd, None)) is None:
        return []
    message = f'"{cells[index][:40]}" is not a plain number, so this whole column is read as text.'
    return [Problem(file, lines[index], name, f"{message} If it holds amounts, write them as 1234.5.")]


def _maybe_thousands(cells: list[str], lines: list[int], name: str, file: str) -> list[Problem]:
    """Where spreadsheets separate columns with semicolons, they often write a thousand as 1.000."""
    dotted = [index for index, cell in enumerate(cells) if "." in cell]
    if not dotted or not all(_THOUSANDS.fullmatch(cells[index]) for index in dotted):
        return []
    message = f"The point in {cells[dotted[0]]} is read as a decimal point. If it marks thousands, remove it."
    return [Problem(file, lines[dotted[0]], name, message)]
