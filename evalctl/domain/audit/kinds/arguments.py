"""`retarget`, `number` and `value`: one argument of a write is wrong."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from evalctl.domain.audit.audited_task import AuditedTask, ReferenceStep
from evalctl.domain.audit.call_repair import elsewhere
from evalctl.domain.audit.invented_calls import prepared
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.schema import dotted, with_value
from evalctl.domain.audit.wrong_values import WrongValues
from evalctl.domain.world.values import leaves, lookup, shown
from evalctl.files.document import Keys
from evalctl.suites.audit_result import PlannedCall


def wrong_arguments(audited: AuditedTask) -> Iterator[Mutant]:
    for step in audited.writes:
        for keys, value in leaves(step.call.args):
            if (mistakes := audited.wrong_values(step.call.tool, keys, value)) is not None:
                name = f"{step.label}.{dotted(keys)}"
                yield Mutant(mistakes.kind, name, _variants(audited, step, keys, value, mistakes))


def _variants(
    audited: AuditedTask, step: ReferenceStep, keys: Keys, right: Any, mistakes: WrongValues
) -> Iterator[Variant]:
    tool, args = step.call.tool, step.call.args
    values = mistakes.values
    if mistakes.kind == "retarget" and (table := audited.records.table_of(tool, keys, right)) is not None:
        # The likeliest mix-ups may all be refused, or break a rule, where another row would not.
        others = islice(elsewhere(audited, step.call, dotted(keys), table), 1)
        found = [lookup(other.args, dotted(keys)) for other in others]
        values = [*values, *(key for key in found if key not in values)]
    edits = [(wrong, with_value(args, keys, wrong)) for wrong in values]
    if mistakes.kind == "retarget" and len(keys) == 1:
        # An agent that has the wrong order in hand also passes that order's owner.
        edits += [(wrong, audited.records.refitted(args, {str(keys[0]): wrong})) for wrong in values]
    for wrong, edited in edits:
        call = PlannedCall(tool, edited)
        steps = audited.spliced(step.index, step.index + 1, prepared(audited, call, step.index))
        description = f"Calls {tool} with {dotted(keys)}={shown(wrong)}, and not {shown(right)}."
        yield Variant(description, steps, call, may_fit=True)
