"""The invariants that judge a tool call, before it runs and whether or not it then succeeds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import singledispatch
from typing import Any

from msgspec import Struct

from evalctl.domain.events import LoggedCall, spell_call
from evalctl.domain.expressions.evaluator import why_not
from evalctl.domain.spec.fields import Row, listed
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
from evalctl.domain.world.tables import TrialWorld
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, as_text, equal, is_absent, is_number, lookup, shown
from evalctl.domain.world.where import OPERATORS, bind


class PendingCall(Struct, frozen=True):
    """A call that is about to run, with the world as it is and the earlier attempts by tool."""

    tool: str
    scope: Scope
    world: TrialWorld
    earlier: Mapping[str, Sequence[LoggedCall]]

    def arg(self, name: str) -> Any:
        return lookup(self.scope.args, name)

    def row(self, table: str, key_arg: str) -> Row | None:
        key = self.arg(key_arg)
        return None if is_absent(key) else self.world.table(table).get(as_text(key))

    def read(self, place: Lookup) -> Any:
        return lookup(self.row(place.table, place.key_arg), place.field)

    def bounds(self, rule: Limit) -> Iterator[tuple[str, float]]:
        """Each operator of the rule whose bound, for this call, is a number, with that number."""
        for name, written in rule.bounds.items():
            if is_number(bound := as_number(self.read(written) if isinstance(written, Lookup) else written)):
                yield name, bound

    def name(self, place: Lookup) -> str:
        return f"{place.field} of {place.table} {as_text(self.arg(place.key_arg))}"

    def shares(self, logged: LoggedCall, names: Sequence[str]) -> bool:
        return all(equal(lookup(logged.args, name), self.arg(name)) for name in names)

    def effective(self, per_arg: str | None) -> list[LoggedCall]:
        """The earlier calls of this tool that took effect, with the same value of `per_arg`."""
        calls = self.earlier.get(self.tool, ())
        return [one for one in calls if one.took_effect and self.shares(one, listed(per_arg))]

    def __str__(self) -> str:
        return spell_call(self.tool, self.scope.args)


@singledispatch
def breach(rule: object, call: PendingCall) -> str | None:
    """Why the call breaks the rule, or None. Each kind of rule registers its own function."""
    raise NotImplementedError


@breach.register
def _before(rule: Before, call: PendingCall) -> str | None:
    firsts, names = listed(rule.first), listed(rule.same)
    if any(one.ok and call.shares(one, names) for first in firsts for one in call.earlier.get(first, ())):
        return None
    sharing = f" with the same {' and '.join(names)}" if names else ""
    return f"{call} was called before any successful {' or '.join(firsts)}{sharing}."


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
    value = as_number(call.arg(rule.arg))
    for name, bound in call.bounds(rule):
        operator, written = OPERATORS[f"${name}"], rule.bounds[name]
        if value is not MISSING and not operator.test(value, bound):
            origin = f" ({call.name(written)})" if isinstance(written, Lookup) else ""
            wanted = f"{operator.words}{shown(bound)}{origin}"
            return f"{call.tool} was called with {rule.arg}={shown(value)}, which must be {wanted}."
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
    forbidden = bind(rule.when, Scope(call.scope.clock)).holds(call.scope.args)
    return f"{call} was called, which is forbidden." if forbidden else None


@breach.register
def _max_count(rule: MaxCount, call: PendingCall) -> str | None:
    counted = bind(rule.when, Scope(call.scope.clock))
    if not counted.holds(call.scope.args):
        return None
    number = 1 + sum(counted.holds(one.args) for one in call.effective(rule.per_arg))
    each = f" for that {rule.per_arg}" if rule.per_arg else ""
    return (
        f"{call} was call {number}{each}, and the most allowed is {rule.max}." if number > rule.max else None
    )


@breach.register
def _monotonic(rule: Monotonic, call: PendingCall) -> str | None:
    value = as_number(call.arg(rule.arg))
    earlier = (as_number(lookup(one.args, rule.arg)) for one in reversed(call.effective(rule.per_arg)))
    last = next((number for number in earlier if number is not MISSING), MISSING)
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
