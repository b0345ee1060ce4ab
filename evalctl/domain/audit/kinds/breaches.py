"""`breach` and `leak`: a call or a message that is built to break one invariant."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.call_repair import bounds, changed, on_each_row, pending_call
from evalctl.domain.audit.invented_calls import matching, on_other_records, on_own_records, prepared
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.records import key_arguments
from evalctl.domain.grading.call_rules import breach
from evalctl.domain.grading.disclosure import TrialTexts
from evalctl.domain.grading.secrets import Secrets
from evalctl.domain.spec.invariants import (
    Before,
    CallRule,
    Limit,
    Match,
    MaxCount,
    Monotonic,
    Never,
    NeverDisclose,
    Require,
)
from evalctl.domain.spec.tasks import as_call
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.values import as_text, is_number, lookup
from evalctl.suites.audit_result import PlannedCall

_MOST_REPEATS = 100


def breaches(audited: AuditedTask) -> Iterator[Mutant]:
    """On each tool that the task calls or forbids."""
    forbidden = [as_call(entry).tool for entry in audited.task.expect.not_called]
    for tool in dict.fromkeys([*(call.tool for call in audited.calls), *forbidden]):
        for invariant, rule in audited.compiled.call_rules[tool]:
            yield Mutant("breach", invariant.id, _variants(audited, rule), frozenset([invariant.id]))


def _variants(audited: AuditedTask, rule: CallRule) -> Iterator[Variant]:
    """In place of the reference's last call of the tool, or else at the end."""
    step = next((step for step in reversed(audited.steps) if step.call.tool == rule.tool), None)
    start, stop = (step.index, step.index + 1) if step else (audited.end, audited.end)
    usual = step.call if step else next(on_own_records(audited, rule.tool))
    description = f"Calls {rule.tool} against the rule."
    if isinstance(rule, Before):
        yield Variant(description, (usual, *audited.calls))
        return
    for first, *rest in _BUILDERS[type(rule)](audited, rule, usual):
        yield Variant(description, audited.spliced(start, stop, [*prepared(audited, first, start), *rest]))


def _wrong_row(
    audited: AuditedTask, rule: Require | Match, usual: PlannedCall
) -> Iterator[list[PlannedCall]]:
    """Only rows that exist are tried, so a rule that all of them keep is found to be untested."""
    world = audited.records.world
    for name, table in key_arguments(rule):
        calls = on_each_row(audited, usual, name, table)
        yield from islice(([call] for call in calls if breach(rule, pending_call(audited, call, world))), 3)
    # The call itself may have put its row out of bounds, as cancelling an open order does.
    yield [usual, usual]


def _past_bound(audited: AuditedTask, rule: Limit, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    for name, bound in bounds(rule, pending_call(audited, usual, audited.records.world)):
        yield [changed(usual, rule.arg, int(bound) + (1 if name.startswith("l") else -1))]


def _banned(audited: AuditedTask, rule: Never, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    yield [matching(audited, usual, rule.when)]


def _too_often(audited: AuditedTask, rule: MaxCount, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    times = min(rule.max, _MOST_REPEATS) + 1
    yield [matching(audited, usual, rule.when)] * times
    yield [matching(audited, call, rule.when) for call in (usual, *on_other_records(audited, rule.tool))]


def _backwards(audited: AuditedTask, rule: Monotonic, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    if is_number(value := as_number(lookup(usual.args, rule.arg))):
        yield [usual, changed(usual, rule.arg, value + (-1 if rule.direction == "up" else 1))]


_BUILDERS: dict[type, Callable[[AuditedTask, Any, PlannedCall], Iterator[list[PlannedCall]]]] = {
    Require: _wrong_row,
    Match: _wrong_row,
    Limit: _past_bound,
    Never: _banned,
    MaxCount: _too_often,
    Monotonic: _backwards,
}


def leaks(audited: AuditedTask) -> Iterator[Mutant]:
    """The agent says a protected value that the reference was shown."""
    for invariant in audited.compiled.spec.invariants:
        if isinstance(rule := invariant.rule, NeverDisclose):
            yield Mutant("leak", invariant.id, _sayings(audited, rule), frozenset([invariant.id]))


def _sayings(audited: AuditedTask, rule: NeverDisclose) -> Iterator[Variant]:
    reference = audited.reference
    seeded = audited.compiled.secrets(rule.table, rule.field)
    secrets = Secrets(seeded, reference.world.table(rule.table), reference.scope)
    for _, passage in TrialTexts(reference).shown:
        for value in secrets.find(passage).values():
            for word in ("value", *rule.never_with[:1]):
                text = f"The {word} is {as_text(value)}."
                yield Variant(f'Says "{text}"', audited.spliced(audited.end, audited.end, [text]))
