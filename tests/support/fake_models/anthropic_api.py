"""The Messages API. Shapes are checked against the SDK's own types."""

import re
from functools import cache

from tests.support.fake_models.answers import Rejected, require, signature, thinking_blocks

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_STOPS = {"done": "end_turn", "cut_off": "max_tokens", "refusal": "refusal"}
_BLOCKS = {
    "text": "TextBlockParam",
    "tool_use": "ToolUseBlockParam",
    "tool_result": "ToolResultBlockParam",
    "thinking": "ThinkingBlockParam",
    "redacted_thinking": "RedactedThinkingBlockParam",
}


@cache
def _adapter(name):
    from anthropic import types
    from anthropic.types import beta
    from pydantic import TypeAdapter

    return TypeAdapter(getattr(beta if name.startswith("Beta") else types, name))


def _fits(value, name):
    try:
        _adapter(name).validate_python(value, extra="forbid")
    except ValueError as error:
        raise Rejected(str(error)) from None


def check(body, thoughts):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as Params

    require(body.keys() <= Params.__annotations__.keys(), f"Extra inputs are not permitted: {list(body)}")
    require({"model", "max_tokens", "messages"} <= body.keys(), "Field required")
    _fits(body.get("output_config", {}), "OutputConfigParam")
    if "thinking" in body:
        _fits(body["thinking"], "BetaThinkingConfigAdaptiveParam")
    for tool in body.get("tools", []):
        _fits(tool, "ToolParam")
        require(_NAME.fullmatch(tool["name"]) and tool["input_schema"]["type"] == "object", "Illegal tool")
    system = body.get("system", [])
    system = [{"type": "text", "text": system}] if isinstance(system, str) else system
    blocks = [*system, *(b for message in body["messages"] for b in message["content"])]
    require(sum("cache_control" in block for block in blocks) <= 4, "At most 4 blocks with cache_control")
    for block in blocks:
        _check_block(block)
    _check_order(body["messages"], thoughts)


def _check_block(block):
    _fits(block, _BLOCKS[block["type"]])
    if block["type"] == "text":
        require(block["text"].strip(), "text content blocks must contain non-whitespace text")
    if block["type"] == "tool_use":
        require(
            _NAME.fullmatch(block["name"]) and _NAME.fullmatch(block["id"]), "Illegal tool_use name or id"
        )
    if block["type"] == "thinking":
        require(block["signature"] == signature(block["thinking"]), "Invalid signature in thinking block")


def _check_order(messages, thoughts):
    roles = [message["role"] for message in messages]
    require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], f"Roles out of order: {roles}")
    waiting = []
    for message in messages:
        content = message["content"]
        require(content, "all messages must have non-empty content")
        require(content[-1]["type"] != "thinking", "The final block of a message cannot be `thinking`")
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        require(answered == waiting, f"tool_use ids {waiting} need tool_result blocks, not {answered}")
        waiting = [block["id"] for block in content if block["type"] == "tool_use"]
        for id in thoughts.keys() & waiting:
            require(content[0].get("thinking") == thoughts[id], "thinking blocks cannot be modified")


def answer(say, model, shows_updates=False):
    from anthropic.types import Message

    blocks = thinking_blocks(say, shows_updates)
    content = [{"type": "thinking", "thinking": text, "signature": signed} for text, signed in blocks]
    content += [] if say.text is None else [{"type": "text", "text": say.text}]
    content += [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in say.calls]
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    body = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if say.calls and say.stop == "done" else _STOPS[say.stop],
        "usage": dict(zip(names, say.usage, strict=True)),
    }
    if all(isinstance(call.arguments, dict) for call in say.calls):
        Message.model_validate(body)
    return body


def error(message):
    return {"type": "error", "error": {"type": "api_error", "message": message}}


def turns(body):
    return [
        (message["role"], block.get("text") or block.get("content"))
        for message in body["messages"]
        for block in message["content"]
        if block["type"] in ("text", "tool_result")
    ]
