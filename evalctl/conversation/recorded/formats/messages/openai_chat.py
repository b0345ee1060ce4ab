"""The messages of OpenAI's Chat Completions. The other ways to write a message are variations on this one."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from evalctl.conversation.recorded.entries import Called, CallId, PartReader, called, passed_over
from evalctl.conversation.recorded.steps import Malformed, shaped
from evalctl.files.document import Keys


class _Function(Struct, frozen=True):
    """The tool and the arguments of a call."""

    name: str
    arguments: Any = None


class _FunctionCall(Struct, frozen=True):
    """One entry of a message's `tool_calls`."""

    function: _Function
    id: CallId = None


class _Custom(Struct, frozen=True):
    """A tool that takes free text, and that text."""

    name: str
    input: Any = None


class _CustomCall(Struct, frozen=True):
    """An entry of `tool_calls` for such a tool."""

    custom: _Custom
    id: CallId = None


class _Audio(Struct, frozen=True):
    """A spoken reply. When it is sent back as history, it has only an id."""

    transcript: str | None = None


class Message(Struct, frozen=True):
    """One message. `parts` is where OpenTelemetry has the content, and `status` is LangChain's."""

    role: Literal["system", "developer", "user", "assistant", "model", "tool", "function"]
    content: Any = None
    parts: list[Any] | None = None
    refusal: str | None = None
    audio: _Audio | None = None
    tool_calls: list[dict[str, Any]] | None = None
    function_call: _Function | None = None
    tool_call_id: CallId = None
    status: Any = None
    is_error: Any = None


def read_call(call: dict[str, Any], keys: Keys) -> Called:
    """One entry of `tool_calls`."""
    if call.get("type") == "custom":
        free = shaped(call, _CustomCall, keys)
        return called(free.id, free.custom.name, free.custom.input)
    found = shaped(call, _FunctionCall, keys)
    return called(found.id, found.function.name, found.function.arguments)


def text_under(*names: str) -> PartReader:
    """The reader of a part that has its words under one of these keys."""

    def read(part: dict[str, Any], keys: Keys) -> Iterator[str]:
        name = next((name for name in names if name in part), names[0])
        if not isinstance(text := part.get(name), str):
            raise Malformed((*keys, name), "This must be text.")
        yield text

    return read


PARTS = {"text": text_under("text", "content"), "refusal": text_under("refusal")} | passed_over(
    "image_url", "input_audio", "file"
)
