"""The parts of a message in OpenTelemetry's GenAI conventions, and pydantic-ai's spelling of them."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.entries import (
    Answered,
    Called,
    CallId,
    PartReader,
    called,
    passed_over,
    result_text,
)
from evalctl.conversation.recorded.steps import Malformed, shaped
from evalctl.files.document import Keys


class _Call(Struct, frozen=True):
    """A call. LangChain has a block of the same type, with `args`."""

    name: str
    id: CallId = None
    arguments: Any = None
    args: Any = None
    server_tool_call: Any = None


class _Response(Struct, frozen=True):
    """What names the call of a result."""

    id: CallId = None


def _call(part: dict[str, Any], keys: Keys) -> Iterator[Called]:
    call = shaped(part, _Call, keys)
    yield called(call.id, call.name, call.arguments or call.args or call.server_tool_call)


def _response(part: dict[str, Any], keys: Keys) -> Iterator[Answered]:
    key = next((key for key in ("response", "result", "server_tool_call_response") if key in part), None)
    if key is None:
        raise Malformed(keys, 'The key "response" is required. Was the content of messages recorded?')
    yield Answered(shaped(part, _Response, keys).id, result_text(part[key]), keys)


PARTS: dict[str, PartReader] = (
    dict.fromkeys(("tool_call", "server_tool_call"), _call)
    | dict.fromkeys(("tool_call_response", "server_tool_call_response"), _response)
    | passed_over("blob", "uri", "binary", "image-url", "audio-url", "video-url", "document-url")
)
