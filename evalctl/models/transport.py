"""An httpx transport for one request at a time, over one connection that it keeps.

httpx's own has a pool, locks and anyio under it, which cost more CPU than all the rest of a trial.
"""

import asyncio
import select
import ssl
import time
from collections.abc import AsyncIterator
from typing import Any, Literal, cast

import h11
import httpx

# How long one of a host's addresses has before the next is tried too, as RFC 8305 advises.
_HEAD_START_SECONDS = 0.25
_MAX_HEAD_BYTES = 100 * 2**10


def new_transport(
    tls: ssl.SSLContext | Literal[False], proxy: str | None, *, keepalive: float = 5
) -> httpx.AsyncBaseTransport:
    """`tls` is False only where none is spoken. A connection idle for `keepalive` seconds is not reused."""
    if proxy is None:
        return _Direct(tls, keepalive)
    return httpx.AsyncHTTPTransport(verify=tls, proxy=proxy, limits=httpx.Limits(keepalive_expiry=keepalive))


class _Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT, max_incomplete_event_size=_MAX_HEAD_BYTES)
        self._news = asyncio.Event()
        self._failure: Exception | None = None
        self._idle_since: float | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._idle_since is not None:  # Such as a 408, which must not pass for the next answer.
            self.close()
        else:
            self._http.receive_data(data)
            self._news.set()

    def connection_lost(self, failure: Exception | None) -> None:
        self._failure, self._idle_since = failure, None
        if failure is None:
            self._http.receive_data(b"")
        self._news.set()

    def is_fresh(self, keepalive: float) -> bool:
        idle_since = self._idle_since
        if idle_since is None or time.monotonic() - idle_since > keepalive or self._socket.is_closing():
            return False
        # The server may have hung up since the loop last looked.
        poll = select.poll()
        poll.register(self._socket.get_extra_info("socket"), select.POLLIN)
        return not poll.poll(0)

    def send(self, request: httpx.Request) -> None:
        self._idle_since = None
        try:
            head = h11.Request(
                method=request.method, target=request.url.raw_path, headers=request.headers.raw
            )
            events = (head, h11.Data(request.content), h11.EndOfMessage())
            self._socket.write(b"".join(self._http.send(event) or b"" for event in events))
        except h11.LocalProtocolError as error:
            raise httpx.LocalProtocolError(str(error)) from None

    async def next_event(self, patience: float | None) -> Any:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                if self._failure is not None:
                    raise httpx.ReadError(str(self._failure))
                self._news.clear()
                async with asyncio.timeout(patience):
                    await self._news.wait()
        except TimeoutError:
            raise httpx.ReadTimeout("") from None
        except h11.RemoteProtocolError as error:
            # h11 words a silent hang-up in terms of its own states.
            is_silence = "ConnectionClosed" in str(error)
            cause = "Server disconnected without sending a response." if is_silence else str(error)
            raise httpx.RemoteProtocolError(cause) from None
        return event

    def end_exchange(self) -> None:
        http = self._http
        if http.our_state is h11.DONE and http.their_state is h11.DONE and http.trailing_data == (b"", False):
            http.start_next_cycle()
            self._idle_since = time.monotonic()
        else:
            self.close()

    def close(self) -> None:
        self._idle_since = None
        self._socket.abort()


class _Body(httpx.AsyncByteStream):
    def __init__(self, connection: _Connection, patience: float | None) -> None:
        self._connection, self._patience = connection, patience

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._connection.next_event(self._patience), h11.Data):
            yield bytes(event.data)

    async def aclose(self) -> None:
        self._connection.end_exchange()


class _Direct(httpx.AsyncBaseTransport):
    """Every request goes to the same origin. The `read` timeout covers the sending too."""

    def __init__(self, tls: ssl.SSLContext | Literal[False], keepalive: float) -> None:
        self._tls, self._keepalive = tls, keepalive
        self._connection: _Connection | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        timeouts, connection = request.extensions["timeout"], self._connection
        if connection is None or not connection.is_fresh(self._keepalive):
            await self.aclose()
            connection = self._connection = await self._connect(request.url, timeouts["connect"])
        try:
            connection.send(request)
            while not isinstance(head := await connection.next_event(timeouts["read"]), h11.Response):
                pass  # Such as 100 Continue.
        except BaseException:
            connection.close()  # A late answer must reach no other request.
            raise
        body = _Body(connection, timeouts["read"])
        return httpx.Response(head.status_code, headers=head.headers.raw_items(), stream=body)

    async def aclose(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    async def _connect(self, url: httpx.URL, patience: float | None) -> _Connection:
        secure = url.scheme == "https"
        try:
            async with asyncio.timeout(patience):
                _, connection = await asyncio.get_running_loop().create_connection(
                    _Connection,
                    url.raw_host.decode(),
                    url.port or (443 if secure else 80),
                    ssl=(self._tls or True) if secure else None,
                    happy_eyeballs_delay=_HEAD_START_SECONDS,
                )
        except TimeoutError:
            raise httpx.ConnectTimeout("") from None
        except (OSError, UnicodeError) as error:  # The second, for a name with an empty or overlong label.
            raise httpx.ConnectError(str(error)) from None
        return connection
