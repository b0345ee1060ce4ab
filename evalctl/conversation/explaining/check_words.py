"""Each check of a domain in words, from the task or the rule that it comes from."""

from collections.abc import Iterator

from msgspec import structs

from evalctl.contract.words import count
from evalctl.conversation.agents.lost_turns import LOST_TURN, OVERFLOW
from evalctl.conversation.judging.criteria import criteria_of
from evalctl.domain.episode import Episode
from evalctl.domain.grading.expectations import call_id, state_id
from evalctl.domain.grading.repeat_assertion import repeat_words
from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.tasks import CallExpect, CountRange, Expect, StateExpect, Task, as_call
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import as_text
from evalctl.domain.world.where import Clause, bind
from evalctl.scores.check_words import CheckWords, with_words
from evalctl.scores.trial import JUDGED, Grade, rule_words
from evalctl.suites.results.explanation import Expected

_LOST_TURNS = {
    (LOST_TURN, f"{LOST_TURN}:call"): "Every call of the agent must reach its tool",
    (LOST_TURN, f"{LOST_TURN}:{OVERFLOW}"): "The conversation must fit the context of the agent's model",
}


def with_failures_in_words(grade: Grade, episode: Episode) -> Grade:
    """A check that passed is stored without words, since a large run has so many of them."""
    if all(check.ok for check in grade.checks):
        return grade
    words = check_words(episode.compiled.spec, episode.task, episode.scope)
    checks = tuple(check if check.ok else with_words(check, words) for check in grade.checks)
    return structs.replace(grade, checks=checks)


def check_words(spec: DomainSpec, task: Task, scope: Scope) -> CheckWords:
    """For every check that a trial of the task can have."""
    return {
        **{(each.scorer, each.check): each.words for each in expected_of(spec, task, scope)},
        **{("invariant", rule.id): rule_words(rule.description, rule.id) for rule in spec.invariants},
        **{(JUDGED, each.check_id): each.words for each in criteria_of(spec, task)},
        **_LOST_TURNS,
    }


def expected_of(spec: DomainSpec, task: Task, scope: Scope) -> Iterator[Expected]:
    """What this task asks for, beyond the rules that hold in every task."""
    yield from _entries(task.expect, scope)
    if spec.fail_on_max_turns:
        limit = count(task.max_turns or spec.max_turns, "turn")
        yield Expected("max_turns", "max_turns", f"The conversation must end before its limit of {limit}")


def _entries(expect: Expect, scope: Scope) -> Iterator[Expected]:
    """In the grader's order, and under its ids."""
    for index, entry in enumerate(expect.state):
        yield Expected("state", state_id(entry, index), _state(entry, scope))
    for call in map(as_call, expect.called):
        yield Expected("called", f"called:{call_id(call)}", f"The agent must call {_call(call, scope)}")
    for call in map(as_call, expect.not_called):
        words = f"The agent must not call {_call(call, scope)}"
        yield Expected("not_called", f"not_called:{call_id(call)}", words)
    yield from _replies(expect, scope)
    if (tables := expect.may_change) is not None:
        limit = f"may change only {', '.join(tables)}" if tables else "must change nothing"
        yield Expected("may_change", "may_change", f"The agent {limit}")
    if expect.end_state is not None:
        yield Expected("end_state", "end_state", "The world must end as the reference calls leave it")
    for number, source in enumerate(expect.assertions, 1):
        words = f"The assertion `{' '.join(source.split())}` must hold"
        repeat = repeat_words(source)
        yield Expected("assert", f"assert#{number}", f"The agent must not make {repeat}" if repeat else words)
    for _, location in expect.python_checks:
        yield Expected("python", f"python:{location}", f"The Python check {location} must pass")
    if expect.any_of:
        words = f"One of {count(len(expect.any_of), 'alternative')} must hold"
        ways = (_alternative(number, each, scope) for number, each in enumerate(expect.any_of, 1))
        yield Expected("any_of", "any_of", words, tuple(ways))


def _replies(expect: Expect, scope: Scope) -> Iterator[Expected]:
    for phrase in expect.reply_includes:
        yield Expected("reply", f"reply:{phrase}", f'The agent must say "{scope.text(phrase)}"')
    for number in map(as_text, expect.reply_numbers):
        yield Expected("reply", f"reply:{number}", f"The agent must say the figure {number}")
    for phrase in expect.reply_excludes:
        words = f'The agent must not say "{scope.text(phrase)}"'
        yield Expected("reply_excludes", f"reply_excludes:{phrase}", words)
    for pattern in expect.reply_matches:
        yield Expected("reply", f"reply_matches:{pattern}", f'A reply must match the pattern "{pattern}"')


def _alternative(number: int, expect: Expect, scope: Scope) -> str:
    parts = (
        f"{each.words} ({' '.join(each.details)})." if each.details else f"{each.words}."
        for each in _entries(expect, scope)
    )
    return f"Alternative {number}: {' '.join(parts)}"


def _state(entry: StateExpect, scope: Scope) -> str:
    if entry.key is None:
        return f"The table {entry.table} must have {_rows(entry.counts)}{_with(bind(entry.where, scope))}"
    row, fields = f"Row {as_text(scope.value(entry.key))} of {entry.table}", bind(entry.fields, scope)
    if entry.count == 0:
        return f"{row} must not exist"
    return f"{row} must have {fields}" if fields.parts else f"{row} must exist"


def _rows(counts: CountRange) -> str:
    if counts.max == 0:
        return "no row"
    if counts.min == counts.max:
        return f"exactly {count(counts.min, 'row')}"
    return f"{counts} {'row' if (counts.max or counts.min) == 1 else 'rows'}"


def _call(call: CallExpect, scope: Scope) -> str:
    return call.tool + _with(bind(call.args, scope))


def _with(clause: Clause) -> str:
    return f" with {clause}" if clause.parts else ""
