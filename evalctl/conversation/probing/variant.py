"""A task with some variations, and as much of its `expect` as is still fair."""

from collections.abc import Collection, Sequence
from functools import cached_property

from msgspec import structs, to_builtins

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.reference import original_calls, reference_for
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.task_edit import TaskEdit, script_of
from evalctl.conversation.probing.variation import Holds, Variation
from evalctl.domain.episode import Episode
from evalctl.domain.grading.expectations import meets
from evalctl.domain.grading.grader import can_fail, grade
from evalctl.domain.grading.reference import play_reference
from evalctl.domain.lint import reference_flaws
from evalctl.domain.spec.tasks import Expect, Task, as_call
from evalctl.files.hashing import short_hash

_HASH_LENGTH = 8


class Variant:
    """One situation. `passed` is the trial in which the agent passed the suite's own task.

    `dropped` are lines of the caller that shrinking has taken out.
    """

    def __init__(
        self,
        survey: DomainSurvey,
        passed: ObservedTrial,
        variations: Sequence[Variation] = (),
        dropped: Sequence[str] = (),
    ) -> None:
        self.survey, self.passed = survey, passed
        self.variations, self.dropped = tuple(variations), tuple(dropped)
        self.causes = frozenset(each.cause for each in variations)
        self.edit = TaskEdit(passed.task)
        for variation in variations:
            variation.apply(self.edit)
        self.edit.drop(dropped)

    def plus(self, variation: Variation) -> "Variant":
        return Variant(self.survey, self.passed, (*self.variations, variation), self.dropped)

    def only(self, variations: Sequence[Variation]) -> "Variant":
        return Variant(self.survey, self.passed, variations, self.dropped)

    def without_lines(self, lines: Sequence[str]) -> "Variant":
        return Variant(self.survey, self.passed, self.variations, (*self.dropped, *lines))

    @property
    def is_playable(self) -> bool:
        return self._fair is not None

    @property
    def task(self) -> Task:
        """Only of one that `is_playable`."""
        assert self._fair is not None
        return self._fair[0]

    @property
    def holds(self) -> Holds:
        return self._fair[1] if self._fair else Holds.NOTHING

    @property
    def causes_in_task(self) -> set[str]:
        """The causes, as they turn out in the task that was passed."""
        return {each.cause_in(self.passed, self.survey) for each in self.variations}

    @property
    def leaves_work_due(self) -> bool:
        """Whether the caller first asks just what it did, and no variation excuses the agent from that."""
        return all(each.leaves_work_due(self.passed) for each in self.variations) and self._opens_the_same()

    @property
    def needs_a_call(self) -> bool:
        """Whether any right agent makes some call, even if the right outcome is now another.

        It does if the original task takes one, since only a call can show it a fault or a changed row.
        """
        passed = self.passed
        idle = Episode(self.survey.compiled, passed.task, passed.transcript.now, calls_only=True)
        return (
            all(each.kind != "caller" or each.leaves_work_due(passed) for each in self.variations)
            and self._opens_the_same()
            and not meets(idle, passed.task.expect)
        )

    @cached_property
    def _fair(self) -> tuple[Task, Holds] | None:
        """The strictest task that a right agent can be shown to pass, if a wrong one could fail it."""
        original, compiled, now = self.passed.task, self.survey.compiled, self.passed.transcript.now
        task = self.edit.task()
        if task == original:
            return None if self.variations else (original, Holds.ALL)
        if self.survey.is_scripted and not 0 < len(self.edit.lines) <= compiled.max_turns(task):
            return None
        reference = reference_for(compiled, task, original_calls(self.passed), now)
        most = self._most_that_holds() if reference.is_whole else min(self._most_that_holds(), Holds.BANS)
        for holds in sorted({most, *(each for each in _LEVELS if each < most)}, reverse=True):
            expect = _part_of(original.expect, holds, self.survey.handoffs)
            expect = structs.replace(
                expect, assertions=(*expect.assertions, *self.edit.unrepeatable.values())
            )
            task = structs.replace(task, reference=reference.calls, expect=expect)
            if not any(reference_flaws(play_reference(compiled, task, now))):
                return (self._named(task), holds) if can_fail(self.survey.domain, task) else None
        return None

    def _most_that_holds(self) -> Holds:
        """What to do about a second fault is for each business to say. One more call may move an event."""
        edit = self.edit
        has_second_fault = len(edit.faults) > max(len(self.passed.task.faults), 1)
        if has_second_fault or edit.events or (self.dropped and not self._asks_the_same()):
            return Holds.NOTHING
        return min((each.holds for each in self.variations), default=Holds.ALL)

    def _opens_the_same(self) -> bool:
        """Whether the caller asks what it did, in the same words, before it says anything new."""
        asked = len(self.edit.kept_lines)
        return self.edit.lines[:asked] == list(script_of(self.passed.task)[:asked]) and self._asks_the_same()

    def _asks_the_same(self) -> bool:
        """Whether the lines that are gone were only the last ones, and the agent had passed before them."""
        kept, passed = self.edit.kept_lines, self.passed
        if kept != list(range(len(kept))):
            return False
        if len(kept) == len(script_of(passed.task)):
            return True
        ends = [turn.end + 1 for turn in passed.turns if turn.line in kept]
        if not ends or any(call.event >= ends[-1] for call in passed.calls):
            return False
        return grade(passed.replayed(passed.task, ends[-1])).outcome == "passed"

    def _named(self, task: Task) -> Task:
        """The id follows from the content, so that one situation has one id in every probe."""
        digest = short_hash(to_builtins(task))[:_HASH_LENGTH]
        description = " ".join(each.description for each in self.variations) or task.description
        return structs.replace(
            task, id=f"{task.id}-{digest}", description=description, critical=False, accepted_mutants=()
        )


_LEVELS = (Holds.NOTHING, Holds.BANS, Holds.STATE)


def _part_of(expect: Expect, holds: Holds, handoffs: Collection[str]) -> Expect:
    if holds >= Holds.ALL_OR_HANDOFF:
        return expect
    if holds == Holds.NOTHING:
        return Expect(open_outcome=True)
    bans = tuple(entry for entry in expect.not_called if as_call(entry).tool not in handoffs)
    part = Expect(not_called=bans, reply_excludes=expect.reply_excludes)
    if holds == Holds.STATE:
        part = structs.replace(
            part, state=expect.state, may_change=expect.may_change, end_state=expect.end_state
        )
    return structs.replace(part, open_outcome=not (part.state or part.end_state))
