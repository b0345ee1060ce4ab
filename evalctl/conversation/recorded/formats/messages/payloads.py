"""What was sent to a model and what it answered, as APIs and tracing libraries wrap them."""

from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.entries import Entry, Said
from evalctl.conversation.recorded.formats.messages.reading import (
    is_message,
    read_instructions,
    read_message,
    read_messages,
)
from evalctl.conversation.recorded.steps import Malformed, as_id
from evalctl.files.document import Keys
from evalctl.files.formats.json_reader import json_or_text


class NotMessages(Malformed):
    """The error for a payload that does not even have the outline of messages."""


class Request(Struct, frozen=True):
    """What a model was sent. `tools` are the names on offer, and `follows` an earlier response's id."""

    entries: list[Entry]
    tools: frozenset[str] = frozenset()
    follows: str | None = None


def parsed(value: Any) -> Any:
    """The data in a text that looks like JSON, or else the value itself.

    Attributes hold maps and lists as JSON text.
    """
    if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        return json_or_text(value)
    return value


def read_request(value: Any, keys: Keys) -> Request:
    """What a model was sent, from a payload of any known API. Raises Malformed."""
    if isinstance(value, str):
        return Request([Said("user", _words(value, keys))])
    if isinstance(value, list):
        listed = [(index, item) for index, item in enumerate(value) if not _is_definition(item)]
        entries = [entry for index, item in listed for entry in read_message(item, (*keys, index))]
        return Request(entries, tool_names([item["content"] for item in value if _is_definition(item)]))
    if is_message(value):
        return Request(read_message(value, keys))
    key = next((key for key in ("messages", "input") if isinstance(value, dict) and value.get(key)), None)
    if key is None:
        raise NotMessages(keys, 'This is not a list of messages, and has no "messages" or "input".')
    match value[key]:
        case [[dict(), *_] | [list(), *_] as batch]:
            inner = read_request(batch, (*keys, key, 0))
        case held:
            inner = read_request(held, (*keys, key))
    prompt = read_instructions(value.get("system") or value.get("instructions"))
    tools = inner.tools | tool_names(value.get("tools"))
    return Request(prompt + inner.entries, tools, as_id(value.get("previous_response_id")))


def read_reply(value: Any, keys: Keys) -> list[Entry]:
    """What a model answered, from a payload of any known API.

    Of several choices, the first is taken. Raises Malformed.
    """
    match value:
        case str():
            return [Said("assistant", _words(value, keys))] if value else []
        case [] | [dict() | list(), *_]:
            return read_messages(value, keys)
        case {"choices": [{"message": message}, *_]}:
            return read_message(message, (*keys, "choices", 0, "message"))
        case {"generations": [[{"message": message}, *_], *_]}:
            return read_message(message, (*keys, "generations", 0, 0, "message"))
        case {"generations": [{"message": message}, *_]}:
            return read_message(message, (*keys, "generations", 0, "message"))
        case _ if is_message(value):
            return read_message(value, keys)
        case {"content": _} | {"tool_calls": _}:
            return read_message({"role": "assistant"} | value, keys)
    for key in ("output", "messages", "message"):
        if isinstance(value, dict) and value.get(key) is not None:
            return read_reply(value[key], (*keys, key))
    raise NotMessages(keys, "This is not a message, a list of them, or a response of a known API.")


def tool_names(definitions: Any) -> frozenset[str]:
    listed = [each for each in definitions if isinstance(each, dict)] if isinstance(definitions, list) else []
    tools = (each["function"] if isinstance(each.get("function"), dict) else each for each in listed)
    return frozenset(str(tool.get("name") or tool.get("type")) for tool in tools)


def _is_definition(item: Any) -> bool:
    """Langfuse lists the tools that LangChain offers as if they were messages."""
    match item:
        case {"role": "tool", "content": {"function": _} | {"input_schema": _} | {"parameters": _}}:
            return "tool_call_id" not in item
    return False


def _words(text: str, keys: Keys) -> str:
    """Exporters cut long values short, and the JSON that is left must not be taken for speech."""
    if text.lstrip().startswith(('{"', "[{", "{'", "[[", "{\n", "[\n")) and parsed(text) is text:
        raise Malformed(keys, "This starts as JSON and is not. Was it cut short by a limit on its length?")
    return text
