"""The providers of Claude through the anthropic SDK: Anthropic's API and Bedrock."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import structs

from evalctl.contract.credentials import mask_url
from evalctl.models import wire
from evalctl.models.bedrock_ids import bedrock_id
from evalctl.models.chat import ChatMessage, ChatRequest, ModelReply, StopReason, UserMessage
from evalctl.models.connections import ClientPool, is_http_url, proxy_for, secrets_in, usable_key
from evalctl.models.failures import ChatError, check_access, refused, unreachable
from evalctl.models.providers import aws, updates
from evalctl.scores.usage import TokenCounts

KEY_VARIABLE = "ANTHROPIC_API_KEY"

_CACHED = {"cache_control": {"type": "ephemeral"}}
_STOPS: dict[str, StopReason] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refusal",
    "schema_enforcement_failed": "malformed",
}


class ClaudeChat:
    """A `Chat` with a Claude model on Anthropic's Messages API."""

    url_variable = "ANTHROPIC_BASE_URL"

    def __init__(self, model: str) -> None:
        self.model, self.base_url = model, ""
        self.secrets: list[str] = []
        self._pool = ClientPool(self._new_client)
        self._root: Any = None

    def load(self) -> None:
        import anthropic
        import httpx2

        url = os.environ.get(self.url_variable)
        if url is not None and not is_http_url(url):
            raise ChatError(
                "fatal", f"${self.url_variable} is not an http(s) URL", hint="Correct or unset it."
            )
        headers = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
        self.secrets += [*secrets_in(url or ""), *(line.partition(":")[2].strip() for line in headers)]
        try:
            # False only where no TLS is spoken; building a context costs 50 ms.
            self._tls: Any = not (url or "").startswith("http:") and httpx2.create_ssl_context()
            self._root = self._connect(
                max_retries=0,
                timeout=httpx2.Timeout(wire.REPLY_SECONDS, connect=wire.CONNECT_SECONDS),
                http_client=self._http_client(None),
            )
            self._pool.add()
        except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError, OSError, ImportError) as error:
            hint = "Check the ANTHROPIC_ variables, and the environment's proxy and certificate settings."
            raise ChatError("fatal", "The anthropic SDK cannot be set up", str(error), hint=hint) from None
        self.base_url = mask_url(str(self._root.base_url)).rstrip("/")

    async def check(self) -> None:
        await check_access(
            lambda: self._send(lambda client: client.models.with_raw_response.list(limit=1)),
            lambda: self._send(lambda client: client.post("/v1/messages", body={}, cast_to=object)),
            hint=f"Check {KEY_VARIABLE}, and {self.url_variable} if it is set.",
        )

    async def complete(self, request: ChatRequest) -> ModelReply:
        body = wire.well_formed(_body(self.model, request))
        if request.show_updates:
            body |= {"thinking": updates.THINKING, "extra_headers": {"anthropic-beta": self._betas()}}
        raw = await self._send(lambda client: client.messages.with_raw_response.create(**body))
        response = raw.http_response
        match answer := wire.decode(response.content):
            case {"content": list(blocks)}:
                return _reply(
                    blocks, str(answer.get("stop_reason")), answer.get("usage"), request.show_updates
                )
        raise refused(self.base_url, response.status_code, response.headers, response.content)

    async def close(self) -> None:
        for client in filter(None, (*self._pool.made, self._root)):
            await client.close()

    def _connect(self, **settings: Any) -> Any:
        import anthropic

        client = anthropic.AsyncAnthropic(**settings)
        client.api_key = usable_key(client.api_key, KEY_VARIABLE)
        client.auth_token = usable_key(client.auth_token, "ANTHROPIC_AUTH_TOKEN")
        self.secrets += filter(None, (client.api_key, client.auth_token))
        if not (client.api_key or client.auth_token or client.credentials):
            hint = f"Set {KEY_VARIABLE}, or reach Claude through AWS with --provider bedrock."
            raise ChatError("fatal", f"${KEY_VARIABLE} is not set", hint=hint)
        return client

    def _betas(self) -> str:
        """Ours, after any that $ANTHROPIC_CUSTOM_HEADERS names."""
        given = [
            value for name, value in self._root.default_headers.items() if name.lower() == "anthropic-beta"
        ]
        return ",".join([*given, updates.BETA])

    def _new_client(self) -> Any:
        url = self._root.base_url
        return self._root.with_options(
            http_client=self._http_client(proxy_for(url.scheme, url.host, url.port))
        )

    async def _authorize(self, client: Any) -> None:
        """The SDK sees to Anthropic's own credentials."""

    def _http_client(self, proxy: str | None) -> Any:
        import anthropic

        return anthropic.DefaultAsyncHttpxClient(
            verify=self._tls, proxy=proxy, trust_env=False, follow_redirects=False
        )

    async def _send(self, send: Callable[[Any], Awaitable[Any]]) -> Any:
        import anthropic
        import httpx2

        try:
            with self._pool.borrow() as client:
                await self._authorize(client)
                return await send(client)
        except anthropic.APIStatusError as error:
            response = error.response
            raise refused(self.base_url, error.status_code, response.headers, response.content) from None
        except anthropic.APIConnectionError as error:
            cause = error.__cause__ or error
            sent = isinstance(cause, httpx2.ReadError | httpx2.ReadTimeout | httpx2.RemoteProtocolError)
            raise unreachable(self.base_url, cause, broken_off=sent) from None
        except anthropic.AnthropicError as error:
            raise ChatError("fatal", "The credentials do not resolve", str(error)) from None


