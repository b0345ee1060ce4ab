"""`skip` and `repeat`: a write is made once too seldom, or once too often."""

from collections.abc import Iterator

from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.subject import Subject
from evalctl.domain.grading.call_log import spell_call
from evalctl.suites.audit_result import PlannedCall


def skipped_writes(subject: Subject) -> Iterator[Mutant]:
    for move in subject.writes:
        call, steps = move.call, subject.spliced(move.index, move.index + 1, [])
        description = f"Never calls {spell_call(call.tool, call.args)}."
        variant = Variant(description, steps, omitted=call, may_fit=subject.revisits(call))
        yield Mutant("skip", move.label, [variant])


def repeated_writes(subject: Subject) -> Iterator[Mutant]:
    for move in subject.writes:
        again = PlannedCall(move.call.tool, move.call.args)
        steps = subject.spliced(move.index + 1, move.index + 1, [again])
        description = f"Calls {spell_call(again.tool, again.args)} twice."
        yield Mutant("repeat", move.label, [Variant(description, steps, again)])
