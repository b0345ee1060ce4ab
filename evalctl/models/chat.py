"""One model call in evalctl's own types. A provider is one class that fits `Chat`."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

Effort = Literal["low", "medium", "high", "xhigh", "max"]
Stop = Literal["done", "cut_off", "refusal", "malformed"]


class Tool(Struct, frozen=True):
    name: str
    description: str
    input_schema: dict[str, Any]


class Call(Struct, frozen=True):
    """`arguments` is an object, or else whatever the model wrote in place of one."""

    id: str
    name: str
    arguments: Any


class Tokens(Struct, frozen=True, kw_only=True):
    """Each token is counted once: `input_tokens` leaves out those read from or written to a cache."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def prompt(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens


class Said(Struct, frozen=True):
    """Text for the model to answer."""

    text: str


class Reply(Struct, frozen=True, kw_only=True):
    """What the model answered. It goes back into the history as it is.

    It has `calls` only if `stop` is `done`, so a half-written call cannot run. `echo` is what the provider
    needs back, such as signed thinking, and is for that provider alone.
    """

    text: str = ""
    calls: tuple[Call, ...] = ()
    stop: Stop = "done"
    tokens: Tokens = Tokens()
    echo: Any = None


class Result(Struct, frozen=True):
    call_id: str
    ok: bool
    text: str


class Results(Struct, frozen=True):
    """One result for each call of the reply before."""

    results: tuple[Result, ...]


Message = Said | Reply | Results


class Request(Struct, frozen=True, kw_only=True):
    """In `messages`, replies alternate with the other two kinds, which come first and last.

    With `json_schema`, the reply's text is asked to be JSON of that shape; it still needs validating.
    `cache` is for a prompt that will be sent again with more added.
    """

    system: str = ""
    messages: Sequence[Message] = ()
    tools: Sequence[Tool] = ()
    max_tokens: int
    json_schema: dict[str, Any] | None = None
    effort: Effort | None = None
    cache: bool = True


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

    async def complete(self, request: Request) -> Reply: ...

    async def close(self) -> None: ...
