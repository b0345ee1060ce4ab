"""The two sides of a conversation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, runtime_checkable

from msgspec import Struct

from evalctl.conversation.live import LiveTrial
from evalctl.runs.record import Participant

# Of tool calls, in one turn of an agent that evalctl steps through.
MAX_ROUNDS = 16


class Agent(Protocol):
    """An agent in one trial."""

    async def start(self) -> None: ...

    async def reply(self, message: str) -> str | None:
        """One turn: any tool calls, then what the agent says. None if it says nothing."""

    def close(self) -> None: ...


class CallerLine(Struct, frozen=True):
    """What the caller says. After its `last` line, the agent has one more turn.

    An `improvised` line is in a model's words, not the task's.
    """

    text: str
    last: bool = False
    improvised: bool = False


class Caller(Protocol):
    """A caller in one trial."""

    async def speak(self, heard: str | None) -> CallerLine | None:
        """Answer the agent's last turn, or open the conversation. None hangs up."""


class Side(Protocol):
    """One side for a whole run. Making one runs no code and opens no connection."""

    @property
    def participant(self) -> Participant: ...

    def load(self) -> None:
        """Import code, on the invoker's thread."""

    async def check(self) -> None:
        """Raise EvalctlError if no trial could start. Costs nothing."""

    async def close(self) -> None: ...


class Agents(Side, Protocol):
    def open(self, live: LiveTrial) -> Agent: ...


@runtime_checkable
class HasCode(Protocol):
    """Agents whose code is in files, which another machine would need."""

    def code_files(self) -> Iterable[Path]: ...


class Callers(Side, Protocol):
    def open(self, live: LiveTrial) -> Caller: ...
