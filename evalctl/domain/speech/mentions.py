"""Whether a text mentions a number, a phrase or a date."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from evalctl.domain.speech.dates import date_pattern, dates_in
from evalctl.domain.speech.folding import fold, words_of
from evalctl.domain.speech.number_words import in_digits
from evalctl.domain.speech.numbers import (
    amounts_of_money,
    digit_strings,
    doubtful_numbers,
    standalone_numbers,
)
from evalctl.domain.world.clock import parse_offset
from evalctl.domain.world.templates import INLINE
from evalctl.domain.world.values import as_text

# A number, or folded text.
Mention = Decimal | str


def as_mention(value: str | float) -> Mention:
    return fold(value) if isinstance(value, str) else Decimal(str(value))


class Passage:
    """A text, and all that can be read in it. Each reading is worked out once, when it is first needed.

    `today` gives a year to the dates that have none.
    """

    def __init__(self, text: str, today: date | None = None) -> None:
        self.text, self._today = fold(text), today

    @cached_property
    def in_digits(self) -> str:
        return in_digits(self.text)

    @cached_property
    def numbers(self) -> set[Decimal]:
        return standalone_numbers(self.text)

    @cached_property
    def numbers_in_words(self) -> set[Decimal]:
        return set() if self.in_digits == self.text else standalone_numbers(self.in_digits) - self.numbers

    @cached_property
    def doubtful_numbers(self) -> dict[Decimal, set[str]]:
        return doubtful_numbers(self.text)

    @cached_property
    def all_numbers(self) -> set[Decimal]:
        """Every number that the text may mean."""
        money = (readings for _, readings in amounts_of_money(self.in_digits))
        return self.numbers.union(self.numbers_in_words, self.doubtful_numbers, *money)

    @cached_property
    def digit_strings(self) -> set[str]:
        return set().union(*map(digit_strings, {self.text, self.in_digits}))

    @cached_property
    def dates(self) -> set[date]:
        return set().union(*(dates_in(text, self._today) for text in {self.text, self.in_digits}))

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)


def text_of(data: Any) -> str:
    """Everything that someone can read in a piece of data."""
    return "\n".join(_texts(data))


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        yield from data
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _texts(item)
    else:
        yield as_text(data)


def phrase_pattern(written: str, clock: datetime | None) -> re.Pattern[str]:
    """What finds an expected phrase in folded text. A `${today…}` in it also finds that date as spoken."""
    pieces = INLINE.split(written)
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pieces[index] = _with_any_spacing(fold(piece))
        elif clock is None or (offset := parse_offset(piece)) is None:
            pieces[index] = re.escape(fold(f"${{{piece}}}"))
        elif offset.is_date:
            pieces[index] = date_pattern((clock + offset.delta).date())
        else:
            pieces[index] = re.escape(fold(offset.text(clock)))
    return re.compile("".join(pieces))


def _with_any_spacing(text: str) -> str:
    """A reader sees one space between two words, however many there are and wherever the line was wrapped."""
    return r"\s+".join(map(re.escape, re.split(r"(?<=\S) (?=\S)", text)))
