"""An ElevenLabs conversation: the `data` of its post-call event, which is also what its API returns."""

from typing import Any, Literal

from msgspec import Struct

from evalctl.conversation.recorded.steps import (
    ConversationLog,
    Format,
    Reading,
    SpokenSteps,
    WebhookEvent,
    as_id,
    shaped,
)
from evalctl.conversation.recorded.times import iso_time
from evalctl.domain.events import AgentMessage, CallerMessage

ENDS = ("post_call_transcription", "post_call_unredacted_transcription")


class _ToolCall(Struct, frozen=True):
    """One entry of a turn's `tool_calls`."""

    tool_name: str
    request_id: str | None = None
    params_as_json: str | None = None
    tool_has_been_called: bool = True


class _ToolResult(Struct, frozen=True):
    """One entry of a turn's `tool_results`."""

    request_id: str | None = None
    result_value: str | None = None
    is_error: bool | None = None


class _Turn(Struct, frozen=True):
    """One entry of a transcript. Its message is spoken before its calls are made."""

    role: Literal["user", "agent"]
    message: str | None = None
    tool_calls: list[_ToolCall] | None = None
    tool_results: list[_ToolResult] | None = None
    ignored_as_backchannel: bool | None = None


class _Metadata(Struct, frozen=True):
    """When a conversation began, and how it ended."""

    start_time_unix_secs: Any = None
    termination_reason: str | None = None


class _Conversation(Struct, frozen=True):
    """The fields of a conversation that grading reads."""

    conversation_id: Any = None
    transcript: list[_Turn] | None = None
    status: str | None = None
    metadata: _Metadata | None = None


def _read(value: Any) -> Reading:
    conversation, spoken = shaped(value, _Conversation), SpokenSteps()
    turns = conversation.transcript or ()
    answered = {result.request_id for turn in turns for result in turn.tool_results or ()} - {None}
    for turn in turns:
        if turn.role == "agent":
            spoken.say(AgentMessage, turn.message)
        elif not turn.ignored_as_backchannel:  # The agent never heard it, so it is no assent.
            spoken.say(CallerMessage, turn.message)
        for call in turn.tool_calls or ():
            # A call that has a result was made, whatever its flag says.
            if call.tool_has_been_called or call.request_id in answered:
                spoken.call(call.request_id, call.tool_name, call.params_as_json)
        for result in turn.tool_results or ():
            spoken.answer(result.request_id, result.result_value, failed=result.is_error)
    metadata = conversation.metadata or _Metadata()
    failure = (metadata.termination_reason or "failed") if conversation.status == "failed" else None
    log = ConversationLog(tuple(spoken.steps), lists_calls=True, failure=failure)
    started = iso_time(metadata.start_time_unix_secs)
    return Reading(
        log, as_id(conversation.conversation_id), started, has_stray_result=spoken.has_stray_result
    )


def _fits(value: Any) -> bool:
    return isinstance(value, dict) and "conversation_id" in value


def _event(body: dict[str, Any]) -> WebhookEvent | None:
    return WebhookEvent("data", body["type"] in ENDS) if "type" in body and _fits(body.get("data")) else None


FORMAT = Format("an ElevenLabs conversation", _fits, _read, _event)
