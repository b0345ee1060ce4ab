"""The nearest valid name to a mistyped one."""

from collections.abc import Iterable
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError

MAX_VALID_VALUES = 50


def nearest(given: str, valid: Iterable[str]) -> str | None:
    """The valid name that `given` most resembles, if any is close. Case and leading dashes don't count."""
    from difflib import get_close_matches

    names = {name.lower().lstrip("-"): name for name in valid}
    close = get_close_matches(given[:200].lower().lstrip("-"), names, n=1, cutoff=0.65)
    return names[close[0]] if close else None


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
