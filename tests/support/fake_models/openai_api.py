"""Chat completions, as strict as the strictest of the servers that offer them."""

import json
import re

from tests.support.fake_models.answers import Rejected, require, signature

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_STOPS = {"done": "stop", "cut_off": "length", "refusal": "content_filter"}
_LIMITS = {"max_tokens", "max_completion_tokens"}
_FIELDS = {"model", "messages", "tools", "response_format", "reasoning_effort", *_LIMITS}


def check(body, thoughts):
    require(body.keys() <= _FIELDS and {"model", "messages"} <= body.keys(), f"Bad arguments: {list(body)}")
    require(len(body.keys() & _LIMITS) == 1, "Give one limit on the reply")
    require(body.get("tools") != [], "[] is too short: tools")
    for tool in body.get("tools", []):
        require(tool["type"] == "function" and _NAME.fullmatch(tool["function"]["name"]), "Illegal tool")
    order = "".join(message["role"][0] for message in body["messages"])
    require(re.fullmatch("s?u(a(u|t+))*", order), f"Roles out of order: {order}")
    waiting = []
    for message in body["messages"]:
        if message["role"] == "tool":
            require(waiting and waiting.pop(0) == message["tool_call_id"], "This answers no tool call")
        else:
            require(not waiting, f"tool_calls {waiting} must be followed by tool messages")
            waiting = [_checked_id(call, message, thoughts) for call in message.get("tool_calls", [])]
        require(waiting or (message["content"] or "").strip(), "A message must have content")
    require(not waiting, f"tool_calls {waiting} must be followed by tool messages")


def _checked_id(call, message, thoughts):
    function = call["function"]
    require(call["id"] and _NAME.fullmatch(function["name"]), "Illegal tool call name or id")
    try:
        require(isinstance(json.loads(function["arguments"]), dict), "arguments must hold an object")
    except (TypeError, ValueError):
        raise Rejected("arguments must be a string of JSON") from None
    if thinking := thoughts.get(call["id"]):
        require(message.get("reasoning_content") == thinking, "reasoning_content must be passed back")
        require(call.get("extra_content") == _signed(thinking), "The call is missing its thought_signature")
    return call["id"]


def _signed(thinking):
    return {"google": {"thought_signature": signature(thinking)}}


def answer(say, model):
    message = {"role": "assistant", "content": say.text}
    if say.thinking:
        message["reasoning_content"] = say.thinking
    for call in say.calls:
        arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        message.setdefault("tool_calls", []).append(
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
            | ({"extra_content": _signed(say.thinking)} if say.thinking else {})
        )
    fresh, output, read, written = say.usage
    reason = "tool_calls" if say.calls and say.stop == "done" else _STOPS[say.stop]
    return {
        "object": "chat.completion",
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": fresh + read + written,
            "completion_tokens": output,
            "total_tokens": sum(say.usage),
            "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        },
    }


def error(message):
    return {"error": {"message": message, "type": "server_error", "param": None, "code": None}}


def turns(body):
    return [
        ("assistant" if message["role"] == "assistant" else "user", message["content"])
        for message in body["messages"]
        if message["role"] != "system" and message["content"]
    ]
