"""The nearest valid name to a mistyped one."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError

MAX_VALID_VALUES = 50

# Any word on one side of a pair is the opposite of any on the other.
_OPPOSITES = (
    ("includ contain", "exclud omit"),
    ("min least lower low", "max most upper high"),
    ("gt ge greater above over", "lt le less below under"),
    ("before pre", "after post"),
    ("first", "then last"),
    ("start begin", "end stop"),
    ("from since", "to until"),
    ("eq", "ne neq"),
    ("in", "nin out"),
    ("allow accept permit requir", "deny forbid reject block"),
    ("always", "never"),
    ("enabl", "disabl"),
    ("asc up inc", "desc down dec"),
    ("left", "right"),
    ("pass", "fail"),
    ("true", "false"),
    ("with", "without"),
)
_NEGATIONS = ("not", "non", "no", "never", "dont", "un", "dis")


def nearest(given: str, valid: Iterable[str]) -> str | None:
    """The valid name that `given` most resembles, if any is close. Case and leading dashes don't count.

    It is never a name that says the opposite, which a user would accept and so turn a check around.
    """
    from difflib import get_close_matches

    names = {name.lower().lstrip("-"): name for name in valid}
    typed = given[:200].lower().lstrip("-")
    close = get_close_matches(typed, names, n=5, cutoff=0.65)
    return next((names[name] for name in close if not _means_opposite(typed, name)), None)


def _means_opposite(typed: str, name: str) -> bool:
    """Whether what was typed is more like an opposite of the name than like the name."""
    from difflib import SequenceMatcher

    def likeness(other: str) -> float:
        return SequenceMatcher(None, _bare(other), _bare(typed)).ratio()

    return max(map(likeness, _opposites(name, typed)), default=0) > likeness(name)


def _bare(name: str) -> str:
    """Without separators, and with one word for every negation that stands as a word."""
    return re.sub("[-_]", "", re.sub(f"(?<![a-z])({'|'.join(_NEGATIONS)})[-_]", "not", name))


def _opposites(name: str, typed: str) -> Iterator[str]:
    """The name with a word turned around, without its negation, or with a negation that was typed."""
    typed_negations = re.findall(f"(?<![a-z])(?:{'|'.join(_NEGATIONS)})[-_]?", typed)
    for start in (word.start() for word in re.finditer("[a-z]+", name)):
        head, rest = name[:start], name[start:]
        yield from (head + rest.removeprefix(word) for word in _NEGATIONS if rest.startswith(word))
        yield from (head + word + rest for word in typed_negations)
        for pair in _OPPOSITES:
            for words, others in (pair, pair[::-1]):
                for word in filter(rest.startswith, words.split()):
                    yield from (head + other + rest.removeprefix(word) for other in others.split())


def suggestion(given: str, valid: Iterable[str]) -> str:
    """The end of a message about a bad name: the nearest one, or else the valid ones when they are few."""
    names = list(valid)
    if close := nearest(given, names):
        return f' Did you mean "{close}"?'
    return f" Use one of: {', '.join(names)}." if 0 < len(names) <= 20 else ""


def unknown(
    code: Code, message: str, given: str, valid: Iterable[str], hint: str = "", **details: Any
) -> EvalctlError:
    """The error for a name outside its vocabulary. The command line adds `corrected_command` to it."""
    names = sorted(set(valid))
    close = nearest(given, names)
    shown = names[:MAX_VALID_VALUES]
    if close is not None and close not in shown:
        shown[-1] = close
    return EvalctlError(
        code,
        message,
        hint or suggestion(given, names).strip() or "See valid_values.",
        given=given,
        valid_values=tuple(shown),
        valid_values_total=len(names) if len(names) > len(shown) else None,
        did_you_mean=close,
        **details,
    )
