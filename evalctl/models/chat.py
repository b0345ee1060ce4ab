"""The `Chat` protocol that each provider implements, and the types of its requests and replies."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from evalctl.scores.usage import TokenCounts

Effort = Literal["low", "medium", "high", "xhigh", "max"]
StopReason = Literal["done", "cut_off", "refusal", "malformed", "overflow"]


class ChatTool(Struct, frozen=True):
    """A tool as it is described to a model. Its fields are those of Anthropic's API."""

    name: str
    description: str
    input_schema: dict[str, Any]


class ToolUse(Struct, frozen=True):
    """A model's request to use a tool.

    `arguments` is an object, or else whatever the model wrote in place of one.
    """

    id: str
    name: str
    arguments: Any


class UserMessage(Struct, frozen=True):
    """A message of text for the model to answer."""

    text: str


class ModelReply(Struct, frozen=True, kw_only=True):
    """A model's answer to one request. It goes back into the history as it is.

    It has `calls` only if `stop` is `done`, so a half-written call cannot run. `echo` is what the provider
    needs back, such as signed thinking, and is for that provider alone. `detail` is the server's explanation,
    where it sent an error in place of a reply.

    Two flags say that something went missing: a part of the prompt, which the server dropped, or what the
    model said between its calls, which the server would not show.
    """

    text: str = ""
    calls: tuple[ToolUse, ...] = ()
    stop: StopReason = "done"
    tokens: TokenCounts = TokenCounts()
    echo: Any = None
    detail: str = ""
    prompt_cut: bool = False
    updates_hidden: bool = False

    def explained(self, sentence: str) -> str:
        """A sentence about how the reply stopped, with the detail if there is one."""
        return f"{sentence.rstrip('.')}: {self.detail}." if self.detail else sentence


class ToolOutput(Struct, frozen=True):
    """The answer to one `ToolUse`, as text for the model."""

    call_id: str
    ok: bool
    text: str


class ToolMessage(Struct, frozen=True):
    """A message with one output for each tool use in the reply before it."""

    outputs: tuple[ToolOutput, ...]


ChatMessage = UserMessage | ModelReply | ToolMessage


class ChatRequest(Struct, frozen=True, kw_only=True):
    """All that is sent to a model in one call.

    In `messages`, replies alternate with the other two kinds, which come first and last.
    With `json_schema`, the reply's text is asked to be JSON of that shape; it still needs validating.
    `cache` is for a prompt that will be sent again with more added. `show_updates` asks Claude for what it
    says between tool calls.
    """

    system: str = ""
    messages: Sequence[ChatMessage] = ()
    tools: Sequence[ChatTool] = ()
    max_tokens: int
    json_schema: dict[str, Any] | None = None
    effort: Effort | None = None
    cache: bool = True
    show_updates: bool = False


class Chat(Protocol):
    """One model at one provider. Making one imports no SDK and opens no connection.

    Whatever goes wrong is raised as a `ChatError`, and nothing is retried here.
    """

    @property
    def model(self) -> str:
        """The id that is sent, and that prices are looked up by."""

    @property
    def secrets(self) -> Sequence[str]:
        """The credentials in use, which a server might echo."""

    def load(self) -> None:
        """Import the SDK and resolve local settings. This may block, and comes before the rest."""

    async def check(self) -> None:
        """Raise if no call could succeed. Costs nothing."""

    async def complete(self, request: ChatRequest) -> ModelReply: ...

    async def close(self) -> None: ...
