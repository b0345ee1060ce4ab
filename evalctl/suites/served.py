"""What `serve` needs of a kind of suite."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

from evalctl.contract.errors import Notice
from evalctl.scores.cases import Case

if TYPE_CHECKING:
    from evalctl.runs.execution.growing import GrowingRun
    from evalctl.runs.suite import Graded


class ServeRequest(Struct, frozen=True, kw_only=True):
    """Where to listen, and for what. `task` is the case to which the fixed URL leads."""

    address: str
    public_url: str | None
    cases: Sequence[Case]
    task: str | None
    max_sessions: int


class TaskBrief(Struct, frozen=True, kw_only=True):
    """What whoever plays the caller needs, and the agent must not see. `max_turns` counts their lines."""

    instructions: str
    persona: str | None
    opening: str | None
    script: tuple[str, ...]
    max_turns: int


class OpenSession(Struct, frozen=True, kw_only=True):
    """A trial that waits for its conversation.

    `context` and `now` are what the agent may know from the start. `brief` is for the driver alone.
    """

    session_id: str
    task: str
    url: str
    mcp_url: str
    webhook_url: str
    call_id: str | None
    context: Any
    now: str | None
    brief: TaskBrief | None


class ServedUrls(Struct, frozen=True, kw_only=True):
    """The first three are for the agent, and `control_url` for whatever drives the conversations."""

    url: str
    mcp_url: str
    webhook_url: str
    control_url: str
    session: OpenSession | None


class SessionService(Protocol):
    """A suite that is listening, for trials that something else drives."""

    notices: Sequence[Notice]

    def snapshot(self, into: Path) -> None: ...

    def grade(self, case: Case, folder: Path) -> "Graded | None": ...

    def noop_passes(self, case: Case) -> bool | None: ...

    def start(self, run: "GrowingRun") -> ServedUrls:
        """Take sessions from now on, into this run."""

    def stop(self) -> None:
        """Stop listening, and store every session that is still open."""
