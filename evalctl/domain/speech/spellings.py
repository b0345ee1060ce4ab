"""Finding any of many values in a passage, however it is spelled, without going through the values."""

import re
from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal
from itertools import accumulate
from typing import Any

from evalctl.domain.speech.dates import dates_of_value
from evalctl.domain.speech.folding import fold, words_of
from evalctl.domain.speech.mentions import Mention, Passage
from evalctl.domain.speech.numbers import national_numbers

SHORTEST_TEXT = 3
# How a passage spells a value: None if it says it outright, and otherwise the doubtful spelling.
Spelling = str | None

_SHORTEST_JOINED = 4
# Up to this many, it is quicker to rule out each text by itself than to make the pass.
_FEW_TEXTS = 32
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
        if self._may_be_in(text):
            yield from (part for part, _, _ in self._parts(text, range(len(text))))

    def among(self, words: list[str]) -> Iterator[tuple[str, int]]:
        """Those that some successive words spell when they are joined, each with how many words that took."""
        if not self._may_be_in(text := "".join(words)):
            return
        bounds = {place: index for index, place in enumerate(accumulate(map(len, words), initial=0))}
        for part, start, end in self._parts(text, bounds):
            if end in bounds:
                yield part, bounds[end] - bounds[start]

    def _may_be_in(self, text: str) -> bool:
        return len(self._texts) > _FEW_TEXTS or any(each in text for each in self._texts)

    def _parts(self, text: str, starts: Iterable[int]) -> Iterator[tuple[str, int, int]]:
        prefix, lengths = self._prefix, self._lengths
        for start in [start for start in starts if text[start : start + prefix] in lengths]:
            for length in lengths[text[start : start + prefix]]:
                if (part := text[start : start + length]) in self._texts:
                    yield part, start, start + length


def joined(text: str) -> str:
    """A text's letters and digits, as `TextIndex.among` looks for them."""
    return "".join(words_of(fold(text)))


class ValueIndex:
    """Numbers and texts, by each form in which they can be said."""

    def __init__(self, values: Iterable[Mention]) -> None:
        values = dict.fromkeys(values)
        self._forms: dict[str, dict[Any, list[Mention]]] = {}
        for mention in values:
            if isinstance(mention, str) and _is_one_word(mention):
                continue
            for kind, form in _forms(mention):
                self._forms.setdefault(kind, {}).setdefault(form, []).append(mention)
        self._as_written = TextIndex(mention for mention in values if isinstance(mention, str))
        self._joined = TextIndex(self._forms.get("joined", ()))

    def find(self, passage: Passage) -> dict[Mention, set[Spelling]]:
        found: dict[Mention, set[Spelling]] = {}
        if self._as_written:
            found = {text: {None} for text in self._as_written.anywhere_in(passage.text)}
            for text, word_count in self._as_written.among(passage.words):
                # "A D A" is "Ada" and "KD 48" is "KD48", but "the rapist" is not "therapist".
                if _is_one_word(text) and (word_count in (1, len(text)) or not text.isalpha()):
                    found[text] = {None}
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
        if self._joined:
            yield from (("joined", text, None) for text, _ in self._joined.among(passage.words))


def _is_one_word(folded: str) -> bool:
    """Such a text is its own joined form, so a large table of them needs no second index."""
    return folded.isascii() and folded.isalnum() and folded[0].isalpha()


def _forms(mention: Mention) -> Iterator[tuple[str, Hashable]]:
    if isinstance(mention, Decimal):
        yield from _number_forms(mention)
    elif _NUMERIC.fullmatch(mention):
        yield from _number_forms(Decimal(re.sub("[$€£,]", "", mention).replace("--", "-")))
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
            yield "joined", text
