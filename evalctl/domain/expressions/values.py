"""The values of expressions: JSON data, exact numbers, dates and durations, and how they convert."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from typing import Any, Protocol

from evalctl.domain.expressions.budget import MAX_NUMBER_BITS, ExpressionError, spend, spend_on_text
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.clock import spell_time
from evalctl.domain.world.values import as_text, shown

Exact = int | Fraction

_NUMERIC_TEXT = re.compile(r"\s*[-+]?([0-9]{1,100}(\.[0-9]{0,100})?|\.[0-9]{1,100})([eE][-+]?[0-9]{1,2})?\s*")
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Rows(Protocol):
    """A table's rows by key, as they are at this moment."""

    def get(self, key: str) -> Row | None: ...

    def items(self) -> Iterator[tuple[str, Row]]: ...

    def __len__(self) -> int: ...


class TableView(Mapping[Any, Row]):
    """A table as an expression sees it. No row is read until it is asked for."""

    def __init__(self, name: str, rows: Rows) -> None:
        self.name, self._rows = name, rows

    def __getitem__(self, key: Any) -> Row:
        row = self._rows.get(text(key)) if isinstance(key, str) or is_number(key) else None
        if row is None:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self._rows.items())

    def __len__(self) -> int:
        return len(self._rows)


def is_number(value: Any) -> bool:
    return type(value) in (int, float, Fraction)


def is_numeric_text(value: Any) -> bool:
    return isinstance(value, str) and _NUMERIC_TEXT.fullmatch(value) is not None


def exact(value: Any) -> Exact:
    """A number as it is written, so that 0.1 is one tenth. True counts as 1, for `sum` over conditions."""
    if isinstance(value, float):
        return Fraction(repr(value))
    if isinstance(value, int | Fraction):
        return value + 0
    raise ExpressionError(f"{described(value)} is not a number.")


def number(value: Any) -> Exact:
    """`exact`, for numeric text too."""
    return Fraction(value.strip()) if is_numeric_text(value) else exact(value)


def bounded(result: Exact) -> Exact:
    if max(result.numerator.bit_length(), result.denominator.bit_length()) > MAX_NUMBER_BITS:
        raise ExpressionError("A number in it grows too long.")
    return result.numerator if result.denominator == 1 else result


def moment(value: Any) -> date:
    """A date or a time, from itself, ISO text or seconds since 1970. A zone is dropped: clocks have none."""
    if isinstance(value, date):
        return value
    if is_number(value):
        return datetime.fromtimestamp(float(value), UTC).replace(tzinfo=None)
    if isinstance(value, str) and _ISO_DAY.match(value):
        if _ISO_DAY.fullmatch(value):
            return date.fromisoformat(value)
        return datetime.fromisoformat(value).replace(tzinfo=None)
    raise ExpressionError(f"{described(value)} is not a date such as 2026-11-02 or 2026-11-02T09:00.")


def as_date(value: Any) -> date:
    when = moment(value)
    return when.date() if isinstance(when, datetime) else when


def as_datetime(value: Any) -> datetime:
    when = moment(value)
    return when if isinstance(when, datetime) else datetime(when.year, when.month, when.day)


def items_of(value: Any) -> Iterator[Any]:
    """What a loop goes through, at a step for each item."""
    if not isinstance(value, list | tuple | set | str | Mapping | Iterator):
        raise ExpressionError(f"{described(value)} is not a list.")
    for item in sorted(value, key=repr) if isinstance(value, set) else value:
        spend(1)
        yield item


def as_data(value: Any) -> Any:
    """A new copy as JSON data. A date becomes its ISO text."""
    spend(1)
    if isinstance(value, str):
        spend_on_text(len(value))
    elif isinstance(value, Fraction):
        return value.numerator if value.denominator == 1 else float(value)
    elif isinstance(value, datetime):
        return value.isoformat(timespec="seconds") if value.second else spell_time(value)
    elif isinstance(value, date):
        return value.isoformat()
    elif isinstance(value, Mapping):
        return {text(key): as_data(item) for key, item in value.items()}
    elif isinstance(value, list | tuple | set):
        return [as_data(item) for item in items_of(value)]
    elif value is not None and not isinstance(value, int | float):
        raise ExpressionError(f"{described(value)} cannot be stored as JSON.")
    return value


def text(value: Any) -> str:
    return as_text(as_data(value))


def described(value: Any) -> str:
    """A value as an error quotes it. A large one is only named."""
    if isinstance(value, TableView):
        return f"The table {value.name}"
    if isinstance(value, timedelta):
        return f"The duration {value}"
    if isinstance(value, Mapping):
        return "A map"
    if isinstance(value, list | tuple | set | Iterator):
        return "A list"
    return (
        "A function" if callable(value) else "A slice" if isinstance(value, slice) else shown(as_data(value))
    )
