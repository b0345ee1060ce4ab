"""One task's reference, as the material that mutants are made from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from evalctl.domain.audit.mutant import Step
from evalctl.domain.audit.playbook import Playbook
from evalctl.domain.audit.records import Records
from evalctl.domain.audit.wrong_values import Slips, slips_of
from evalctl.domain.episode import Episode
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.invariants import Before, NeverDisclose
from evalctl.domain.spec.tasks import as_call
from evalctl.domain.world.values import as_text, leaves
from evalctl.files.document import Keys
from evalctl.suites.audit_result import PlannedCall


class Move(Struct, frozen=True):
    """A call of the reference, with its coerced arguments. `label` is `refund`, then `refund#2`."""

    index: int
    label: str
    call: PlannedCall
    ok: bool
    wrote: bool


class Subject:
    """`end` is where a step can be added: last, or before the call that ends the conversation."""

    def __init__(self, reference: Episode, playbook: Playbook) -> None:
        self.reference, self.playbook = reference, playbook
        self.compiled, self.task = reference.compiled, reference.task
        self.records = Records(reference)
        self.moves = list(_moves(reference, _idle_tools(reference, playbook)))
        self.calls = tuple(move.call for move in self.moves)
        self.writes = [move for move in self.moves if move.wrote]
        self.end = len(self.calls) - reference.ended

    def spliced(self, start: int, stop: int, steps: Sequence[Step]) -> tuple[Step, ...]:
        return (*self.calls[:start], *steps, *self.calls[stop:])

    def slips(self, tool: str, keys: Keys, value: Any) -> Slips | None:
        return slips_of(self.records, tool, self.playbook.shapes[tool].at(keys), keys, value)

    def targets(self, call: PlannedCall) -> dict[Keys, str]:
        """The arguments that name records."""
        found = leaves(call.args)
        return {
            keys: as_text(value) for keys, value in found if self.records.table_of(call.tool, keys, value)
        }

    def revisits(self, call: PlannedCall) -> bool:
        """Whether another write of the reference uses this tool on the same records."""
        others = (move.call for move in self.writes if move.call is not call and move.call.tool == call.tool)
        return any(self.targets(other) == self.targets(call) for other in others)


def _idle_tools(reference: Episode, playbook: Playbook) -> set[str]:
    """Python tools that only read, and that nothing takes note of. Mutants save time by not calling them."""
    task, compiled = reference.task, reference.compiled
    noted = {as_call(entry).tool for entry in task.expect.called + task.expect.not_called}
    noted |= {fault.tool for fault in task.faults} | {event.after.tool for event in task.events}
    for rule in (invariant.rule for invariant in compiled.spec.invariants):
        if isinstance(rule, NeverDisclose):
            return set()
        noted |= {rule.tool, *(listed(rule.first) if isinstance(rule, Before) else ())}
    coded = {tool.name for tool in compiled.spec.tools if tool.python and not tool.ends_conversation}
    return coded - noted - set(playbook.writers)


def _moves(reference: Episode, idle: set[str]) -> Iterator[Move]:
    seen = Counter[str]()
    attempts = (attempt for tool, made in reference.attempts.items() if tool not in idle for attempt in made)
    for index, attempt in enumerate(sorted(attempts, key=lambda each: each.event)):
        seen[attempt.tool] += 1
        label = attempt.tool if seen[attempt.tool] == 1 else f"{attempt.tool}#{seen[attempt.tool]}"
        yield Move(index, label, PlannedCall(attempt.tool, attempt.args or {}), attempt.ok, attempt.wrote)
