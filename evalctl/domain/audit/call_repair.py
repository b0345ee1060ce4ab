"""Mending a made-up call, so that no check of its tool and no unrelated rule hides the hole it probes."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.schema import path_of, with_value
from evalctl.domain.audit.wrong_values import as_key
from evalctl.domain.grading.call_rules import PendingCall, breach
from evalctl.domain.spec.invariants import Limit, Lookup, Match, Never, Require
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.tools.ops import meets
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.tables import TrialWorld
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import is_number
from evalctl.suites.audit_result import PlannedCall

_ROWS_SEARCHED = 2000


def pending_call(audited: AuditedTask, call: PlannedCall, world: TrialWorld) -> PendingCall:
    scope = Scope(audited.reference.scope.clock, params_of(audited.compiled.tools[call.tool].spec), call.args)
    return PendingCall(call.tool, scope, world, {})


def changed(call: PlannedCall, name: str, value: Any) -> PlannedCall:
    return PlannedCall(call.tool, with_value(call.args, path_of(name), value))


def on_each_row(audited: AuditedTask, call: PlannedCall, name: str, table: str) -> Iterator[PlannedCall]:
    schema = audited.usage.schemas[call.tool].at(path_of(name))
    for key, _ in islice(audited.records.world.table(table).items(), _ROWS_SEARCHED):
        yield changed(call, name, as_key(key, schema))


def bounds(rule: Limit, call: PendingCall) -> Iterator[tuple[str, float]]:
    """Each operator of the rule, with its bound for this call."""
    for name, written in rule.bounds.items():
        if is_number(bound := as_number(call.read(written) if isinstance(written, Lookup) else written)):
            yield name, bound


def repaired(audited: AuditedTask, call: PlannedCall, kept: Collection[str] = ()) -> PlannedCall:
    """For a call that follows the reference. The arguments that are not `kept` change, one at a time."""
    world = audited.reference.world
    left = _objections(audited, call, world)
    for name in (name for name in call.args if name not in kept):
        for other in _alternatives(audited, call, name) if left else ():
            if (fewer := _objections(audited, other, world)) < left:
                call, left = other, fewer
            if not left:
                break
    return call


def elsewhere(audited: AuditedTask, call: PlannedCall, name: str, table: str) -> Iterator[PlannedCall]:
    """A call of the reference, aimed at each other row that nothing stands against."""
    others = (other for other in on_each_row(audited, call, name, table) if other != call)
    return (other for other in others if not _objections(audited, other, audited.records.world))


def _objections(audited: AuditedTask, call: PlannedCall, world: TrialWorld) -> int:
    """How many checks and rules stand against a call, of those that do not depend on earlier calls."""
    now = pending_call(audited, call, world)
    checks = audited.compiled.tools[call.tool].spec.checks
    rules = (rule for _, rule in audited.compiled.call_rules[call.tool])
    return sum(not meets(check, world.table(check.table), now.scope) for check in checks) + sum(
        isinstance(rule, Require | Match | Limit | Never) and breach(rule, now) is not None for rule in rules
    )


def _alternatives(audited: AuditedTask, call: PlannedCall, name: str) -> Iterator[PlannedCall]:
    value = call.args[name]
    if (table := audited.records.table_of(call.tool, (name,), value)) is not None:
        yield from on_each_row(audited, call, name, table)
        return
    for _, rule in audited.compiled.call_rules[call.tool]:
        if isinstance(rule, Limit) and rule.arg == name:
            for _, bound in bounds(rule, pending_call(audited, call, audited.reference.world)):
                yield from (changed(call, name, near) for near in (bound, bound + 1, bound - 1))
    if (mistakes := audited.wrong_values(call.tool, (name,), value)) is not None:
        yield from (changed(call, name, other) for other in mistakes.values)
