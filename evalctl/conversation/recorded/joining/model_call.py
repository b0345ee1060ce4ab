"""One call of a model, read from its span: the history that it was sent, and its reply."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct

from evalctl.conversation.recorded.entries import (
    Answered,
    Called,
    Entry,
    Said,
    is_agents,
    system_prompt,
    without_system_prompt,
)
from evalctl.conversation.recorded.formats.messages.payloads import (
    NotMessages,
    Request,
    parsed,
    read_reply,
    read_request,
    tool_names,
)
from evalctl.conversation.recorded.formats.messages.reading import read_instructions
from evalctl.conversation.recorded.formats.spans.span import Payload, Span
from evalctl.conversation.recorded.steps import Malformed, as_id
from evalctl.files.document import Keys

T = TypeVar("T")

_MAY_CALL = re.compile(r'"[^"]*(tool|function|action)[^"]*":', re.IGNORECASE)
_NO_CONTENT = (
    "This model call has no messages, or none in a known form. Record and export their content, "
    "as with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY. If only long conversations "
    "lack them, raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT."
)


class ModelCall(Struct, eq=False, kw_only=True):
    """One call of a model. `prompt` is the system prompt, which `history` leaves out.

    `unread` is why its input or output is only known as raw data. That will do for a side call alone.
    """

    span: Span
    history: list[Entry]
    reply: list[Entry]
    prompt: str = ""
    tools: frozenset[str] = frozenset()
    follows: str | None = None
    response_id: str | None = None
    unread: Malformed | None = None

    @property
    def words(self) -> list[Said]:
        return [entry for entry in self.reply if isinstance(entry, Said)]

    @property
    def uses_tools(self) -> bool:
        return bool(self.tools) or any(isinstance(entry, Called) for entry in self.reply)


def read_model_call(span: Span) -> ModelCall:
    """The call that a model's span records. Raises Malformed."""
    call = ModelCall(span=span, history=[], reply=[], response_id=span.response_id)
    if span.input is None:
        if span.error is None:
            raise span.fault(_NO_CONTENT)
        return call
    request = _read(call, span.input, read_request) or Request([Said("user", _raw(span.input))])
    entries = read_instructions(parsed(span.instructions)) + request.entries
    call.history = without_system_prompt(entries)
    call.prompt, call.follows = system_prompt(entries) or "", request.follows
    call.tools = request.tools | tool_names(parsed(span.tools))
    output = None if span.output is None else parsed(span.output.value)
    # What a failed call has as text is its error.
    if span.output is not None and not (span.error and isinstance(output, str)):
        reply = _read(call, Payload(output, span.output.keys), read_reply)
        if reply is None:
            reply = [] if span.error else [Said("assistant", _raw(span.output))]
        call.reply = reply
        call.response_id = as_id(output.get("id")) if isinstance(output, dict) else span.response_id
    if any(isinstance(entry, Said) and entry.role != "assistant" for entry in call.reply):
        call.reply = _after_the_caller(call.reply)
    return call


def is_same(one: Entry, other: Entry) -> bool:
    """Whether two entries tell of one thing. A framework may trim words, and give a call its id late."""
    if isinstance(one, Said) and isinstance(other, Said):
        return one.role == other.role and (one.text == other.text or one.text.split() == other.text.split())
    if isinstance(one, Called) and isinstance(other, Called):
        return one.tool == other.tool and (
            one.args == other.args if None in (one.id, other.id) else one.id == other.id
        )
    return isinstance(one, Answered) and isinstance(other, Answered) and one.id == other.id


def starts_with(entries: list[Entry], start: list[Entry]) -> bool:
    return len(entries) >= len(start) and all(map(is_same, entries, start))


def _after_the_caller(entries: list[Entry]) -> list[Entry]:
    """Some wrappers of a model return the history with the reply."""
    last = max(
        index for index, entry in enumerate(entries) if isinstance(entry, Said) and not is_agents(entry)
    )
    after = max((index for index, entry in enumerate(entries) if isinstance(entry, Answered)), default=last)
    return entries[max(last, after) + 1 :]


def _read(call: ModelCall, payload: Payload, read: Callable[[Any, Keys], T]) -> T | None:
    try:
        return read(parsed(payload.value), payload.keys)
    except Malformed as fault:
        placed = call.span.fault(fault.message, fault.keys)
        if not isinstance(fault, NotMessages) or _MAY_CALL.search(_raw(payload)):
            raise placed from None
        call.unread = call.unread or (None if call.span.error else placed)
        return None


def _raw(payload: Payload) -> str:
    return json.dumps(parsed(payload.value), ensure_ascii=False)
