"""What agents and Python tools see of a tool call."""

from typing import Any

from msgspec import Struct


class ToolError(Exception):
    """Raised by a Python tool to reject a call. The agent sees the text, and the tool's writes are undone.

    `status` is the HTTP status, from 400 to 599. Without one, it is the tool's own or else 409.
    """

    status: int | None = None

    def __init__(self, *args: object, status: int | None = None) -> None:
        if status is not None and not 400 <= status <= 599:
            raise ValueError(f"The status of a ToolError must be from 400 to 599, not {status!r}.")
        super().__init__(*args)
        self.status = status


class ToolDefect(ToolError):
    """A check or an op cannot be carried out, and no argument is plainly at fault.

    The call fails and the conversation goes on, so that every breach still counts, but the trial cannot pass.
    The agent is not told the `cause`, which may quote what it must not see.
    """

    def __init__(self, cause: str) -> None:
        super().__init__("500 Internal Server Error: the call could not be carried out.", status=500)
        self.cause = cause


class BrokenTool(Exception):
    """The error of a tool that crashed, or returned or stored something that is not JSON.

    The suite is at fault.
    """


class ToolResult(Struct, frozen=True):
    """The answer to one tool call: `result` when `ok`, and otherwise `error`. `status` is its HTTP status."""

    ok: bool
    result: Any = None
    error: str | None = None
    status: int = 200


class ToolSchema(Struct, frozen=True):
    """A tool as it is offered to an agent. `input_schema` is JSON Schema."""

    name: str
    description: str
    input_schema: dict[str, Any]
