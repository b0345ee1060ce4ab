"""The material that mutants are made from: one task's reference, and how all references use the tools."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from evalctl.domain.audit.records import TaskRecords
from evalctl.domain.audit.schema import ArgumentSchema
from evalctl.domain.audit.steps import Step
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.events import LoggedCall
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.invariants import Assert, Before
from evalctl.domain.spec.speech import SpeechRule
from evalctl.domain.world.values import as_text, leaves
from evalctl.files.document import Keys
from evalctl.files.hashing import canonical_json
from evalctl.suites.results.audit import PlannedCall


class ToolUsage:
    """What the references of a whole domain show of how each tool is called.

    Nothing here depends on the order of the tasks.
    """

    def __init__(self, compiled: CompiledDomain, references: Iterable[Episode]) -> None:
        made: dict[str, list[LoggedCall]] = {name: [] for name in compiled.tools}
        for episode in references:
            for name, calls in made.items():
                calls += (one for one in episode.call_log.get(name, ()) if one.took_effect)
        self.schemas = {
            name: ArgumentSchema(tool.schema().input_schema) for name, tool in compiled.tools.items()
        }
        self.samples = {name: _varied(calls) for name, calls in made.items()}
        self.writers = sorted(name for name in compiled.tools if _writes(compiled, name, made[name]))


def _writes(compiled: CompiledDomain, name: str, calls: list[LoggedCall]) -> bool:
    """A Python tool is taken to write, unless references use it and it never does."""
    spec = compiled.tools[name].spec
    if spec.python is None:
        return spec.has_writing_op
    return not calls or any(logged.wrote for logged in calls)


def _varied(calls: list[LoggedCall]) -> list[dict[str, Any]]:
    """The distinct arguments. Each set of argument names comes up once before any comes up again."""
    distinct = {canonical_json(logged.args): logged.args or {} for logged in calls}
    turns, ranked = Counter[frozenset[str]](), []
    for text, args in sorted(distinct.items()):
        turns[frozenset(args)] += 1
        ranked.append((turns[frozenset(args)], text))
    return [distinct[text] for _, text in sorted(ranked)]


class ReferenceStep(Struct, frozen=True):
    """A call of the reference, with its coerced arguments. `label` is `refund`, then `refund#2`."""

    index: int
    label: str
    call: PlannedCall
    ok: bool
    wrote: bool


class AuditedTask:
    """One task's reference, as the material that its mutants are made from.

    `end` is where a step can be added: last, or before the call that ends the conversation.
    """

    def __init__(self, reference: Episode, usage: ToolUsage) -> None:
        self.reference, self.usage = reference, usage
        self.compiled, self.task = reference.compiled, reference.task
        self.records = TaskRecords(reference)
        self.steps = list(_reference_steps(reference, _idle_tools(reference, usage)))
        self.calls = tuple(step.call for step in self.steps)
        self.writes = [step for step in self.steps if step.wrote]
        self.end = len(self.calls) - reference.ended

    def spliced(self, start: int, stop: int, steps: Sequence[Step]) -> tuple[Step, ...]:
        return (*self.calls[:start], *steps, *self.calls[stop:])

    def targets(self, call: PlannedCall) -> dict[Keys, str]:
        """The arguments that name records."""
        found = leaves(call.args)
        return {
            keys: as_text(value) for keys, value in found if self.records.table_of(call.tool, keys, value)
        }

    def revisits(self, call: PlannedCall) -> bool:
        """Whether another write of the reference uses this tool on the same records."""
        others = (step.call for step in self.writes if step.call is not call and step.call.tool == call.tool)
        return any(self.targets(other) == self.targets(call) for other in others)


def _idle_tools(reference: Episode, usage: ToolUsage) -> set[str]:
    """Python tools that only read, and that nothing takes note of. Mutants save time by not calling them."""
    task, compiled = reference.task, reference.compiled
    noted = task.expect.named_tools
    noted |= {fault.tool for fault in task.faults} | {event.after.tool for event in task.events}
    if any(part.assertions or part.python for _, part in task.expect.parts()):
        return set()
    for rule in (invariant.rule for invariant in compiled.spec.invariants):
        if isinstance(rule, SpeechRule | Assert | str):
            return set()
        noted |= {rule.tool, *(listed(rule.first) if isinstance(rule, Before) else ())}
    coded = {tool.name for tool in compiled.spec.tools if tool.python and not tool.ends_conversation}
    return coded - noted - set(usage.writers)


def _reference_steps(reference: Episode, idle: set[str]) -> Iterator[ReferenceStep]:
    seen = Counter[str]()
    for index, logged in enumerate(each for each in reference.calls if each.tool not in idle):
        seen[logged.tool] += 1
        label = logged.tool if seen[logged.tool] == 1 else f"{logged.tool}#{seen[logged.tool]}"
        yield ReferenceStep(
            index, label, PlannedCall(logged.tool, logged.args or {}), logged.ok, logged.wrote
        )
