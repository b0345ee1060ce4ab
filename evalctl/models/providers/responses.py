"""OpenAI's Responses API. Nothing is stored at the provider, so each request carries the whole history."""

from typing import Any

from evalctl.models import wire
from evalctl.models.chat import (
    ChatMessage,
    ChatRequest,
    ChatTool,
    ModelReply,
    StopReason,
    ToolUse,
    UserMessage,
)

PATH = "responses"
USAGE_KEYS = ("input_tokens", "output_tokens")


def request_body(model: str, request: ChatRequest, *, encrypted_reasoning: bool) -> dict[str, Any]:
    body = {
        "model": model,
        "input": [item for message in request.messages for item in _items(message)],
        "max_output_tokens": request.max_tokens,
        "store": False,
    }
    if encrypted_reasoning:
        body["include"] = ["reasoning.encrypted_content"]
    if request.system:
        body["instructions"] = request.system
    if request.tools:
        body["tools"] = [_tool_spec(tool) for tool in request.tools]
    if request.json_schema is not None:
        shape = {"type": "json_schema", "name": "answer", "schema": request.json_schema, "strict": False}
        body["text"] = {"format": shape}
    if request.effort is not None:
        body["reasoning"] = {"effort": request.effort}
    return body


def read_reply(body: Any) -> ModelReply | None:
    """None if the answer holds no reply."""
    match body:
        case {"output": list(items), "status": "incomplete"}:
            is_filtered = body.get("incomplete_details") == {"reason": "content_filter"}
            return _reply(items, "refusal" if is_filtered else "cut_off", body.get("usage"))
        case {"output": list(items)} if body.get("status") in (None, "completed") and not body.get("error"):
            return _reply(items, "done", body.get("usage"))
    return None


def _tool_spec(tool: ChatTool) -> dict[str, Any]:
    # Left to itself this API is strict, and then has the model fill in every optional argument.
    described = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
    return {"type": "function", **described, "strict": False}


def _items(message: ChatMessage) -> list[dict[str, Any]]:
    if isinstance(message, UserMessage):
        return [_message("user", message.text)]
    if not isinstance(message, ModelReply):
        return [
            {"type": "function_call_output", "call_id": result.call_id, "output": result.text}
            for result in message.outputs
        ]
    if isinstance(message.echo, list) and message.echo:
        return message.echo
    said = [_message("assistant", message.text)] if message.text or not message.calls else []
    return [*said, *map(_function_call, message.calls)]


def _message(role: str, text: str) -> dict[str, Any]:
    return {"type": "message", "role": role, "content": wire.non_empty(text)}


def _function_call(call: ToolUse) -> dict[str, Any]:
    return {"type": "function_call", "call_id": call.id, **wire.openai_function(call)}


def _reply(items: list[Any], stop: StopReason, usage: object) -> ModelReply:
    if any(_parts(item, "refusal", "refusal") for item in items):
        stop = "refusal"
    texts, calls = [], []
    echo: list[Any] = []
    # The API takes reasoning back only together with the item that followed it.
    reasoning: list[Any] = []
    for item in items:
        kind = item.get("type") if isinstance(item, dict) else None
        if kind == "reasoning":
            reasoning.append(item)
            continue
        if kind == "function_call" and stop == "done":
            calls.append(wire.make_call(item.get("call_id"), item.get("name"), item.get("arguments")))
            echo += [*reasoning, item | _function_call(calls[-1])]
        elif (text := _parts(item, "output_text", "text") + _parts(item, "refusal", "refusal")).strip():
            texts.append(text)
            echo += [*reasoning, item]
        reasoning = []
    tokens = wire.openai_tokens(usage, *USAGE_KEYS)
    return ModelReply(text="\n".join(texts), calls=tuple(calls), stop=stop, tokens=tokens, echo=echo)


def _parts(item: object, kind: str, key: str) -> str:
    """The text in one kind of a message's parts."""
    match item:
        case {"type": "message", "content": list(parts)}:
            texts = (part.get(key) for part in parts if isinstance(part, dict) and part.get("type") == kind)
            return "".join(text for text in texts if isinstance(text, str))
        case {"type": "message", "content": str(text)} if kind == "output_text":
            return text
    return ""
