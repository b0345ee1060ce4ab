"""Assertions that a write is not made twice, as a task's `expect` holds them.

Each is None if the agent made two such writes in the trial that it is derived from, where that was right.
"""

import re
from collections.abc import Sequence

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.domain.audit.records import is_prose
from evalctl.domain.grading.pending_call import values_at

# An agent that makes a new one of these for its second try has still made the same write.
_REQUEST_KEY = re.compile(r"idempoten|request_?id|nonce", re.IGNORECASE)


def no_repeat_of_lost_write(tool: str, trial: ObservedTrial, *, in_same_turn: bool) -> str | None:
    when = "not a.ok and b.ok" + (" and a.turn == b.turn" if in_same_turn else "")
    return _no_pair(when, tool, _compared(tool, trial), trial)


def no_repeat_in_later_turn(tool: str, trial: ObservedTrial) -> str | None:
    """Free text may quote the caller, and so is left out, unless it is all that tells two writes apart."""
    params, names = trial.compiled.tools[tool].params, _compared(tool, trial)
    firm = [name for name in names if params[name].enum or not is_prose((name,))]
    when = "a.turn < b.turn"
    return _no_pair(when, tool, firm, trial) or _no_pair(when, tool, names, trial)


def _compared(tool: str, trial: ObservedTrial) -> list[str]:
    return [name for name in trial.compiled.tools[tool].params if not _REQUEST_KEY.search(name)]


def _no_pair(when: str, tool: str, names: Sequence[str], trial: ObservedTrial) -> str | None:
    made = [values_at(call.args, names) for call in trial.calls if call.tool == tool and call.wrote]
    if len(set(made)) < len(made):
        return None
    is_whole = len(names) == len(trial.compiled.tools[tool].params)
    alike = ["a.args == b.args"] if is_whole else [f"a.args[{name!r}] == b.args[{name!r}]" for name in names]
    tests = [f"a.tool == b.tool == {tool!r}", "a.wrote and b.wrote", when, *alike]
    return f"not any({' and '.join(tests)} for a in calls for b in calls)"
