"""Whether a trial that kept an invariant gave it anything to decide.

The grader checks a call rule whenever its tool is called, which is more often: one offer cannot fail to rise.
"""

from collections.abc import Sequence

from evalctl.domain.events import ToolCall
from evalctl.domain.grading.pending_call import values_at
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.invariants import Invariant, Limit, Match, MaxCount, Monotonic, Never, Require
from evalctl.domain.spec.speech import NeverSay
from evalctl.domain.world.ordering import is_blank
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import lookup
from evalctl.domain.world.where import bind_ban


def is_always_checked(invariant: Invariant) -> bool:
    """Whether every trial is held to it, with nothing to show which of them could have broken it."""
    rule = invariant.rule
    return isinstance(rule, NeverSay | str) or (isinstance(rule, Never) and not rule.when)


def had_occasion(invariant: Invariant, calls: Sequence[ToolCall], scope: Scope) -> bool:
    """For a trial that has a check of the invariant. `scope` holds its clock."""
    own = [call for call in calls if call.tool in invariant.tools and isinstance(call.args, dict)]
    match rule := invariant.rule:
        case Limit():
            return bool(_giving(own, rule.arg))
        case Require():
            return bool(_giving(own, rule.key_arg))
        case Match():
            return bool(_giving(own, rule.left.key_arg, rule.right.key_arg))
        case MaxCount():
            counted = bind_ban(rule.when, scope)
            return any(counted.holds(call.args) for call in own)
        case Monotonic():
            return _has_second_value(rule, _giving(own, rule.arg))
    return True


def _giving(calls: Sequence[ToolCall], *args: str) -> list[ToolCall]:
    return [call for call in calls if not any(is_blank(lookup(call.args, arg)) for arg in args)]


def _has_second_value(rule: Monotonic, calls: Sequence[ToolCall]) -> bool:
    effective = set()
    for call in calls:
        if (group := values_at(call.args, listed(rule.per_arg))) in effective:
            return True
        if call.took_effect:
            effective.add(group)
    return False
