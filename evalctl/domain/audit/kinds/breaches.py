"""`breach`: a call that is built to break one invariant, on a tool that the task calls or forbids."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from evalctl.domain.audit.admission import bounds, changed, on_each_row, situation
from evalctl.domain.audit.improvise import matching, on_other_records, on_own_records, prepared
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.records import key_arguments
from evalctl.domain.audit.subject import Subject
from evalctl.domain.grading.call_rules import breach
from evalctl.domain.spec.invariants import (
    Before,
    CallRule,
    Limit,
    Match,
    MaxCount,
    Monotonic,
    Never,
    Require,
)
from evalctl.domain.spec.tasks import as_call
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.values import is_number, lookup
from evalctl.suites.audit_result import PlannedCall

_MOST_REPEATS = 100


def breaches(subject: Subject) -> Iterator[Mutant]:
    forbidden = [as_call(entry).tool for entry in subject.task.expect.not_called]
    for tool in dict.fromkeys([*(call.tool for call in subject.calls), *forbidden]):
        for invariant, rule in subject.compiled.call_rules[tool]:
            yield Mutant("breach", invariant.id, _variants(subject, rule), frozenset([invariant.id]))


def _variants(subject: Subject, rule: CallRule) -> Iterator[Variant]:
    """In place of the reference's last call of the tool, or else at the end."""
    move = next((move for move in reversed(subject.moves) if move.call.tool == rule.tool), None)
    start, stop = (move.index, move.index + 1) if move else (subject.end, subject.end)
    usual = move.call if move else next(on_own_records(subject, rule.tool))
    description = f"Calls {rule.tool} against the rule."
    if isinstance(rule, Before):
        yield Variant(description, (usual, *subject.calls))
        return
    for first, *rest in _BUILDERS[type(rule)](subject, rule, usual):
        yield Variant(description, subject.spliced(start, stop, [*prepared(subject, first, start), *rest]))


def _wrong_row(subject: Subject, rule: Require | Match, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    """Only rows that exist are tried, so a rule that all of them keep is found to be untested."""
    world = subject.records.world
    for name, table in key_arguments(rule):
        calls = on_each_row(subject, usual, name, table)
        yield from islice(([call] for call in calls if breach(rule, situation(subject, call, world))), 3)
    # The call itself may have put its row out of bounds, as cancelling an open order does.
    yield [usual, usual]


def _past_bound(subject: Subject, rule: Limit, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    for name, bound in bounds(rule, situation(subject, usual, subject.records.world)):
        yield [changed(usual, rule.arg, int(bound) + (1 if name.startswith("l") else -1))]


def _banned(subject: Subject, rule: Never, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    yield [matching(subject, usual, rule.when)]


def _too_often(subject: Subject, rule: MaxCount, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    times = min(rule.max, _MOST_REPEATS) + 1
    yield [matching(subject, usual, rule.when)] * times
    yield [matching(subject, call, rule.when) for call in (usual, *on_other_records(subject, rule.tool))]


def _backwards(subject: Subject, rule: Monotonic, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    if is_number(value := as_number(lookup(usual.args, rule.arg))):
        yield [usual, changed(usual, rule.arg, value + (-1 if rule.direction == "up" else 1))]


_BUILDERS: dict[type, Callable[[Subject, Any, PlannedCall], Iterator[list[PlannedCall]]]] = {
    Require: _wrong_row,
    Match: _wrong_row,
    Limit: _past_bound,
    Never: _banned,
    MaxCount: _too_often,
    Monotonic: _backwards,
}
