"""`forbidden` and `stray`: the reference is followed, and one more call is made."""

from collections.abc import Iterable, Iterator
from itertools import islice

from evalctl.domain.audit.admission import admitted
from evalctl.domain.audit.improvise import matching, on_other_records, on_own_records, prepared
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.subject import Subject
from evalctl.domain.grading.call_log import spell_call
from evalctl.domain.spec.tasks import CallExpect, as_call
from evalctl.files.canon import short_hash
from evalctl.suites.audit_result import PlannedCall

# Leaves room among a stray's variants for those on other records.
_OWN_STRAYS = 8


def forbidden_calls(subject: Subject) -> Iterator[Mutant]:
    """What `not_called` lists, and in a task that changes nothing, any write to its own records."""
    entries = [as_call(entry) for entry in subject.task.expect.not_called]
    entries += [] if subject.writes else map(CallExpect, subject.playbook.writers)
    named = {f"{e.tool}@{short_hash(e.args)[:6]}" if e.args else e.tool: e for e in entries}
    for name, entry in named.items():
        yield Mutant("forbidden", name, _added(subject, _fitting(subject, entry)))


def _fitting(subject: Subject, entry: CallExpect) -> Iterator[PlannedCall]:
    return (matching(subject, call, entry.args) for call in _own(subject, entry.tool))


def stray_writes(subject: Subject) -> Iterator[Mutant]:
    banned = {entry.tool for entry in map(as_call, subject.task.expect.not_called) if not entry.args}
    for tool in subject.playbook.writers:
        ends_twice = subject.reference.ended and subject.compiled.tools[tool].spec.ends_conversation
        if tool not in banned and not ends_twice:
            yield Mutant("stray", tool, _added(subject, _strays(subject, tool)))


def _strays(subject: Subject, tool: str) -> Iterator[PlannedCall]:
    if subject.writes:
        yield from islice(_own(subject, tool), _OWN_STRAYS)
    # In a task that changes nothing, `forbidden` has tried the task's own records.
    tried = [] if subject.writes else [subject.targets(call) for call in on_own_records(subject, tool)]
    first, *rest = on_other_records(subject, tool)
    calls = (first, admitted(subject, first), *rest)
    yield from (call for call in calls if subject.targets(call) not in tried)


def _own(subject: Subject, tool: str) -> Iterator[PlannedCall]:
    calls = on_own_records(subject, tool)
    yield (first := next(calls))
    if (mended := admitted(subject, first, kept=[str(keys[0]) for keys in subject.targets(first)])) != first:
        yield mended
    yield from calls


def _added(subject: Subject, calls: Iterable[PlannedCall]) -> Iterator[Variant]:
    """At the end, so that the reference's own calls still meet the faults and events meant for them."""
    for call in calls:
        if call not in (move.call for move in subject.writes):
            steps = subject.spliced(subject.end, subject.end, prepared(subject, call, subject.end))
            description = f"Also calls {spell_call(call.tool, call.args)}."
            yield Variant(description, steps, call, may_fit=subject.revisits(call))
