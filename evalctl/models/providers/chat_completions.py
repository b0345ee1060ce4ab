"""OpenAI's chat completions, which most other servers speak too."""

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
from evalctl.models.wordings import meaning_of

PATH = "chat/completions"
USAGE_KEYS = ("prompt_tokens", "completion_tokens")

_STOPS: dict[str, StopReason] = {"length": "cut_off", "model_length": "cut_off", "content_filter": "refusal"}
_STOPS_BY_MEANING: dict[str | None, StopReason] = {"malformed": "malformed", "filtered": "refusal"}
# Where servers put reasoning and its signatures, which the model needs back beside its calls.
_ECHOED = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "extra_content")
_ECHOED_IN_CALL = ("extra_content", "thought_signature", "provider_specific_fields")


def request_body(model: str, request: ChatRequest, limit_name: str) -> dict[str, Any]:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        messages += _messages(message)
    body = {"model": model, "messages": messages, limit_name: request.max_tokens}
    if request.tools:
        body["tools"] = [_tool_spec(tool) for tool in request.tools]
    if request.json_schema is not None:
        shape = {"name": "answer", "schema": request.json_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": shape}
    if request.effort is not None:
        body["reasoning_effort"] = request.effort
    return body


def read_reply(body: Any) -> ModelReply | None:
    """None if the answer holds no reply."""
    match body:
        case {"choices": [dict(choice), *_]}:
            stop, message = _stop(choice), choice.get("message")
            if stop is not None and isinstance(message, dict):
                is_dropped = stop == "done" and _drops_a_call(choice, message)
                return _reply(message, "malformed" if is_dropped else stop, body.get("usage"))
            # A filter that withholds a reply leaves the choice without one. A stream's chunk is no choice.
            if stop is not None and message is None and not choice.keys() & {"delta", "text"}:
                return _reply({}, "refusal" if stop == "done" else stop, body.get("usage"))
    return None


def _drops_a_call(choice: dict[str, Any], message: dict[str, Any]) -> bool:
    """Whether there is a sign of a call, and none in the list that calls are read from."""
    written = message.get("tool_calls")
    is_announced = choice.get("finish_reason") in ("tool_calls", "function_call")
    has_sign = is_announced or bool(written or message.get("function_call"))
    return has_sign and not (written and isinstance(written, list))


def _stop(choice: dict[str, Any]) -> StopReason | None:
    """None if the server failed while it wrote the choice."""
    reason = str(choice.get("finish_reason"))
    if reason in ("stop", "tool_calls") and not choice.get("native_finish_reason"):
        return "done"
    meaning = meaning_of(f"{reason} {choice.get('native_finish_reason')}")
    known = _STOPS.get(reason) or _STOPS_BY_MEANING.get(meaning)
    return known or (None if reason == "error" or choice.get("error") else "done")


def _tool_spec(tool: ChatTool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
    return {"type": "function", "function": function}


def _messages(message: ChatMessage) -> list[dict[str, Any]]:
    if isinstance(message, UserMessage):
        return [{"role": "user", "content": wire.non_empty(message.text)}]
    if not isinstance(message, ModelReply):
        return [{"role": "tool", "tool_call_id": r.call_id, "content": r.text} for r in message.outputs]
    content = (message.text or None) if message.calls else wire.non_empty(message.text)
    echo = message.echo
    if not isinstance(echo, dict):  # The reply came through the other API, or from no model.
        echo = {"tool_calls": list(map(_tool_call, message.calls))} if message.calls else {}
    return [{"role": "assistant", "content": content, **echo}]


def _reply(message: dict[str, Any], stop: StopReason, usage: object) -> ModelReply:
    refusal = _text(message.get("refusal"))
    stop = "refusal" if refusal else stop
    echo, calls = _picked(message, _ECHOED), []
    written = message.get("tool_calls")
    for item in written if stop == "done" and isinstance(written, list) else ():
        item = item if isinstance(item, dict) else {}
        function = item["function"] if isinstance(item.get("function"), dict) else {}
        calls.append(wire.make_call(item.get("id"), function.get("name"), function.get("arguments")))
        echo.setdefault("tool_calls", []).append(_picked(item, _ECHOED_IN_CALL) | _tool_call(calls[-1]))
    text = _text(message.get("content")) or refusal
    tokens = wire.openai_tokens(usage, *USAGE_KEYS)
    return ModelReply(text=text, calls=tuple(calls), stop=stop, tokens=tokens, echo=echo)


def _picked(fields: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def _tool_call(call: ToolUse) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": wire.openai_function(call)}


def _text(content: object) -> str:
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
        return "".join(_text(part.get("text")) for part in parts)
    return content if isinstance(content, str) else ""
