"""The web app of a served world: who may ask, which trial is meant, and which protocol answers."""

import asyncio
from collections.abc import Mapping
from functools import lru_cache
from typing import Protocol

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from evalctl.conversation.serving.addresses import AddressBook, WorldAddress
from evalctl.conversation.serving.listening import Listening
from evalctl.conversation.serving.mcp.channel import McpChannel
from evalctl.conversation.serving.rest.api import RestApi
from evalctl.conversation.serving.rest.responses import json_response
from evalctl.conversation.serving.visit import Visit, replaying
from evalctl.conversation.serving.webhook.channel import WEBHOOK_PATH, Webhook
from evalctl.conversation.trials.live import MAX_REPLY_BYTES
from evalctl.domain.compiled import CompiledDomain

MAX_BODY_BYTES = MAX_REPLY_BYTES // 2
BODY_SECONDS = 30

_BODY_HEADERS = (b"content-length", b"transfer-encoding")


class Channel(Protocol):
    """One protocol in which the world is served."""

    async def answer(self, visit: Visit) -> ASGIApp:
        """A response, or any app. It can read the request's body again."""


class ExtraRoutes(Channel, Protocol):
    """Routes at one address that are no part of the world, and come before it."""

    def takes(self, method: str, path: str) -> bool: ...


class WorldApp:
    """The ASGI app behind every world URL of one server."""

    def __init__(
        self,
        compiled: CompiledDomain,
        listening: Listening,
        book: AddressBook,
        extra_routes: Mapping[WorldAddress, ExtraRoutes],
    ) -> None:
        self._listening, self._book, self._extra_routes = listening, book, extra_routes
        self._allows_host = lru_cache(maxsize=64)(listening.allows_host)
        self._rest = RestApi(compiled)
        # By path. Any other path is REST.
        self._channels: dict[str, Channel] = {"/mcp": McpChannel(compiled)}
        self._webhook = Webhook(compiled, self._rest)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            response, body = await self._respond(request)
        except ClientDisconnect:
            return
        await response(scope, replaying(body, receive), send)

    async def _respond(self, request: Request) -> tuple[ASGIApp, bytes]:
        origin = request.headers.get("origin")
        if not self._allows_host(request.headers.get("host", "")):
            self._book.refused += 1
            return _refusal(421, "This server does not go by that Host. --public-url names another."), b""
        if origin is not None and not self._listening.allows_origin(origin):
            self._book.refused += 1
            return _refusal(403, "A page from that Origin may not call this server."), b""
        address, path = self._book.find(request.scope["raw_path"].decode("latin-1"))
        if address is None:
            return _refusal(404, "This is no world URL. Use the whole of it, with its path."), b""
        trial = address.trial
        try:
            body = await _read_body(request)
        except TimeoutError:
            return _refusal(408, f"The body did not arrive within {BODY_SECONDS} s."), b""
        visit = Visit(request=request, path=path, body=body, address=address, trial=trial, book=self._book)
        return await self._channel(visit).answer(visit), body or b""

    def _channel(self, visit: Visit) -> Channel:
        path, extra = visit.path, self._extra_routes.get(visit.address)
        if extra is not None and extra.takes(visit.request.method, path):
            return extra
        if f"{path}/".startswith(f"{WEBHOOK_PATH}/"):
            return self._webhook
        return self._channels.get(path.rstrip("/"), self._rest)


def _refusal(status: int, message: str) -> ASGIApp:
    return json_response({"error": message}, status, {"connection": "close"})


async def _read_body(request: Request) -> bytes | None:
    """None if it is over the limit. The rest is then read and dropped, so that the client hears why."""
    if not any(name in _BODY_HEADERS for name, _ in request.scope["headers"]):
        return b""
    chunks, size = [], 0
    async with asyncio.timeout(BODY_SECONDS):
        async for chunk in request.stream():
            size += len(chunk)
            if size <= MAX_BODY_BYTES:
                chunks.append(chunk)
    return b"".join(chunks) if size <= MAX_BODY_BYTES else None
