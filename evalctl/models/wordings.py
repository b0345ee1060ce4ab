"""What servers say when they refuse a request, and what each wording means.

An HTTP status does not say whose fault a failure is: a 500 may be the model's broken tool call, and a 403 a
content filter. To teach evalctl another server's wording, add a row to `WORDINGS`.
"""

import re
from typing import Literal, NamedTuple

Meaning = Literal[
    # The model's doing, or the conversation's. The call is over, and is not made again.
    "malformed",
    "filtered",
    "overflow",
    "cut_off",
    # The request's doing. It is changed and sent again.
    "no_room_for_reply",
    "limit_too_high",
    "limit_renamed",
    "needs_responses",
    "needs_chat",
    "schema_refused",
    "updates_refused",
    "encryption_refused",
    # The account's doing.
    "out_of_money",
]


class Wording(NamedTuple):
    """A pattern in an error's code or message, what it means, and who is known to write it."""

    meaning: Meaning
    pattern: str
    servers: str


# The first row that matches decides. A malformed call leads, since its error may quote the model.
WORDINGS = (
    Wording("malformed", r"tool_use_failed|output_parse_failed|tool call validation failed", "Groq"),
    Wording(
        "malformed",
        r"(error parsing|failed to parse|could not parse|unable to parse) (\S+ ){,2}(tool|function)[ _]call"
        r"|(tool|function)[ _]call.{,40} (could not|cannot) be parsed",
        "Ollama, llama.cpp, LM Studio",
    ),
    Wording(
        "malformed",
        r"failed to call a function|(tool|function)[ _]call pars\w+ (failed|error)"
        r"|(invalid|malformed) (tool|function)[ _]call.{,20} (generated|produced|from the model)",
        "Groq behind a gateway, and others",
    ),
    Wording(
        "malformed", r"failed to parse input at pos|output that does not match the expected", "llama.cpp"
    ),
    Wording("malformed", r"unexpected tokens remaining in message header", "vLLM"),
    Wording("malformed", r"model produced invalid (sequence|content)", "Bedrock, OpenAI"),
    Wording("malformed", r"malformed_function_call|unexpected_tool_call", "Gemini"),
    Wording(
        "out_of_money", r"insufficient_quota|billing_error|credit balance is too low", "OpenAI, Anthropic"
    ),
    Wording(
        "filtered", r"\bcontent_filter\b|content management policy|ResponsibleAIPolicyViolation", "Azure"
    ),
    Wording("filtered", r"requires moderation|input was flagged", "OpenRouter"),
    Wording("filtered", r"flagged as potentially violating|_policy_violation|\bbio_policy\b", "OpenAI"),
    Wording("filtered", r"moderation_blocked|result of our safety system", "OpenAI"),
    Wording("filtered", r"(blocked|rejected|flagged) by (\S+ ){,2}content filter", "Anthropic, gateways"),
    Wording("filtered", r"ContentPolicyViolation|content violates usage guidelines", "LiteLLM, xAI"),
    Wording(
        "filtered", r"prohibited_content|data_inspection_failed|content exists risk", "Gemini, Qwen, DeepSeek"
    ),
    Wording("cut_off", r"could not finish the (message|tool call) because max_tokens", "OpenAI, Azure"),
    Wording("needs_chat", r"not supported with the Responses API|missing scopes: api\.responses", "OpenAI"),
    Wording(
        "encryption_refused", r"encrypted content is not supported|reasoning\.encrypted_content", "OpenAI"
    ),
    Wording("limit_renamed", r"(not |un)support.{,80}max_completion_tokens", "OpenAI, Azure"),
    Wording(
        "no_room_for_reply",
        r"context (length|window).{,200}(requested \d+ output tokens|(in|for) the (completion|output))",
        "vLLM, SGLang, OpenAI, OpenRouter",
    ),
    Wording(
        "no_room_for_reply",
        r"max_\w*tokens.{,200}context|context.{,200}max_\w*tokens|tokens \+ \W?max_new_tokens",
        "Anthropic, vLLM, TGI",
    ),
    Wording(
        "overflow",
        r"context_length_exceeded|maximum (context|model|prompt) length",
        "OpenAI, vLLM, Mistral, xAI",
    ),
    Wording(
        "overflow", r"exceeds? (\S+ ){,3}context (size|window|length|limit)", "llama.cpp, OpenAI, Ollama"
    ),
    Wording("overflow", r"(prompt|input) is too long|too many input tokens", "Anthropic, Bedrock"),
    Wording(
        "overflow",
        r"input token count.{,40} exceeds|(greater|longer) than the .{,20}context length",
        "Gemini, LM Studio",
    ),
    Wording("overflow", r"ContextWindowExceeded|exceeded model token limit", "LiteLLM, Moonshot"),
    Wording("needs_responses", r"v1/responses", "OpenAI, Azure"),
    Wording("limit_too_high", r"max(imum)?[_ ]?(completion_|new_|output[_ ]?)?tokens", "Most"),
    Wording("schema_refused", r"grammar|json[ _]schema|response_format", "Anthropic, llama.cpp"),
    Wording("updates_refused", r"\bthinking\b|\bbeta\b|anthropic_beta", "Anthropic, Bedrock"),
)

_LONGEST = 4000
_CONTEXT_SIZE = r"context (?:length|window|limit|size) (?:is|of) (?:only )?(\d{1,9})"


def meaning_of(said: str) -> Meaning | None:
    said = " ".join(said[:_LONGEST].split())
    return next((row.meaning for row in WORDINGS if re.search(row.pattern, said, re.IGNORECASE)), None)


def context_size_in(said: str) -> int | None:
    found = re.search(_CONTEXT_SIZE, said)
    return int(found[1]) if found else None
