"""The operators of expressions. They differ from Python's where business data needs it.

Arithmetic is exact. A number compares with numeric text as a number, and a date with ISO text as a date.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from fractions import Fraction
from functools import partial
from typing import Any

from evalctl.domain.expressions.budget import (
    MAX_NUMBER_BITS,
    ExpressionError,
    UnfitValue,
    spend,
    spend_on_text,
)
from evalctl.domain.expressions.values import (
    A_DATE,
    as_date,
    as_datetime,
    bounded,
    described,
    is_number,
    is_numeric_text,
    items_of,
    moment,
    number,
)
from evalctl.domain.world.ordering import classify, comparable
from evalctl.domain.world.values import MISSING, number_equal_to


def equal(left: Any, right: Any) -> bool:
    spend(1)
    if isinstance(left, str) and isinstance(right, str):
        spend_on_text(min(len(left), len(right)))
        return left == right
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return len(left) == len(right) and all(key in right and equal(left[key], right[key]) for key in left)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, set) and isinstance(right, set):
        spend(len(left))
    if left is None or right is None or isinstance(left, bool) or isinstance(right, bool):
        return left is right
    for one, other in ((left, right), (right, left)):
        if is_number(one) and isinstance(other, str) and number_equal_to(other) is MISSING:
            return False
        if is_number(one) and isinstance(other, timedelta):
            raise ExpressionError("A duration is not a number. Compare it with one such as days(3).")
    left, right = _alike(left, right)
    return bool(left == right)


def compare(left: Any, right: Any) -> int:
    """Below 0 if `left` comes first. Values that have no order raise, and never just compare as false."""
    spend(1)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return next(filter(None, map(compare, left, right)), len(left) - len(right))
    one, other = _alike(left, right)
    if isinstance(one, str) and isinstance(other, str):
        spend_on_text(min(len(one), len(other)))
        if (pair := comparable(one, other)) is None:
            raise _unordered(left, right)
        one, other = pair
    elif not (is_number(one) and is_number(other)) and not (
        type(one) is type(other) and isinstance(one, bool | date | timedelta)
    ):
        raise _unordered(left, right)
    return int(one > other) - int(one < other)


def _unordered(left: Any, right: Any) -> ExpressionError:
    second = described(right)
    message = f"{described(left)} cannot be compared with {second[0].lower()}{second[1:]}."
    for one, other in ((left, right), (right, left)):
        if is_number(one):
            return UnfitValue(message, other, "a number")
        if isinstance(one, str) and classify(one)[0] == "iso_date":
            return UnfitValue(message, other, A_DATE)
    return ExpressionError(message)


def _alike(left: Any, right: Any) -> tuple[Any, Any]:
    """Both as numbers, as dates or as times, if one is that and the other can be read so."""
    if type(left) is type(right):
        return left, right
    if all(is_number(each) or is_numeric_text(each) for each in (left, right)):
        return number(left), number(right)
    if isinstance(left, date) or isinstance(right, date):
        left, right = moment(left), moment(right)
        if isinstance(left, datetime) != isinstance(right, datetime):
            return as_date(left), as_date(right)
    return left, right


def contains(container: Any, item: Any) -> bool:
    if isinstance(container, str):
        if not isinstance(item, str):
            raise ExpressionError(f"{described(item)} is not text, so it cannot be looked for in text.")
        spend_on_text(len(container))
        return item in container
    if isinstance(container, Mapping):
        key = number(item) if is_number(item) else item
        return not isinstance(key, list | tuple | set | Mapping) and key in container
    return any(equal(item, each) for each in items_of(container))


def add(left: Any, right: Any) -> Any:
    if isinstance(left, str) and isinstance(right, str):
        spend_on_text(len(left) + len(right))
        return left + right
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return [*items_of(left), *items_of(right)]
    if isinstance(left, timedelta):
        return left + right if isinstance(right, timedelta) else _shifted(right, left)
    return _shifted(left, right) if isinstance(right, timedelta) else bounded(number(left) + number(right))


def _subtract(left: Any, right: Any) -> Any:
    if isinstance(right, timedelta):
        return add(left, -right)
    if isinstance(left, date) or isinstance(right, date):
        left, right = _alike(left, right)
        return left - right
    return bounded(number(left) - number(right))


def _shifted(when: Any, by: timedelta) -> date:
    """A date that is moved by part of a day becomes a time."""
    start = moment(when)
    return (as_datetime(start) if by % timedelta(days=1) else start) + by


def _multiply(left: Any, right: Any) -> Any:
    for duration, factor in ((left, right), (right, left)):
        if isinstance(duration, timedelta):
            return duration * float(number(factor))
    return bounded(number(left) * number(right))


def _divided(divide: Callable[[Fraction, Any], Any], left: Any, right: Any) -> Any:
    """One duration divided by another is a number, as in the share of a month that is left."""
    if isinstance(left, timedelta) and isinstance(right, timedelta):
        left, right = left.total_seconds(), right.total_seconds()
    if not number(right):
        raise ExpressionError("It divides by zero.")
    return bounded(divide(Fraction(number(left)), number(right)))


def _power(left: Any, right: Any) -> Any:
    base, exponent = Fraction(number(left)), number(right)
    size = max(base.numerator.bit_length(), base.denominator.bit_length())
    if not isinstance(exponent, int) or size * abs(exponent) > 2 * MAX_NUMBER_BITS:
        raise ExpressionError("An exponent must be a small whole number.")
    return bounded(base**exponent)


def _merge(left: Any, right: Any) -> Any:
    if not isinstance(left, dict) or not isinstance(right, dict):
        raise ExpressionError("`|` merges two maps. For either of two conditions, write `or`.")
    spend(len(left) + len(right))
    return left | right


OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: add,
    ast.Sub: _subtract,
    ast.Mult: _multiply,
    ast.Div: partial(_divided, operator.truediv),
    ast.FloorDiv: partial(_divided, operator.floordiv),
    ast.Mod: partial(_divided, operator.mod),
    ast.Pow: _power,
    ast.BitOr: _merge,
    ast.USub: lambda value: -value if isinstance(value, timedelta) else -number(value),
    ast.UAdd: number,
    ast.Not: operator.not_,
    ast.Eq: equal,
    ast.NotEq: lambda left, right: not equal(left, right),
    ast.Is: equal,
    ast.IsNot: lambda left, right: not equal(left, right),
    ast.Lt: lambda left, right: compare(left, right) < 0,
    ast.LtE: lambda left, right: compare(left, right) <= 0,
    ast.Gt: lambda left, right: compare(left, right) > 0,
    ast.GtE: lambda left, right: compare(left, right) >= 0,
    ast.In: lambda item, container: contains(container, item),
    ast.NotIn: lambda item, container: not contains(container, item),
}
