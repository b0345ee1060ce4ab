"""The sign that a server dropped a part of the prompt without saying so, as Ollama does past its context."""

from evalctl.models import wire
from evalctl.models.chat import ChatRequest, ModelReply, ToolMessage

# No server's default context is smaller.
SMALLEST_CONTEXT = 2000

# Both are well above what real text comes to. Spaces are left out, since a long run of them is one token.
_MOST_CHARACTERS_PER_TOKEN = 6
_MOST_TOOL_BYTES_PER_TOKEN = 10


def was_cut(request: ChatRequest, counted: int) -> bool:
    """Whether `counted` is fewer tokens than any tokenizer would make of the request."""
    return counted > 0 and _fewest_tokens(request) > max(counted, SMALLEST_CONTEXT)


def _fewest_tokens(request: ChatRequest) -> int:
    texts = [request.system]
    for message in request.messages:
        texts += (
            [each.text for each in message.outputs] if isinstance(message, ToolMessage) else [message.text]
        )
    text = "".join(texts)
    tools = wire.encode([[tool.description, tool.input_schema] for tool in request.tools])
    characters = len(text) - text.count(" ")
    return characters // _MOST_CHARACTERS_PER_TOKEN + len(tools) // _MOST_TOOL_BYTES_PER_TOKEN


def cut_prompt_text(role: str, reply: ModelReply) -> str:
    counted = reply.tokens.prompt_tokens
    return (
        f"The {role}'s prompt seems to have been cut: the server counted {counted:,} tokens, "
        "far fewer than were sent. Give the model a larger context. In Ollama, set OLLAMA_CONTEXT_LENGTH."
    )
