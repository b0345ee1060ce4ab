"""What a voice platform's request asks for. Each platform is one function, in `_PLATFORMS`."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.formats import elevenlabs, retell, vapi
from evalctl.conversation.recorded.formats.vapi import VapiToolCall
from evalctl.conversation.recorded.steps import shaped
from evalctl.domain.tools.calls import ToolResult
from evalctl.models.wire import make_call


class ToolRequest(Struct, frozen=True):
    """One or more calls that were sent together, each as its tool and its arguments.

    `reply` makes the answer's body from their results. Without it, that is the one result, as over REST.
    """

    call_id: str | None
    calls: Sequence[tuple[str, Any]]
    reply: Callable[[Sequence[ToolResult]], Any] | None = None


class CallStarted(Struct, frozen=True):
    """The news that a caller is on the line."""

    call_id: str | None


class CallEnded(Struct, frozen=True):
    """The news that a call is over. `conversation` is in a format of the conversation reader."""

    call_id: str | None
    conversation: Any


class OtherNews(Struct, frozen=True):
    """An event that needs only to be acknowledged."""


PlatformEvent = ToolRequest | CallStarted | CallEnded | OtherNews


def read_event(body: Any) -> PlatformEvent | None:
    """What a webhook's body asks for. None if it is no platform's. Raises Malformed."""
    events = (read(body) for read in _PLATFORMS) if isinstance(body, dict) else ()
    return next(filter(None, events), None)


def _vapi(body: dict[str, Any]) -> PlatformEvent | None:
    message = body.get("message")
    if not isinstance(message, dict) or not isinstance(kind := message.get("type"), str):
        return None
    call_id = _id(message.get("call"), "id") or _id(message.get("chat"), "id")
    if kind == "tool-calls":
        return _vapi_tools(call_id, message.get("toolCallList"))
    if kind == vapi.END:
        return CallEnded(call_id, message | {"artifact": message.get("artifact") or {}})
    is_start = kind == "status-update" and message.get("status") == "in-progress"
    return CallStarted(call_id) if is_start else OtherNews()


def _vapi_tools(call_id: str | None, listed: Any) -> ToolRequest:
    calls = shaped(listed, list[VapiToolCall], ("message", "toolCallList"))

    def reply(results: Sequence[ToolResult]) -> Any:
        return {
            "results": [
                {"name": call.called.name, "toolCallId": call.id}
                | ({"result": _as_text(result.result)} if result.ok else {"error": result.error})
                for call, result in zip(calls, results, strict=True)
            ]
        }

    made = (make_call(call.id, call.called.name, call.called.arguments) for call in calls)
    return ToolRequest(call_id, [(call.name, call.arguments) for call in made], reply)


def _retell(body: dict[str, Any]) -> PlatformEvent | None:
    call_id = _id(body.get("call"), "call_id") or _id(body.get("chat"), "chat_id")
    if isinstance(body.get("name"), str) and "args" in body:
        return ToolRequest(call_id, [(body["name"], {} if body["args"] is None else body["args"])])
    if "event" not in body or call_id is None:
        return None
    if body["event"] in retell.ENDS:
        return CallEnded(call_id, body.get("call"))
    return CallStarted(call_id) if body["event"] == "call_started" else OtherNews()


def _elevenlabs(body: dict[str, Any]) -> PlatformEvent | None:
    """Its tools are plain REST calls."""
    if "type" not in body or (call_id := _id(body.get("data"), "conversation_id")) is None:
        return None
    return CallEnded(call_id, body["data"]) if body["type"] in elevenlabs.ENDS else OtherNews()


_PLATFORMS = (_vapi, _retell, _elevenlabs)


def _id(holder: Any, key: str) -> str | None:
    found = holder.get(key) if isinstance(holder, dict) else None
    return found if isinstance(found, str) and found else None


def _as_text(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
