"""The wrong values that an argument could be given."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from msgspec import Struct

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.records import is_prose
from evalctl.domain.audit.schema import ArgumentSchema
from evalctl.domain.world.values import as_text, equal, is_number
from evalctl.files.document import Keys

DATED = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
# One word with a digit or an @, such as a phone number, has one right spelling. Other text may have many.
_CODE = re.compile(r"(?=.*[\d@])\S+", re.ASCII)
_LAST_DIGIT = re.compile(r"\d(?=\D*$)", re.ASCII)


class WrongValues(Struct, frozen=True):
    """The values that an agent might pass in place of the right one.

    `kind` is that of the mutant that passes one of the values.
    """

    kind: str
    values: list[Any]


def wrong_values(audited: AuditedTask, tool: str, keys: Keys, value: Any) -> WrongValues | None:
    """None for free text, where no wording is wrong."""
    records, schema = audited.records, audited.usage.schemas[tool].at(keys)
    if schema.enum:
        return WrongValues("value", [other for other in schema.enum if not equal(other, value)])
    if isinstance(value, bool):
        return WrongValues("value", [not value])
    if (table := records.table_of(tool, keys, value)) is not None:
        return WrongValues("retarget", [schema.as_key(key) for key in records.peers(table, as_text(value))])
    if is_number(value):
        return WrongValues("number", _allowed(schema, value, _numbers(schema, value)))
    if not isinstance(value, str) or is_prose(keys):
        return None
    if DATED.match(value):
        return WrongValues("value", _allowed(schema, value, list(_days(value))))
    if _CODE.fullmatch(value):
        return WrongValues("value", _allowed(schema, value, [*records.siblings(value), _mistyped(value)]))
    return None


def _allowed(schema: ArgumentSchema, right: Any, likely: list[Any]) -> list[Any]:
    """A value that the tool refuses shows nothing of what the task checks."""
    return list(filter(schema.allows, likely)) or [
        each for each in schema.made_up() if not equal(each, right)
    ]


def _numbers(schema: ArgumentSchema, value: float) -> list[float]:
    half = value // 2 if isinstance(value, int) else value / 2
    near = (schema.past(value, 1), schema.past(value, -1))
    others = (round(other, 6) for other in (value * 2, half, *near, value * 10))
    return [other for other in dict.fromkeys(others) if other != value and (other >= 0 or value < 0)]


def _days(value: str) -> Iterator[str]:
    for days in (1, -1, 7):
        with suppress(ValueError, OverflowError):
            yield (date.fromisoformat(value[:10]) + timedelta(days)).isoformat() + value[10:]


def _mistyped(code: str) -> str:
    changed = _LAST_DIGIT.sub(lambda digit: str((int(digit[0]) + 1) % 10), code)
    return f"x{code}" if changed == code else changed
