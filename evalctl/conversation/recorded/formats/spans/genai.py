"""OpenTelemetry's GenAI conventions for the attributes of a span."""

from typing import Any

from evalctl.conversation.recorded.formats.spans.span import Kind, Span, payload
from evalctl.conversation.recorded.steps import as_id
from evalctl.files.document import Keys

_KINDS: dict[str, Kind] = {
    "chat": "model",
    "generate_content": "model",
    "text_completion": "model",
    "execute_tool": "tool",
    "invoke_agent": "wrapper",
    "invoke_workflow": "wrapper",
}
# A span with one of these is a model's, even if it names no known operation.
_OF_A_MODEL = (
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.response.finish_reasons",
    "gen_ai.prompt.0.role",
)


def describe(span: Span, attributes: dict[str, Any], keys: Keys) -> None:
    kind = _KINDS.get(str(attributes.get("gen_ai.operation.name")))
    if kind is None and any(key in attributes for key in _OF_A_MODEL):
        kind = "model"
    if kind == "tool" or (kind is None and "gen_ai.tool.name" in attributes):
        span.kind = "tool"
        span.name = str(attributes.get("gen_ai.tool.name") or span.name.removeprefix("execute_tool "))
        span.call_id = as_id(attributes.get("gen_ai.tool.call.id"))
        span.input = payload(attributes, keys, "gen_ai.tool.call.arguments", "tool_arguments")
        span.output = payload(attributes, keys, "gen_ai.tool.call.result", "tool_response")
    elif kind is not None:
        span.kind = kind
        span.input = payload(attributes, keys, "gen_ai.input.messages")
        span.output = payload(attributes, keys, "gen_ai.output.messages", "pydantic_ai.all_messages")
        span.response_id = as_id(attributes.get("gen_ai.response.id"))
        span.instructions = attributes.get("gen_ai.system_instructions")
        span.tools = attributes.get("gen_ai.tool.definitions")
