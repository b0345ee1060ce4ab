"""Small pieces of message wording."""

import re
from collections.abc import Sequence

# Control characters, lone surrogates, what XML forbids, and the marks that reorder text around them.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]"
)


def count(number: int, noun: str) -> str:
    """`1 case`, `1,200 cases`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def first_few(names: Sequence[str], most: int) -> str:
    """`a, b and 3 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def printable(text: str) -> str:
    """One line that a terminal or a page shows as it is, with anything that could act on it spelled out."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    """As `printable`, for a place that can show several lines: line breaks and tabs are kept."""
    if _UNPRINTABLE.search(text) is None:
        return text
    return "".join(
        part if part in "\n\t" else printable(part) for part in re.split(r"\r?(\n)|(\t)", text) if part
    )
