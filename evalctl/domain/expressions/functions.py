"""The functions and methods that an expression can call. A new one is an entry of a table here.

Each pays for the items and the text that it goes through, and none changes what it is given.
"""

import calendar
import math
import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, timedelta
from fractions import Fraction
from functools import cmp_to_key, partial, reduce
from typing import Any

from evalctl.domain.expressions.budget import (
    MAX_SPLIT_LENGTH,
    ExpressionError,
    check_time,
    spend,
    spend_on_text,
)
from evalctl.domain.expressions.operators import add, compare, equal
from evalctl.domain.expressions.values import (
    Exact,
    as_date,
    as_datetime,
    bounded,
    described,
    is_number,
    items_of,
    moment,
    number,
    text,
    unfit,
)
from evalctl.domain.world.patterns import compile_pattern
from evalctl.files.regexes import is_found, spans

SortKey = Callable[[Any], Any]

_NO_DEFAULT: Any = object()
_MAX_PLACES = 100
_LONGEST_PATTERN = 10_000
_in_order = cmp_to_key(compare)


def _sum(items: Any, start: Any = 0) -> Any:
    return reduce(add, items_of(items), start)


def _sorted(items: Any, *, key: SortKey = lambda item: item, reverse: bool = False) -> list[Any]:
    return sorted(items_of(items), key=lambda item: _in_order(key(item)), reverse=bool(reverse))


def _extreme(pick: Any, *given: Any, key: SortKey = lambda item: item, default: Any = _NO_DEFAULT) -> Any:
    items = list(items_of(given[0] if len(given) == 1 else given))
    if not items and default is _NO_DEFAULT:
        raise ExpressionError(f"{pick.__name__} was given an empty list, and no `default=`.")
    return pick(items, key=lambda item: _in_order(key(item)), default=default)


def _next(items: Any, default: Any = _NO_DEFAULT) -> Any:
    if (first := next(items_of(items), default)) is _NO_DEFAULT:
        raise ExpressionError("next found no item, and was given no default.")
    return first


def rounded(value: Any, places: Any = 0) -> Exact:
    """A half goes away from zero, as it does on an invoice."""
    amount, digits = number(value), number(places)
    if not isinstance(digits, int) or abs(digits) > _MAX_PLACES:
        raise ExpressionError(f"{described(places)} is not a number of decimal places.")
    scale = Fraction(10) ** digits
    size = math.floor(abs(amount * scale) + Fraction(1, 2)) / scale
    return bounded(-size if amount < 0 else size)


def hashable(value: Any) -> Any:
    """An item of a set, or a key of a map."""
    if isinstance(value, tuple | list):
        return tuple(map(hashable, items_of(value)))
    if isinstance(value, set | Mapping) or callable(value):
        raise ExpressionError(f"{described(value)} cannot be a key, or an item of a set.")
    return number(value) if is_number(value) else value


def _length(value: Any) -> int:
    if not isinstance(value, str | list | tuple | set | Mapping):
        raise ExpressionError(f"{described(value)} has no length.")
    return len(value)


def _given_text(value: Any) -> str:
    if not isinstance(value, str):
        raise ExpressionError(f"{described(value)} is not text.")
    spend_on_text(len(value))
    return value


def _splittable(value: Any) -> str:
    if len(subject := _given_text(value)) > MAX_SPLIT_LENGTH:
        raise ExpressionError(f"A text of over {MAX_SPLIT_LENGTH:,} characters cannot be taken apart.")
    return subject


def _pattern(written: Any) -> re.Pattern[str]:
    check_time()
    if len(_given_text(written)) > _LONGEST_PATTERN:
        raise unfit(written, f"a pattern of at most {_LONGEST_PATTERN:,} characters")
    if isinstance(compiled := compile_pattern(written), str):
        raise unfit(written, f"a pattern ({compiled})")
    return compiled


def _find_all(text: Any, pattern: Any) -> list[str]:
    found = spans(_pattern(pattern), subject := _splittable(text))
    spend_on_text(sum(end - start for start, end in found))
    return [subject[start:end] for start, end in items_of(found)]


def _words(text: Any) -> list[str]:
    found = re.findall(r"\w+", _splittable(text).casefold())
    spend(len(found))
    return found


