"""Which of two values comes first: numbers by size, ISO dates by time, and other text by its letters."""

import re
from functools import lru_cache
from typing import Any, Literal

from evalctl.domain.world.values import MISSING, amount_in, as_text, is_absent, is_number

# An `other_date` is one such as 30/01/2026, whose letters say nothing of its time.
Notation = Literal["number", "iso_date", "other_date", "text"]

_ISO_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])-[0-3]\d([T ].*)?", re.ASCII)
_YEAR_OR_MONTH = re.compile(r"[12]\d{3}(-[01]\d)?", re.ASCII)
_NO_SECONDS = re.compile(r"(?<=T\d\d:\d\d)(:00(\.0+)?)?Z?$", re.ASCII)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(st|nd|rd|th)?"
_OTHER_DATE = re.compile(
    rf"(\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|([a-z]+,? )?({_DAY}[-/ .]+{_MONTH}|{_MONTH} {_DAY})[-/ ,]+\d\d(\d\d)?)([T ,]+\d.*)?",
    re.ASCII | re.IGNORECASE,
)
_LONGEST_DATE = 100


def classify(value: Any) -> tuple[Notation, Any]:
    """How a value is spelled, and the form in which it compares with others that are spelled so."""
    if is_number(value):
        return "number", value
    text = as_text(value)
    return _classify_text(text) if len(text) <= _LONGEST_DATE else ("text", text)


@lru_cache(maxsize=4096)
def _classify_text(text: str) -> tuple[Notation, Any]:
    if (amount := amount_in(text)) is not MISSING:
        return "number", amount
    if _ISO_DATE.fullmatch(text):
        return "iso_date", _NO_SECONDS.sub("", text.replace(" ", "T", 1))
    return "other_date" if _OTHER_DATE.fullmatch(text) else "text", text


def comparable(left: Any, right: Any) -> tuple[Any, Any] | None:
    """Both values in forms that `<` can compare. None if they have no order, as with 5 and "N/A"."""
    (one_notation, one), (other_notation, other) = classify(left), classify(right)
    notations = {one_notation, other_notation}
    if "other_date" in notations:
        return None
    if len(notations) == 1:
        return one, other
    if "iso_date" in notations:
        has_order = bool(_YEAR_OR_MONTH.fullmatch(as_text(right if one_notation == "iso_date" else left)))
    else:  # Digits that are written as text may be one code among others, such as 12 beside 12B.
        has_order = not is_number(left) and not is_number(right)
    return (as_text(left), as_text(right)) if has_order else None


def is_blank(value: Any) -> bool:
    """An empty cell of a column of text is a missing value."""
    return is_absent(value) or value == ""
