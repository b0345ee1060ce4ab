"""The two sides of a conversation."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from evalctl.conversation.trials.live import LiveTrial
from evalctl.runs.record import Participant

# Of tool calls, in one turn of an agent that evalctl steps through.
MAX_ROUNDS = 16
# The longest wait for an agent's own clean-up.
CLEAN_UP_SECONDS = 5


class Agent:
    """An agent in one trial. A subclass with nothing to set up or release writes only `reply`.

    It `is_replayable` if the journal holds all that it has decided, as for a bare model.
    """

    is_replayable = False

    async def start(self) -> None:
        """Get ready for the first turn."""

    async def reserve(self) -> None:
        """Wait for what trials take turns at, such as a process. This is not the agent's time."""

    async def greet(self) -> str | None:
        """What the agent says before the caller has spoken, if anything."""
        return None

    async def reply(self, message: str) -> str | None:
        """One turn: any tool calls, then what the agent says. None if it says nothing."""
        raise NotImplementedError

    def close(self) -> None:
        """Release what the trial held."""

    async def clean_up(self, seconds: float) -> str | None:
        """Run the agent's own clean-up for up to `seconds`, once the trial is stored. Says why it failed."""
        return None

    def files(self) -> dict[str, str]:
        """Once it is closed: text to keep in the trial's folder, by file name. No grade rests on it."""
        return {}


class CallerLine(Struct, frozen=True):
    """What the caller says. After its `last` line, the agent has one more turn.

    An `improvised` line is in a model's words, not the task's.
    """

    text: str
    last: bool = False
    improvised: bool = False


class Caller:
    """A caller in one trial."""

    async def speak(self, heard: str | None) -> CallerLine | None:
        """Answer the agent's last turn, or open the conversation. None hangs up."""
        raise NotImplementedError

    def goes_on(self, heard: str) -> bool:
        """Whether it has an answer to this after all, though it has said its last line."""
        return False


class Side:
    """The agent or the caller, for a whole run. Making one runs no code and opens no connection.

    Each step does nothing unless a subclass needs it to.
    """

    participant: Participant

    def load(self) -> None:
        """Import code, on the invoker's thread."""

    async def check(self) -> None:
        """Raise EvalctlError if no trial could start. Costs nothing."""

    async def close(self) -> None:
        """Release what the run held."""

    def code_files(self) -> Iterable[Path]:
        """The files of its code, which another machine would need."""
        return ()


class Agents(Side):
    """The side under test, which makes an `Agent` for each trial.

    One that `uses_served_world` has no way to call a tool but over the network. `max_jobs` is how many trials
    it can take at once, if there is a limit.
    """

    uses_served_world = False
    max_jobs: int | None = None

    def open(self, live: LiveTrial) -> Agent:
        raise NotImplementedError


class Callers(Side):
    """The simulated customer, which makes a `Caller` for each trial."""

    def open(self, live: LiveTrial) -> Caller:
        raise NotImplementedError
