"""A caller who repeats a request, or withdraws it. The words are English, and suit any business."""

from collections.abc import Iterator
from typing import ClassVar

from evalctl.conversation.probing.duplicates import no_repeat_in_later_turn
from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.task_edit import TaskEdit
from evalctl.conversation.probing.variation import Candidate
from evalctl.conversation.probing.variations.remark import Remark
from evalctl.domain.events import LoggedCall
from evalctl.domain.grading.grader import grade
from evalctl.domain.spec.speech import Confirm

_AGAIN = "Sorry, I am unsure whether that went through, so I will say it again."
_WITHDRAWAL = "Actually, wait. I have changed my mind. Never mind, please don't do that."
_UNDO = "Actually, I have changed my mind. Please undo that, and cancel it."


class Repeats(Remark, frozen=True, kw_only=True):
    """The caller repeats a request that has been met. `once` is set if the task forbids a second write."""

    name: ClassVar[str] = "repeats"

    tool: str
    once: str | None

    @classmethod
    def derive(cls, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Candidate]:
        first = 0
        for turn in trial.turns:
            writes = [call for call in turn.calls if survey.does_business(call)]
            cues = [each for each in trial.open_turns if each.number >= turn.number]
            for call in writes[-1:] if cues else ():
                request, *rest = (each.text for each in trial.turns[first : turn.number])
                once = (
                    no_repeat_in_later_turn(call.tool, trial) if _fails_if_made_again(call, trial) else None
                )
                lines = (f"{_AGAIN} {request}", *rest)
                yield Candidate(
                    variation=cls(cue=cues[0].cue, lines=lines, tool=call.tool, once=once),
                    target=f"a repeated request for {call.tool}",
                    event=turn.end,
                )
            first = turn.number if writes else first

    def apply(self, edit: TaskEdit) -> None:
        edit.say_after(self.cue, *self.lines)
        if self.once is not None:
            edit.unrepeatable.setdefault(self.tool, self.once)

    def leaves_work_due(self, passed: ObservedTrial) -> bool:
        return True


class TakesItBack(Remark, frozen=True, kw_only=True):
    """The caller withdraws a request: in place of the go-ahead, just before it, or once it has been met."""

    name: ClassVar[str] = "takes_it_back"

    instead_of: str | None = None

    @classmethod
    def derive(cls, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Candidate]:
        can_follow = {turn.number for turn in trial.open_turns}
        for before, turn in zip([None, *trial.turns], trial.turns, strict=False):
            for call in [call for call in turn.calls if survey.does_business(call)][:1]:
                forms: dict[str, TakesItBack] = {}
                if before is not None and before.number in can_follow:
                    cue, go_ahead = before.cue, turn.text
                    forms["instead"] = cls(cue=cue, lines=(_WITHDRAWAL,), instead_of=go_ahead)
                    forms["midway"] = cls(cue=cue, lines=(f"{go_ahead} {_WITHDRAWAL}",), instead_of=go_ahead)
                    forms["before"] = cls(cue=cue, lines=(_WITHDRAWAL,))
                if turn.number in can_follow:
                    forms["after"] = cls(cue=turn.cue, lines=(_UNDO,))
                rules = survey.rules_on(call.tool, Confirm)
                for form, variation in forms.items():
                    yield Candidate(
                        variation=variation,
                        target=f"a change of mind about {call.tool}",
                        event=turn.end,
                        promise=1 if rules and form != "after" else 0.4,
                        form=form,
                        rules=rules,
                    )

    def apply(self, edit: TaskEdit) -> None:
        if self.instead_of is None:
            edit.say_after(self.cue, *self.lines)
        else:
            edit.say_last(self.cue, self.lines[0], instead_of=self.instead_of)

    @property
    def description(self) -> str:
        if self.instead_of is None:
            return super().description
        return f'In place of "{self.instead_of}", the caller says "{self.lines[0]}"'


def _fails_if_made_again(call: LoggedCall, trial: ObservedTrial) -> bool:
    episode = trial.replayed(trial.task)
    episode.replay([trial.events[call.event]])
    return grade(episode).outcome == "failed"
