"""The values of expressions: JSON data, exact numbers, dates and durations, and how they convert."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from typing import Any

from evalctl.domain.expressions.budget import (
    BITS_PER_STEP,
    MAX_NUMBER_BITS,
    ExpressionError,
    UnfitValue,
    spend,
    spend_on_text,
)
from evalctl.domain.expressions.names import TableView
from evalctl.domain.world.clock import spell_time
from evalctl.domain.world.values import as_text, digits_of, shown

Exact = int | Fraction

A_DATE = "a date such as 2026-11-02 or 2026-11-02T09:00"

_HUGE_EXPONENT = re.compile(r"[eE][-+]?[0-9]{3}")
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def is_number(value: Any) -> bool:
    return type(value) in (int, float, Fraction)


def is_numeric_text(value: Any) -> bool:
    return isinstance(value, str) and digits_of(value) is not None and not _HUGE_EXPONENT.search(value)


def number(value: Any) -> Exact:
    """A number or numeric text as it is written, so that 0.1 is one tenth. For `sum`, true counts as 1."""
    if isinstance(value, float):
        return bounded(Fraction(repr(value)))
    if isinstance(value, int | Fraction):
        return bounded(value)
    if is_numeric_text(value):
        return bounded(Fraction(str(digits_of(value))))
    raise unfit(value, "a number")


def bounded(result: Exact) -> Exact:
    bits = max(result.numerator.bit_length(), result.denominator.bit_length())
    if bits > MAX_NUMBER_BITS:
        raise ExpressionError("A number in it grows too long.")
    if bits > BITS_PER_STEP:
        spend(bits // BITS_PER_STEP)
    return result.numerator if result.denominator == 1 else result


def moment(value: Any) -> date:
    """A date or a time, from itself, ISO text or seconds since 1970. A zone is dropped: clocks have none."""
    if isinstance(value, date):
        return value
    with suppress(ValueError, OverflowError, OSError):
        if is_number(value):
            return datetime.fromtimestamp(float(value), UTC).replace(tzinfo=None)
        if isinstance(value, str) and _ISO_DAY.fullmatch(value):
            return date.fromisoformat(value)
        if isinstance(value, str) and _ISO_DAY.match(value):
            return datetime.fromisoformat(value).replace(tzinfo=None)
    raise unfit(value, A_DATE)


def unfit(value: Any, wanted: str) -> UnfitValue:
    return UnfitValue(f"{described(value)} is not {wanted}.", value, wanted)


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
    if isinstance(value, set):  # Its own order differs from one process to the next.
        value = sorted(value, key=lambda item: (text(item), type(item).__name__))
    for item in value:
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
