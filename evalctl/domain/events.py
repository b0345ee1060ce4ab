"""What happens in a conversation. Transcripts store the events, so their format is lasting."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.domain.world.values import shown


class CallerMessage(Struct, frozen=True, tag_field="type", tag="caller"):
    """Something that the caller said."""

    text: str


class AgentMessage(Struct, frozen=True, tag_field="type", tag="agent"):
    """Something that the agent said."""

    text: str


class ToolCall(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type", tag="call"):
    """One call, with `args` as the agent sent them.

    `fault` is the kind of error that the task injected, and `after_commit` says that the call took effect
    in spite of it. `latency_ms` is how long a live agent should be kept waiting. `same_batch` says that the
    agent sent it together with the call before it, as in one reply of a model, and so without that result.
    """

    tool: str
    args: Any
    ok: bool
    result: Any = None
    error: str | None = None
    fault: str | None = None
    after_commit: bool = False
    latency_ms: int = 0
    same_batch: bool = False

    @property
    def took_effect(self) -> bool:
        return self.ok or self.after_commit


Event = CallerMessage | AgentMessage | ToolCall


class LoggedCall(Struct, kw_only=True):
    """A call as grading sees it. `args` are the coerced ones, or None if the call never reached its tool.

    A call that fails after its commit is not `ok`, but `took_effect`. The episode fills the fields in as the
    call gets further. `batch` is the event of the first of the calls that were sent together.
    `status` is the HTTP status of the answer, and `retry_after` the seconds that a rate limit asks for.
    """

    event: int
    batch: int
    tool: str
    args: dict[str, Any] | None = None
    ok: bool = False
    result: Any = None
    took_effect: bool = False
    wrote: bool = False
    status: int = 400
    retry_after: float | None = None


def calls_in(events: Iterable[Event]) -> list[ToolCall]:
    return [event for event in events if isinstance(event, ToolCall)]


def args_for_checks(call: ToolCall, logged: LoggedCall) -> dict[str, Any]:
    """The coerced arguments, or those that were sent if the tool refused to take them."""
    if logged.args is not None:
        return logged.args
    return call.args if isinstance(call.args, dict) else {}


def spell_call(tool: str, args: dict[str, Any] | None) -> str:
    listing = ", ".join(f"{name}={shown(value)}" for name, value in (args or {}).items())
    return f"{tool}({clip(listing, 160)})"
