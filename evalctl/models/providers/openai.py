"""The provider for OpenAI and the servers that are compatible with it, on either of its two APIs."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct, structs

from evalctl.models import wire
from evalctl.models.chat import ChatRequest, ModelReply
from evalctl.models.failures import ChatError, check_access, refused
from evalctl.models.providers import chat_completions, responses
from evalctl.models.providers.openai_server import DEFAULT_URL, OpenAIServer, is_openai
from evalctl.scores.usage import TokenCounts

T = TypeVar("T")

_API_NEEDED: dict[str | None, str] = {"needs_responses": "responses", "needs_chat": "chat"}


class _Dialect(Struct, frozen=True):
    """How requests are put to one model. A refusal that says how else to put them changes it."""

    api: str
    limit_name: str
    encrypted_reasoning: bool = True

    @property
    def path(self) -> str:
        return responses.PATH if self.api == "responses" else chat_completions.PATH


class OpenAIChat:
    """A `Chat` with a model on OpenAI's API, or on a server that is compatible with it.

    `api` is the invoker's choice, which is kept to. Without one, the server's refusal can change the API.
    """

    def __init__(self, model: str, base_url: str | None, key_variable: str, api: str | None) -> None:
        self.model, self.base_url = model, base_url or DEFAULT_URL
        self._server, self._chosen_api = OpenAIServer(self.base_url, key_variable), api
        # OpenAI's newer models refuse the old name of the limit, and many other servers ignore the new one.
        if is_openai(base_url):
            self._dialect = _Dialect(api or "responses", "max_completion_tokens")
        else:
            self._dialect = _Dialect(api or "chat", "max_tokens")

    @property
    def secrets(self) -> list[str]:
        return self._server.secrets

    def load(self) -> None:
        self._server.load()

    async def check(self) -> None:
        await check_access(
            lambda: self._server.send("models"),
            lambda: self._negotiated(lambda dialect: self._server.send(dialect.path, b"{}")),
            hint=f"Check {self._server.key_variable}, and the base URL, which usually ends in /v1.",
        )

    async def complete(self, request: ChatRequest) -> ModelReply:
        return await self._negotiated(lambda dialect: self._complete(request, dialect))

    async def close(self) -> None:
        self._server.close()

    async def _complete(self, request: ChatRequest, dialect: _Dialect) -> ModelReply:
        if dialect.api == "responses":
            body = responses.request_body(
                self.model, request, encrypted_reasoning=dialect.encrypted_reasoning
            )
            read_reply, usage_keys = responses.read_reply, responses.USAGE_KEYS
        else:
            body = chat_completions.request_body(self.model, request, dialect.limit_name)
            read_reply, usage_keys = chat_completions.read_reply, chat_completions.USAGE_KEYS
        response, content = await self._server.send(dialect.path, wire.encode(body))
        if (reply := read_reply(answer := wire.decode(content))) is None:
            error = refused(self._server.masked_url, response.status_code, response.headers, content)
            tokens = wire.openai_tokens(
                answer.get("usage") if isinstance(answer, dict) else None, *usage_keys
            )
            error.tokens = None if tokens == TokenCounts() else tokens
            raise error
        return reply

    async def _negotiated(self, send: Callable[[_Dialect], Awaitable[T]]) -> T:
        """No dialect is tried twice, so two refusals that point at each other come to an end."""
        tried = [self._dialect]
        while True:
            try:
                answer = await send(tried[-1])
            except ChatError as error:
                if (dialect := self._asked_for(error, tried[-1])) in tried:
                    raise
                tried.append(dialect)
            else:
                if len(tried) > 1:
                    self._dialect = tried[-1]
                return answer

    def _asked_for(self, error: ChatError, dialect: _Dialect) -> _Dialect:
        if error.meaning == "limit_renamed":
            return structs.replace(dialect, limit_name="max_completion_tokens")
        if error.meaning == "encryption_refused":
            return structs.replace(dialect, encrypted_reasoning=False)
        is_outage = error.kind in ("busy", "flaky")
        api = dialect.api if is_outage else _API_NEEDED.get(error.meaning, dialect.api)
        if self._chosen_api is None:
            return structs.replace(dialect, api=api)
        if api != dialect.api:
            error.kind, error.hint = "fatal", f"Give --openai-api {api}, or leave the flag out."
        elif error.status in (404, 405, 501):
            error.hint = f"Check the model's name, and that the server has what --openai-api {api} asks for."
        return dialect
