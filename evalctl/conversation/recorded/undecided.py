"""What cannot be graded when a conversation's words, or their order among its calls, are not known."""

from collections.abc import Iterator

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.words import clip
from evalctl.conversation.explaining.check_words import expected_of
from evalctl.conversation.judging.criteria import gating_criteria
from evalctl.conversation.trials.transcript import Unknown
from evalctl.domain.episode import Episode
from evalctl.domain.event_lists import reads_speech
from evalctl.domain.python_checks.findings import check_reads_speech
from evalctl.domain.spec.invariants import Assert, Invariant
from evalctl.domain.spec.speech import NeverSay, SpeechRule
from evalctl.domain.spec.tasks import Expect
from evalctl.scores.check_words import with_words
from evalctl.scores.trial import JUDGED, Check, Grade, Note, TrialError, outcome_of

_NAMES_LENGTH = 300


def without_undecided(grade: Grade, episode: Episode, unknown: Unknown) -> Grade:
    """The grade by the checks that can be decided. They can fail the trial, but not pass it on their own.

    A rule that is absent from the grade did not apply, and the order has no bearing on that.
    """
    doubts = _Doubts(episode, unknown)
    undecided = [check for check in grade.checks if doubts.cover(check)]
    checks = tuple(check for check in grade.checks if check not in undecided)
    expected = expected_of(episode.compiled.spec, episode.task, episode.scope)
    words = {(each.scorer, each.check): each.words for each in expected}  # A rule keeps its short id.
    needed = [with_words(check, words).title for check in undecided if check.required]
    needed += [f"{JUDGED}:{each.id}" for each in gating_criteria(episode.compiled.spec, episode.task)]
    error = grade.error
    if error is None and (needed or unknown.what == "words"):
        listing = f" Undecided: {clip('; '.join(needed), _NAMES_LENGTH)}." if needed else ""
        error = TrialError(Code.UNDECIDED.value, unknown.why + listing)
    note = Note(about="recording", kind=f"{unknown.what}_unknown", text=unknown.why)
    grade = structs.replace(grade, checks=checks, error=error, notes=(*grade.notes, note))
    if outcome_of(checks) == "failed":
        return grade
    return structs.replace(grade, outcome="skipped" if error else "passed")


class _Doubts:
    """Which checks of one trial rest on what is unknown."""

    def __init__(self, episode: Episode, unknown: Unknown) -> None:
        self._episode, self._lacks_words = episode, unknown.what == "words"
        self._invariants = {invariant.id: invariant for invariant in episode.compiled.spec.invariants}
        self._entries = set(self._doubtful_entries(episode.task.expect))

    def cover(self, check: Check) -> bool:
        if check.scorer == "invariant":
            return self._covers_invariant(self._invariants[check.name])
        if check.scorer in ("reply", "reply_excludes", "max_turns"):
            return self._lacks_words
        return check.name in self._entries

    def _covers_invariant(self, invariant: Invariant) -> bool:
        match rule := invariant.rule:
            case NeverSay():
                return self._lacks_words
            case Assert():
                return reads_speech(rule.that)
            case str():
                return check_reads_speech(self._episode, rule)
        return isinstance(rule, SpeechRule)

    def _doubtful_entries(self, expect: Expect) -> Iterator[str]:
        """By the names of their checks."""
        for number, source in enumerate(expect.assertions, 1):
            if reads_speech(source):
                yield f"assert#{number}"
        for _, location in expect.python_checks:
            if check_reads_speech(self._episode, location):
                yield f"python:{location}"
        if any(
            (self._lacks_words and each.checks_replies) or any(self._doubtful_entries(each))
            for each in expect.any_of
        ):
            yield "any_of"
