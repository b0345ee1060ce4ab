"""When a subscription renews."""

from calendar import monthrange
from datetime import date


def add_months(start, months):
    """The same day some months later, or the last day of that month if it is too short."""
    years, index = divmod(start.month - 1 + months, 12)
    year, month = start.year + years, index + 1
    return date(year, month, min(start.day, monthrange(year, month)[1]))
