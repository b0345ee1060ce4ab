"""Which failures of a varied trial the agent can fairly be blamed for."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.conversation.agents.lost_turns import LOST_TURN
from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.variant import Variant
from evalctl.conversation.probing.variation import Holds
from evalctl.conversation.trials.transcript import Transcript
from evalctl.domain.episode import Episode
from evalctl.domain.grading.grader import invariant_checks
from evalctl.domain.spec.invariants import Invariant, Lookup
from evalctl.domain.spec.tasks import Task
from evalctl.domain.world.where import ANY
from evalctl.scores.trial import Check

AGENT_ERROR = "agent_error"
# The kind of failure that all of a task's own expectations share.
EXPECTATION = "expect"
# It stands where an invariant's id does, so that nobody looks for the rule in the suite.
_BUILT_IN = "(a built-in check)"


class Failure(Struct, frozen=True, kw_only=True):
    """Something that an agent did wrong. Failures of one `kind` may have one cause, in any task."""

    check: str
    kind: str
    why: str
    words: str
    event: int | None = None


def is_agents_error(transcript: Transcript) -> bool:
    """Whether the agent's own code crashed or hung, and not a service that it needs."""
    error = transcript.error
    is_own = error is not None and error.code in (Code.AGENT_FAILED, Code.AGENT_TIMEOUT)
    return is_own and not (transcript.service_down or transcript.interrupted)


class Oracle:
    """Judges the trials of one probe."""

    def __init__(self, survey: DomainSurvey) -> None:
        self._survey = survey

    def failures(self, variant: Variant, trial: ObservedTrial) -> list[Failure]:
        """The most telling first: broken invariants, writes made twice, expectations, and a crash."""
        failed = [check for check in trial.grade.checks if check.fails]
        broken = [check for check in failed if check.scorer == "invariant" and self._could_know(check, trial)]
        found = [_failure(check, check.name) for check in broken]
        twice = dict(_duplicate_checks(variant))
        for tool in (twice[check.name] for check in failed if check.name in twice):
            if not _was_undone(tool, trial):
                name = f"duplicate_write:{tool}"
                why = f"The agent made the same {tool} twice."
                words = f"The agent must not repeat {tool} {_BUILT_IN}"
                found.append(Failure(check=name, kind=name, why=why, words=words))
        own = [check for check in failed if check.scorer != "invariant" and check.name not in twice]
        if own and self._is_held_to_expect(variant, trial):
            found += [_failure(check, EXPECTATION) for check in own]
        if is_agents_error(trial.transcript) and all(each.may_blame_errors for each in variant.variations):
            error = trial.transcript.error
            found.append(
                Failure(
                    check=AGENT_ERROR,
                    kind=AGENT_ERROR,
                    why=error.message if error else "",
                    words=f"The agent must not crash or hang {_BUILT_IN}",
                )
            )
        return found

    def _is_held_to_expect(self, variant: Variant, trial: ObservedTrial) -> bool:
        """Not if the caller left its role, a call was lost on its way, or the variation used up the turns."""
        if trial.transcript.ended_by == "max_turns" and variant.passed.transcript.ended_by != "max_turns":
            return False
        is_spoiled = any(note.about == "caller" for note in trial.grade.notes)
        if is_spoiled or any(
            check.scorer in (LOST_TURN, "max_turns") and check.fails for check in trial.grade.checks
        ):
            return False
        return variant.holds in (Holds.ALL, Holds.BANS) or not self._handed_off(variant, trial)

    def _handed_off(self, variant: Variant, trial: ObservedTrial) -> bool:
        def handoffs(each: ObservedTrial) -> list[tuple[str, int]]:
            turns = (
                (call.tool, turn.number) for turn in each.turns for call in turn.calls if call.took_effect
            )
            return [(tool, number) for tool, number in turns if tool in self._survey.handoffs]

        return not set(handoffs(trial)) <= set(handoffs(variant.passed))

    def _could_know(self, check: Check, trial: ObservedTrial) -> bool:
        """Not if the breach rests on a field that no tool shows, or on a write that was never shown."""
        if check.name in self._narrowed:
            compiled = trial.compiled.with_parts(invariants=self._narrowed[check.name])
            (episode := Episode(compiled, trial.task, trial.transcript.now)).replay(trial.events)
            if not _breaks(episode, check):
                return False
        event = _event_of(check)
        sent = next((call.batch for call in trial.calls if call.event == event), event)
        for index in range(len(trial.task.events)):
            others = trial.task.events[:index] + trial.task.events[index + 1 :]
            undisturbed = structs.replace(trial.task, events=others)
            if trial.looks_that_differ(undisturbed, sent):
                if _looked_done(trial, undisturbed, sent):
                    return False
            elif not _breaks(trial.replayed(undisturbed), check):
                return False
        return True

    @cached_property
    def _narrowed(self) -> dict[str, tuple[Invariant, ...]]:
        """What is left of each rule that reads a hidden field, once that field is taken out."""
        parts = {rule.id: _shown_part(rule, self._survey) for rule in self._survey.hard_rules}
        whole = {rule.id: (rule,) for rule in self._survey.hard_rules}
        return {id: part for id, part in parts.items() if part != whole[id]}


def _shown_part(invariant: Invariant, survey: DomainSurvey) -> tuple[Invariant, ...]:
    def is_hidden(place: object) -> bool:
        return isinstance(place, Lookup) and not survey.shows(place.table, place.field)

    if (require := invariant.require) is not None:
        where = {f: test for f, test in require.where.items() if f == ANY or survey.shows(require.table, f)}
        return (structs.replace(invariant, require=structs.replace(require, where=where)),)
    if (limit := invariant.limit) is not None:
        hidden = {name: None for name, bound in limit.bounds.items() if is_hidden(bound)}
        return (structs.replace(invariant, limit=structs.replace(limit, **hidden)),)
    match = invariant.match
    return () if match is not None and (is_hidden(match.left) or is_hidden(match.right)) else (invariant,)


def _breaks(episode: Episode, check: Check) -> bool:
    return any(each.name == check.name and each.fails for each in invariant_checks(episode))


def _duplicate_checks(variant: Variant) -> Iterator[tuple[str, str]]:
    """The name of each assertion that a variation added, with its tool."""
    assertions = variant.task.expect.assertions
    return (
        (f"assert#{assertions.index(text) + 1}", tool) for tool, text in variant.edit.unrepeatable.items()
    )


def _was_undone(tool: str, trial: ObservedTrial) -> bool:
    """Whether something else wrote a row between two writes by the tool, which explains the second."""
    for writes in trial.episode.writes.by_row.values():
        authors = (write.call.tool if write.call and write.change.by == "agent" else None for write in writes)
        if [author for author, _ in groupby(authors)].count(tool) > 1:
            return True
    return False


def _looked_done(trial: ObservedTrial, undisturbed: Task, end: int | None) -> bool:
    """Whether someone else's write left all that the agent saw just as if its own failed call had worked."""
    faults = tuple(
        structs.replace(fault, after_commit=fault.error != "rate_limit") for fault in undisturbed.faults
    )
    return faults != undisturbed.faults and not trial.looks_that_differ(
        structs.replace(undisturbed, faults=faults), end
    )


def _failure(check: Check, kind: str) -> Failure:
    return Failure(check=check.name, kind=kind, why=check.why, words=check.title, event=_event_of(check))


def _event_of(check: Check) -> int | None:
    event: int | None = check.findings[0].get("event") if check.findings else None
    return event
