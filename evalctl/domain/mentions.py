"""Whether a text mentions a number, a phrase or a date."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any
from unicodedata import normalize

from evalctl.domain.clock import parse_offset
from evalctl.domain.templates import INLINE
from evalctl.domain.values import as_text

# A number, or folded text.
Mention = Decimal | str

_DIGITS = re.compile(r"[0-9]++(?:[.,][0-9]++)*+")
_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*)(?:\.[0-9]+)?")
# Digits that are joined to a word are part of an id or a unit: L-2350, card_2350, 2350km.
_JOINED_BEFORE = re.compile(r"[a-z0-9][-_]?\Z")
_JOINED_AFTER = re.compile(r"_?[a-z0-9]")
_BARE_POINT = re.compile(r"(?<![\w.])\.\Z")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")
_LOOKALIKES = str.maketrans("\u2010\u2011\u00a0\u202f", "--  ")
_MONTHS = "january february march april may june july august september october november december"


def fold(text: str) -> str:
    """Text without the differences that a reader cannot see, or that are only of case."""
    return text.lower() if text.isascii() else normalize("NFC", text.casefold()).translate(_LOOKALIKES)


def as_mention(value: str | float) -> Mention:
    return fold(value) if isinstance(value, str) else Decimal(str(value))


class Passage:
    def __init__(self, text: str) -> None:
        self.text = fold(text)

    @classmethod
    def of(cls, data: Any) -> "Passage":
        """Everything that someone can read in a piece of data."""
        return cls("\n".join(_words(data)))

    def holds(self, mention: Mention) -> bool:
        return mention in self.text if isinstance(mention, str) else mention in self.numbers

    @cached_property
    def numbers(self) -> dict[Decimal, list[int]]:
        """Each number in the text, with where it starts."""
        found: dict[Decimal, list[int]] = {}
        for digits in _DIGITS.finditer(self.text):
            start = digits.start()
            before = self.text[max(0, start - 2) : start]
            if not _JOINED_BEFORE.search(before) and not _JOINED_AFTER.match(self.text, digits.end()):
                for number in _readings(digits[0], before):
                    found.setdefault(number, []).append(start)
        return found

    def sentences_with(self, mention: Mention) -> Iterator[str]:
        if isinstance(mention, str):
            spans = [found.span() for found in re.finditer(re.escape(mention), self.text)]
        else:
            spans = [(start, start + 1) for start in self.numbers.get(mention, ())]
        cuts = [0, *(found.end() for found in _SENTENCE_END.finditer(self.text)), len(self.text)]
        bounds = {(bisect_right(cuts, start) - 1, bisect_left(cuts, end)) for start, end in spans}
        return (self.text[cuts[first] : cuts[last]] for first, last in sorted(bounds))


def _words(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        yield from data
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _words(item)
    else:
        yield as_text(data)


def _readings(digits: str, before: str) -> list[Decimal]:
    if _BARE_POINT.search(before):
        digits = f"0.{digits}"
    parts = [digits] if _NUMBER.fullmatch(digits) else digits.split(",")
    numbers = [Decimal(part.replace(",", "")) for part in parts if _NUMBER.fullmatch(part)]
    if before.endswith(("-", "\u2212")):
        return [number.copy_negate() for number in numbers]
    # The dash of `-$10` is a sign in a balance, and not in `$5-$10`.
    return numbers + [number.copy_negate() for number in numbers] if before == "-$" else numbers


def phrase_pattern(written: str, clock: datetime | None) -> re.Pattern[str]:
    """What finds an expected phrase in folded text. A `${today…}` in it also finds that date as spoken."""
    pieces = INLINE.split(written)
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pieces[index] = re.escape(fold(piece))
        elif clock is None or (offset := parse_offset(piece)) is None:
            pieces[index] = re.escape(fold(f"${{{piece}}}"))
        elif offset.is_date:
            pieces[index] = _spoken((clock + offset.delta).date())
        else:
            pieces[index] = re.escape(fold(offset.text(clock)))
    return re.compile("".join(pieces))


def _spoken(when: date) -> str:
    name = _MONTHS.split()[when.month - 1]
    short = "sept?" if when.month == 9 else name[:3]
    month = rf"\b(?:{name}\b|{short}\b\.?)"
    day = rf"(?:the\s+)?\b0?{when.day}(?:st|nd|rd|th)?\b(?!:\d)"
    return rf"(?:{when.isoformat()}|(?:{month}\s+{day}|{day}\s+(?:of\s+)?{month})(?:,?\s+{when.year})?)"
