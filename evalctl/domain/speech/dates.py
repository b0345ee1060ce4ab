"""The dates in folded text, however they are spelled."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = rf"(?P<month>{_MONTHS.replace(' ', '|')}|sept|{'|'.join(_MONTH_NUMBERS)})(?![a-z])\.?"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?(?![0-9]|:[0-9])"
# "Nineteen eighty-five" arrives here as `19 85`.
_YEAR = r"(?P<year>(?:19|20) ?[0-9] ?[0-9]|'?[0-9]{2})(?![0-9]|:[0-9]| ?[ap]\.?m\b)"
_THEN_YEAR = rf"(?:(?:,\s*|\s+(?:of\s+|in\s+)?|[-/]|(?<=[a-z])){_YEAR})?"
_IN_WORDS = [
    re.compile(rf"\b{_MONTH}[\s/-]*(?:the\s+)?{_DAY}{_THEN_YEAR}"),
    re.compile(rf"\b{_DAY}\.?[\s/-]*(?:(?:day\s+)?of\s+)?{_MONTH}{_THEN_YEAR}"),
    re.compile(rf"\b(?P<year>[0-9]{{4}}),?[\s/-]*{_MONTH}[\s/-]*{_DAY}"),
]
_IN_DIGITS = re.compile(
    r"(?<![0-9])(?=([0-9]{1,4})(?: ?[-/.\u2013年] ?| )([0-9]{1,2})"
    r"(?: ?[-/.\u2013月] ?| )([0-9]{1,4})(?![0-9]))"
)
_COMPACT = re.compile(r"\b((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])\b")
_WITHOUT_YEAR = re.compile(r"(?<![0-9/])([0-9]{1,2})/([0-9]{1,2})(?![0-9/])")
_HALF_A_YEAR = 183


def dates_in(text: str, today: date | None = None) -> set[date]:
    """Every date that the text may mean, so `3/12/85` gives four. One with no year is near `today`."""
    found = set()
    for year, month, day in _candidates(text):
        for full_year in _years(year, today):
            with suppress(ValueError):
                when = date(full_year, int(month), int(day))
                if year or (today and abs((when - today).days) <= _HALF_A_YEAR):
                    found.add(when)
    return found


def _candidates(text: str) -> Iterator[tuple[str, int | str, str]]:
    for pattern in _IN_WORDS:
        for said in pattern.finditer(text):
            year, month = re.sub("[ ']", "", said["year"] or ""), _MONTH_NUMBERS[said["month"][:3]]
            yield year, month, said["day"]
            if len(year) == 2:  # In "Nov 4, 10 seats" it is no year.
                yield "", month, said["day"]
    for first, second, third in _IN_DIGITS.findall(text) + _COMPACT.findall(text):
        if len(first) == 4:
            yield first, second, third
        elif len(third) in (2, 4):
            yield from ((third, first, second), (third, second, first))
    for first, second in _WITHOUT_YEAR.findall(text):
        yield from (("", first, second), ("", second, first))


def _years(year: str, today: date | None) -> list[int]:
    if not year:
        return [] if today is None else [today.year - 1, today.year, today.year + 1]
    return [1900 + int(year), 2000 + int(year)] if len(year) == 2 else [int(year)]


def dates_of_value(folded: str) -> set[date]:
    """The dates that a stored text may be, if it is a date and nothing more. Midnight counts as no time."""
    text = re.sub(r"[t ]00:00(?::00(?:\.0+)?)?(?:z|\+00:00)?\Z", "", folded.strip())
    is_date = re.fullmatch(r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}", text) or any(
        pattern.fullmatch(text) for pattern in _IN_WORDS
    )
    return dates_in(text) if is_date else set()


def date_pattern(when: date) -> str:
    """What finds a date that is surely this one. Its year may be left out, and may not be another."""
    name = _MONTHS.split()[when.month - 1]
    short = "sept?" if when.month == 9 else name[:3]
    month = rf"\b(?:{name}\b|{short}\b\.?)"
    day = rf"(?:the\s+)?\b0?{when.day}(?:st|nd|rd|th)?\b(?!:\d)"
    other = rf"(?!{when.year})(?:19|20|21)\d\d\b(?! ?(?:dollars|euros|usd|lbs?|pounds|miles|kg|hours|hrs)\b)"
    other += rf"|'(?!{when.year % 100:02})\d\d\b"
    if_no_other = rf"(?!(?:(?<=[a-z])\.)?(?:,\s*|\s+)(?:of\s+|in\s+|\()?(?:{other}))"
    if_none_before = rf"(?<!\b(?!{when.year})(?:19|20|21)\d\d[ -])"
    spoken = rf"{if_none_before}(?:{month}\s+{day}|{day}\s+(?:of\s+)?{month}){if_no_other}"
    return rf"(?:{when.isoformat()}|{spoken}(?:,?\s+{when.year})?)"
