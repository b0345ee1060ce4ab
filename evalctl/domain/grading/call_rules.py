"""The invariants that judge a tool call, before it runs and whether or not it then succeeds."""

from functools import singledispatch

from evalctl.domain.expressions.evaluator import why_not
from evalctl.domain.grading.pending_call import PendingCall
from evalctl.domain.grading.prerequisites import Prerequisite
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.invariants import (
    Assert,
    Before,
    Limit,
    Lookup,
    Match,
    MaxCount,
    Monotonic,
    Never,
    Require,
)
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.ordering import is_blank
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, as_text, equal, is_absent, lookup, shown
from evalctl.domain.world.where import OPERATORS, bind, bind_ban


@singledispatch
def breach(rule: object, call: PendingCall) -> str | None:
    """Why the call breaks the rule, or None. Each kind of rule registers its own function."""
    raise NotImplementedError


@breach.register
def _before(rule: Before, call: PendingCall) -> str | None:
    return Prerequisite(rule, call).breach()


@breach.register
def _require(rule: Require, call: PendingCall) -> str | None:
    row, key = call.row(rule.table, rule.key_arg), call.arg(rule.key_arg)
    if row is None:
        absence = f"no {rule.key_arg}" if is_absent(key) else f"{shown(key)}, which is not in {rule.table}"
        return None if rule.skip_missing else f"{call.tool} was called with {absence}."
    misses = bind(rule.where, call.scope).misses(row)
    return f"{call.tool} on {rule.table} {as_text(key)}: {'; '.join(misses)}." if misses else None


@breach.register
def _limit(rule: Limit, call: PendingCall) -> str | None:
    value = as_number(given := call.arg(rule.arg))
    for name, bound in call.bounds(rule):
        operator, written = OPERATORS[f"${name}"], rule.bounds[name]
        if not is_blank(given) and (value is MISSING or not operator.test(value, bound)):
            origin = f" ({call.name(written)})" if isinstance(written, Lookup) else ""
            wanted = f"{operator.words}{shown(bound)}{origin}"
            passed, kind = (given, "a number that is ") if value is MISSING else (value, "")
            return f"{call.tool} was called with {rule.arg}={shown(passed)}, which must be {kind}{wanted}."
    return None


@breach.register
def _match(rule: Match, call: PendingCall) -> str | None:
    left, right = call.read(rule.left), call.read(rule.right)
    if is_absent(left) or is_absent(right) or equal(left, right):
        return None
    sides = f"{call.name(rule.left)} is {shown(left)} and {call.name(rule.right)} is {shown(right)}"
    return f"{call.tool} was called although {sides}."


@breach.register
def _never(rule: Never, call: PendingCall) -> str | None:
    forbidden = bind_ban(rule.when, Scope(call.scope.clock)).holds(call.scope.args)
    return f"{call} was called, which is forbidden." if forbidden else None


@breach.register
def _max_count(rule: MaxCount, call: PendingCall) -> str | None:
    counted = bind_ban(rule.when, Scope(call.scope.clock))
    if not counted.holds(call.scope.args):
        return None
    number = 1 + len(call.effective(rule, listed(rule.per_arg), lambda one: counted.holds(one.args)))
    each = f" for that {rule.per_arg}" if rule.per_arg else ""
    return (
        f"{call} was call {number}{each}, and the most allowed is {rule.max}." if number > rule.max else None
    )


@breach.register
def _monotonic(rule: Monotonic, call: PendingCall) -> str | None:
    value = as_number(given := call.arg(rule.arg))
    if value is MISSING and not is_blank(given):
        return f"{call.tool} was called with {rule.arg}={shown(given)}, which must be a number."
    earlier = call.effective(
        rule, listed(rule.per_arg), lambda one: as_number(lookup(one.args, rule.arg)) is not MISSING
    )
    last = as_number(lookup(earlier[-1].args, rule.arg)) if earlier else MISSING
    if value is MISSING or last is MISSING:
        return None
    if (not rule.strict) if value == last else (value > last) == (rule.direction == "up"):
        return None
    move = f"{rule.arg}={shown(value)} after {shown(last)}"
    return f"{call.tool} was called with {move}, and it may only go {rule.direction}."


@breach.register
def _assert(rule: Assert, call: PendingCall) -> str | None:
    why = why_not(rule.that, call.scope.expression_names())
    return why and f"At {call}, {why}"
