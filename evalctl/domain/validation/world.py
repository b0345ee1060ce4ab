"""Reading the seed, and what can be wrong with its rows."""

from typing import Any

from msgspec import structs

from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import suggestion
from evalctl.domain.spec.domain import NUMBER, Table
from evalctl.domain.spec.fields import Row
from evalctl.domain.validation.place import Place
from evalctl.domain.validation.templates import Templates
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import as_text, is_number, leaves, shown
from evalctl.files.document import Rows
from evalctl.files.formats.rows import parse_rows
from evalctl.files.limits import MAX_ROW_PROBLEMS


def read_seed(at: Place, name: str, table: Table, templates: Templates) -> SeedTable | None:
    """None if the rows cannot be read at all."""
    in_rows, rows, keys = at / "rows", list(table.rows), None
    if table.rows_file is not None:
        if table.rows:
            at.error("A table takes `rows` or `rows_file`, and not both. A task can add rows in `given`.")
        if (file := _read_file(at / "rows_file", table.rows_file, table.key)) is None:
            return None
        in_rows, rows, keys = structs.replace(at, keys=(), rows_file=file), file.rows, file.keys
    if table.key is not None:
        filled = rows if keys is None else _with_keys(rows, keys, table.key)
        keyed = index_rows(at, in_rows, filled, table.key)
        _check_filing(in_rows, rows, keys or [], table.key)
    elif keys is not None:
        keyed = dict(zip(keys, rows, strict=True))
    else:
        at.error('The key "key" is required. Add it, naming the field that identifies a row.')
        return None
    if table.key_format not in (None, "integer", "uuid") and NUMBER not in str(table.key_format):
        (at / "key_format").error(f"Write integer, uuid, or text with {NUMBER} in it, such as cus_{NUMBER}.")
    seed = SeedTable(name, table.key, keyed, table.key_format)
    if seed.timed:
        _check_templates(in_rows, rows, templates)
    return seed


def _read_file(at: Place, reference: str, key: str | None) -> Rows | None:
    files = at.source.files
    try:
        rows = parse_rows(files.read_text(reference), files.name(reference), key)
    except EvalctlError as error:
        at.errors.extend(at.source.file_problems(at.keys, reference, error))
        return None
    at.warnings.extend(rows.warnings)
    if not rows.rows:
        at.warn(f"{rows.file} holds no rows, so the table starts empty.")
    return rows


def _with_keys(rows: list[Row], keys: list[str], field: str) -> list[Row]:
    return [row if field in row else {field: key} | row for key, row in zip(keys, rows, strict=True)]


def _check_filing(at: Place, rows: list[Row], keys: list[str], field: str) -> None:
    misfiled = [index for index, key in enumerate(keys) if as_text(rows[index].get(field, key)) != key]
    for index in misfiled[:MAX_ROW_PROBLEMS]:
        key, value = keys[index], shown(rows[index][field])
        (at / index / field).error(f'This row is filed under "{key}", but its {field} is {value}.')


def index_rows(at: Place, in_rows: Place, rows: list[Row], field: str) -> dict[str, Row]:
    """The rows by their key as text. `at` is the table, and `in_rows` the list of its rows."""
    keyed: dict[str, Row] = {}
    faulty = 0
    for index, row in enumerate(rows):
        key = row.get(field)
        if _is_key(key) and as_text(key) not in keyed:
            keyed[as_text(key)] = row
        elif (faulty := faulty + 1) <= MAX_ROW_PROBLEMS:
            (in_rows / ((index, field) if field in row else index)).error(_key_fault(row, field))
    if faulty > MAX_ROW_PROBLEMS:
        at.error(f"{faulty - MAX_ROW_PROBLEMS} more rows have a missing or repeated {field}.")
    return keyed


def _is_key(value: Any) -> bool:
    return (isinstance(value, str) and value != "") or is_number(value)


def _key_fault(row: Row, field: str) -> str:
    if field not in row:
        return f'This row has no "{field}", which is the key of its table.{suggestion(field, row)}'
    if _is_key(row[field]):
        return f"An earlier row has the key {shown(row[field])} too. Keys must be unique."
    return f"A key must be text or a number, and not {shown(row[field])}."


def _check_templates(at: Place, rows: list[Row], templates: Templates) -> None:
    """Each fault is reported once for the table, at the first row that has it."""
    seen, most_warnings = set(), len(at.warnings) + MAX_ROW_PROBLEMS
    for keys, text in leaves(rows):
        if isinstance(text, str) and "$" in text and text not in seen:
            seen.add(text)
            templates.check_data(at / keys, text)
    del at.warnings[most_warnings:]
