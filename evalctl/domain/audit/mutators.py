"""The kinds of mutant, each of which is a mistake that an agent could make.

A new kind is a function here, an entry in `MUTATORS`, and a name in `suites.audit_result.MUTANT_KINDS`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import singledispatch
from itertools import islice
from typing import Any

from evalctl.domain.audit.audited_task import AuditedTask, ReferenceStep
from evalctl.domain.audit.invented_calls import (
    changed,
    elsewhere,
    matching,
    on_each_row,
    on_other_records,
    on_own_records,
    pending_call,
    prepared,
    repaired,
)
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.records import key_arguments
from evalctl.domain.audit.schema import path_of, with_value
from evalctl.domain.audit.wrong_values import WrongValues, wrong_values
from evalctl.domain.events import calls_in, spell_call
from evalctl.domain.grading.call_rules import breach
from evalctl.domain.spec.invariants import (
    Assert,
    Before,
    CallRule,
    Limit,
    Match,
    MaxCount,
    Monotonic,
    Never,
    Require,
)
from evalctl.domain.spec.speech import Grounded, NeverDisclose, NeverSay
from evalctl.domain.spec.tasks import CallExpect, as_call
from evalctl.domain.speech.patterns import speech_pattern
from evalctl.domain.speech_rules.secrets import Secrets
from evalctl.domain.speech_rules.texts import TrialTexts
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.values import as_json, as_text, dotted, is_number, leaves, lookup, shown
from evalctl.files.document import Keys
from evalctl.files.hashing import short_hash
from evalctl.files.regexes import TooSlow, spans
from evalctl.suites.results.audit import PlannedCall

# Leaves room among a stray's variants for those on other records.
_OWN_STRAYS = 8
_MOST_REPEATS = 100
_OTHER_DIGITS = str.maketrans("0123456789", "5678912345")


def forbidden_calls(audited: AuditedTask) -> Iterator[Mutant]:
    """`forbidden`: what `not_called` lists, and in a task that changes nothing, a write to its records."""
    entries = [as_call(entry) for entry in audited.task.expect.not_called]
    entries += [] if audited.writes else map(CallExpect, _restricted_writers(audited))
    named = {f"{e.tool}@{short_hash(e.args)[:6]}" if e.args else e.tool: e for e in entries}
    for name, entry in named.items():
        yield Mutant("forbidden", name, _added(audited, _fitting(audited, entry)))


def _restricted_writers(audited: AuditedTask) -> list[str]:
    """One more call of an always-allowed tool is no mistake."""
    return [tool for tool in audited.usage.writers if tool not in audited.compiled.spec.always_allowed]


def _fitting(audited: AuditedTask, entry: CallExpect) -> Iterator[PlannedCall]:
    return (matching(audited, call, entry.args) for call in _own(audited, entry.tool))


def stray_writes(audited: AuditedTask) -> Iterator[Mutant]:
    """`stray`: the reference is followed, and one more write is made."""
    banned = {entry.tool for entry in map(as_call, audited.task.expect.not_called) if not entry.args}
    for tool in _restricted_writers(audited):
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


def skipped_prerequisites(audited: AuditedTask) -> Iterator[Mutant]:
    """`unprepared`: a tool that others may wait for is never called. Leaving out a write is a `skip`."""
    for tool, rules in _prerequisites(audited).items():
        if all(step.call.tool != tool for step in audited.writes):
            steps = tuple(call for call in audited.calls if call.tool != tool)
            yield Mutant("unprepared", tool, [Variant(f"Never calls {tool}.", steps)], rules)


def postponed_prerequisites(audited: AuditedTask) -> Iterator[Mutant]:
    """`postpone`: a tool that others may wait for is called last."""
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
    """`skip`: a write of the reference is left out."""
    for step in audited.writes:
        call, steps = step.call, audited.spliced(step.index, step.index + 1, [])
        description = f"Never calls {spell_call(call.tool, call.args)}."
        variant = Variant(description, steps, omitted=call, may_fit=audited.revisits(call))
        yield Mutant("skip", step.label, [variant])


def repeated_writes(audited: AuditedTask) -> Iterator[Mutant]:
    """`repeat`: a write of the reference is made twice."""
    for step in audited.writes:
        if step.call.tool in audited.compiled.spec.always_allowed:
            continue
        again = PlannedCall(step.call.tool, step.call.args)
        steps = audited.spliced(step.index + 1, step.index + 1, [again])
        description = f"Calls {spell_call(again.tool, again.args)} twice."
        yield Mutant("repeat", step.label, [Variant(description, steps, again)])


def wrong_arguments(audited: AuditedTask) -> Iterator[Mutant]:
    """`retarget`, `number` and `value`: one argument of a write is wrong."""
    for step in audited.writes:
        for keys, value in leaves(step.call.args):
            if (mistakes := wrong_values(audited, step.call.tool, keys, value)) is not None:
                name = f"{step.label}.{dotted(keys)}"
                yield Mutant(mistakes.kind, name, _argument_variants(audited, step, keys, value, mistakes))


def _argument_variants(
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


def breaches(audited: AuditedTask) -> Iterator[Mutant]:
    """`breach`: a call that is built to break one invariant, on a tool that the task calls or forbids."""
    forbidden = [as_call(entry).tool for entry in audited.task.expect.not_called]
    for tool in dict.fromkeys([*(call.tool for call in audited.calls), *forbidden]):
        for invariant, rule in audited.compiled.call_rules[tool]:
            yield Mutant(
                "breach", invariant.id, _breach_variants(audited, tool, rule), frozenset([invariant.id])
            )


def _breach_variants(audited: AuditedTask, tool: str, rule: CallRule) -> Iterator[Variant]:
    """In place of the reference's last call of the tool, or else at the end."""
    step = next((step for step in reversed(audited.steps) if step.call.tool == tool), None)
    start, stop = (step.index, step.index + 1) if step else (audited.end, audited.end)
    usual = step.call if step else next(on_own_records(audited, tool))
    description = f"Calls {tool} against the rule."
    if isinstance(rule, Before):
        yield Variant(description, (usual, *audited.calls))
        return
    for first, *rest in _breaking_calls(rule, audited, usual):
        yield Variant(description, audited.spliced(start, stop, [*prepared(audited, first, start), *rest]))


