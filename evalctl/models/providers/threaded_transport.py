"""httpx's blocking transport, awaited from the event loop.

Its asynchronous transport costs half as much CPU again for a request, all of it in anyio and the loop.
"""

import asyncio
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from evalctl.models.failures import ChatError

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")


class ThreadedTransport(Generic[T]):
    """One transport with a thread of its own, for one request at a time. `read` takes each response there.

    Cancelling a request closes it for good, so that the server stops work on a reply that nobody waits for.
    The thread is a daemon, which a thread pool's are not: a slow connection must not keep the process alive.
    """

    def __init__(self, transport: "httpx.HTTPTransport", read: Callable[["httpx.Response"], T]) -> None:
        self.is_closed = False
        self._transport, self._read = transport, read
        self._socket: socket.socket | None = None
        # Each request, and where its outcome goes. None says that no more will come.
        self._requests: SimpleQueue[tuple[httpx.Request, asyncio.Future[T]] | None] = SimpleQueue()
        try:
            threading.Thread(target=self._serve, name="evalctl-http", daemon=True).start()
        except RuntimeError as error:
            raise ChatError("fatal", "No thread can be started", str(error), hint="Lower --jobs.") from None

    async def send(self, request: "httpx.Request") -> T:
        request.extensions["trace"] = self._note_socket
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._requests.put((request, outcome))
        try:
            return await outcome
        except asyncio.CancelledError:
            self.close()
            raise

    def close(self) -> None:
        self.is_closed = True
        self._requests.put(None)
        self._hang_up()

    def _serve(self) -> None:
        with self._transport:
            for request, outcome in iter(self._requests.get, None):
                try:
                    answer = self._read(self._transport.handle_request(request))
                except Exception as error:  # noqa: BLE001 (raised by `send`)
                    _settle(outcome, outcome.set_exception, error)
                else:
                    _settle(outcome, outcome.set_result, answer)

    def _note_socket(self, event: str, facts: dict[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._socket = facts["return_value"].get_extra_info("socket")
            if self.is_closed:  # It was cancelled while it connected, and so must send nothing.
                self._hang_up()

    def _hang_up(self) -> None:
        """Closing a socket would not wake the thread that waits on it."""
        if self._socket is not None:
            with suppress(OSError):
                # A TLS socket's own method would let the thread go on to write in the clear.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


def _settle(outcome: "asyncio.Future[Any]", set_to: Callable[[Any], None], value: object) -> None:
    """From another thread. By then the wait may have been cancelled, and its loop closed."""

    def unless_cancelled() -> None:
        if not outcome.cancelled():
            set_to(value)

    with suppress(RuntimeError):
        outcome.get_loop().call_soon_threadsafe(unless_cancelled)
