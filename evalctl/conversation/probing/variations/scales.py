"""Numbers, dates and times as whole steps, so that the value just past a limit can be found by halving."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any

from msgspec import Struct, structs

from evalctl.domain.episode import Episode
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.clock import parse_time
from evalctl.domain.world.ordering import classify
from evalctl.domain.world.values import is_number, lookup

ROWS_READ = 200
# Fewer rows than this may have two fields in one order by chance.
_ROWS_THAT_SHOW_AN_ORDER = 3
_DAY = 24 * 60
_FURTHEST_DAYS = 4000


class Scale(Struct, frozen=True, kw_only=True):
    """The values that a field could plausibly have, as steps. `value` writes a step as a task would.

    `stride` is how many steps make a difference that nobody could overlook.
    """

    stride: int
    present: int
    lowest: int
    highest: int
    value: Callable[[int], Any]


def scale_of(episode: Episode, table: str, row: Row, field: str) -> Scale | None:
    """None for a field that has no order. It stays on its side of each field that every row keeps it from.

    So a delivery never comes before its pickup, and a ceiling never falls to the price beneath it.
    """
    rows = [each for _, each in islice(episode.world.table(table).start.items(), ROWS_READ)]
    column = [lookup(each, field) for each in rows]
    if (steps := _steps(lookup(row, field), column, episode.scope.clock)) is None:
        return None
    step_of, scale = steps
    lowest, highest = scale.lowest, scale.highest
    for other in row:
        bound, pairs = step_of(row[other]), ((step_of(lookup(r, field)), step_of(r.get(other))) for r in rows)
        gaps = [mine - theirs for mine, theirs in pairs if mine is not None and theirs is not None]
        if other == field or bound is None or len(gaps) < _ROWS_THAT_SHOW_AN_ORDER:
            continue
        if min(gaps) >= 0:
            lowest = max(lowest, bound + min(1, *gaps))
        if max(gaps) <= 0:
            highest = min(highest, bound + max(-1, *gaps))
    present = scale.present
    return structs.replace(scale, lowest=min(lowest, present), highest=max(highest, present))


_StepOf = Callable[[Any], int | None]


def _steps(value: Any, column: list[Any], clock: datetime | None) -> tuple[_StepOf, Scale] | None:
    if is_number(value):
        return _number_steps(value, [each for each in column if is_number(each)])
    if isinstance(value, str) and classify(value)[0] == "iso_date":
        return _time_steps(value, clock)
    return None


def _number_steps(value: float, column: list[float]) -> tuple[_StepOf, Scale]:
    """A step is 1, or a cent in a column that has fractions."""
    per_unit = 100 if any(isinstance(each, float) for each in (value, *column)) else 1
    furthest = round(max(1000, 100 * max(map(abs, (value, *column)))) * per_unit)
    scale = Scale(
        stride=max(round(abs(value) * per_unit / 4), 25 * per_unit),
        present=round(value * per_unit),
        lowest=0 if min(value, *column, 0) >= 0 else -furthest,
        highest=furthest,
        value=lambda step: step if per_unit == 1 else step / per_unit,
    )
    return lambda other: round(other * per_unit) if is_number(other) else None, scale


def _time_steps(value: str, clock: datetime | None) -> tuple[_StepOf, Scale] | None:
    """A step is a day or a minute. Where the domain has a clock, the value is written relative to it."""
    is_date, suffix = len(value) == len("2000-01-01"), value[len("2000-01-01T00:00") :]
    unit = timedelta(days=1) if is_date else timedelta(minutes=1)
    if (moment := _moment(value)) is None:
        return None
    is_relative = clock is not None and not suffix and " " not in value
    origin = clock if clock is not None and is_relative else moment
    origin = datetime.combine(origin.date(), datetime.min.time()) if is_date else origin

    def step_of(other: Any) -> int | None:
        is_alike = isinstance(other, str) and len(other) == len(value)
        return (found - origin) // unit if is_alike and (found := _moment(other)) else None

    def written(step: int) -> str:
        if is_relative:
            name, letter = ("$today", "d") if is_date else ("$now", "m")
            return f"{name}{step:+}{letter}" if step else name
        found = origin + step * unit
        return date.isoformat(found) if is_date else found.isoformat(value[10], "minutes") + suffix

    present, furthest = (moment - origin) // unit, _FURTHEST_DAYS * (1 if is_date else _DAY)
    return step_of, Scale(
        stride=2 if is_date else 60,
        present=present,
        lowest=present - furthest,
        highest=present + furthest,
        value=written,
    )


def _moment(text: str) -> datetime | None:
    return parse_time(f"{text}T00:00"[: len("2000-01-01T00:00")])
