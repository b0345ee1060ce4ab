"""The Responses API, with nothing stored. Shapes are checked against the openai package's types."""

import json
import re
from functools import cache
from itertools import pairwise

from tests.support.fake_models.answers import Rejected, require, signature

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_INCOMPLETE = {"cut_off": "max_output_tokens", "refusal": "content_filter"}
_ITEMS = {
    "function_call": "ResponseFunctionToolCallParam",
    "function_call_output": "response_input_item_param.FunctionCallOutput",
    "reasoning": "ResponseReasoningItemParam",
}


@cache
def _adapter(name):
    from operator import attrgetter

    from openai.types import responses
    from pydantic import TypeAdapter

    return TypeAdapter(attrgetter(name)(responses))


def _fits(value, name):
    try:
        _exhaust(_adapter(name).validate_python(value, extra="forbid"))
    except ValueError as error:
        raise Rejected(str(error)) from None


def _exhaust(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        value = value.values()
    if hasattr(value, "__iter__") and not isinstance(value, str):
        for item in value:
            _exhaust(item)


def check(body, thoughts):
    settings = {key: value for key, value in body.items() if key not in ("input", "tools")}
    _fits(settings, "response_create_params.ResponseCreateParamsNonStreaming")
    require({"model", "input"} <= body.keys(), "Missing required parameter")
    require(body.get("store") is False and "previous_response_id" not in body, "This would be stored")
    require(body["max_output_tokens"] >= 16, "Invalid 'max_output_tokens': integer below minimum value")
    for tool in body.get("tools", []):
        _fits(tool, "FunctionToolParam")
        require(_NAME.fullmatch(tool["name"]), "Illegal tool")
        require(tool["strict"] is False, "A strict schema must require every property")
    for item in body["input"]:
        message = "ResponseOutputMessageParam" if "id" in item else "EasyInputMessageParam"
        _fits(item, _ITEMS.get(item["type"], message))
        require(item["type"] != "message" or _text(item).strip(), "A message must have content")
    _check_calls(body["input"])
    _check_reasoning(body["input"], thoughts)


def _check_calls(items):
    waiting = []
    for item in items:
        if item["type"] == "function_call":
            require(item["call_id"] and _NAME.fullmatch(item["name"]), "Illegal function call name or id")
            require(item["arguments"].startswith("{"), "arguments must hold an object")
            waiting.append(item["call_id"])
        elif item["type"] == "function_call_output":
            require(waiting and waiting.pop(0) == item["call_id"], "No tool call found for this output")
        else:
            require(not waiting, f"No tool output found for function call {waiting}")
    require(not waiting, f"No tool output found for function call {waiting}")


def _check_reasoning(items, thoughts):
    for item, following in pairwise([*items, {}]):
        if item["type"] == "reasoning":
            require(item == _reasoning(item["summary"][0]["text"]), "The encrypted content is not valid")
            require("id" in following, "A reasoning item was provided without its required following item")
    sent = [item for item in items if item["type"] == "reasoning"]
    for item in items:
        if item["type"] == "function_call" and "id" in item and (thinking := thoughts.get(item["call_id"])):
            require(_reasoning(thinking) in sent, "A call was provided without its required reasoning item")


def _reasoning(thinking):
    summary = [{"type": "summary_text", "text": thinking}]
    return {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": signature(thinking)}


def answer(say, model):
    from openai.types.responses import Response

    output = [_reasoning(say.thinking)] if say.thinking else []
    if say.text is not None:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        facts = {"status": "completed", "phase": "commentary" if say.calls else "final_answer"}
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": content, **facts})
    for call in say.calls:
        arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        function = {"call_id": call.id, "name": call.name, "arguments": arguments}
        output.append({"type": "function_call", "id": f"fc_{call.id}", "status": "completed", **function})
    fresh, written_out, read, written = say.usage
    body = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "completed" if say.stop == "done" else "incomplete",
        "error": None,
        "incomplete_details": None if say.stop == "done" else {"reason": _INCOMPLETE[say.stop]},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": fresh + read + written,
            "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
            "output_tokens": written_out,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sum(say.usage),
        },
    }
    Response.model_validate(body)
    return body


def error(message):
    return {"error": {"message": message, "type": "server_error", "param": None, "code": None}}


def _text(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(p.get("text") or p["refusal"] for p in content)


def turns(body):
    return [
        (item["role"], _text(item)) if item["type"] == "message" else ("user", item["output"])
        for item in body["input"]
        if item["type"] in ("message", "function_call_output")
    ]
