"""`skip` and `repeat`: a write is made once too seldom, or once too often."""

from collections.abc import Iterator

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.grading.call_log import spell_call
from evalctl.suites.audit_result import PlannedCall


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
