"""Applies a regular expression that a suite or an agent supplied, within a limit of CPU time.

A pattern is written for Python's `re`, which checks it but cannot be interrupted. So the `regex` package,
which takes a timeout, does the matching.
"""

import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import clip
from evalctl.files import limits

T = TypeVar("T")

_SENTENCE_LENGTH = 500

_ESCAPE = r"\\N\{.*?\}|\\[\s\S]"
# An escape, a comment, a set, a counted repeat or any other character.
_TOKEN = rf"{_ESCAPE}|\(\?#(?:\\.|[^)])*\)|\[\^?\]?(?:\\[\s\S]|[^]])*\]|\{{(?!\}})([0-9]*),?[0-9]*\}}|[\s\S]"
# `regex` counts a combining mark as a letter, so `\bDone` would not be found straight after some emoji.
_WORD = r"\p{L}\p{N}_"
_NOT_WORD = r"\p{M}\p{S}\p{Z}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}"
_CONNECTORS_BUT_UNDERSCORE = r"\u203f\u2040\u2054\ufe33\ufe34\ufe4d-\ufe4f\uff3f"
# `regex` would also read `{id}` as a fuzzy match, and `[[:alpha:]]` as a named set.
_RESPELLED_IN_SET = {r"\w": _WORD, r"\W": _NOT_WORD + _CONNECTORS_BUT_UNDERSCORE, "[": r"\["}
_RESPELLED = {
    r"\w": f"[{_WORD}]",
    r"\W": f"[^{_WORD}]",
    r"\b": f"(?(?<=[{_WORD}])(?![{_WORD}])|(?=[{_WORD}]))",
    r"\B": f"(?(?<=[{_WORD}])(?=[{_WORD}])|(?![{_WORD}]))",
    "{": r"\{",
}


class TooSlow(EvalctlError):
    """A pattern or a schema gave no answer within its limit. That is never the same as "no match"."""

    def __init__(self, subject: str, limit: str = "CPU time") -> None:
        message = f"{subject} went past its limit of {limit}, and gave no answer."
        hint = "Simplify it. A repeat of parts that overlap, such as (a|aa)+, is the usual cause."
        super().__init__(Code.CASE_INVALID, message, hint)


def seconds_allowed(size: int) -> float:
    return limits.MATCH_SECONDS + limits.MATCH_SECONDS_PER_MIB * size / 2**20


def is_found(pattern: re.Pattern[str], text: str) -> bool:
    return _apply(pattern, text, lambda compiled, timeout: compiled.search(text, timeout=timeout)) is not None


def spans(pattern: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    return list((_remembered_spans if len(text) <= _SENTENCE_LENGTH else _spans)(pattern, text))


def _spans(pattern: re.Pattern[str], text: str) -> tuple[tuple[int, int], ...]:
    matches = _apply(pattern, text, lambda compiled, timeout: list(compiled.finditer(text, timeout=timeout)))
    return tuple(match.span() for match in matches)


# An agent says the same sentences in many trials, and timing a match costs more than making it.
_remembered_spans = lru_cache(maxsize=8192)(_spans)


def replaced(pattern: re.Pattern[str], text: str, mark: str) -> str:
    return str(_apply(pattern, text, lambda compiled, timeout: compiled.sub(mark, text, timeout=timeout)))


def _apply(pattern: re.Pattern[str], text: str, work: Callable[[Any, float], T]) -> T:
    """`regex` times the whole process. So that other threads change no grade, only this one's time counts."""
    seconds = seconds_allowed(len(text))
    timeout = 1.25 * seconds
    while True:
        started = time.thread_time()
        try:
            return work(_compiled(pattern), timeout)
        except MemoryError:
            raise TooSlow(_named(pattern), "memory") from None
        except TimeoutError:
            if time.thread_time() - started >= seconds:
                raise TooSlow(_named(pattern)) from None
            timeout *= 2


@lru_cache(maxsize=256)
def _compiled(pattern: re.Pattern[str]) -> Any:
    import regex

    comment = "#.*|" if pattern.flags & re.VERBOSE else ""
    tokens = list(re.finditer(comment + _TOKEN, pattern.pattern))
    if _expanded_size(tokens) > limits.MAX_PATTERN_SIZE:
        raise TooSlow(_named(pattern), "size")
    flags = sum(regex.RegexFlag[str(flag.name)] for flag in re.RegexFlag(pattern.flags))
    try:
        return regex.compile("".join(_respelled(token[0]) for token in tokens), flags | regex.VERSION0)
    except (regex.error, RecursionError):
        raise TooSlow(_named(pattern), "complexity") from None


def _respelled(token: str) -> str:
    """One token, spelled so that `regex` reads it as `re` does."""
    if token.startswith("["):
        return "[" + re.sub(rf"{_ESCAPE}|\[", lambda part: _RESPELLED_IN_SET.get(part[0], part[0]), token[1:])
    return _RESPELLED.get(token, token)


def _expanded_size(tokens: list[re.Match[str]]) -> int:
    """`regex` writes `a{3}` out as `aaa`, with no time limit, so a short pattern can fill the memory."""
    size = last_part = 0
    group_starts = []
    for token in tokens:
        if token[0] == "(":
            group_starts.append(size)
        elif token[0] == ")" and group_starts:
            last_part = size - group_starts.pop()
        elif token[0] == "+" or token[1]:
            size += last_part * int(token[1] or 1)
        else:
            size, last_part = size + 1, 1
    return size


def _named(pattern: re.Pattern[str]) -> str:
    return f'The pattern "{clip(pattern.pattern, 80)}"'
