"""Readers of the values that an invoker gives, in a flag or in a keyword of the API.

Each takes the name of the flag or the keyword, for its error, and then the value.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from evalctl.contract.errors import bad_value
from evalctl.runs.names import safe_id


def whole_number(flag: str, given: object, most: int = 10**9) -> int:
    text = str(given)
    if text.isascii() and text.isdigit() and len(text) < 20 and 1 <= int(text) <= most:
        return int(text)
    raise bad_value(flag, f'"{text}" is not a whole number from 1 to {most:,}.', f"Write, say, {flag} 4.")


def amount(flag: str, given: object) -> float:
    text = f"{given:f}" if isinstance(given, float) else str(given).strip().removeprefix("$")
    if text.isascii() and text.replace(".", "", 1).isdigit() and 0 < float(text) < 10**9:
        return float(text)
    raise bad_value(flag, f'"{given}" is not an amount above 0, in US dollars.', f"Write, say, {flag} 2.50.")


def seconds(flag: str, text: str) -> float:
    if text.isascii() and text.replace(".", "", 1).isdigit() and float(text) < 10**9:
        return float(text)
    raise bad_value(flag, f'"{text}" is not a number of seconds.', f"Write, say, {flag} 60.")


def percentage(flag: str, given: object) -> float:
    """`90` or `90%`. Without the sign, 0.9 or 1 could be meant as a share, and would gate next to nothing."""
    text = str(given).strip()
    digits = text.removesuffix("%")
    if not (digits.isascii() and digits.replace(".", "", 1).isdigit() and float(digits) <= 100):
        raise bad_value(flag, f'"{text}" is not a percentage from 0 to 100.', "Write, say, 90 or 90%.")
    number = float(digits)
    if 0 < number <= 1 and digits == text:
        hint = f"Write {number * 100:g} for {number * 100:g}%, or {text}% if you do mean that."
        raise bad_value(flag, f'"{text}" is ambiguous, because thresholds are percentages.', hint)
    return number


def identifier(flag: str, given: object) -> str:
    return safe_id(flag, msgspec.convert(given, str))


def floor(flag: str, text: str) -> tuple[str, float]:
    tag, _, least = text.rpartition("=")
    if not tag:
        raise bad_value(flag, f'"{text}" is not TAG=PCT.', f"Write, say, {flag} refunds=90.")
    return tag, percentage(flag, least)


def floors_by_tag(keyword: str, given: object) -> list[tuple[str, float]]:
    return [(tag, percentage(keyword, least)) for tag, least in msgspec.convert(given, dict).items()]


def filter_names(keyword: str, given: object) -> list[Any]:
    """A list that a program worked out may be empty, and must not then pay for the whole suite."""
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not names:
        raise bad_value(keyword, "an empty filter selects nothing.", "Give None to run every case.")
    return names


def baseline_or_name(keyword: str, given: object) -> object:
    from evalctl.runs.results import Results, baseline_snapshot
    from evalctl.scores.comparison import Baseline

    if isinstance(given, Results):
        return baseline_snapshot(given)
    return given if isinstance(given, Baseline) else msgspec.convert(given, str)
