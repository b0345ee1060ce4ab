"""What agents and Python tools see of a tool call."""

from typing import Any

from msgspec import Struct


class ToolError(Exception):
    """Raised by a Python tool to reject a call. The agent sees the text, and the tool's writes are undone."""


class BrokenTool(Exception):
    """The error of a tool that crashed, or returned or stored something that is not JSON.

    The suite is at fault.
    """


class ToolResult(Struct, frozen=True):
    """The answer to one tool call: `result` when `ok`, and otherwise `error`."""

    ok: bool
    result: Any = None
    error: str | None = None


class ToolSchema(Struct, frozen=True):
    """A tool as it is offered to an agent. `input_schema` is JSON Schema."""

    name: str
    description: str
    input_schema: dict[str, Any]
