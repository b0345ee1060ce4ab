"""Carries MCP messages between a client that speaks over stdio and a served world.

It passes each message on as it is, so it needs no SDK, and the client and the server agree on the revision.
"""

import base64
import json
import queue
import re
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import httpx

from evalctl.contract.codes import Code
from evalctl.contract.credentials import MASK, mask_url
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import clip
from evalctl.conversation.serving.addresses import TOKEN_PREFIX
from evalctl.conversation.serving.mcp.installation import INSTALL_HINT
from evalctl.conversation.serving.mcp.messages import (
    PARSE_ERROR,
    error_reply,
    failure_reply,
    params_of,
    read_message,
)
from evalctl.models.connections import proxy_for

_CONNECT_SECONDS = 10
# The first request waits for the server to import the SDK. A call has no limit, since a fault may delay it.
_CHECK_SECONDS = 60
_MAX_IN_FLIGHT = 64
_REVISION_KEY = "io.modelcontextprotocol/protocolVersion"
_HEADERS = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
_TOKEN = re.compile(f"(?<={TOKEN_PREFIX})[^/]+")
_WHICH_URL = "Give the `mcp_url` that an agent file or `evalctl serve` provides."


class StdioBridge:
    """A connection to the MCP side of one world URL. `shown_url` has no token."""

    def __init__(self, given: str) -> None:
        self._url = _mcp_url(given)
        self.shown_url = _masked(str(self._url))
        self._agreed_revision: Any = None
        self._client = httpx.Client(
            headers=_HEADERS,
            # Loading certificates would slow every start by 50 ms.
            verify=self._url.scheme == "https" and httpx.create_ssl_context(),
            proxy=proxy_for(self._url.scheme, self._url.host, self._url.port),
            trust_env=False,
        )

    def tool_names(self) -> tuple[str, ...]:
        """Raises unless the URL leads to a served world. It needs no open trial, and is not a call."""
        request = {"jsonrpc": "2.0", "id": 0, "method": "tools/list"}
        reply = self._post(json.dumps(request).encode(), {}, _CHECK_SECONDS) or {}
        match reply:
            case {"result": {"tools": [*tools]}} if all(isinstance(tool, dict) for tool in tools):
                return tuple(str(tool.get("name")) for tool in tools)
            case {"error": {"data": {"code": Code.MCP_UNAVAILABLE}}}:
                message = f"The evalctl that serves {self.shown_url} has no usable MCP SDK."
                raise EvalctlError(Code.MCP_UNAVAILABLE, message, INSTALL_HINT)
        raise self._unreachable(f"listed no tools: {clip(json.dumps(reply), 200)}", _WHICH_URL)

    def relay(self, lines: Iterable[bytes]) -> Iterator[str]:
        """The reply to each line, as soon as it comes, until the lines end and all have been answered."""
        done: queue.SimpleQueue[Future[dict[str, Any] | None] | None] = queue.SimpleQueue()

        def read() -> None:
            try:
                with ThreadPoolExecutor(_MAX_IN_FLIGHT) as pool:
                    for line in filter(bytes.strip, lines):
                        pool.submit(self._reply_to, line).add_done_callback(done.put)
            finally:
                done.put(None)

        threading.Thread(target=read, name="evalctl-stdin", daemon=True).start()
        for future in iter(done.get, None):
            if (reply := future.result()) is not None:
                yield json.dumps(reply, separators=(",", ":"))

    def _reply_to(self, line: bytes) -> dict[str, Any] | None:
        """A server that has gone is an error for this request alone, since a fixed address may come back."""
        message = read_message(line)
        if not message:
            return error_reply(None, PARSE_ERROR, "A message must be one JSON object on one line.")
        try:
            reply = self._post(line, self._routing_headers(message), None)
        except EvalctlError as error:
            reply = failure_reply(message.get("id"), error)
        if reply is None or not {"id", "method"} <= message.keys():
            return None
        if message["method"] == "initialize" and isinstance(result := reply.get("result"), dict):
            self._agreed_revision = result.get("protocolVersion")
        # Over HTTP, a request that could not be read is refused without its id.
        return reply | {"id": message["id"]}

    def _routing_headers(self, message: dict[str, Any]) -> dict[str, str]:
        """HTTP repeats these parts of a message."""
        params = params_of(message)
        meta = params.get("_meta")
        revision = meta.get(_REVISION_KEY) if isinstance(meta, dict) else None
        values = {
            "mcp-protocol-version": revision or self._agreed_revision,
            "mcp-method": message.get("method"),
            "mcp-name": params.get("name", params.get("uri")),
        }
        return {name: _header_value(value) for name, value in values.items() if isinstance(value, str)}

    def _post(self, body: bytes, headers: dict[str, str], seconds: float | None) -> dict[str, Any] | None:
        """The server's message, or None if it only acknowledges ours."""
        try:
            timeout = httpx.Timeout(seconds, connect=_CONNECT_SECONDS)
            response = self._client.post(self._url, content=body, headers=headers, timeout=timeout)
        except httpx.HTTPError as error:
            hint = "A world is served only while its `evalctl run` or `evalctl serve` lasts."
            raise self._unreachable(f"does not answer: {str(error) or type(error).__name__}", hint) from None
        if response.status_code == httpx.codes.ACCEPTED:
            return None
        if "jsonrpc" in (reply := read_message(response.content)):
            return reply
        said = _masked(clip(str(reply.get("error") or response.reason_phrase), 200))
        raise self._unreachable(f"answers {response.status_code}, and not in MCP: {said}", _WHICH_URL)

    def _unreachable(self, what: str, hint: str) -> EvalctlError:
        return EvalctlError(Code.WORLD_UNREACHABLE, f"{self.shown_url} {what.rstrip('.')}.", hint)


def _mcp_url(given: str) -> httpx.URL:
    """A world URL stands for its MCP URL."""
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(given)
        is_web = url.scheme in ("http", "https") and (url.port or 0) < 2**16
        if is_web and url.raw_host.decode().encode("idna"):
            return url.copy_with(path=url.path.rstrip("/").removesuffix("/mcp") + "/mcp")
    message = f'"{clip(_masked(given), 200)}" is not an http or https URL.'
    raise EvalctlError(Code.CASE_INVALID, message, _WHICH_URL)


def _masked(text: str) -> str:
    return _TOKEN.sub(MASK, mask_url(text))


def _header_value(text: str) -> str:
    """MCP's spelling of text that a header cannot hold."""
    if re.fullmatch(r"[\w./:-]+", text, re.ASCII):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
