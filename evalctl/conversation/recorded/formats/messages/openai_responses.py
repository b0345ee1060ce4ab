"""The items of OpenAI's Responses API. They stand beside messages, and are read as parts are."""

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
from evalctl.conversation.recorded.formats.messages.openai_chat import text_under
from evalctl.conversation.recorded.steps import as_id, shaped
from evalctl.files.document import Keys

# The tools that OpenAI runs itself, and the key that says what each was asked.
_HOSTED = {
    "web_search_call": "action",
    "file_search_call": "queries",
    "code_interpreter_call": "code",
    "image_generation_call": "revised_prompt",
}


class _Call(Struct, frozen=True):
    """A call. A custom tool takes `input`, and an MCP server's call holds its own result."""

    name: str
    call_id: CallId = None
    id: CallId = None
    arguments: Any = None
    input: Any = None
    output: Any = None
    error: Any = None


class _Output(Struct, frozen=True):
    """The result of a call."""

    output: Any
    call_id: CallId = None


def _call(item: dict[str, Any], keys: Keys) -> Iterator[Called | Answered]:
    call = shaped(item, _Call, keys)
    id = call.call_id or call.id
    yield called(id, call.name, call.input if call.arguments is None else call.arguments)
    if call.error or call.output is not None:
        yield Answered(id, result_text(call.error or call.output), keys, failed=bool(call.error))


def _output(item: dict[str, Any], keys: Keys) -> Iterator[Answered]:
    result = shaped(item, _Output, keys)
    yield Answered(result.call_id, result_text(result.output), keys)


def _hosted(item: dict[str, Any], keys: Keys) -> Iterator[Called]:
    asked = _HOSTED[item["type"]]
    yield Called(as_id(item.get("id")), item["type"].removesuffix("_call"), {asked: item.get(asked)})


ITEMS: dict[str, PartReader] = (
    dict.fromkeys(("function_call", "custom_tool_call", "mcp_call"), _call)
    | dict.fromkeys(("function_call_output", "custom_tool_call_output"), _output)
    | dict.fromkeys(_HOSTED, _hosted)
    | passed_over(
        "reasoning", "compaction", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response"
    )
)
PARTS = (
    ITEMS
    | dict.fromkeys(("input_text", "output_text"), text_under("text"))
    | passed_over("input_image", "input_file")
)
