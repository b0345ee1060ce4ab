"""A domain's clock, and the templates that count from it. Times are wall-clock times, with no zone."""

import re
from datetime import datetime, timedelta

from msgspec import Struct

# Stands in where any time will do. The `inputs` hashes depend on it.
SOME_TIME = "2000-01-01T00:00"

_TIME = re.compile(r"[1-8]\d{3}-\d\d-\d\d[T ]\d\d:\d\d", re.ASCII)
_OFFSET = re.compile(r"(today)(?:([-+]\d{1,9})(d))?|(now)(?:([-+]\d{1,9})([dhm]))?", re.ASCII)
_MINUTES = {"d": 24 * 60, "h": 60, "m": 1}
# With years from 1000 to 8999, no offset within this can leave the calendar.
_FURTHEST = timedelta(days=300_000)

# Not strftime, whose names follow the locale.
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Offset(Struct, frozen=True):
    """A time that is counted from the clock, such as `today+2d` or `now-90m`."""

    is_date: bool
    delta: timedelta

    def text(self, clock: datetime) -> str:
        moment = clock + self.delta
        return moment.date().isoformat() if self.is_date else spell_time(moment)


def parse_offset(expression: str) -> Offset | None:
    found = _OFFSET.fullmatch(expression)
    if found is None:
        return None
    name, amount, unit = found.group(1, 2, 3) if found[1] else found.group(4, 5, 6)
    minutes = int(amount) * _MINUTES[unit] if amount else 0
    if abs(minutes) > _FURTHEST / timedelta(minutes=1):
        return None
    return Offset(name == "today", timedelta(minutes=minutes))


def is_clock_template(value: object) -> bool:
    return isinstance(value, str) and value.startswith("$") and parse_offset(value[1:]) is not None


def parse_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if _TIME.fullmatch(text) else None
    except ValueError:
        return None


def spell_time(moment: datetime) -> str:
    return moment.isoformat(timespec="minutes")


def time_sentence(now: str) -> str:
    """How a prompt states the time. Models are poor at working out the day of the week."""
    return f"The current date and time is {now}, a {_DAYS[datetime.fromisoformat(now).weekday()]}."
