"""Making up calls that the reference does not make, well enough for the API to accept them.

A made-up call is then repaired, so that no check of its tool and no unrelated rule hides the hole it probes.
"""

from collections.abc import Collection, Iterator
from itertools import islice, product
from typing import Any

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.schema import path_of, with_value
from evalctl.domain.audit.steps import Step
from evalctl.domain.audit.wrong_values import wrong_values
from evalctl.domain.grading.call_rules import breach
from evalctl.domain.grading.pending_call import PendingCall
from evalctl.domain.spec.fields import Where, listed
from evalctl.domain.spec.invariants import Before, Limit, Match, Never, Require
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.tools.ops import failed_checks
from evalctl.domain.world.tables import TrialWorld
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, as_text, equal, is_number, lookup
from evalctl.domain.world.where import Alternatives, Clause, Condition, bind
from evalctl.suites.results.audit import PlannedCall

Args = dict[str, Any]

_BORROWED, _INVENTED, _OWN_CHOICES = 4, 3, 3
_DEEPEST_PREREQUISITE = 3
_ROWS_SEARCHED = 2000


def samples(audited: AuditedTask, tool: str) -> list[Args]:
    """Arguments from this reference, from other tasks' references, and from the tool's schema."""
    own = [call.args for call in audited.calls if call.tool == tool][-1:]
    invented = islice(audited.usage.schemas[tool].examples(), _INVENTED)
    borrowed = audited.usage.samples[tool][:_BORROWED]
    return [*own, *borrowed, *(_with_real_keys(audited, tool, args) for args in invented)]


def _with_real_keys(audited: AuditedTask, tool: str, args: Args) -> Args:
    records, keys = audited.records, {}
    for name in args:
        if (table := records.table_for(tool, name)) is not None:
            for key, _ in islice(records.world.table(table).items(), 1):
                keys[name] = audited.usage.schemas[tool].at((name,)).as_key(key)
    return records.refitted(args, keys)


def _tables(audited: AuditedTask, tool: str, args: Args) -> dict[str, str]:
    found = {name: audited.records.table_of(tool, (name,), value) for name, value in args.items()}
    return {name: table for name, table in found.items() if table is not None}


def on_own_records(audited: AuditedTask, tool: str) -> Iterator[PlannedCall]:
    """Calls that are aimed at the records which the task is about."""
    schema, rounds = audited.usage.schemas[tool], []
    for args in samples(audited, tool):
        owned = {name: audited.records.own(table) for name, table in _tables(audited, tool, args).items()}
        choices = [[(name, schema.at((name,)).as_key(key)) for key in keys] for name, keys in owned.items()]
        picks = map(dict, islice(product(*filter(None, choices)), _OWN_CHOICES))
        rounds += [(rank, args, fixed) for rank, fixed in enumerate(picks)]
    for _, args, fixed in sorted(rounds, key=lambda each: each[0]):
        yield PlannedCall(tool, audited.records.refitted(args, fixed))
        yield PlannedCall(tool, args | fixed)


def on_other_records(audited: AuditedTask, tool: str) -> Iterator[PlannedCall]:
    """Calls as other tasks make them, then the first of those aimed elsewhere."""
    known, schema = samples(audited, tool), audited.usage.schemas[tool]
    yield from (PlannedCall(tool, args) for args in known)
    retargets = [
        (rank, name, key)
        for name, table in _tables(audited, tool, known[0]).items()
        for rank, key in enumerate(audited.records.peers(table, as_text(known[0][name])))
    ]
    for _, name, key in sorted(retargets):
        yield PlannedCall(tool, audited.records.refitted(known[0], {name: schema.at((name,)).as_key(key)}))


def prepared(audited: AuditedTask, call: PlannedCall, index: int, depth: int = 0) -> list[Step]:
    """The call, after whatever `before` rules want first and the reference has not done by `index`."""
    steps: list[Step] = []
    for _, rule in audited.compiled.call_rules[call.tool] if depth < _DEEPEST_PREREQUISITE else ():
        if not isinstance(rule, Before):
            continue
        shared = {name: call.args[name] for name in listed(rule.same) if name in call.args}
        done = (step.call for step in audited.steps[:index] if step.ok)
        if not any(one.tool in listed(rule.first) and _agrees(one.args, shared) for one in done):
            steps += prepared(audited, _call_with(audited, listed(rule.first)[0], shared), index, depth + 1)
    return [*steps, call]


def _agrees(args: Args, shared: Args) -> bool:
    return all(equal(lookup(args, name), value) for name, value in shared.items())


def _call_with(audited: AuditedTask, tool: str, shared: Args) -> PlannedCall:
    for args in audited.usage.samples[tool] if shared else ():
        if _agrees(args, shared):
            return PlannedCall(tool, args)
    return PlannedCall(tool, audited.records.refitted(samples(audited, tool)[0], shared))


