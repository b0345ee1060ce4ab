"""OpenInference's conventions for the attributes of a span, which spell each field of a message as a key."""

import re
from typing import Any

from evalctl.conversation.recorded.formats.messages.payloads import parsed
from evalctl.conversation.recorded.formats.spans.span import Kind, Payload, Span, payload
from evalctl.conversation.recorded.steps import as_id
from evalctl.files.document import Keys

_KINDS: dict[str, Kind] = {"LLM": "model", "TOOL": "tool", "CHAIN": "wrapper", "AGENT": "wrapper"}
_HIDDEN = "__REDACTED__"
_MESSAGE_KEY = re.compile(r"llm\.(input|output)_messages\.(\d{1,9})\.message\.(.+)")
_ITEM_KEY = re.compile(
    r"(contents|tool_calls)\.(\d{1,9})\.(?:message_content|tool_call)\.(?:function\.)?(.+)"
)


def describe(span: Span, attributes: dict[str, Any], keys: Keys) -> None:
    sides: dict[str, dict[int, dict[str, Any]]] = {"input": {}, "output": {}}
    for key, value in attributes.items():
        if key.startswith("llm.") and (found := _MESSAGE_KEY.fullmatch(key)):
            sides[found[1]].setdefault(int(found[2]), {})[found[3]] = value
    kind = _KINDS.get(str(attributes.get("openinference.span.kind")).upper())
    span.kind = kind or ("model" if sides["input"] or sides["output"] else None)
    if span.kind is None:
        return
    shown = {
        key: attributes.get(key) for key in ("input.value", "output.value") if attributes.get(key) != _HIDDEN
    }
    span.input, span.output = payload(shown, keys, "input.value"), payload(shown, keys, "output.value")
    if span.kind == "tool":
        span.name = str(attributes.get("tool.name") or span.name)
        span.call_id = as_id(attributes.get("tool.id") or attributes.get("tool_call.id"))
    elif span.kind == "model":
        # A request that builds on an earlier response says so only in `input.value`.
        if '"previous_response_id": "' not in str(shown.get("input.value")):
            span.input = _messages(sides["input"], (*keys, "llm.input_messages")) or span.input
        span.response_id = (
            as_id(reply.get("id")) if isinstance(reply := parsed(shown.get("output.value")), dict) else None
        )
        span.output = _messages(sides["output"], (*keys, "llm.output_messages")) or span.output
        span.tools = [parsed(value) for key, value in attributes.items() if key.startswith("llm.tools.")]


def without_flat_messages(attributes: dict[str, Any]) -> dict[str, Any]:
    """The attributes without those that spell out messages.

    For a span that has lost attributes, since any of them may have been a call.
    """
    kept = {key: value for key, value in attributes.items() if not _MESSAGE_KEY.fullmatch(key)}
    return kept if len(kept) == len(attributes) else {"openinference.span.kind": "LLM"} | kept


def _messages(flat: dict[int, dict[str, Any]], keys: Keys) -> Payload | None:
    """None unless they are whole. An SDK keeps 128 attributes of a span by default, and drops the rest."""
    is_whole = all("role" in flat.get(index, ()) for index in range(len(flat)))
    if not flat or not is_whole or any(_HIDDEN in fields.values() for fields in flat.values()):
        return None
    return Payload([_message(flat[index]) for index in range(len(flat))], keys)


def _message(fields: dict[str, Any]) -> dict[str, Any]:
    """As OpenAI writes it. A key that is not known stays, for the reader of messages to judge."""
    message: dict[str, Any] = {}
    lists: dict[str, dict[int, dict[str, Any]]] = {"contents": {}, "tool_calls": {}}
    for key, value in fields.items():
        if found := _ITEM_KEY.fullmatch(key):
            lists[found[1]].setdefault(int(found[2]), {})[found[3]] = value
        else:
            message[key] = value
    parts, calls = ([items[index] for index in sorted(items)] for items in lists.values())
    if name := message.pop("function_call_name", None):
        calls.append({"name": name, "arguments": message.pop("function_call_arguments_json", None)})
    if calls:
        message["tool_calls"] = [{"id": call.get("id"), "function": call} for call in calls]
        # Such a part only marks where a listed call stands among the words.
        parts = [part for part in parts if part.get("type") != "tool_use"]
    if message["role"] == "user" and "tool_call_id" in message:
        message["role"] = "tool"
    if parts and not message.get("content"):
        message["content"] = [{"type": "text"} | part for part in parts]
    return message
