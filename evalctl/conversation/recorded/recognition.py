"""Tells a file in one of the recorded formats from a log of chats between people, which has no set format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args, get_type_hints

from evalctl.conversation.recorded.formats.message_list import list_key
from evalctl.conversation.recorded.formats.messages import langchain
from evalctl.conversation.recorded.formats.messages.openai_chat import Message
from evalctl.conversation.recorded.formats.messages.reading import is_message
from evalctl.conversation.recorded.reader import holds_spans, webhook_event
from evalctl.files.formats.json_records import read_records

_ROLES = get_args(get_type_hints(Message)["role"])
_CONTENT_KEYS = ("content", "parts", "tool_calls", "function_call")


def is_recording(file: str) -> bool:
    """Whether a file is in one of the recorded formats.

    A help desk also writes `role` and `call_id`, so this asks for more than the reader's outlines do.
    """
    has_replies = False
    for record in read_records(Path(file), file):
        value = record.value
        if holds_spans(value) or webhook_event(value) or _is_call_report(value):
            return True
        key = list_key(value)
        messages = value[key] if key else value if isinstance(value, list) else [value]
        messages = [langchain.as_openai(message) for message in messages]
        if not all(map(_is_a_models, messages)):
            return False
        if not _has_reply(messages) and (key or isinstance(value, list)) and key != "traj":
            return False
        has_replies = has_replies or _has_reply(messages)
    return has_replies


def _is_call_report(value: Any) -> bool:
    match value:
        case {"artifact": dict()} | {"transcript_with_tool_calls": _}:
            return True
        case {"conversation_id": _, "transcript": [{"time_in_call_secs": _}, *_]}:
            return True
    return False


def _is_a_models(message: Any) -> bool:
    if not is_message(message):
        return False
    return "role" not in message or (
        message["role"] in _ROLES and any(key in message for key in _CONTENT_KEYS)
    )


def _has_reply(messages: Sequence[dict[str, Any]]) -> bool:
    return any(message.get("role", "assistant") in ("assistant", "model") for message in messages)
