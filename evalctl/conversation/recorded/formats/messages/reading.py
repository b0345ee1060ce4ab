"""Reads a model's messages into entries. What is not understood might hide a call, so it is refused."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from msgspec import structs

from evalctl.contract.suggest import suggestion
from evalctl.contract.words import clip
from evalctl.conversation.recorded.entries import Answered, Called, CallId, Entry, Said, called, result_text
from evalctl.conversation.recorded.formats.messages import (
    anthropic,
    genai,
    langchain,
    openai_chat,
    openai_responses,
)
from evalctl.conversation.recorded.formats.messages.openai_chat import Message
from evalctl.conversation.recorded.steps import Malformed, shaped
from evalctl.files.document import Keys

_PARTS = openai_chat.PARTS | openai_responses.PARTS | anthropic.PARTS | genai.PARTS
_FIELDS = frozenset(Message.__struct_fields__)
NAMES_CALLS = re.compile(r"(tool|function)[-_]?(call|use|invocation)", re.IGNORECASE)
# The keys that a message with nothing in it may still have.
_BOOKKEEPING = re.compile(
    r"^(name|type|model|phase)$|id$|_at$|time|meta|usage|reason|thinking|kwargs", re.IGNORECASE
)

_Part = str | Called | Answered


def is_message(value: Any) -> bool:
    """Whether a value has the outline of a model's message."""
    value = langchain.as_openai(value)
    return isinstance(value, dict) and ("role" in value or str(value.get("type")) in openai_responses.ITEMS)


def read_messages(messages: Any, keys: Keys) -> list[Entry]:
    """The entries of a list of messages. `keys` are where the record has them. Raises Malformed."""
    listed = shaped(messages, list[Any], keys)
    return [entry for index, message in enumerate(listed) for entry in read_message(message, (*keys, index))]


def read_message(value: Any, keys: Keys) -> list[Entry]:
    value = langchain.as_openai(value)
    if isinstance(value, dict) and "role" not in value and value.get("type") not in (None, "message"):
        return _in_order("assistant", _part(value, keys))
    message = shaped(value, Message, keys)
    calls = _listed_calls(message, keys)
    if message.role in ("assistant", "model"):
        _refuse_unread_keys(value, message, keys)
        return _in_order("assistant", _reply_parts(message, calls, keys))
    if message.role in ("system", "developer") and not calls:
        return read_instructions(message.parts or message.content)
    if message.role != "user" and not (message.parts or calls):
        failed = message.status == "error" or message.is_error is True
        return [Answered(message.tool_call_id, result_text(message.content), keys, failed)]
    _refuse_unread_keys(value, message, keys)
    parts = _content(message, keys)
    if calls or any(isinstance(part, Called) for part in parts):
        raise Malformed((*keys, "role"), "Only an assistant's message can call tools.")
    if message.role != "user":
        parts = [
            Answered(message.tool_call_id, each, keys) if isinstance(each, str) else each for each in parts
        ]
    return _in_order("user", parts)


def read_instructions(content: Any) -> list[Entry]:
    """A system prompt, as text or parts. Nothing grades it, so one that cannot be read is left out."""
    with suppress(Malformed):
        return _in_order("system", [part for part in _parts(content, ()) if isinstance(part, str)])
    return []


def _listed_calls(message: Message, keys: Keys) -> list[Called]:
    if not message.tool_calls and message.function_call:
        return [called(None, message.function_call.name, message.function_call.arguments)]
    return [
        openai_chat.read_call(langchain.as_openai_call(call), (*keys, "tool_calls", index))
        for index, call in enumerate(message.tool_calls or ())
    ]


def _reply_parts(message: Message, calls: list[Called], keys: Keys) -> list[_Part]:
    """LangChain lists a provider's calls again, beside the blocks that hold them."""
    parts = _content(message, keys)
    # A streamed block has no arguments, which only the listed call has.
    whole: dict[tuple[CallId, str], Called] = {
        (call.id, call.tool): call for call in calls if call.id is not None
    }
    parts = [whole.get((part.id, part.tool), part) if isinstance(part, Called) else part for part in parts]
    if not any(isinstance(part, str) and part for part in parts):
        spoken = message.refusal or (message.audio.transcript if message.audio else None)
        parts = [part for part in parts if part != ""] + ([spoken] if spoken else [])
    blocks = {(part.id, part.tool) for part in parts if isinstance(part, Called) and part.id is not None}
    return [*parts, *(call for call in calls if (call.id, call.tool) not in blocks)]


def _refuse_unread_keys(value: dict[str, Any], message: Message, keys: Keys) -> None:
    is_empty = message.content is None and not (message.parts or message.tool_calls or message.function_call)
    for key, item in value.items():
        if key in _FIELDS or not item or not isinstance(item, str | list | dict):
            continue
        if NAMES_CALLS.search(key) and not isinstance(item, str):
            raise Malformed(
                (*keys, key), "This may hold calls, in a form that is not known. Calls go in tool_calls."
            )
        if (is_empty and not _BOOKKEEPING.search(key)) or (
            key in ("text", "message") and not message.content
        ):
            raise Malformed((*keys, key), 'This key is not known, and the message has no "content".')


def _content(message: Message, keys: Keys) -> list[_Part]:
    """A message that has both keys has its words in both."""
    parts = _parts(message.parts, (*keys, "parts"))
    has_words = any(isinstance(part, str) for part in parts)
    content = _parts(message.content, (*keys, "content"))
    return parts + [part for part in content if not (has_words and isinstance(part, str))]


def _parts(content: Any, keys: Keys) -> list[_Part]:
    if content is None or isinstance(content, str):
        return [content] if content else []
    if not isinstance(content, list):
        raise Malformed(keys, "This must be text, a list of parts, or null.")
    return [read for index, part in enumerate(content) for read in _part(part, (*keys, index))]


def _part(part: Any, keys: Keys) -> list[_Part]:
    if isinstance(part, str):
        return [part]
    kind = part.get("type") if isinstance(part, dict) else None
    if not isinstance(kind, str):
        raise Malformed(keys, 'This part has no "type", so what it holds is not known.')
    if kind not in _PARTS:
        message = f'The type "{clip(kind, 60)}" is not known, and it may hold words or a call.'
        raise Malformed(keys, message + suggestion(kind, _PARTS))
    return list(_PARTS[kind](part, keys))


def _in_order(role: Literal["system", "user", "assistant"], parts: list[_Part]) -> list[Entry]:
    """Formats differ on where a reply has its words. They go first, as they were said before any result."""

    def flushed() -> Iterator[Entry]:
        if text := "\n".join(words):
            yield Said(role, text, beside_calls=bool(calls))
        yield from (structs.replace(call, same_batch=index > 0) for index, call in enumerate(calls))

    entries: list[Entry] = []
    words: list[str] = []
    calls: list[Called] = []
    for part in parts:
        if isinstance(part, str):
            words.append(part)
        elif isinstance(part, Called):
            calls.append(part)
        else:
            entries += [*flushed(), part]
            words, calls = [], []
    return [*entries, *flushed()]
