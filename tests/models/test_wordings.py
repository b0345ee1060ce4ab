"""The table of what servers say, and the reading of calls that they failed to parse."""

import pytest

from evalctl.models.unparsed_calls import tools_called_in, tools_meant_by
from evalctl.models.wordings import meaning_of

TOOLS = {"get_order", "cancel_order"}
CONTEXT = "This model's maximum context length is 8192 tokens"
SAID = {
    "malformed": [
        "Tool call validation failed: attempted to call tool 'x' which was not in request.tools",
        "Failed to parse input at pos 12: max_tokens",
        "ModelErrorException: Model produced invalid sequence as part of ToolUse.",
        "unexpected tokens remaining in message header",
        "function_call_filter: MALFORMED_FUNCTION_CALL",
    ],
    "filtered": [
        "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.",
        "Output blocked by content filtering policy",
        "Content Exists Risk",
    ],
    "overflow": [
        f"{CONTEXT}. However, your messages resulted in 9000 tokens.",
        "Your input exceeds the context window of this model.",
        "ValidationException: Input is too long for requested model.",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
    ],
    "no_room_for_reply": [
        f"{CONTEXT}. However, you requested 9000 tokens (808 in the messages, 8192 in the completion).",
        f"'max_tokens' or 'max_completion_tokens' is too large: 8192. {CONTEXT}",
        "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000",
        "`inputs` tokens + `max_new_tokens` must be <= 4096.",
    ],
    "limit_too_high": [
        "max_tokens is too large: 8192. This model supports at most 4096 completion tokens",
        "`max_tokens` must be less than or equal to `4096`",
        "Invalid 'max_output_tokens': integer above maximum value.",
    ],
    "limit_renamed": [
        "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "max_tokens is unsupported; max_completion_tokens replaces it",
    ],
    "schema_refused": ["The compiled grammar is too large", "JSON schema conversion failed"],
    None: ["Internal server error", "The model `x` does not exist", "Context size has been exceeded."],
}


@pytest.mark.parametrize(("meaning", "said"), [(key, said) for key, all in SAID.items() for said in all])
def test_a_wording_has_its_meaning(meaning, said):
    assert meaning_of(said) == meaning


@pytest.mark.parametrize(
    "text",
    [
        "One moment.\n<tool_call>\n<function=cancel_order>\n<parameter=id>C3",
        '<function=cancel_order>{"id": "C3"}</function>',
        '[TOOL_CALLS]cancel_order[ARGS]{"id": "C3"}',
        '<|python_tag|>{"name": "cancel_order", "parameters": {}}',
        '<function_calls><invoke name="cancel_order">',
        "<\uff5ctool\u2581call\u2581begin\uff5c>function<\uff5ctool\u2581sep\uff5c>cancel_order",
        "<|tool_call_begin|>functions.cancel_order:0",
        '```json\n{"name": "cancel_order", "arguments": {"id": "C3"}}\n```',
        '[cancel_order(id="C3")]',
        '```tool_code\nprint(default_api.cancel_order(id="C3"))\n```',
    ],
)
def test_a_call_is_seen_in_each_templates_spelling(text):
    assert tools_called_in(text, TOOLS) == {"cancel_order"}


@pytest.mark.parametrize(
    "text",
    [
        "I used get_order (our lookup) and cannot call cancel_order.",
        '{"name": "Ada", "arguments": "none"}',
        "Models wrap a call in <tool_call> tags.",
        "print(id=1)",
    ],
)
def test_talk_of_tools_is_no_call(text):
    assert tools_called_in(text, TOOLS) is None


def test_a_garbled_name_is_told_from_an_invented_one():
    names = ("cancel_order<|channel|>json", "functions.cancel_order", "assistant<|channel|>final", "refund")
    assert [tools_meant_by(name, TOOLS) for name in names] == [{"cancel_order"}] * 2 + [set(), None]
