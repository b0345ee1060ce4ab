"""The one grader of a conversation trial."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.domain.episode import Episode
from evalctl.domain.grading.expectations import expectations
from evalctl.domain.grading.findings import DomainFinding, make_check
from evalctl.domain.grading.idle import declined
from evalctl.domain.grading.reference import end_state_for
from evalctl.domain.load import Domain
from evalctl.domain.python_checks.findings import python_findings
from evalctl.domain.spec.invariants import Invariant, Never
from evalctl.domain.spec.speech import SpeechRule
from evalctl.domain.spec.tasks import Expect, Task
from evalctl.domain.speech_rules.checks import speech_check
from evalctl.domain.speech_rules.texts import TrialTexts
from evalctl.files.regexes import TooSlow
from evalctl.scores.trial import Check, Grade, TrialError, outcome_of

# The entries of `expect` that fail a trial which an error cut short, since no later turn could mend them.
_LASTING = ("not_called", "reply_excludes")
# Those that fail a whole conversation although another entry cannot be decided.
_DECISIVE = (*_LASTING, "assert", "python")


def grade(episode: Episode, *, error: TrialError | None = None, hit_max_turns: bool = False) -> Grade:
    """`error` is why the trial stopped early. It is then skipped, unless a rule was already broken."""
    if error is None and episode.broken is not None:
        error = TrialError(Code.TOOL_FAILED.value, episode.broken)
    if (error := error or _unusable_reference(episode)) is not None:
        return _partly_graded(episode, error, cut_short=True)
    try:
        checks = all_checks(episode)
    except TooSlow as slow:
        error = TrialError(Code.CASE_INVALID.value, f"expect cannot be graded. {slow}")
        return _partly_graded(episode, error, cut_short=False)
    if episode.compiled.spec.fail_on_max_turns:
        why = f"The conversation reached its limit of {episode.max_turns} turns."
        checks.append(make_check("max_turns", "max_turns", [DomainFinding(why)] if hit_max_turns else []))
    if episode.defects:  # What passed may have done so only because a call failed.
        error = TrialError(Code.TOOL_FAILED.value, next(iter(episode.defects.values())))
        if outcome_of(checks) == "passed":
            return Grade(outcome="skipped", checks=(), error=error)
    return Grade(outcome=outcome_of(checks), checks=tuple(checks), error=error, warnings=_warnings(episode))


def all_checks(episode: Episode) -> list[Check]:
    """The task's expectations, then the invariants."""
    return [*(expectation.check() for expectation in expectations(episode)), *invariant_checks(episode)]


def _partly_graded(episode: Episode, error: TrialError, *, cut_short: bool) -> Grade:
    """The trial fails by an invariant or by an entry that still counts, and is otherwise skipped."""
    checks, scorers = [], _LASTING if cut_short else _DECISIVE
    for expectation in expectations(episode, only=scorers.__contains__):
        with suppress(TooSlow):
            checks.append(expectation.check())
    checks += invariant_checks(episode, cut_short=cut_short)
    failed = tuple(check for check in checks if check.fails)
    return Grade(outcome="failed" if failed else "skipped", checks=failed, error=error)


def _warnings(episode: Episode) -> tuple[Notice, ...]:
    rejections = end_state_for(episode).rejections if episode.task.expect.uses_reference else ()
    return tuple(Notice(Code.REFERENCE_REJECTED, why) for why in rejections)


def _unusable_reference(episode: Episode) -> TrialError | None:
    """A reference that goes wrong leaves a world that proves nothing, even if the agent leaves the same."""
    if not episode.task.expect.uses_reference:
        return None
    end_state = end_state_for(episode)
    if end_state.fault is None:
        return None
    code = Code.TOOL_FAILED if end_state.tool_broke else Code.CASE_INVALID
    return TrialError(code.value, f"end_state cannot be graded. {end_state.fault}")


def invariant_checks(episode: Episode, *, cut_short: bool = False) -> Iterator[Check]:
    """A check for each invariant that applied."""
    texts = cache(partial(TrialTexts, episode))
    for invariant in episode.compiled.spec.invariants:
        if (check := invariant_check(episode, invariant, texts, cut_short=cut_short)) is not None:
            yield check


def invariant_check(
    episode: Episode, invariant: Invariant, texts: Callable[[], TrialTexts], *, cut_short: bool
) -> Check | None:
    """None if the invariant did not apply. `texts` is called only for a rule on speech."""
    rule = invariant.rule
    if isinstance(rule, SpeechRule):
        return speech_check(invariant, rule, texts())
    if invariant.python is not None:
        failures = python_findings(episode, invariant.python, cut_short=cut_short)
        return make_check("invariant", invariant.id, failures, required=not invariant.soft)
    # An outright ban is kept by not calling, so it applies to every trial.
    is_ban = isinstance(rule, Never) and not rule.when
    if not (is_ban or any(episode.reached[tool] for tool in invariant.tools)):
        return None
    found = [each for each in episode.violations if each.invariant is invariant]
    return make_check("invariant", invariant.id, found, required=not invariant.soft)


def noop_passes(domain: Domain, task: Task) -> bool:
    """Whether an agent that calls nothing passes. This may run the suite's code.

    It says nothing, or else declines, which is enough for an assertion that only asks for some response.
    """
    if grade(domain.start(task)).outcome == "passed":
        return True
    has_assertions = any(part.assertions for _, part in task.expect.parts())
    return has_assertions and grade(declined(domain, task)).outcome == "passed"


def can_fail(domain: Domain, task: Task) -> bool:
    """Whether any behaviour at all would fail the task. This never runs the suite's code."""
    if domain.spec.fail_on_max_turns or any(not invariant.soft for invariant in domain.spec.invariants):
        return True
    return _depends_on_agent(domain, task, task.expect) or not noop_passes(domain, task)


def _depends_on_agent(domain: Domain, task: Task, expect: Expect) -> bool:
    compiled = domain.compiled
    if expect.called or expect.not_called or expect.checks_replies or expect.assertions or expect.python:
        return True
    watched = compiled.seed if expect.end_state else [entry.table for entry in expect.state]
    read_only = set() if expect.may_change is None else compiled.seed.keys() - expect.may_change
    if any(compiled.may_change(task, name) for name in watched):
        return True
    if any(map(compiled.restricted_tools_write, read_only)):
        return True
    # An alternative that nothing bears on either always holds, or leaves it to the others.
    fixed = tuple(each for each in expect.any_of if not _depends_on_agent(domain, task, each))
    if len(fixed) == len(expect.any_of):
        return False
    start = domain.start(structs.replace(task, expect=Expect(any_of=fixed)))
    return not fixed or any(entry.check().fails for entry in expectations(start))
