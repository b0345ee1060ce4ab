"""Checks under the names that people read. Each kind of suite words its own, and no hash covers the words."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import structs

from evalctl.scores.aggregation import FailureMode
from evalctl.scores.cases import CaseResult
from evalctl.scores.trial import Check

# The words for each check of one case, by its scorer and its name.
CheckWords = Mapping[tuple[str, str], str]


def with_words(check: Check, words: CheckWords) -> Check:
    """A check keeps the words that it was stored with."""
    return check if check.words else structs.replace(check, words=words.get((check.scorer, check.name), ""))


def modes_with_words(modes: Iterable[FailureMode], cases: Sequence[CaseResult]) -> tuple[FailureMode, ...]:
    """One id, such as `assert#1`, can stand for another check in each case. The words then say so."""
    first: dict[tuple[str, str], str] = {}
    varied = set()
    for check in (check for case in cases for check in case.checks if check.fails and check.words):
        if first.setdefault(key := (check.scorer, check.name), check.words) != check.words:
            varied.add(key)
    words = first | {key: f"{first[key]} (varies by case)" for key in varied}
    return tuple(
        structs.replace(mode, words=words.get((mode.scorer, mode.check), mode.words)) for mode in modes
    )
