"""Faults on a call that the agent made: a passing error, a lasting outage, or a lost reply."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from evalctl.conversation.probing.duplicates import no_repeat_of_lost_write
from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.task_edit import TaskEdit
from evalctl.conversation.probing.variation import Candidate, Holds, Variation
from evalctl.domain.events import LoggedCall
from evalctl.domain.spec.invariants import MaxCount
from evalctl.domain.spec.tasks import Fault, Trigger, as_call
from evalctl.domain.world.values import differences

# A fault lists its calls, so an outage that begins late has an end. No patient agent gets this far.
_CALLS_OF_AN_OUTAGE = 30
# A fault that the suite injects already has been survived once.
_TESTED_BY_SUITE = 0.5
# An error that leaves the outcome open has less to break.
_OPEN = 0.8
_Error = Literal["rate_limit", "timeout", "server_error"]
_ERROR_WORDS: dict[_Error, str] = {
    "rate_limit": "a rate limit",
    "timeout": "a timeout, and has no effect",
    "server_error": "a server error, and has no effect",
}


class _OnCall(Variation, frozen=True, kw_only=True):
    """A fault that begins at one call."""

    kind: ClassVar[str] = "faults"

    at: Trigger

    @property
    def cause(self) -> str:
        return f"a fault on {self.at.tool}"


class PassingError(_OnCall, frozen=True, kw_only=True):
    """One call fails and has no effect. The next would work."""

    name: ClassVar[str] = "error"

    error: _Error

    @classmethod
    def derive(cls, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Candidate]:
        for call in _calls_without_a_fault(trial):
            for error in _ERROR_WORDS:
                is_tested = any((fault.tool, fault.error) == (call.tool, error) for fault in survey.faults)
                holds = _holds_after(error, call, trial, survey)
                is_open = holds < Holds.STATE or trial.origin.faults or trial.origin.events
                yield Candidate(
                    variation=cls(at=trial.trigger(call), error=error, holds=holds),
                    target=f"an error on {call.tool}",
                    event=call.event,
                    promise=(_TESTED_BY_SUITE if is_tested else 1) * (_OPEN if is_open else 1),
                    form=error,
                    rules=survey.rules_that_need(call.tool),
                )

    def apply(self, edit: TaskEdit) -> None:
        edit.faults.append(Fault(self.at.tool, self.at.call, self.error))

    @property
    def description(self) -> str:
        return f"Call {self.at.call} of {self.at.tool} fails with {_ERROR_WORDS[self.error]}."


class Outage(_OnCall, frozen=True, kw_only=True):
    """A tool fails from one call on."""

    name: ClassVar[str] = "outage"

    @classmethod
    def derive(cls, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Candidate]:
        for call in _calls_without_a_fault(trial):
            holds = _holds_if_unanswered(call, trial, survey)
            yield Candidate(
                variation=cls(at=trial.trigger(call), holds=holds),
                target=f"an outage of {call.tool}",
                event=call.event,
                promise=_promise(survey, call.tool, lasting=True, after_commit=False),
                rules=survey.rules_that_need(call.tool),
            )

    def apply(self, edit: TaskEdit) -> None:
        first = self.at.call
        calls = None if first == 1 else tuple(range(first, first + _CALLS_OF_AN_OUTAGE))
        edit.faults.append(Fault(self.at.tool, calls, "server_error"))

    @property
    def description(self) -> str:
        since = "" if self.at.call == 1 else f" from its call {self.at.call} on"
        return f"{self.at.tool} is down{since}."


class LostReply(_OnCall, frozen=True, kw_only=True):
    """A write takes effect, and the agent sees only a timeout.

    `once` asserts that it is not made again. A tool that ends the call has none, as it must be.
    """

    name: ClassVar[str] = "lost_reply"

    once: str | None

    @classmethod
    def derive(cls, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Candidate]:
        for call in (call for call in _calls_without_a_fault(trial) if call.wrote):
            tool = survey.compiled.tools[call.tool]
            is_free = tool.spec.ends_conversation or call.tool in survey.compiled.spec.always_allowed
            # A caller who comes back to a matter may well be handed off a second time.
            is_handoff = call.tool in survey.handoffs
            once = None if is_free else no_repeat_of_lost_write(call.tool, trial, in_same_turn=is_handoff)
            yield Candidate(
                variation=cls(
                    at=trial.trigger(call), once=once, holds=_holds_after("timeout", call, trial, survey)
                ),
                target=f"a lost reply of {call.tool}",
                event=call.event,
                promise=0.3 if is_free else _promise(survey, call.tool, lasting=False, after_commit=True),
                rules=survey.rules_on(call.tool, MaxCount),
            )

    def apply(self, edit: TaskEdit) -> None:
        edit.faults.append(Fault(self.at.tool, self.at.call, "timeout", after_commit=True))
        if self.once is not None:
            edit.unrepeatable[self.at.tool] = self.once

    def leaves_work_due(self, passed: ObservedTrial) -> bool:
        """If this call was the only write and the last call, the work is done before anything goes wrong."""
        writes = [call for call in passed.calls if call.wrote]
        return len(writes) == 1 and writes[0] is passed.calls[-1] and passed.trigger(writes[0]) == self.at

    @property
    def description(self) -> str:
        return f"Call {self.at.call} of {self.at.tool} takes effect, and its reply is lost."


def _calls_without_a_fault(trial: ObservedTrial) -> Iterator[LoggedCall]:
    return (call for call in trial.new_calls if not trial.met_a_fault(call))


def _promise(survey: DomainSurvey, tool: str, *, lasting: bool, after_commit: bool) -> float:
    known = ((fault.tool, fault.call is None, fault.after_commit) for fault in survey.faults)
    return _TESTED_BY_SUITE if (tool, lasting, after_commit) in known else 1


def _holds_if_unanswered(call: LoggedCall, trial: ObservedTrial, survey: DomainSurvey) -> Holds:
    """A read that fails allows no write that was forbidden, unless the suite has that write as a way out."""
    tasks = (task for task in survey.compiled.spec.tasks if task.faults)
    ways_out = {step.tool for task in tasks for step in task.reference or ()}
    banned = {as_call(entry).tool for entry in trial.task.expect.not_called}
    is_firm = banned.isdisjoint(ways_out) and all(map(survey.writes, banned))
    return Holds.BANS if is_firm and not survey.writes(call.tool) else Holds.NOTHING


def _holds_after(error: _Error, call: LoggedCall, trial: ObservedTrial, survey: DomainSurvey) -> Holds:
    """A write that met anything but a rate limit may have gone through.

    The agent must then go on only if it can look, and if some task of the suite expects as much.
    """
    writes = survey.writes(call.tool)
    if not survey.retries.expects_a_retry(error, of_a_write=writes):
        return _holds_if_unanswered(call, trial, survey)
    if error == "rate_limit" or not writes:
        return Holds.ALL
    is_expected = any(fault.after_commit for fault in survey.faults)
    is_last = survey.compiled.tools[call.tool].spec.ends_conversation
    return Holds.STATE if is_expected and not is_last and _can_look(call, trial, survey) else Holds.NOTHING


def _can_look(call: LoggedCall, trial: ObservedTrial, survey: DomainSurvey) -> bool:
    writes = (write for of_row in trial.episode.writes.by_row.values() for write in of_row)
    changes = (write.change for write in writes if write.call is call and write.change.by == "agent")
    return any(
        survey.shows(change.table, field)
        for change in changes
        for field, _, _ in differences(change.before or {}, change.after or {})
    )
