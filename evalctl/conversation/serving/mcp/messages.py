"""The little that evalctl reads and writes of JSON-RPC messages without the SDK."""

import json
from typing import Any

from evalctl.contract.errors import EvalctlError

PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603


def read_message(sent: bytes) -> dict[str, Any]:
    """A JSON-RPC message. Empty if it is no JSON object."""
    try:
        message = json.loads(sent)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def params_of(message: dict[str, Any]) -> dict[str, Any]:
    return params if isinstance(params := message.get("params"), dict) else {}


def error_reply(request_id: Any, code: int, text: str, **more: Any) -> dict[str, Any]:
    known_id = request_id if isinstance(request_id, str | int) else None
    return {"jsonrpc": "2.0", "id": known_id, "error": {"code": code, "message": text, **more}}


def failure_reply(request_id: Any, error: EvalctlError) -> dict[str, Any]:
    """An error of evalctl's as a JSON-RPC reply.

    A client shows only the message, so that has the hint too.
    """
    return error_reply(request_id, INTERNAL_ERROR, f"{error.message} {error.hint}", data={"code": error.code})
