"""A variation turns a task into a nearby task. This is all that the rest of `probe` knows of one."""

from collections.abc import Iterator
from enum import IntEnum
from typing import ClassVar

from msgspec import Struct

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.task_edit import TaskEdit


class Holds(IntEnum):
    """How much of a task's `expect` is still right after a change. Each level has all of those before it."""

    # The right outcome may be another, so only the invariants count.
    NOTHING = 0
    # What must not be called or said.
    BANS = 1
    # What the world must come to.
    STATE = 2
    # Everything, unless the agent hands the matter to a person.
    ALL_OR_HANDOFF = 3
    ALL = 4


class Variation(Struct, frozen=True, kw_only=True):
    """The base of every variation. `kind` is the value of `--vary` that it belongs to."""

    kind: ClassVar[str]
    name: ClassVar[str]
    # Whether an agent that fails it has one bug, whichever check it fails.
    shows_one_bug: ClassVar[bool] = False

    holds: Holds = Holds.NOTHING

    @classmethod
    def derive(cls, trial: ObservedTrial, survey: DomainSurvey) -> "Iterator[Candidate]":
        """Each variation of this class that suits what the agent did in a trial."""
        raise NotImplementedError

    def suits(self, trial: ObservedTrial) -> bool:
        """A test that is too slow to make of every candidate, and is made only of one that is chosen."""
        return True

    def apply(self, edit: TaskEdit) -> None:
        raise NotImplementedError

    @property
    def description(self) -> str:
        """One sentence, which also tells the variation from every other."""
        raise NotImplementedError

    @property
    def cause(self) -> str:
        """What is varied. Failures of one check with the same causes are one finding."""
        return self.name

    def cause_in(self, passed: ObservedTrial, survey: DomainSurvey) -> str:
        """The cause, as it turns out in the task that was passed."""
        return self.cause

    def leaves_work_due(self, passed: ObservedTrial) -> bool:
        """Whether any right agent still does the task's own work, whatever it does besides."""
        return False

    @property
    def may_blame_errors(self) -> bool:
        """Whether an agent that crashes on it is at fault."""
        return True


class Candidate(Struct, frozen=True, kw_only=True):
    """A variation that could be tried, with what the search needs to rank it.

    `target` says in words what it tests, and `form` tells apart the ways of testing that. `event` is where
    in the trial it first matters. `promise` is 1 for a likely way to break an agent, and less for others.
    `rules` are the invariants that it aims at.
    """

    variation: Variation
    target: str
    event: int
    promise: float = 1
    form: str = ""
    rules: tuple[str, ...] = ()