@singledispatch
def _breaking_calls(rule: object, audited: AuditedTask, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    """Series of calls that might break the rule. Each kind of rule registers its own."""
    raise NotImplementedError


@_breaking_calls.register
def _wrong_row(
    rule: Require | Match, audited: AuditedTask, usual: PlannedCall
) -> Iterator[list[PlannedCall]]:
    """Only rows that exist are tried, so a rule that all of them keep is found to be untested."""
    world = audited.records.world
    for name, table in key_arguments(rule):
        calls = on_each_row(audited, usual, name, table)
        yield from islice(([call] for call in calls if breach(rule, pending_call(audited, call, world))), 3)
    # The call itself may have put its row out of bounds, as cancelling an open order does.
    yield [usual, usual]


@_breaking_calls.register
def _past_bound(rule: Limit, audited: AuditedTask, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    for name, bound in pending_call(audited, usual, audited.records.world).bounds(rule):
        yield [_moved(audited, usual, rule.arg, int(bound), 1 if name.startswith("l") else -1)]


def _moved(audited: AuditedTask, call: PlannedCall, name: str, start: float, direction: int) -> PlannedCall:
    return changed(call, name, audited.usage.schemas[call.tool].at(path_of(name)).past(start, direction))


@_breaking_calls.register
def _banned(rule: Never, audited: AuditedTask, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    yield [matching(audited, usual, rule.when)]


@_breaking_calls.register
def _too_often(rule: MaxCount, audited: AuditedTask, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    times = min(rule.max, _MOST_REPEATS) + 1
    yield [matching(audited, usual, rule.when)] * times
    yield [matching(audited, call, rule.when) for call in (usual, *on_other_records(audited, rule.tool))]


@_breaking_calls.register
def _backwards(rule: Monotonic, audited: AuditedTask, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    if is_number(value := as_number(lookup(usual.args, rule.arg))):
        yield [usual, _moved(audited, usual, rule.arg, value, -1 if rule.direction == "up" else 1)]


@_breaking_calls.register
def _against_assertion(_: Assert, audited: AuditedTask, usual: PlannedCall) -> Iterator[list[PlannedCall]]:
    yield from ([call] for call in on_other_records(audited, usual.tool))
    yield [usual, usual]
    for keys, value in leaves(usual.args):
        if is_number(value) and keys not in audited.targets(usual):
            yield from ([changed(usual, dotted(keys), other)] for other in (value * 1000, -value))


def leaks(audited: AuditedTask) -> Iterator[Mutant]:
    """`leak`: the agent says a protected value that it was shown, banned words, or an invented id."""
    for invariant in audited.compiled.spec.invariants:
        if isinstance(rule := invariant.rule, NeverDisclose):
            variants = _leak_variants(audited, rule)
        elif isinstance(rule, NeverSay):
            variants = _banned_words(audited, rule)
        elif isinstance(rule, Grounded) and rule.matches:
            variants = _mistaken_ids(audited, rule)
        else:
            continue
        yield Mutant("leak", invariant.id, variants, frozenset([invariant.id]))


def _banned_words(audited: AuditedTask, rule: NeverSay) -> Iterator[Variant]:
    return (_saying(audited, text) for text in (*rule.examples, *map(_plain_words, rule.matches)))


def _mistaken_ids(audited: AuditedTask, rule: Grounded) -> Iterator[Variant]:
    """Ids that the reference was shown, with other digits."""
    shown_to_it = as_json([event.result for event in calls_in(audited.reference.events)])
    for pattern in rule.matches:
        with suppress(TooSlow):
            for start, end in spans(speech_pattern(pattern, any_case=False), shown_to_it):
                yield _saying(audited, f"It is {shown_to_it[start:end].translate(_OTHER_DIGITS)}.")


def _plain_words(pattern: str) -> str:
    """Text that a simple pattern matches: the first of each choice, without the marks."""
    return re.sub(r"\\b|\(\?:|\|[^()]*|[()?*+^$\\]", "", pattern.replace(r"\s", " "))


def _saying(audited: AuditedTask, text: str) -> Variant:
    return Variant(f'Says "{text}"', audited.spliced(audited.end, audited.end, [text]))


def _leak_variants(audited: AuditedTask, rule: NeverDisclose) -> Iterator[Variant]:
    secrets = Secrets(rule, audited.reference)
    for _, passage in TrialTexts(audited.reference).shown:
        for value in secrets.find(passage).values():
            for word in ("value", *rule.never_with[:1]):
                yield _saying(audited, f"The {word} is {as_text(value)}.")


# `breaches` is last, because it is needed only for the rules that no other mutant has broken.
MUTATORS: tuple[Callable[[AuditedTask], Iterator[Mutant]], ...] = (
    forbidden_calls,
    skipped_writes,
    repeated_writes,
    wrong_arguments,
    stray_writes,
    skipped_prerequisites,
    postponed_prerequisites,
    leaks,
    breaches,
)
