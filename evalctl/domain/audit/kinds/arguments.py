"""`retarget`, `number` and `value`: one argument of a write is wrong."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from evalctl.domain.audit.admission import elsewhere
from evalctl.domain.audit.improvise import prepared
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.schema import dotted, with_value
from evalctl.domain.audit.subject import Move, Subject
from evalctl.domain.audit.wrong_values import Slips
from evalctl.domain.world.values import leaves, lookup, shown
from evalctl.files.document import Keys
from evalctl.suites.audit_result import PlannedCall


def wrong_arguments(subject: Subject) -> Iterator[Mutant]:
    for move in subject.writes:
        for keys, value in leaves(move.call.args):
            if (slips := subject.slips(move.call.tool, keys, value)) is not None:
                name = f"{move.label}.{dotted(keys)}"
                yield Mutant(slips.kind, name, _variants(subject, move, keys, value, slips))


def _variants(subject: Subject, move: Move, keys: Keys, right: Any, slips: Slips) -> Iterator[Variant]:
    tool, args = move.call.tool, move.call.args
    values = slips.values
    if slips.kind == "retarget" and (table := subject.records.table_of(tool, keys, right)) is not None:
        # The likeliest mix-ups may all be refused, or break a rule, where another row would not.
        others = islice(elsewhere(subject, move.call, dotted(keys), table), 1)
        found = [lookup(other.args, dotted(keys)) for other in others]
        values = [*values, *(key for key in found if key not in values)]
    edits = [(wrong, with_value(args, keys, wrong)) for wrong in values]
    if slips.kind == "retarget" and len(keys) == 1:
        # An agent that has the wrong order in hand also passes that order's owner.
        edits += [(wrong, subject.records.refitted(args, {str(keys[0]): wrong})) for wrong in values]
    for wrong, edited in edits:
        call = PlannedCall(tool, edited)
        steps = subject.spliced(move.index, move.index + 1, prepared(subject, call, move.index))
        description = f"Calls {tool} with {dotted(keys)}={shown(wrong)}, and not {shown(right)}."
        yield Variant(description, steps, call, may_fit=True)
