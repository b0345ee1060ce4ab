"""Whether a text mentions a number, a phrase or a date."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any
from unicodedata import normalize

from evalctl.domain.world.clock import parse_offset
from evalctl.domain.world.templates import INLINE
from evalctl.domain.world.values import as_text

# A number, or folded text.
Mention = Decimal | str

_DIGITS = re.compile(r"[0-9]++(?:[.,][0-9]++)*+")
_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*)(?:\.[0-9]+)?")
# Digits that are joined to a word are part of an id or a unit: L-2350, card_2350, 2350km.
_JOINED_BEFORE = re.compile(r"[a-z0-9][-_]?\Z")
_JOINED_AFTER = re.compile(r"_?[a-z0-9]")
_BARE_POINT = re.compile(r"(?<![\w.])\.\Z")
_CURRENCY = "(?:usd|eur|gbp|cad|aud|chf|inr|jpy|mxn|rs)"
_RUN, _SCALE = "[0-9]++(?:[.,'][0-9]++)*+", "k| thousand| million"
# One amount, or a range of two. Three parts are a date or a phone number.
_AMOUNT = re.compile(
    rf"(?<![a-z0-9])(?<![a-z0-9][-_])(?<![0-9][.,']){_CURRENCY}?"
    rf"(?P<first>{_RUN}(?: (?=[0-9]{{3}}(?![0-9])){_RUN}){{0,4}})(?P<scale>{_SCALE})?"
    rf"(?:(?:-|to)(?P<second>{_RUN})(?P<second_scale>{_SCALE})?)?"
    rf"(?:{_CURRENCY}|dollars?|euros?|bucks|ish)?(?!-[0-9]|_?[a-z0-9])"
)
# As other countries write a number: 2.350,00 or 2 350 or 2'350 or 1,23,500.
_GROUPED = re.compile(
    r"(?P<integer>[1-9][0-9]{0,2}(?P<mark>[ .,'])(?:[0-9]{2,3}(?P=mark))*[0-9]{3}|0|[1-9][0-9]*)"
    r"(?:[.,](?P<fraction>[0-9]{1,2}))?"
)
_SCALES = {"k": 3, " thousand": 3, " million": 6}
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")
_LOOKALIKES = str.maketrans(
    "\u2010\u2011\u00a0\u2009\u202f\u2019", "--   '", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
)
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_MONTHS = "january february march april may june july august september october november december"


def fold(text: str) -> str:
    """Text without the differences that a reader cannot see, or that are only of case."""
    if text.isascii():
        return text.lower()
    folded = normalize("NFC", text.casefold().translate(_LOOKALIKES))
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), folded)


def word_pattern(word: str) -> re.Pattern[str]:
    """What finds a word in folded text, but not inside a longer one: `A1` is not found in `A12`."""
    return re.compile(rf"(?<!\w){re.escape(fold(word))}(?!\w)")


def as_mention(value: str | float) -> Mention:
    return fold(value) if isinstance(value, str) else Decimal(str(value))


class Passage:
    """A text in which numbers and phrases are looked for.

    A doubtful reading must never pass a trial, so it counts for `may_hold` and not for `holds`.
    """

    def __init__(self, text: str) -> None:
        self.text = fold(text)

    @classmethod
    def of(cls, data: Any) -> "Passage":
        return cls(text_of(data))

    def holds(self, mention: Mention) -> bool:
        return mention in self.text if isinstance(mention, str) else mention in self.numbers

    def may_hold(self, mention: Mention) -> bool:
        return mention in self.text if isinstance(mention, str) else mention in self.possible_numbers

    def doubtful_spellings(self, mention: Mention) -> set[str]:
        amounts = () if isinstance(mention, str) else self._doubtful.get(mention, ())
        return {amount[0] for amount in amounts}

    @cached_property
    def possible_numbers(self) -> dict[Decimal, list[int]]:
        """Those of `numbers`, and also 2350 in `2000-2350`, `-2350`, `USD2350`, `2.35k` or `2 350`."""
        found = {number: list(starts) for number, starts in self.numbers.items()}
        for number, amounts in self._doubtful.items():
            found.setdefault(number, []).extend(amount.start() for amount in amounts)
        return found

    @cached_property
    def _doubtful(self) -> dict[Decimal, list[re.Match[str]]]:
        found: dict[Decimal, list[re.Match[str]]] = {}
        for amount in _AMOUNT.finditer(self.text):
            is_plain = amount[0].isdigit() and not self.text.endswith(("-", "\u2212", "."), 0, amount.start())
            for number in () if is_plain else _amounts(amount):
                found.setdefault(number, []).append(amount)
        return found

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
            spans = [(start, start + 1) for start in self.possible_numbers.get(mention, ())]
        cuts = [0, *(found.end() for found in _SENTENCE_END.finditer(self.text)), len(self.text)]
        bounds = {(bisect_right(cuts, start) - 1, bisect_left(cuts, end)) for start, end in spans}
        return (self.text[cuts[first] : cuts[last]] for first, last in sorted(bounds))


def text_of(data: Any) -> str:
    """Everything that someone can read in a piece of data."""
    return "\n".join(_words(data))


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


def _amounts(amount: re.Match[str]) -> Iterator[Decimal]:
    # `2-2.35k` starts at 2000, and `2350-3k` at 2350.
    for scale in {amount["scale"], amount["scale"] or amount["second_scale"]}:
        yield from _scaled(amount["first"], scale)
    yield from _scaled(amount["second"] or "", amount["second_scale"])


def _scaled(digits: str, scale: str | None) -> list[Decimal]:
    numbers = [number for part in digits.split() for number in _readings(part, "")]
    if grouped := _GROUPED.fullmatch(digits):
        integer = grouped["integer"].replace(grouped["mark"] or " ", "")
        numbers.append(Decimal(f"{integer}.{grouped['fraction'] or 0}"))
    return [Decimal(f"{number:f}e{_SCALES[scale]}") for number in numbers] if scale else numbers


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
