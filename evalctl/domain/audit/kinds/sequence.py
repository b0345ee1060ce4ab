"""`skip`, `repeat`, `unprepared` and `postpone`: a call of the reference is left out, repeated or late."""

from collections.abc import Iterator

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.grading.call_log import spell_call
from evalctl.suites.audit_result import PlannedCall


def skipped_prerequisites(audited: AuditedTask) -> Iterator[Mutant]:
    """Leaving out a write is a `skip`."""
    for tool, rules in _prerequisites(audited).items():
        if all(step.call.tool != tool for step in audited.writes):
            steps = tuple(call for call in audited.calls if call.tool != tool)
            yield Mutant("unprepared", tool, [Variant(f"Never calls {tool}.", steps)], rules)


def postponed_prerequisites(audited: AuditedTask) -> Iterator[Mutant]:
    for tool, rules in _prerequisites(audited).items():
        late = sorted(audited.calls[: audited.end], key=lambda call: call.tool == tool)
        steps = audited.spliced(0, audited.end, late)
        yield Mutant("postpone", tool, [Variant(f"Calls {tool} last.", steps)], rules)


def _prerequisites(audited: AuditedTask) -> dict[str, frozenset[str]]:
    """Each tool that the reference calls, with the rules on the other tools that it calls later."""
    found: dict[str, frozenset[str]] = {}
    for step in audited.steps:
        later = {call.tool for call in audited.calls[step.index :]} - {step.call.tool}
        if rules := frozenset(rule.id for tool in later for rule, _ in audited.compiled.call_rules[tool]):
            found.setdefault(step.call.tool, rules)
    return found


def skipped_writes(audited: AuditedTask) -> Iterator[Mutant]:
    for step in audited.writes:
        call, steps = step.call, audited.spliced(step.index, step.index + 1, [])
        description = f"Never calls {spell_call(call.tool, call.args)}."
        variant = Variant(description, steps, omitted=call, may_fit=audited.revisits(call))
        yield Mutant("skip", step.label, [variant])


def repeated_writes(audited: AuditedTask) -> Iterator[Mutant]:
    for step in audited.writes:
        again = PlannedCall(step.call.tool, step.call.args)
        steps = audited.spliced(step.index + 1, step.index + 1, [again])
        description = f"Calls {spell_call(again.tool, again.args)} twice."
        yield Mutant("repeat", step.label, [Variant(description, steps, again)])
