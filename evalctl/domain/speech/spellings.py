"""Finding any of many values in a passage, however it is spelled, without going through the values."""

import re
from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal
from itertools import accumulate
from typing import Any

from evalctl.domain.speech.dates import dates_of_value
from evalctl.domain.speech.folding import fold, words_of
from evalctl.domain.speech.mentions import Mention, Passage, as_mention
from evalctl.domain.speech.numbers import national_numbers

SHORTEST_TEXT = 3
# How a passage spells a value: None if it says it outright, and otherwise the doubtful spelling.
Spelling = str | None

_SHORTEST_JOINED = 4
# "One moment" and "two options" give away no number.
_LEAST_IN_WORDS = 100
_NUMERIC = re.compile(r"-?[$€£]?-?(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*)(?:\.[0-9]+)?")
_DIGITS_ONLY = re.compile(r"\+?[0-9 ()./-]+")
_NAME = re.compile(r"[^\W\d_]+(?:,? [^\W\d_]+\.?){1,2}")


class TextIndex:
    """A set of texts, which are all looked for in one pass."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = set(texts) - {""}
        self._prefix = min([SHORTEST_TEXT, *map(len, self._texts)])
        self._lengths: dict[str, set[int]] = {}
        for text in self._texts:
            self._lengths.setdefault(text[: self._prefix], set()).add(len(text))

    def __bool__(self) -> bool:
        return bool(self._texts)

    def anywhere_in(self, text: str) -> Iterator[str]:
        return (part for part, _, _ in self._parts(text, range(len(text))))

    def among(self, words: list[str]) -> Iterator[tuple[str, int]]:
        """Those that some successive words spell when they are joined, each with how many words that took."""
        bounds = {place: index for index, place in enumerate(accumulate(map(len, words), initial=0))}
        for part, start, end in self._parts("".join(words), bounds):
            if end in bounds:
                yield part, bounds[end] - bounds[start]

    def _parts(self, text: str, starts: Iterable[int]) -> Iterator[tuple[str, int, int]]:
        for start in starts:
            for length in self._lengths.get(text[start : start + self._prefix], ()):
                if (part := text[start : start + length]) in self._texts:
                    yield part, start, start + length


def joined(text: str) -> str:
    """A text's letters and digits, as `TextIndex.among` looks for them."""
    return "".join(words_of(fold(text)))


class ValueIndex:
    """Numbers and texts, by each form in which they can be said. `values` has them as they were given."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values: dict[Mention, Any] = {}
        for value in values:
            self.values.setdefault(as_mention(value), value)
        self._forms: dict[str, dict[Any, list[Mention]]] = {}
        for mention in self.values:
            for kind, form in _forms(mention):
                self._forms.setdefault(kind, {}).setdefault(form, []).append(mention)
        self._as_written = TextIndex(mention for mention in self.values if isinstance(mention, str))
        self._joined = TextIndex([*self._forms.get("word", ()), *self._forms.get("words", ())])

    def find(self, passage: Passage) -> dict[Mention, set[Spelling]]:
        found: dict[Mention, set[Spelling]] = {}
        if self._as_written:
            found = {text: {None} for text in self._as_written.anywhere_in(passage.text)}
        for kind, form, spelling in self._readings(passage):
            for mention in self._forms.get(kind, {}).get(form, ()):
                found.setdefault(mention, set()).add(spelling)
        return found

    def _readings(self, passage: Passage) -> Iterator[tuple[str, Hashable, Spelling]]:
        """Only the kinds of form that some value has are read."""
        if "number" in self._forms:
            in_words = (number for number in passage.numbers_in_words if number >= _LEAST_IN_WORDS)
            for number in sorted(passage.numbers.union(in_words)):
                yield from (("number", number, None), ("unsigned", number, f"{number.normalize():f}"))
            for number, spellings in passage.doubtful_numbers.items():
                yield from ((kind, number, each) for kind in ("number", "unsigned") for each in spellings)
        if "digits" in self._forms:
            yield from (("digits", digits, None) for digits in sorted(passage.digit_strings))
        if "date" in self._forms:
            yield from (("date", when, None) for when in sorted(passage.dates))
        for text, word_count in self._joined.among(passage.words) if self._joined else ():
            yield "words", text, None
            if word_count in (1, len(text)):  # "The rapist" is not "therapist", and "A D A" is "Ada".
                yield "word", text, None


def _forms(mention: Mention) -> Iterator[tuple[str, Hashable]]:
    if isinstance(mention, Decimal):
        yield from _number_forms(mention)
    elif _NUMERIC.fullmatch(mention):
        yield from _number_forms(Decimal(re.sub("[$€£,]", "", mention).replace("--", "-")))
    elif mention[:1].isalpha() and mention.isalnum() and mention.isascii():
        yield "word" if mention.isalpha() else "words", mention
    else:
        yield from (("date", when) for when in dates_of_value(mention))
        digits = national_numbers(mention) if _DIGITS_ONLY.fullmatch(mention) else ()
        yield from (("digits", each) for each in digits)
        yield from _word_forms(mention)


def _number_forms(number: Decimal) -> Iterator[tuple[str, Hashable]]:
    yield "number", number
    if number < 0:  # A balance of -120.5 is "you owe $120.50".
        yield "unsigned", number.copy_abs()
    elif number == number.to_integral_value() and number >= 100:
        yield from (("digits", digits) for digits in national_numbers(f"{number:.0f}"))


def _word_forms(folded: str) -> Iterator[tuple[str, Hashable]]:
    words = words_of(folded)
    orders = [words]
    if _NAME.fullmatch(folded):  # "Lovelace, Ada", and a name without its middle part.
        orders += [[words[-1], *words[:-1]], [*words[1:], words[0]], [words[0], words[-1]]]
    for text in dict.fromkeys(map("".join, orders)):
        if len(text) >= _SHORTEST_JOINED:
            yield "word" if len(words) == 1 and text.isalpha() else "words", text
