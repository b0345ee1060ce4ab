"""LangChain's messages, as LangSmith and Langfuse hold them. Each is rewritten as a message of OpenAI's."""

from typing import Any

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "function"}


def as_openai(message: Any) -> Any:
    """A message of LangChain's as one of OpenAI's. What is not LangChain's comes back as it is."""
    match message:
        case [str(role), str() | list() as content] if role in _ROLES or role in _ROLES.values():
            return {"role": _ROLES.get(role, role), "content": content}
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:
            return _rewritten(fields, name) or message
        case {"type": str(name), "data": {"content": _} as fields}:
            return _rewritten(dict(fields), name) or message
        case {"type": str(name), "content": _} if "role" not in message:
            return _rewritten(message, name) or message
        case {"role": "human" | "ai" as name} | {"role": str(name), "additional_kwargs": _}:
            return _rewritten(message, name) or message
    return message


def as_openai_call(call: dict[str, Any]) -> dict[str, Any]:
    """A call as an entry of OpenAI's `tool_calls`.

    LangChain writes the tool and its arguments beside the id.
    """
    key = next((key for key in ("args", "arguments") if key in call), None)
    if key is None or "function" in call:
        return call
    return {"id": call.get("id"), "function": {"name": call.get("name") or "", "arguments": call[key]}}


def _rewritten(fields: dict[str, Any], name: str) -> dict[str, Any] | None:
    """The provider's own calls are in `additional_kwargs`, which is all that early versions kept."""
    role = _ROLES.get(name.removesuffix("Chunk").removesuffix("Message").lower()) or fields.get("role")
    if role is None:
        return None
    extra = fields["additional_kwargs"] if isinstance(fields.get("additional_kwargs"), dict) else {}
    message = {key: extra[key] for key in ("tool_calls", "function_call", "refusal", "audio") if key in extra}
    message |= {key: value for key, value in fields.items() if value or key == "content"}
    message.pop("tool_call_chunks", None)
    if isinstance(invalid := fields.get("invalid_tool_calls"), list):
        valid = fields.get("tool_calls") or []
        message.pop("invalid_tool_calls", None)
        if invalid and isinstance(valid, list):
            message["tool_calls"] = valid + invalid
    return message | {"role": role}
