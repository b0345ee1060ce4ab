"""Bedrock's Converse API. Shapes are checked against botocore's service model."""

import re
from functools import cache

from tests.support.fake_models.answers import require, signature, thinking_blocks

_STOPS = {"done": "end_turn", "cut_off": "max_tokens", "refusal": "content_filtered"}


@cache
def _operation():
    from botocore.session import get_session

    return get_session().get_service_model("bedrock-runtime").operation_model("Converse")


def _fits(value, shape):
    from botocore.validate import ParamValidator

    report = ParamValidator().validate(value, shape)
    require(not report.has_errors(), report.generate_report())


def _fits_limits(value, shape):
    """botocore's own validator leaves patterns, enums and maximum lengths to the service."""
    if shape.type_name == "structure" and not shape.is_document_type:
        for name, item in value.items():
            _fits_limits(item, shape.members[name])
    elif shape.type_name == "list":
        for item in value:
            _fits_limits(item, shape.member)
    elif shape.type_name == "string":
        require(re.fullmatch(shape.metadata.get("pattern", "(?s).*"), value), f"{value!r} fails its pattern")
        require(len(value) <= shape.metadata.get("max", len(value)), f"{value!r} is too long")
        require(not shape.enum or value in shape.enum, f"{value!r} is not in its enum")


def check(body, thoughts):
    _fits(body, _operation().input_shape)
    _fits_limits(body, _operation().input_shape)
    roles = [message["role"] for message in body["messages"]]
    require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], f"Roles out of order: {roles}")
    waiting = []
    for message in body["messages"]:
        content = message["content"]
        require(content, "The content field is empty")
        for block in content:
            _check_block(block, has_tools="toolConfig" in body)
        answered = [block["toolResult"]["toolUseId"] for block in content if "toolResult" in block]
        require(answered == waiting, f"Expected toolResult blocks for {waiting}, not {answered}")
        waiting = [block["toolUse"]["toolUseId"] for block in content if "toolUse" in block]
        for id in thoughts.keys() & waiting:
            require(content[0] == _reasoning(thoughts[id]), "reasoningContent cannot be modified")


def _check_block(block, has_tools):
    require(block.get("text", "-").strip(), "The text field in the ContentBlock is blank")
    require(has_tools or not block.keys() & {"toolUse", "toolResult"}, "toolConfig must be defined")
    require(isinstance(block.get("toolUse", {}).get("input", {}), dict), "toolUse.input must be an object")
    for part in block.get("toolResult", {}).get("content", []):
        require(isinstance(part.get("json", {}), dict), "toolResult.json must be an object")


def _reasoning(thinking):
    return {"reasoningContent": {"reasoningText": {"text": thinking, "signature": signature(thinking)}}}


def answer(say, model, shows_updates=False):
    content = [_reasoning(text) for text, _ in thinking_blocks(say, shows_updates)]
    content += [] if say.text is None else [{"text": say.text}]
    content += [{"toolUse": {"toolUseId": c.id, "name": c.name, "input": c.arguments}} for c in say.calls]
    names = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
    body = {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "tool_use" if say.calls and say.stop == "done" else _STOPS[say.stop],
        "usage": {**dict(zip(names, say.usage, strict=True)), "totalTokens": sum(say.usage)},
        "metrics": {"latencyMs": 1},
    }
    if all(call.id and call.name for call in say.calls):
        _fits(body, _operation().output_shape)
    return body


def error(message):
    return {"message": message}


def turns(body):
    return [
        (message["role"], block.get("text") or block["toolResult"]["content"][0]["text"])
        for message in body["messages"]
        for block in message["content"]
        if block.keys() & {"text", "toolResult"}
    ]
