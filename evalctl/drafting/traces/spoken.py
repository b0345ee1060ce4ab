"""Where a text holds digits, a date or a street, whether it is written or spoken."""

import re
from datetime import date

from evalctl.domain.speech.mentions import Passage
from evalctl.domain.speech.number_words import in_digits

DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

_NUMBER_WORD = (
    rf"(?:(?:double|triple) )?(?:{'|'.join(DIGIT_WORDS)}|oh|ten|eleven|twelve|hundred|thousand"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)"
)
_PART = rf"(?:\b(?i:{_NUMBER_WORD})\b|[0-9]++)"
# Digits and the words for them, with what people and transcribers put between.
NUMBER_RUN = rf"(?!(?i:oh\W*,|hundred|thousand)){_PART}(?:[\s,.()\u2010-\u2014-]{{0,3}}{_PART})*"
STREET_TYPE = (
    "(?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Boulevard|Blvd|Court|Ct|Place|Pl|Terrace|Way|Row)"
)
STREET = re.compile(rf"\b(?P<number>[0-9]{{1,5}}) (?P<name>(?:[A-Z][^\W\d_]+ ){{1,3}}){STREET_TYPE}\b")

_Span = tuple[int, int]
_DateSpan = tuple[int, int, set[date]]

_REPEATS = {"double": 2, "triple": 3}
_MONTH = re.compile(rf"(?i)(?:{'|'.join(name[:3] for name in MONTHS)})[a-z]{{0,6}}")
_DATE_IN_DIGITS = re.compile(r"(?<![0-9])(?:[0-9]{1,4}([-/. ])[0-9]{1,2}\1[0-9]{1,4}|[0-9]{8})(?![0-9])")
_WORDS_BEFORE, _WORDS_AFTER = 4, 9


def digits_in(text: str) -> str:
    """The digits of a text, written or spoken. `five five five, oh one twenty-two` gives `5550122`."""
    words = re.sub(r"\boh\b", "zero", text.lower())
    words = re.sub(r"\b(double|triple) (\w+)", lambda found: " ".join([found[2]] * _REPEATS[found[1]]), words)
    return re.sub("[^0-9]", "", in_digits(words))


def in_form_of(model: str, day: date) -> str:
    """A date whose day and month are one number, written as the date `model` is."""
    if re.fullmatch("[0-9]{8}", model):
        return f"{day:%Y%m%d}"
    if (found := _DATE_IN_DIGITS.fullmatch(model)) is None:
        return f"{MONTHS[day.month - 1]} {day.day}, {day.year}"
    first, second, third = model.split(found[1])
    is_year_first = len(first) == 4
    number = str(day.day).zfill(min(len(second), len(third if is_year_first else first)))
    parts = (
        (str(day.year), number, number) if is_year_first else (number, number, str(day.year)[-len(third) :])
    )
    return found[1].join(parts)


def is_spoken(run: str) -> bool:
    return any(map(str.isalpha, run))


def with_digits(text: str) -> str:
    return re.sub(NUMBER_RUN, lambda run: digits_in(run[0]) if is_spoken(run[0]) else run[0], text)


def find_dates(text: str) -> list[_DateSpan]:
    """Each span that holds a date with its year, and the dates that it may be. None overlaps another."""
    found = [(*each.span(), Passage(each[0]).dates) for each in _DATE_IN_DIGITS.finditer(text)]
    words = [each.span() for each in re.finditer(r"\w+", text)]
    for at, word in enumerate(words):
        if _MONTH.fullmatch(text[slice(*word)]):
            found += _date_around(
                text, words[max(at - _WORDS_BEFORE, 0) : at + 1], words[at : at + _WORDS_AFTER]
            )
    apart: list[_DateSpan] = []
    for each in sorted(found, key=lambda each: each[:2]):
        if each[2] and (not apart or apart[-1][1] <= each[0]):
            apart.append(each)
    return apart


def _date_around(text: str, before: list[_Span], after: list[_Span]) -> list[_DateSpan]:
    """The shortest date around a month, with any further words of its year. "Nineteen sixty" may go on."""
    spans = sorted(((start, end) for start, _ in before for _, end in after), key=lambda at: at[1] - at[0])
    for start, end in spans:
        if not (dates := Passage(text[start:end]).dates):
            continue
        for further in [each for _, each in after if each > end]:
            if not dates <= (other := Passage(text[start:further]).dates) and other:
                end, dates = further, other
        return [(start, end, dates)]
    return []
