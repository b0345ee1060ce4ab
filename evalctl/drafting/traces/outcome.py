"""What a task can expect of a right agent, going by a trace alone."""

from typing import Any

from msgspec import Struct

from evalctl.conversation.traces.episode import TraceEpisode
from evalctl.domain.grading.idle import SOME_CALL, SOME_RESPONSE
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.invariants import Before
from evalctl.domain.spec.speech import NeverDisclose, NeverSay
from evalctl.scores.trial import Grade

_TOO_LITTLE = (
    "A trace does not tell what a right agent would have done, so beside the rules the task expects only {}. "
    "An agent that helps nobody can pass it, and `lint` warns of that. Add the outcome to `expect`, and a "
    "`reference`."
)
_AGREED = (
    "The task expects {}, which the caller agreed to and no rule forbade. Check that a right agent does so "
    "too. Add the rest of the outcome to `expect`, and a `reference`."
)


class ExpectedOutcome(Struct, frozen=True):
    """A task's `expect`, and the note that tells its reviewer how much that is worth."""

    expect: dict[str, Any]
    note: str


def least_outcome(grade: Grade, episode: TraceEpisode) -> ExpectedOutcome:
    """What can be asked of an agent where the trace shows no outcome.

    `open_outcome` would let a mute agent pass, and would keep `lint` from asking for more.
    """
    if _needs_a_call(grade, episode):
        return ExpectedOutcome({"assert": [SOME_CALL]}, _TOO_LITTLE.format("some call"))
    return ExpectedOutcome({"assert": [SOME_RESPONSE]}, _TOO_LITTLE.format("some response"))


def agreed_outcome(grade: Grade, episode: TraceEpisode) -> ExpectedOutcome | None:
    """The writes that the caller wanted and the rules allowed, if the trace shows any.

    Only a `confirm` rule that was kept shows that one was wanted. Any other, such as a counteroffer, may be
    the agent's own idea. Nothing counts from the first breach on, or if a rule is undecided.
    """
    if grade.undecided:
        return None
    breaches = (found.get("event", 0) for check in grade.checks if not check.ok for found in check.findings)
    sound_until = min(breaches, default=len(episode.events))
    rules = (invariant.confirm for invariant in episode.compiled.spec.invariants)
    confirmed = {tool for rule in rules if rule is not None for tool in listed(rule.tool)}
    tools = dict.fromkeys(
        call.tool
        for call, logged in zip(episode.traced, episode.calls, strict=True)
        if call.tool in confirmed and call.answer.outcome == "ok" and logged.event < sound_until
    )
    return ExpectedOutcome({"called": list(tools)}, _AGREED.format(" and ".join(tools))) if tools else None


def _needs_a_call(grade: Grade, episode: TraceEpisode) -> bool:
    """Whether the breach shows that a right agent makes some call too.

    One may simply refuse, if the breach was to say something, came before any call, or was to skip a step,
    for which the caller may never have given what it takes.
    """
    rules = {invariant.id: invariant.rule for invariant in episode.compiled.spec.invariants}
    failed = [check for check in grade.checks if check.fails]
    first = next((logged.event for logged in episode.calls if logged.args is not None), None)
    if first is None or not failed:
        return False
    tried = {call.tool for call in episode.traced}
    for rule in (rules[check.name] for check in failed):
        if isinstance(rule, NeverDisclose | NeverSay):
            return False
        if isinstance(rule, Before) and tried.isdisjoint(listed(rule.first)):
            return False
    return all(first < check.findings[0].get("event", 0) for check in failed)