class BedrockClaudeChat(ClaudeChat):
    """A `Chat` with a Claude model on Bedrock's InvokeModel API."""

    url_variable = "ANTHROPIC_BEDROCK_BASE_URL"

    def __init__(self, model: str, region: str | None, profile: str | None) -> None:
        super().__init__(bedrock_id(model, region))
        self._name, self._region, self._profile = model, region, profile

    async def check(self) -> None:
        """Bedrock has no free call that a right to invoke models is sure to cover."""

    def _connect(self, **settings: Any) -> Any:
        import anthropic

        self._account = aws.AwsAccount(self._region, self._profile)
        self.model = bedrock_id(self._name, self._account.region)
        self.secrets += self._account.secrets
        return anthropic.AsyncAnthropicBedrock(aws_region=self._account.region, **settings)

    async def _authorize(self, client: Any) -> None:
        client.api_key = self._account.token
        # Left to itself, the SDK keeps the first credentials that it finds for the life of the process.
        credentials = await asyncio.to_thread(self._account.credentials)
        client.aws_access_key, client.aws_secret_key, client.aws_session_token = credentials
        self.secrets += self._account.secrets.difference(self.secrets)


def _body(model: str, request: ChatRequest) -> dict[str, Any]:
    messages = [_message(message) for message in request.messages]
    cached = _CACHED if request.cache else {}
    # One breakpoint serves every trial of the run, and one the next call of this conversation.
    messages[-1]["content"][-1] |= cached
    body: dict[str, Any] = {"model": model, "max_tokens": request.max_tokens, "messages": messages}
    if request.system:
        body["system"] = [{"type": "text", "text": request.system, **cached}]
    if request.tools:
        body["tools"] = [structs.asdict(tool) for tool in request.tools]
    if request.effort is not None:
        body["output_config"] = {"effort": request.effort}
    if request.json_schema is not None:
        from anthropic import transform_schema

        shape = {"type": "json_schema", "schema": transform_schema(request.json_schema)}
        body.setdefault("output_config", {})["format"] = shape
    return body


def _message(message: ChatMessage) -> dict[str, Any]:
    if isinstance(message, UserMessage):
        return {"role": "user", "content": [_text(message.text)]}
    if isinstance(message, ModelReply):
        return {"role": "assistant", "content": message.echo or [_text(message.text)]}
    results = [
        {"type": "tool_result", "tool_use_id": result.call_id, "content": result.text}
        | ({} if result.ok else {"is_error": True})
        for result in message.outputs
    ]
    return {"role": "user", "content": results}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": wire.non_empty(text)}


def _reply(blocks: list[Any], stop_reason: str, usage: object, shows_updates: bool) -> ModelReply:
    stop = _STOPS.get(stop_reason, "done")
    texts, calls, echo = [], [], []
    for block in blocks:
        match block:
            case {"type": "thinking", "thinking": str(text)} if shows_updates and text.strip():
                texts.append(text)
        match block:
            case {"type": "text", "text": str(text)} if text.strip():
                texts.append(text)
                echo.append(_text(text))
            case {"type": "tool_use"} if stop == "done":
                calls.append(call := wire.make_call(block.get("id"), block.get("name"), block.get("input")))
                legal = {"id": call.id, "name": wire.legal_name(call), "input": wire.legal_arguments(call)}
                echo.append({"type": "tool_use", **legal})
            case {"type": "redacted_thinking"}:
                echo.append(block)
            case {"type": "thinking"} if stop == "done" or block.get("signature"):
                echo.append(block)
    if not echo or echo[-1]["type"].endswith("thinking"):
        echo.append(_text(""))
    tokens = TokenCounts(
        input_tokens=wire.token_count(usage, "input_tokens"),
        output_tokens=wire.token_count(usage, "output_tokens"),
        cache_read_tokens=wire.token_count(usage, "cache_read_input_tokens"),
        cache_write_tokens=wire.token_count(usage, "cache_creation_input_tokens"),
    )
    return ModelReply(text="\n".join(texts), calls=tuple(calls), stop=stop, tokens=tokens, echo=echo)
