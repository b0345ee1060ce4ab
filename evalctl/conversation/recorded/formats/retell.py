"""A Retell call: the `call` of its webhook events, which is also what Retell's API returns."""

from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.steps import (
    ConversationLog,
    Format,
    Malformed,
    Reading,
    SpokenSteps,
    WebhookEvent,
    as_id,
    shaped,
)
from evalctl.conversation.recorded.times import iso_time
from evalctl.domain.events import AgentMessage, CallerMessage

ENDS = ("call_ended", "call_analyzed")
# Their text was said by neither the agent nor the caller.
_OTHER_VOICES = ("transfer_target", "injected")


class _Metadata(Struct, frozen=True):
    """What Retell adds to an entry.

    A backchannel is an "mm-hm" that the platform plays while the other side speaks.
    """

    is_backchannel: bool | None = None


class _Entry(Struct, frozen=True):
    """One entry of a transcript. Which fields it has depends on its role."""

    role: str
    content: str | None = None
    tool_call_id: str | None = None
    name: str = ""
    arguments: Any = None
    successful: bool | None = None
    digit: str | None = None
    metadata: _Metadata | None = None


class _Call(Struct, frozen=True):
    """The fields of a call that are read. `transcript_object` has the words alone."""

    call_id: Any = None
    start_timestamp: Any = None
    transcript_with_tool_calls: list[_Entry] | None = None
    transcript_object: list[_Entry] | None = None
    disconnection_reason: str | None = None


def _read(value: Any) -> Reading:
    call, spoken = shaped(value, _Call), SpokenSteps()
    key = "transcript_with_tool_calls" if call.transcript_with_tool_calls else "transcript_object"
    entries: list[_Entry] = getattr(call, key) or []
    for index, entry in enumerate(entries):
        if entry.role == "tool_call_invocation":
            spoken.call(entry.tool_call_id, entry.name, entry.arguments)
        elif entry.role == "tool_call_result":
            spoken.answer(entry.tool_call_id, entry.content, failed=entry.successful is False)
        elif entry.role == "dtmf":
            spoken.say(CallerMessage, entry.digit, gap="" if entries[index - 1].role == "dtmf" else " ")
        elif entry.role in ("user", "sms"):
            spoken.say(CallerMessage, entry.content)
        elif entry.role == "agent":
            if not (entry.metadata and entry.metadata.is_backchannel):
                spoken.say(AgentMessage, entry.content)
        elif entry.content and entry.role not in _OTHER_VOICES:
            message = f'"{entry.role}" is not a known role, and its text may be the agent\'s.'
            raise Malformed((key, index, "role"), message)
    reason = call.disconnection_reason or ""
    log = ConversationLog(
        tuple(spoken.steps),
        lists_calls=bool(call.transcript_with_tool_calls),
        ran_out=reason == "max_duration_reached",
        failure=reason if reason.startswith("error") else None,
    )
    return Reading(
        log, as_id(call.call_id), iso_time(call.start_timestamp), has_stray_result=spoken.has_stray_result
    )


def _fits(value: Any) -> bool:
    return isinstance(value, dict) and not {"call_id", "transcript_with_tool_calls"}.isdisjoint(value)


def _event(body: dict[str, Any]) -> WebhookEvent | None:
    return (
        WebhookEvent("call", body["event"] in ENDS) if "event" in body and _fits(body.get("call")) else None
    )


FORMAT = Format("a Retell call", _fits, _read, _event)
