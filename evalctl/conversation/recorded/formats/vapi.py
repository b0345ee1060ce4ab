"""A Vapi call: the `message` of its end-of-call report, or the call as Vapi's API returns it."""

import re
from typing import Any, Literal

from msgspec import Struct

from evalctl.conversation.recorded.entries import result_text
from evalctl.conversation.recorded.formats.message_list import steps_of
from evalctl.conversation.recorded.formats.messages.reading import read_messages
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

END = "end-of-call-report"
# Vapi has hundreds of reasons for a failure, and each has one of these words.
_FAILURE = re.compile(r"error|failed|fault|worker-shutdown")


class VapiFunction(Struct, frozen=True):
    """A tool and its arguments, which are JSON text or an object."""

    name: str = ""
    arguments: Any = None


class VapiToolCall(Struct, frozen=True):
    """One call. Vapi also writes the function's fields beside the id, with either name for the arguments."""

    id: str = ""
    function: VapiFunction | None = None
    name: str = ""
    arguments: Any = None
    parameters: Any = None

    @property
    def called(self) -> VapiFunction:
        arguments = self.parameters if self.arguments is None else self.arguments
        return self.function or VapiFunction(self.name, arguments)


class _Entry(Struct, frozen=True, rename="camel"):
    """One entry of `artifact.messages`."""

    role: Literal["system", "user", "bot", "assistant", "tool_calls", "tool_call_result"]
    message: str | None = None
    tool_calls: list[VapiToolCall] | None = None
    tool_call_id: str | None = None
    result: Any = None
    error: Any = None


class _Artifact(Struct, frozen=True, rename={"as_openai": "messagesOpenAIFormatted"}):
    """What Vapi kept of a call."""

    messages: list[_Entry] | None = None
    as_openai: Any = None


class _Call(Struct, frozen=True, rename="camel"):
    """The fields that a report and a call have in common."""

    artifact: _Artifact
    ended_reason: str | None = None
    started_at: Any = None


def _read(value: Any) -> Reading:
    call = shaped(value, _Call)
    reason, spoken = call.ended_reason or "", _spoken(call.artifact.messages or [])
    steps = tuple(spoken.steps)
    if not steps and call.artifact.as_openai:
        steps = steps_of(read_messages(call.artifact.as_openai, ("artifact", "messagesOpenAIFormatted")))
    log = ConversationLog(
        steps,
        lists_calls=bool(call.artifact.messages),
        ran_out=reason == "exceeded-max-duration",
        failure=reason if _FAILURE.search(reason) else None,
    )
    about = value["call"] if isinstance(value.get("call"), dict) else value
    started = iso_time(call.started_at or about.get("startedAt") or about.get("createdAt"))
    prompt = next((entry.message for entry in call.artifact.messages or () if entry.role == "system"), None)
    return Reading(log, as_id(about.get("id")), started, prompt, has_stray_result=spoken.has_stray_result)


def _spoken(entries: list[_Entry]) -> SpokenSteps:
    spoken = SpokenSteps()
    for entry in entries:
        if entry.role in ("user", "bot", "assistant"):
            spoken.say(CallerMessage if entry.role == "user" else AgentMessage, entry.message)
        for call in entry.tool_calls or ():
            spoken.call(call.id, call.called.name, call.called.arguments)
        if entry.role == "tool_call_result":
            result = entry.error or entry.result
            text = None if result is None else result_text(result)
            spoken.answer(entry.tool_call_id, text, failed=bool(entry.error))
    return spoken


def _event(body: dict[str, Any]) -> WebhookEvent | None:
    message = body.get("message")
    if isinstance(message, dict) and "type" in message and not {"call", "artifact"}.isdisjoint(message):
        return WebhookEvent("message", message["type"] == END)
    return None


FORMAT = Format("a Vapi call", lambda value: isinstance(value, dict) and "artifact" in value, _read, _event)
