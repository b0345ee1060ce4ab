"""The content blocks of Anthropic's Messages API."""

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
from evalctl.conversation.recorded.steps import shaped
from evalctl.files.document import Keys

# The tools that Anthropic runs itself. Each has a block of its own for its result.
_HOSTED = (
    "mcp",
    "web_search",
    "web_fetch",
    "code_execution",
    "bash_code_execution",
    "text_editor_code_execution",
    "tool_search",
)


class _ToolUse(Struct, frozen=True):
    """A call."""

    name: str
    input: Any
    id: CallId = None


class _ToolResult(Struct, frozen=True):
    """The result of a call, which comes in a message of the user's."""

    tool_use_id: CallId = None
    content: Any = ""
    is_error: bool | None = None


def _call(block: dict[str, Any], keys: Keys) -> Iterator[Called]:
    call = shaped(block, _ToolUse, keys)
    yield called(call.id, call.name, call.input)


def _result(block: dict[str, Any], keys: Keys) -> Iterator[Answered]:
    result = shaped(block, _ToolResult, keys)
    yield Answered(result.tool_use_id, result_text(result.content), keys, failed=bool(result.is_error))


PARTS: dict[str, PartReader] = (
    dict.fromkeys(("tool_use", "server_tool_use", "mcp_tool_use"), _call)
    | dict.fromkeys(("tool_result", *(f"{tool}_tool_result" for tool in _HOSTED)), _result)
    | passed_over("thinking", "redacted_thinking", "image", "document", "search_result", "container_upload")
)
