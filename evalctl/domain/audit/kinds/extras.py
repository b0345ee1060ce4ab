"""`forbidden` and `stray`: the reference is followed, and one more call is made."""

from collections.abc import Iterable, Iterator
from itertools import islice

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.call_repair import repaired
from evalctl.domain.audit.invented_calls import matching, on_other_records, on_own_records, prepared
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.grading.call_log import spell_call
from evalctl.domain.spec.tasks import CallExpect, as_call
from evalctl.files.hashing import short_hash
from evalctl.suites.audit_result import PlannedCall

# Leaves room among a stray's variants for those on other records.
_OWN_STRAYS = 8


def forbidden_calls(audited: AuditedTask) -> Iterator[Mutant]:
    """What `not_called` lists, and in a task that changes nothing, any write to its own records."""
    entries = [as_call(entry) for entry in audited.task.expect.not_called]
    entries += [] if audited.writes else map(CallExpect, audited.usage.writers)
    named = {f"{e.tool}@{short_hash(e.args)[:6]}" if e.args else e.tool: e for e in entries}
    for name, entry in named.items():
        yield Mutant("forbidden", name, _added(audited, _fitting(audited, entry)))


def _fitting(audited: AuditedTask, entry: CallExpect) -> Iterator[PlannedCall]:
    return (matching(audited, call, entry.args) for call in _own(audited, entry.tool))


def stray_writes(audited: AuditedTask) -> Iterator[Mutant]:
    banned = {entry.tool for entry in map(as_call, audited.task.expect.not_called) if not entry.args}
    for tool in audited.usage.writers:
        ends_twice = audited.reference.ended and audited.compiled.tools[tool].spec.ends_conversation
        if tool not in banned and not ends_twice:
            yield Mutant("stray", tool, _added(audited, _strays(audited, tool)))


def _strays(audited: AuditedTask, tool: str) -> Iterator[PlannedCall]:
    if audited.writes:
        yield from islice(_own(audited, tool), _OWN_STRAYS)
    # In a task that changes nothing, `forbidden` has tried the task's own records.
    tried = [] if audited.writes else [audited.targets(call) for call in on_own_records(audited, tool)]
    first, *rest = on_other_records(audited, tool)
    calls = (first, repaired(audited, first), *rest)
    yield from (call for call in calls if audited.targets(call) not in tried)


def _own(audited: AuditedTask, tool: str) -> Iterator[PlannedCall]:
    calls = on_own_records(audited, tool)
    yield (first := next(calls))
    if (mended := repaired(audited, first, kept=[str(keys[0]) for keys in audited.targets(first)])) != first:
        yield mended
    yield from calls


def _added(audited: AuditedTask, calls: Iterable[PlannedCall]) -> Iterator[Variant]:
    """At the end, so that the reference's own calls still meet the faults and events meant for them."""
    for call in calls:
        if call not in (step.call for step in audited.writes):
            steps = audited.spliced(audited.end, audited.end, prepared(audited, call, audited.end))
            description = f"Also calls {spell_call(call.tool, call.args)}."
            yield Variant(description, steps, call, may_fit=audited.revisits(call))
