"""What a Python check is given, and what it can answer. These types are public."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

# Rows by table and key.
Tables = Mapping[str, Mapping[str, Mapping[str, Any]]]


@dataclass(frozen=True, kw_only=True)
class TrialCall:
    """One tool call. `index` is its place among all the calls and messages, counted from 0.

    `args` are coerced to their params' types, or are as they were sent if the tool refused them. A call that
    failed after its commit is not `ok`, but `took_effect`. `same_batch` says that it was sent together with
    the call before it.
    """

    index: int
    tool: str
    args: Mapping[str, Any]
    ok: bool
    result: Any
    error: str | None
    took_effect: bool
    same_batch: bool
    _read_turn: Callable[[], int] = field(repr=False, compare=False)

    @property
    def turn(self) -> int:
        """How many messages the caller had sent."""
        return self._read_turn()


@dataclass(frozen=True, kw_only=True)
class TrialMessage:
    """Something that was said. The agent's `text` has no Markdown, and `raw_text` is as it was sent."""

    index: int
    role: Literal["agent", "caller"]
    text: str
    raw_text: str
    turn: int


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A conversation that is over, with the world before and after it. Nothing in it can be changed.

    `context` is the task's `given.context` and `now` its clock. `cut_short` says that an error, such as an
    outage, ended the conversation.
    """

    task_id: str
    calls: Sequence[TrialCall]
    world: Tables
    initial_world: Tables
    context: Any
    now: datetime | None
    cut_short: bool
    _read_messages: Callable[[], Sequence[TrialMessage]] = field(repr=False, compare=False)

    @property
    def messages(self) -> Sequence[TrialMessage]:
        """What the caller and the agent said, in order."""
        return self._read_messages()


@dataclass(frozen=True)
class CheckFailure:
    """A check's answer that the trial fails it. Reports mark the call or message that it is `at`."""

    why: str
    at: TrialCall | TrialMessage | None = None
