"""The times in recordings: ISO text, or a count since 1970 in seconds or a fraction of them."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

# As seconds this is in the year 5138, and as milliseconds in 1973. So a count's size tells its unit.
_MOST_SECONDS = 10**11


def moment_of(value: Any) -> datetime | None:
    """A recorded time, or None for what is not one."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and not value.isdecimal():
            return datetime.fromisoformat(value)
        if type(value) in (str, int, float) and (seconds := float(value)) > 0:
            for _ in ("milli", "micro", "nano"):
                seconds /= 1000 if seconds >= _MOST_SECONDS else 1
            return datetime.fromtimestamp(seconds, UTC)
    return None


def iso_time(value: Any) -> str | None:
    moment = moment_of(value)
    return None if moment is None else moment.isoformat(timespec="seconds")


def seconds_of(value: Any) -> float:
    """Since 1970, or 0 for what is not a time. Tracing systems mean UTC where they name no zone."""
    moment = moment_of(value)
    return 0.0 if moment is None else moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