def _merged(old: Any, changes: Any) -> Any:
    """As a PATCH does it: a map is merged into a map at any depth, and any other value replaces the old."""
    if changes is None:
        return old
    merged = {} if old is None else dict(items_of(iter(_given_map(old).items())))
    for key, new in items_of(iter(_given_map(changes).items())):
        are_maps = isinstance(new, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merged(merged[key], new) if are_maps else new
    return merged


def _duration(unit: str, amount: Any) -> timedelta:
    return timedelta(**{unit: float(number(amount))})


def _add_months(when: Any, months: Any) -> date:
    """The same day of another month, or its last day if it is shorter."""
    start = moment(when)
    year, month = divmod(start.year * 12 + start.month - 1 + int(number(months)), 12)
    day = min(start.day, calendar.monthrange(year, month + 1)[1])
    return start.replace(year=year, month=month + 1, day=day)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": _sum,
    "any": lambda items: any(items_of(items)),
    "all": lambda items: all(items_of(items)),
    "len": _length,
    "min": partial(_extreme, min),
    "max": partial(_extreme, max),
    "sorted": _sorted,
    "next": _next,
    "list": lambda items: list(items_of(items)),
    "set": lambda items: set(map(hashable, items_of(items))),
    "merge": _merged,
    "round": rounded,
    "abs": lambda value: abs(value if isinstance(value, timedelta) else number(value)),
    "floor": lambda value: math.floor(number(value)),
    "ceil": lambda value: math.ceil(number(value)),
    "int": lambda value: int(number(value)),
    "float": number,
    "bool": lambda value: bool(value),
    "str": text,
    "matches": lambda text, pattern: is_found(_pattern(pattern), _given_text(text)),
    "findall": _find_all,
    "words": _words,
    "date": as_date,
    "datetime": as_datetime,
    "timestamp": lambda when: int(as_datetime(when).replace(tzinfo=UTC).timestamp()),
    "days": partial(_duration, "days"),
    "hours": partial(_duration, "hours"),
    "minutes": partial(_duration, "minutes"),
    "days_between": lambda start, end: (as_date(end) - as_date(start)).days,
    "add_months": _add_months,
}


def _on_text(name: str, subject: Any, *args: Any) -> Any:
    """A method of `str` whose result is about as long as its subject."""
    given = [tuple(items_of(arg)) if isinstance(arg, list | tuple) else arg for arg in args]
    return getattr(_given_text(subject), name)(*given)


def _strip(name: str, subject: Any, characters: Any = None) -> str:
    """Each character that goes is looked for among all of those that are given."""
    if characters is not None:
        spend_on_text(len(_given_text(subject)) * (len(_given_text(characters)) // 100))
    return str(_on_text(name, subject, characters))


def _split(subject: Any, sep: Any = None, maxsplit: Any = -1) -> list[str]:
    parts = _splittable(subject).split(sep, maxsplit)
    spend(len(parts))
    return parts


def _replace(subject: Any, old: Any, new: Any) -> str:
    spend_on_text(_given_text(subject).count(_given_text(old)) * len(_given_text(new)))
    return str(subject.replace(old, new))


def _join(separator: Any, items: Any) -> str:
    parts = [text(item) for item in items_of(items)]
    spend_on_text(len(_given_text(separator)) * len(parts))
    return str(separator.join(parts))


def _given_map(value: Any) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise ExpressionError(f"{described(value)} is not a map.")
    return value


def _index(items: Any, wanted: Any) -> int:
    for index, item in enumerate(items_of(items)):
        if equal(item, wanted):
            return index
    raise ExpressionError(f"{described(wanted)} is not in the list.")


_TEXT_METHODS = ("lower", "upper", "casefold", "title", "isdigit")
_AFFIX_METHODS = ("startswith", "endswith", "removeprefix", "removesuffix")

# Each takes its subject first.
METHODS: dict[str, Callable[..., Any]] = {
    **{name: partial(_on_text, name) for name in (*_TEXT_METHODS, *_AFFIX_METHODS)},
    **{name: partial(_strip, name) for name in ("strip", "lstrip", "rstrip")},
    "split": _split,
    "replace": _replace,
    "join": _join,
    "get": lambda subject, key, default=None: _given_map(subject).get(hashable(key), default),
    "keys": lambda subject: list(items_of(_given_map(subject))),
    "values": lambda subject: list(items_of(iter(_given_map(subject).values()))),
    "items": lambda subject: list(items_of(iter(_given_map(subject).items()))),
    "index": _index,
    "weekday": lambda subject: moment(subject).weekday(),
    "date": as_date,
    "isoformat": lambda subject: text(moment(subject)),
    "total_seconds": lambda subject: timedelta.total_seconds(subject),
}
