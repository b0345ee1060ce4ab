"""A regular expression that a suite or an agent supplied. Using one can raise TooSlow, and never hangs."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import clip

T = TypeVar("T")

# A repeated group, a reference to one, or the flag x, under which a space can part a group from its repeat.
# Escapes are not told apart, which errs on the safe side.
_TANGLED = re.compile(r"\)[*+{]|\\[1-9]|\(\?P=|\(\?[a-zA-Z]*x")
_QUICK_STEPS = 20_000_000


class TooSlow(EvalctlError):
    """There is no answer. It is never the same as "no match"."""

    def __init__(self, message: str) -> None:
        hint = "Simplify it. A repeat inside a repeat, such as (a+)+, is the usual cause."
        super().__init__(Code.CASE_INVALID, message, hint)


def is_found(pattern: re.Pattern[str], text: str) -> bool:
    return _apply(_search, pattern, text)


def spans(pattern: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    return _apply(_spans, pattern, text)


def replaced(pattern: re.Pattern[str], text: str, mark: str) -> str:
    return _apply(_replace, pattern, text, mark)


def _search(pattern: re.Pattern[str], text: str) -> bool:
    return pattern.search(text) is not None


def _spans(pattern: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    return [match.span() for match in pattern.finditer(text)]


def _replace(pattern: re.Pattern[str], text: str, mark: str) -> str:
    return pattern.sub(mark, text)


def _apply(work: Callable[..., T], pattern: re.Pattern[str], text: str, *more: Any) -> T:
    if len(text) <= _longest_quick_text(pattern):
        return work(pattern, text, *more)
    from evalctl.files.time_limit import within_limit

    return within_limit(f'The pattern "{clip(pattern.pattern, 80)}"', work, pattern, text, *more)


@lru_cache(maxsize=256)
def _longest_quick_text(pattern: re.Pattern[str]) -> int:
    """The length up to which no text can make the pattern slow, so that it needs no other process.

    Without tangles, a search tries at most each way of sharing the text among its start and its repeats,
    once for each way through its options.
    """
    source = pattern.pattern
    if pattern.flags & re.VERBOSE or _TANGLED.search(source):
        return -1
    shares, options = 1 + sum(map(source.count, "*+{")), sum(map(source.count, "?|"))
    budget = (_QUICK_STEPS >> options) // (len(source) + 1)
    lengths = range(budget)
    return bisect_right(lengths, budget, key=lambda length: math.comb(length + shares, shares)) - 1
