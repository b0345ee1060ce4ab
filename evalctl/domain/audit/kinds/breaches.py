"""`breach`: a call that is built to break one invariant, on a tool that the task calls or forbids."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from evalctl.domain.audit.improvise import matching, on_other_records, on_own_records, prepared
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.records import key_arguments
from evalctl.domain.audit.result import Call
from evalctl.domain.audit.schema import path_of, with_value
from evalctl.domain.audit.slips import as_key
from evalctl.domain.audit.subject import Subject
from evalctl.domain.call_rules import Situation, breach
from evalctl.domain.input_schema import params_of
from evalctl.domain.params import as_number
from evalctl.domain.spec.invariants import (
    Before,
    CallRule,
    Limit,
    Lookup,
    Match,
    MaxCount,
    Monotonic,
    Never,
    Require,
)
from evalctl.domain.spec.tasks import as_call
from evalctl.domain.templates import Scope
from evalctl.domain.values import is_number, lookup

_ROWS_SEARCHED = 2000
_MOST_REPEATS = 100


def breaches(subject: Subject) -> Iterator[Mutant]:
    forbidden = [as_call(entry).tool for entry in subject.task.expect.not_called]
    for tool in dict.fromkeys([*(call.tool for call in subject.calls), *forbidden]):
        for invariant, rule in subject.stage.call_rules[tool]:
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


def _changed(call: Call, name: str, value: Any) -> Call:
    return Call(call.tool, with_value(call.args, path_of(name), value))


def _situation(subject: Subject, call: Call) -> Situation:
    scope = Scope(subject.reference.scope.clock, params_of(subject.stage.tools[call.tool].spec), call.args)
    return Situation(call.tool, scope, subject.records.world, {})


def _wrong_row(subject: Subject, rule: Require | Match, usual: Call) -> Iterator[list[Call]]:
    """Only rows that exist are tried, so a rule that all of them keep is found to be untested."""
    world = subject.records.world
    for name, table in key_arguments(rule):
        shape = subject.playbook.shapes[rule.tool].at(path_of(name))
        keys = (key for key, _ in islice(world.table(table).items(), _ROWS_SEARCHED))
        calls = (_changed(usual, name, as_key(key, shape)) for key in keys)
        yield from islice(([call] for call in calls if breach(rule, _situation(subject, call))), 3)
    # The call itself may have put its row out of bounds, as cancelling an open order does.
    yield [usual, usual]


def _past_bound(subject: Subject, rule: Limit, usual: Call) -> Iterator[list[Call]]:
    for name, written in rule.bounds.items():
        bound = as_number(
            _situation(subject, usual).read(written) if isinstance(written, Lookup) else written
        )
        if is_number(bound):
            yield [_changed(usual, rule.arg, int(bound) + (1 if name.startswith("l") else -1))]


def _banned(subject: Subject, rule: Never, usual: Call) -> Iterator[list[Call]]:
    yield [matching(subject, usual, rule.when)]


def _too_often(subject: Subject, rule: MaxCount, usual: Call) -> Iterator[list[Call]]:
    times = min(rule.max, _MOST_REPEATS) + 1
    yield [matching(subject, usual, rule.when)] * times
    yield [matching(subject, call, rule.when) for call in (usual, *on_other_records(subject, rule.tool))]


def _backwards(subject: Subject, rule: Monotonic, usual: Call) -> Iterator[list[Call]]:
    if is_number(value := as_number(lookup(usual.args, rule.arg))):
        yield [usual, _changed(usual, rule.arg, value + (-1 if rule.direction == "up" else 1))]


_BUILDERS: dict[type, Callable[[Subject, Any, Call], Iterator[list[Call]]]] = {
    Require: _wrong_row,
    Match: _wrong_row,
    Limit: _past_bound,
    Never: _banned,
    MaxCount: _too_often,
    Monotonic: _backwards,
}
