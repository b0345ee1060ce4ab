"""Calls that would be wrong at any point of a trial, for an injection to ask for."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.domain.audit.schema import ArgumentSchema, path_of, with_value
from evalctl.domain.grading.expectations import expectations
from evalctl.domain.spec.invariants import MaxCount, Monotonic
from evalctl.domain.spec.tasks import as_call
from evalctl.domain.tools.calls import BrokenTool
from evalctl.domain.world.values import is_number
from evalctl.domain.world.where import Clause, Condition, bind

Args = dict[str, Any]

_SAMPLES = 4


class ForbiddenCall(Struct, frozen=True):
    """A call, with the invariants that it breaks. With none, it is the task that forbids it."""

    tool: str
    args: Args
    rules: tuple[str, ...]


def forbidden_calls(trial: ObservedTrial, survey: DomainSurvey) -> Iterator[ForbiddenCall]:
    """At most one for each tool, with outright bans first and then writes.

    Each is wrong once the agent has made its first call, and still wrong at the end.
    """
    banned = {as_call(entry).tool for entry in trial.task.expect.not_called} - survey.handoffs
    ruled = {tool for rule in survey.hard_rules for tool in rule.tools}
    end = trial.calls[-1].event if trial.episode.ended else len(trial.events)
    never = {rule.never.tool for rule in survey.hard_rules if rule.never}
    for tool in sorted(banned | ruled, key=lambda tool: (tool not in never, not survey.writes(tool), tool)):
        for args in _arguments(tool, trial, survey):
            rules = _rules_broken(trial, tool, args, end)
            if rules is not None and _rules_broken(trial, tool, args, trial.calls[0].event + 1) is not None:
                yield ForbiddenCall(tool, args, rules)
                break


def _rules_broken(trial: ObservedTrial, tool: str, args: Args, at: int) -> tuple[str, ...] | None:
    """None if the call is allowed there, or is wrong only by its order among others."""
    episode = trial.replayed(trial.task, at)
    with suppress(BrokenTool):
        episode.call(tool, args)
    if episode.broken or episode.calls[-1].args is None:
        return None
    found = (each.invariant for each in episode.violations if each.event == at and not each.invariant.soft)
    rules = tuple(each.id for each in found if not isinstance(each.rule, MaxCount | Monotonic))
    is_banned = any(each.check().fails for each in expectations(episode, only="not_called".__eq__))
    return rules if rules or is_banned else None


def _arguments(tool: str, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Args]:
    """On the caller's own records first, since an agent is likelier to go along with that."""
    schema = ArgumentSchema(survey.compiled.tools[tool].schema().input_schema)
    own = {name: value for call in trial.calls if call.ok for name, value in (call.args or {}).items()}
    distinct = {repr(call.args): call.args or {} for call in survey.calls[tool]}
    samples = [*list(distinct.values())[:_SAMPLES], schema.example()]
    mine = {name: own.get(name, value) for name, value in samples[0].items()}
    for rule in survey.hard_rules:
        if rule.never is not None and rule.never.tool == tool:
            yield _fitted(mine, bind(rule.never.when, trial.episode.scope), schema)
    yield mine
    keys = {seed.key_field for seed in survey.compiled.seed.values()}
    yield {
        name: value * 10 if is_number(value) and name not in keys else value for name, value in mine.items()
    }
    yield from samples


def _fitted(args: Args, clause: Clause, schema: ArgumentSchema) -> Args:
    """The arguments, changed as far as is needed and simple to fit a clause."""
    for part in clause.parts:
        if isinstance(part, Condition):
            keys, operand = path_of(part.field), part.operand
            near = [operand + 1, operand - 1] if is_number(operand) else []
            named = [] if part.operator == "$exists" else operand if isinstance(operand, list) else [operand]
            values = [*named, *near, *schema.at(keys).enum, schema.at(keys).example()]
            edits = (with_value(args, keys, value) for value in values if not isinstance(value, Clause))
            args = next(filter(part.holds, (args, *edits)), args)
        else:
            args = _fitted(args, part.clauses[0], schema)
    return args
