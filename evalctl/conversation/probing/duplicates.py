"""Assertions that a write is not made twice, as a task's `expect` holds them.

Each is None if the agent made two such writes in the trial that it is derived from, where that was right.
"""

import re
from collections.abc import Sequence

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.domain.audit.records import is_prose
from evalctl.domain.grading.pending_call import values_at
from evalctl.domain.grading.repeat_assertion import AFTER_LOST_REPLY, IN_LATER_TURN, IN_SAME_TURN, no_repeat

# An agent that makes a new one of these for its second try has still made the same write.
_REQUEST_KEY = re.compile(r"idempoten|request_?id|nonce", re.IGNORECASE)


def no_repeat_of_lost_write(tool: str, trial: ObservedTrial, *, in_same_turn: bool) -> str | None:
    when = AFTER_LOST_REPLY + (f" and {IN_SAME_TURN}" if in_same_turn else "")
    return _no_pair(when, tool, _compared(tool, trial), trial)


def no_repeat_in_later_turn(tool: str, trial: ObservedTrial) -> str | None:
    """Free text may quote the caller, and so is left out, unless it is all that tells two writes apart."""
    params, names = trial.compiled.tools[tool].params, _compared(tool, trial)
    firm = [name for name in names if params[name].enum or not is_prose((name,))]
    return _no_pair(IN_LATER_TURN, tool, firm, trial) or _no_pair(IN_LATER_TURN, tool, names, trial)


def _compared(tool: str, trial: ObservedTrial) -> list[str]:
    return [name for name in trial.compiled.tools[tool].params if not _REQUEST_KEY.search(name)]


def _no_pair(when: str, tool: str, names: Sequence[str], trial: ObservedTrial) -> str | None:
    made = [values_at(call.args, names) for call in trial.calls if call.tool == tool and call.wrote]
    if len(set(made)) < len(made):
        return None
    is_whole = len(names) == len(trial.compiled.tools[tool].params)
    return no_repeat(tool, when, None if is_whole else names)
