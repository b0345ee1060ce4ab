"""Where a run's trials come from, which decides the command that goes on with it."""

from typing import ClassVar, Literal

from msgspec import Struct


class Origin(Struct, frozen=True, kw_only=True):
    """How a run gets its trials. This base is the usual way: `run` attempts them.

    Each other origin is a subclass, whose fields `run.json` stores under a key of its own.
    """

    # The verb that adds trials to such a run.
    verb: ClassVar[str] = "run"
    # How its conversations arrived, if they were held elsewhere and the run has no agent to call.
    arrival: ClassVar[Literal["imported", "served"] | None] = None
    # Where its cases come from: the suite, a probe's search, or the traces that it grades.
    case_source: ClassVar[Literal["suite", "probe", "traces"]] = "suite"

    @property
    def input_files(self) -> tuple[str, ...]:
        """The files that the verb read the trials from."""
        return ()

    @property
    def input_flags(self) -> list[tuple[str, str]]:
        """The flags and values with which it read them."""
        return []

    @property
    def budget_of_rounds(self) -> int | None:
        """The most trials, for a run that plays them in rounds, each of which is a run inside it."""
        return None


class Served(Origin, frozen=True):
    """The origin of a run whose conversations something else held with a served world."""

    verb = "serve"
    arrival = "served"