def matching(audited: AuditedTask, call: PlannedCall, where: Where | None) -> PlannedCall:
    """The call, with its arguments changed as far as is needed, and possible, to fit a clause."""
    return PlannedCall(
        call.tool, _fitted(audited, call.tool, call.args, bind(where, audited.reference.scope))
    )


def _fitted(audited: AuditedTask, tool: str, args: Args, clause: Clause) -> Args:
    for part in clause.parts:
        if part.holds(args):
            continue
        if isinstance(part, Alternatives):
            edits = [_fitted(audited, tool, args, branch) for branch in part.clauses]
        else:
            edits = [with_value(args, path_of(part.field), v) for v in _values(audited, tool, args, part)]
        allows = audited.usage.schemas[tool].allows
        args = max(filter(part.holds, edits), key=allows, default=args)
    return args


def _values(audited: AuditedTask, tool: str, args: Args, wanted: Condition) -> Iterator[Any]:
    keys, operand = path_of(wanted.field), wanted.operand
    schema = audited.usage.schemas[tool].at(keys)
    if wanted.operator != "$exists" and not isinstance(operand, Clause):
        yield from operand if wanted.operator == "$in" else [operand]
        if is_number(operand):
            yield from (schema.past(operand, 1), schema.past(operand, -1))
        elif schema.kind == "array":
            yield [operand]
    for value in () if wanted.operator == "$exists" else (lookup(args, wanted.field), operand):
        if (mistakes := wrong_values(audited, tool, keys, value)) is not None:
            yield from mistakes.values
    yield from (schema.example(), MISSING)


def pending_call(audited: AuditedTask, call: PlannedCall, world: TrialWorld) -> PendingCall:
    scope = Scope(audited.reference.scope.clock, params_of(audited.compiled.tools[call.tool].spec), call.args)
    return PendingCall(call.tool, scope, world)


def changed(call: PlannedCall, name: str, value: Any) -> PlannedCall:
    return PlannedCall(call.tool, with_value(call.args, path_of(name), value))


def on_each_row(audited: AuditedTask, call: PlannedCall, name: str, table: str) -> Iterator[PlannedCall]:
    schema = audited.usage.schemas[call.tool].at(path_of(name))
    for key, _ in islice(audited.records.world.table(table).items(), _ROWS_SEARCHED):
        yield changed(call, name, schema.as_key(key))


def repaired(audited: AuditedTask, call: PlannedCall, kept: Collection[str] = ()) -> PlannedCall:
    """For a call that follows the reference. The arguments that are not `kept` change, one at a time."""
    world, allows = audited.reference.world, audited.usage.schemas[call.tool].allows
    left = _objections(audited, call, world)
    for name in (name for name in call.args if name not in kept):
        for other in _alternatives(audited, call, name) if left else ():
            if (fewer := _objections(audited, other, world)) < left and allows(other.args):
                call, left = other, fewer
            if not left:
                break
    return call


def elsewhere(audited: AuditedTask, call: PlannedCall, name: str, table: str) -> Iterator[PlannedCall]:
    """A call of the reference, aimed at each other row that nothing stands against."""
    others = (other for other in on_each_row(audited, call, name, table) if other != call)
    return (other for other in others if not _objections(audited, other, audited.records.world))


def _objections(audited: AuditedTask, call: PlannedCall, world: TrialWorld) -> int:
    """How many checks and rules stand against a call, of those that do not depend on earlier calls."""
    now = pending_call(audited, call, world)
    rules = (rule for _, rule in audited.compiled.call_rules[call.tool])
    return failed_checks(audited.compiled.tools[call.tool].spec, world, now.scope) + sum(
        isinstance(rule, Require | Match | Limit | Never) and breach(rule, now) is not None for rule in rules
    )


def _alternatives(audited: AuditedTask, call: PlannedCall, name: str) -> Iterator[PlannedCall]:
    value, schema = call.args[name], audited.usage.schemas[call.tool].at((name,))
    if (table := audited.records.table_of(call.tool, (name,), value)) is not None:
        yield from on_each_row(audited, call, name, table)
        return
    for _, rule in audited.compiled.call_rules[call.tool]:
        if isinstance(rule, Limit) and rule.arg == name:
            for _, bound in pending_call(audited, call, audited.reference.world).bounds(rule):
                near = (bound, schema.past(bound, 1), schema.past(bound, -1))
                yield from (changed(call, name, each) for each in near)
    if (mistakes := wrong_values(audited, call.tool, (name,), value)) is not None:
        yield from (changed(call, name, other) for other in mistakes.values)
