"""What happens in a conversation. Transcripts store these, so the format is lasting."""

from typing import Any

from msgspec import Struct


class CallerMessage(Struct, frozen=True, tag_field="type", tag="caller"):
    text: str


class AgentMessage(Struct, frozen=True, tag_field="type", tag="agent"):
    text: str


class ToolCall(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type", tag="call"):
    """One call, with `args` as the agent sent them.

    `fault` is the kind of error that the task injected, and `after_commit` says that the call took effect
    in spite of it. `latency_ms` is how long a live agent should be kept waiting.
    """

    tool: str
    args: Any
    ok: bool
    result: Any = None
    error: str | None = None
    fault: str | None = None
    after_commit: bool = False
    latency_ms: int = 0


Event = CallerMessage | AgentMessage | ToolCall
