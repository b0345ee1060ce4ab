"""The provider for any server that speaks OpenAI's chat completions."""

import os
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from evalctl.contract.credentials import mask_url
from evalctl.models import wire
from evalctl.models.chat import (
    ChatMessage,
    ChatRequest,
    ChatTool,
    ModelReply,
    StopReason,
    ToolUse,
    UserMessage,
)
from evalctl.models.connections import ClientPool, basic_credentials, proxy_for, secrets_in, usable_key
from evalctl.models.failures import ChatError, check_access, refused, unreachable
from evalctl.scores.usage import TokenCounts

if TYPE_CHECKING:
    import httpx

DEFAULT_URL = "https://api.openai.com/v1"
KEY_VARIABLE = "OPENAI_API_KEY"

_MAX_BODY_BYTES = 16 * 2**20
_STOPS: dict[str, StopReason] = {"length": "cut_off", "content_filter": "refusal"}
# Where servers put reasoning and its signatures, which the model needs back beside its calls.
_ECHOED = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "extra_content")
_ECHOED_IN_CALL = ("extra_content", "thought_signature", "provider_specific_fields")
_TIMEOUT = {"connect": wire.CONNECT_SECONDS, "read": wire.REPLY_SECONDS, "write": wire.REPLY_SECONDS}


def is_openai(base_url: str | None) -> bool:
    """Whether this is OpenAI's own API, and not just a server that is compatible with it."""
    return urlsplit(base_url or DEFAULT_URL).hostname == urlsplit(DEFAULT_URL).hostname


