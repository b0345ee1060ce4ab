"""Whether a task itself says that a value other than the reference's is right too."""

from collections.abc import Iterator
from typing import Any

from evalctl.domain.episode import Episode
from evalctl.domain.grading.expectations import meets
from evalctl.domain.spec.tasks import Expect, as_call
from evalctl.domain.world.values import as_text, equal, leaves, lookup
from evalctl.domain.world.where import Alternatives, Clause, bind
from evalctl.suites.results.audit import PlannedCall

_ABOVE, _BELOW = {"$gt", "$gte"}, {"$lt", "$lte"}
# `$ne`, `$nin` and `$exists` say what is wrong, and not what is right.
_OPEN = _ABOVE | _BELOW | {"$contains", "$regex"}


def within_range(call: PlannedCall, making: Episode, lacking: Episode) -> bool:
    """Whether what `call` does in one episode, and not in the other, is inside a range of the task's.

    A range with one open end vouches only for a value that the call passes. Otherwise `balance: {$gte: 0}`
    would excuse any amount.
    """
    passed = [value for _, value in leaves(call.args)]
    whole = making.task.expect
    return any(
        is_closed or any(equal(value, each) for each in passed)
        for expect in _met(making, whole)
        for value, is_closed in _new_values(expect, making, lacking, is_branch=expect is not whole)
    )


def _met(episode: Episode, expect: Expect) -> Iterator[Expect]:
    """`expect`, and those of its alternatives that the episode meets."""
    yield expect
    for alternative in expect.any_of:
        if meets(episode, alternative):
            yield from _met(episode, alternative)


def _new_values(
    expect: Expect, making: Episode, lacking: Episode, *, is_branch: bool
) -> Iterator[tuple[Any, bool]]:
    """Each value that only `making` has in a field with a choice, and whether that choice is closed."""
    for (clause, rows), (_, others) in zip(_wanted(making, expect), _wanted(lacking, expect), strict=True):
        for row in rows:
            for field, is_closed in _ranges(clause, row, is_branch=is_branch):
                value = lookup(row, field)
                if not any(equal(value, lookup(other, field)) for other in others):
                    yield value, is_closed


def _wanted(episode: Episode, expect: Expect) -> Iterator[tuple[Clause, list[Any]]]:
    """Each entry that asks for a row or a call, with those of the agent's that satisfy it."""
    scope, changes = episode.scope, episode.world.agent_changes()
    for entry in expect.state:
        if entry.count != 0:
            key = None if entry.key is None else as_text(scope.value(entry.key))
            clause = bind(entry.where if key is None else entry.fields, scope)
            rows = (c.after for c in changes if c.table == entry.table and key in (None, c.key) and c.after)
            yield clause, list(filter(clause.holds, rows))
    for call in map(as_call, expect.called):
        clause = bind(call.args, scope)
        made = (logged.args for logged in episode.call_log.get(call.tool, ()) if logged.ok)
        yield clause, list(filter(clause.holds, made))


def _ranges(clause: Clause, row: Any, *, is_branch: bool = False) -> Iterator[tuple[str, bool]]:
    """The fields that the clause leaves a choice in, and whether that choice is closed at both ends."""
    operators: dict[str, set[str]] = {}
    for part in clause.parts:
        if isinstance(part, Alternatives):
            for branch in (branch for branch in part.clauses if branch.holds(row)):
                yield from _ranges(branch, row, is_branch=True)
        elif isinstance(part.operand, Clause):
            for index, item in enumerate(lookup(row, part.field)):
                inner = _ranges(part.operand, item) if part.operand.holds(item) else ()
                yield from ((f"{part.field}.{index}.{field}", is_closed) for field, is_closed in inner)
        else:
            operators.setdefault(part.field, set()).add(part.operator)
    for field, used in operators.items():
        is_closed = "$in" in used or (is_branch and "$eq" in used) or bool(used & _ABOVE and used & _BELOW)
        if is_closed or used & _OPEN:
            yield field, is_closed
