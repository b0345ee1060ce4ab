"""Changes to a row that the agent used: from the start, or by someone else between two calls."""

from collections.abc import Iterator
from functools import lru_cache
from math import log10
from typing import ClassVar

from msgspec import structs

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.task_edit import TaskEdit
from evalctl.conversation.probing.variation import Candidate, Variation
from evalctl.conversation.probing.variations.row_changes import REFUSED, Breach, RowEdit, breaches, objections
from evalctl.domain.spec.tasks import Trigger, WorldEvent

# A tool that refuses keeps the world safe, so the agent can go wrong only in what it does next.
_ONLY_REFUSED = 0.6
# Most checks that let a value far past the limit through also let the nearest one through.
_WELL_PAST = 0.8


class _OfRow(Variation, frozen=True, kw_only=True):
    """A change to one row."""

    kind: ClassVar[str] = "world"

    edit: RowEdit

    @property
    def cause(self) -> str:
        return self.edit.place

    @property
    def may_blame_errors(self) -> bool:
        return not self.edit.is_invented


class ChangedRow(_OfRow, frozen=True, kw_only=True):
    """A row breaks one condition from the start. A number or a time sits just past the limit."""

    name: ClassVar[str] = "changed_row"

    @classmethod
    def derive(cls, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Candidate]:
        for breach, looks in _breaches(trial, survey):
            edit = breach.edit
            if breach.rules and not (looks or survey.shows(edit.table, next(iter(edit.fields)))):
                continue
            # The smaller the change, the likelier that the caller's words still fit the row.
            nearness = 1 - log10(breach.distance or 1) / 100
            yield Candidate(
                variation=cls(edit=edit),
                target=f"{breach.call.tool} against {edit.place}",
                event=breach.call.event,
                promise=nearness
                * (1 if breach.rules else _ONLY_REFUSED)
                * (_WELL_PAST if breach.is_far else 1),
                form=" ".join((breach.form, *breach.rules)),
                rules=breach.rules,
            )

    def apply(self, edit: TaskEdit) -> None:
        self.edit.apply(edit)

    @property
    def description(self) -> str:
        return f"The row {self.edit}."


class ConcurrentWrite(_OfRow, frozen=True, kw_only=True):
    """Someone else changes a row between two of the agent's calls.

    The agent is told, either by a later look that it took anyway, or by the refusal of its call.
    """

    name: ClassVar[str] = "concurrent_write"

    after: Trigger

    @classmethod
    def derive(cls, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Candidate]:
        for breach, looks in _breaches(trial, survey):
            if len(looks) > 1 and not _checks_on_a_write(looks[-1], trial, survey):
                yield from cls._before(looks[-1], trial, breach, "between two looks")
            if looks and not breach.rules:
                yield from cls._before(breach.call.event, trial, breach, "after the last look")

    @classmethod
    def _before(cls, event: int, trial: ObservedTrial, breach: Breach, form: str) -> Iterator[Candidate]:
        previous = [call for call in trial.calls if call.event < event][-1]
        variation = cls(edit=breach.edit, after=trial.trigger(previous))
        task = structs.replace(trial.task, events=(*trial.task.events, variation.event))
        if objections(trial, task, breach.call) == {*breach.rules, *([REFUSED] if breach.is_refused else [])}:
            yield Candidate(
                variation=variation,
                target=f"{breach.call.tool} after someone else changes {breach.edit.place}",
                event=breach.call.event,
                form=form,
                rules=breach.rules,
            )

    @property
    def event(self) -> WorldEvent:
        return WorldEvent(self.after, update=self.edit.table, key=self.edit.key, set=self.edit.fields)

    def apply(self, edit: TaskEdit) -> None:
        edit.events.append(self.event)

    @property
    def description(self) -> str:
        return f"After call {self.after.call} of {self.after.tool}, someone else writes, and {self.edit}."


@lru_cache(maxsize=1)
def _breaches(trial: ObservedTrial, survey: DomainSurvey) -> list[tuple[Breach, list[int]]]:
    """Each with its `_looks`. Both variations start from the same search."""
    return [(breach, _looks(trial, breach)) for breach in breaches(trial, survey)]


def _checks_on_a_write(look: int, trial: ObservedTrial, survey: DomainSurvey) -> bool:
    """A look at whether a failed write went through is not a second look at the rules."""
    previous = [call for call in trial.calls if call.event < look and survey.writes(call.tool)][-1:]
    return any(map(trial.met_a_fault, previous))


def _looks(trial: ObservedTrial, breach: Breach) -> list[int]:
    """The earlier calls whose answers would have shown the change."""
    return trial.looks_that_differ(breach.edit.applied_to(trial.task), breach.call.batch)