class OpenAIChat:
    """A `Chat` with a model on OpenAI's API, or on a server that is compatible with it."""

    def __init__(self, model: str, base_url: str | None) -> None:
        self.model, self.base_url = model, base_url or DEFAULT_URL
        self.secrets = secrets_in(self.base_url)
        self._masked_url = mask_url(self.base_url)
        self._is_openai = is_openai(base_url)
        # OpenAI's newer models refuse the old name, and many other servers ignore the new one.
        self._limit_name = "max_completion_tokens" if self._is_openai else "max_tokens"
        self._pool = ClientPool(self._new_transport)

    def load(self) -> None:
        import httpx

        key = usable_key(os.environ.get(KEY_VARIABLE), KEY_VARIABLE)
        if key is None and self._is_openai:
            hint = f"Set {KEY_VARIABLE}, or name a server of your own with --openai-base-url."
            raise ChatError("fatal", f"${KEY_VARIABLE} is not set", hint=hint)
        self.secrets += [key] if key else []
        self._headers = {"Content-Type": "application/json", "User-Agent": "evalctl"}
        if basic := basic_credentials(self.base_url):
            self._headers["Authorization"] = f"Basic {basic}"
        elif key:
            self._headers["Authorization"] = f"Bearer {key}"
        try:
            base = httpx.URL(self.base_url).copy_with(userinfo=b"")
            self._proxy = proxy_for(base.scheme, base.host)
            # All transports share one context, which costs 50 ms to build. False where no TLS is spoken.
            self._tls: Any = base.scheme == "https" and httpx.create_ssl_context()
            self._pool.add()
        except (httpx.InvalidURL, ValueError, OSError, ImportError) as error:
            hint = "Check the URL, and the environment's proxy and certificate settings."
            raise ChatError("fatal", f"{self._masked_url} cannot be used", str(error), hint=hint) from None
        root = base.path.rstrip("/").removesuffix("/chat/completions")
        self._models_url = base.copy_with(path=f"{root}/models")
        self._chat_url = base.copy_with(path=f"{root}/chat/completions")

    async def check(self) -> None:
        await check_access(
            lambda: self._send("GET", self._models_url),
            lambda: self._send("POST", self._chat_url, b"{}"),
            hint=f"Check {KEY_VARIABLE}, and the base URL, which usually ends in /v1.",
        )

    async def complete(self, request: ChatRequest) -> ModelReply:
        limit_name = self._limit_name
        try:
            response, content = await self._send("POST", self._chat_url, wire.encode(self._body(request)))
        except ChatError as error:
            asks_for_new_name = "max_completion_tokens" in error.quoted and "support" in error.quoted
            if error.kind != "rejected" or limit_name != "max_tokens" or not asks_for_new_name:
                raise
            self._limit_name = "max_completion_tokens"
            return await self.complete(request)
        match body := wire.decode(content):
            case {"choices": [{"message": dict(message)} as choice, *_]} if (
                choice.get("finish_reason") != "error"
            ):
                return _reply(message, str(choice.get("finish_reason")), body.get("usage"))
        raise refused(self._masked_url, response.status_code, response.headers, content)

    async def close(self) -> None:
        for transport in self._pool.made:
            await transport.aclose()

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        for message in request.messages:
            messages += _messages(message)
        body = {"model": self.model, "messages": messages, self._limit_name: request.max_tokens}
        if request.tools:
            body["tools"] = [_tool_spec(tool) for tool in request.tools]
        if request.json_schema is not None:
            shape = {"name": "answer", "schema": request.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        if request.effort is not None:
            body["reasoning_effort"] = request.effort
        return body

    async def _send(
        self, method: str, url: "httpx.URL", body: bytes | None = None
    ) -> tuple["httpx.Response", bytes]:
        import httpx

        # Straight to the transport: a client's cookies and redirects cost CPU, and are not wanted.
        request = httpx.Request(
            method, url, headers=self._headers, content=body, extensions={"timeout": _TIMEOUT}
        )
        try:
            with self._pool.borrow() as transport:
                response = await transport.handle_async_request(request)
                content = await self._read(response)
        except (httpx.HTTPError, OSError) as error:  # After the handshake, httpx lets an SSLError through.
            never_sent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
            raise unreachable(self._masked_url, error, broken_off=not never_sent) from None
        if not response.is_success:
            raise refused(self._masked_url, response.status_code, response.headers, content)
        return response, content

    async def _read(self, response: "httpx.Response") -> bytes:
        content = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > _MAX_BODY_BYTES:
                    cause = f"{self._masked_url} answered with over {_MAX_BODY_BYTES >> 20} MiB"
                    raise ChatError("rejected", cause, broken_off=True)
        finally:
            await response.aclose()
        return bytes(content)

    def _new_transport(self) -> "httpx.AsyncBaseTransport":
        import httpx

        return httpx.AsyncHTTPTransport(verify=self._tls, proxy=self._proxy)


def _tool_spec(tool: ChatTool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
    return {"type": "function", "function": function}


def _messages(message: ChatMessage) -> list[dict[str, Any]]:
    if isinstance(message, UserMessage):
        return [{"role": "user", "content": wire.non_empty(message.text)}]
    if isinstance(message, ModelReply):
        content = (message.text or None) if message.calls else wire.non_empty(message.text)
        return [{"role": "assistant", "content": content, **(message.echo or {})}]
    return [{"role": "tool", "tool_call_id": r.call_id, "content": r.text} for r in message.outputs]


def _reply(message: dict[str, Any], finish_reason: str, usage: object) -> ModelReply:
    refusal = _text(message.get("refusal"))
    stop = "refusal" if refusal else _STOPS.get(finish_reason, "done")
    echo, calls = _picked(message, _ECHOED), []
    written = message.get("tool_calls")
    for item in written if stop == "done" and isinstance(written, list) else ():
        item = item if isinstance(item, dict) else {}
        function = item["function"] if isinstance(item.get("function"), dict) else {}
        calls.append(wire.make_call(item.get("id"), function.get("name"), function.get("arguments")))
        echo.setdefault("tool_calls", []).append(_picked(item, _ECHOED_IN_CALL) | _tool_call(calls[-1]))
    text = _text(message.get("content")) or refusal
    return ModelReply(text=text, calls=tuple(calls), stop=stop, tokens=_tokens(usage), echo=echo)


def _picked(fields: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def _tool_call(call: ToolUse) -> dict[str, Any]:
    function = {"name": wire.legal_name(call), "arguments": wire.encode(wire.legal_arguments(call)).decode()}
    return {"id": call.id, "type": "function", "function": function}


def _text(content: object) -> str:
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
        return "".join(_text(part.get("text")) for part in parts)
    return content if isinstance(content, str) else ""


def _tokens(usage: object) -> TokenCounts:
    """`prompt_tokens` includes the cached ones. Some servers count reasoning only in the total."""
    prompt = wire.token_count(usage, "prompt_tokens")
    read = wire.token_count(usage, "prompt_tokens_details", "cached_tokens")
    written = wire.token_count(usage, "prompt_tokens_details", "cache_write_tokens")
    beyond_prompt = wire.token_count(usage, "total_tokens") - prompt if prompt else 0
    return TokenCounts(
        input_tokens=max(prompt - read - written, 0),
        output_tokens=max(wire.token_count(usage, "completion_tokens"), beyond_prompt),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
