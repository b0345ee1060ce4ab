"""Making up calls that the reference does not make, well enough for the API to accept them."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from evalctl.domain.audit.mutant import Step
from evalctl.domain.audit.schema import path_of, with_value
from evalctl.domain.audit.subject import Subject
from evalctl.domain.audit.wrong_values import as_key
from evalctl.domain.spec.fields import Where, listed
from evalctl.domain.spec.invariants import Before
from evalctl.domain.world.values import MISSING, as_text, equal, is_number, lookup
from evalctl.domain.world.where import Alternatives, Clause, Condition, bind
from evalctl.suites.audit_result import PlannedCall

Args = dict[str, Any]

_BORROWED, _INVENTED, _OWN_CHOICES = 4, 3, 3
_DEEPEST_PREREQUISITE = 3


def samples(subject: Subject, tool: str) -> list[Args]:
    """Arguments from this reference, from other tasks' references, and from the tool's schema."""
    own = [call.args for call in subject.calls if call.tool == tool][-1:]
    invented = islice(subject.playbook.shapes[tool].examples(), _INVENTED)
    borrowed = subject.playbook.samples[tool][:_BORROWED]
    return [*own, *borrowed, *(_with_real_keys(subject, tool, args) for args in invented)]


def _with_real_keys(subject: Subject, tool: str, args: Args) -> Args:
    records, keys = subject.records, {}
    for name in args:
        if (table := records.table_for(tool, name)) is not None:
            for key, _ in islice(records.world.table(table).items(), 1):
                keys[name] = as_key(key, subject.playbook.shapes[tool].at((name,)))
    return records.refitted(args, keys)


def _tables(subject: Subject, tool: str, args: Args) -> dict[str, str]:
    found = {name: subject.records.table_of(tool, (name,), value) for name, value in args.items()}
    return {name: table for name, table in found.items() if table is not None}


def on_own_records(subject: Subject, tool: str) -> Iterator[PlannedCall]:
    """Calls that are aimed at the records which the task is about."""
    shape, rounds = subject.playbook.shapes[tool], []
    for args in samples(subject, tool):
        owned = {name: subject.records.own(table) for name, table in _tables(subject, tool, args).items()}
        choices = [[(name, as_key(key, shape.at((name,)))) for key in keys] for name, keys in owned.items()]
        picks = map(dict, islice(product(*filter(None, choices)), _OWN_CHOICES))
        rounds += [(rank, args, fixed) for rank, fixed in enumerate(picks)]
    for _, args, fixed in sorted(rounds, key=lambda each: each[0]):
        yield PlannedCall(tool, subject.records.refitted(args, fixed))
        yield PlannedCall(tool, args | fixed)


def on_other_records(subject: Subject, tool: str) -> Iterator[PlannedCall]:
    """Calls as other tasks make them, then the first of those aimed elsewhere."""
    known, shape = samples(subject, tool), subject.playbook.shapes[tool]
    yield from (PlannedCall(tool, args) for args in known)
    moves = [
        (rank, name, key)
        for name, table in _tables(subject, tool, known[0]).items()
        for rank, key in enumerate(subject.records.peers(table, as_text(known[0][name])))
    ]
    for _, name, key in sorted(moves):
        yield PlannedCall(tool, subject.records.refitted(known[0], {name: as_key(key, shape.at((name,)))}))


def prepared(subject: Subject, call: PlannedCall, index: int, depth: int = 0) -> list[Step]:
    """The call, after whatever `before` rules want first and the reference has not done by `index`."""
    steps: list[Step] = []
    for _, rule in subject.compiled.call_rules[call.tool] if depth < _DEEPEST_PREREQUISITE else ():
        if not isinstance(rule, Before):
            continue
        shared = {name: call.args[name] for name in listed(rule.same) if name in call.args}
        done = (move.call for move in subject.moves[:index] if move.ok)
        if not any(one.tool in listed(rule.first) and _agrees(one.args, shared) for one in done):
            steps += prepared(subject, _call_with(subject, listed(rule.first)[0], shared), index, depth + 1)
    return [*steps, call]


def _agrees(args: Args, shared: Args) -> bool:
    return all(equal(lookup(args, name), value) for name, value in shared.items())


def _call_with(subject: Subject, tool: str, shared: Args) -> PlannedCall:
    for args in subject.playbook.samples[tool] if shared else ():
        if _agrees(args, shared):
            return PlannedCall(tool, args)
    return PlannedCall(tool, subject.records.refitted(samples(subject, tool)[0], shared))


def matching(subject: Subject, call: PlannedCall, where: Where | None) -> PlannedCall:
    """The call, with its arguments changed as far as is needed, and possible, to fit a clause."""
    return PlannedCall(
        call.tool, _fitted(subject, call.tool, call.args, bind(where, subject.reference.scope))
    )


def _fitted(subject: Subject, tool: str, args: Args, clause: Clause) -> Args:
    for part in clause.parts:
        if part.holds(args):
            continue
        if isinstance(part, Alternatives):
            edits = [_fitted(subject, tool, args, branch) for branch in part.clauses]
        else:
            edits = [with_value(args, path_of(part.field), v) for v in _values(subject, tool, args, part)]
        args = next(filter(part.holds, edits), args)
    return args


def _values(subject: Subject, tool: str, args: Args, wanted: Condition) -> Iterator[Any]:
    keys, operand = path_of(wanted.field), wanted.operand
    shape = subject.playbook.shapes[tool].at(keys)
    if wanted.operator != "$exists" and not isinstance(operand, Clause):
        yield from operand if wanted.operator == "$in" else [operand]
        yield from [operand + 1, operand - 1] if is_number(operand) else [[operand]] * (shape.kind == "array")
    for value in (lookup(args, wanted.field), operand):
        if (slips := subject.slips(tool, keys, value)) is not None and wanted.operator != "$exists":
            yield from slips.values
    yield from (shape.example(), MISSING)
