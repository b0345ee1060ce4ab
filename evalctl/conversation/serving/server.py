"""The server of a domain's worlds. Nothing is bound or imported until an address is asked for."""

import asyncio
import os
import re
import socket
import threading
from typing import TYPE_CHECKING

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.conversation.serving.addresses import AddressBook, WorldAddress
from evalctl.conversation.serving.listening import Listening
from evalctl.conversation.trials.live import LiveTrial
from evalctl.domain.compiled import CompiledDomain

if TYPE_CHECKING:
    from evalctl.conversation.serving.app import ExtraRoutes
    from evalctl.conversation.serving.web_server import WebServer

TOKEN_VARIABLE = "EVALCTL_WORLD_TOKEN"

_TOKEN = re.compile(r"[\w-]{16,200}", re.ASCII)
_BACKLOG = 2048


class WorldServer:
    """Serves the worlds of one domain's trials, each at a URL of its own. Any thread may use it."""

    def __init__(self, compiled: CompiledDomain, listening: Listening) -> None:
        self.compiled, self.listening, self.addresses = compiled, listening, AddressBook()
        self.extra_routes: dict[WorldAddress, ExtraRoutes] = {}
        self._web: WebServer | None = None
        self._base_url, self._lock = "", threading.Lock()

    def address_for(self, live: LiveTrial) -> WorldAddress:
        """A new URL that leads to this trial alone."""
        return self.addresses.add_for(self._start(), live)

    def new_address(self) -> WorldAddress:
        """A new URL, which leads to no trial yet."""
        return self.addresses.add(self._start())

    def fixed_address(self) -> WorldAddress:
        """The URL for an agent that is told it once. Off loopback it has a token, which a variable sets."""
        if self.listening.is_private:
            return self.addresses.add_root(self._start())
        token = os.environ.get(TOKEN_VARIABLE)
        if token is not None and not _TOKEN.fullmatch(token):
            message = f"${TOKEN_VARIABLE} must be 16 to 200 letters, digits, dashes and underscores."
            raise EvalctlError(Code.CASE_INVALID, message, "Set it to a random one, or unset it.")
        return self.addresses.add(self._start(), token)

    def check(self) -> None:
        """Bind an address that the invoker chose, so that no trial starts if it is taken."""
        if self.listening.port:
            self._start()

    async def close(self) -> None:
        if self._web is not None:
            await asyncio.to_thread(self._web.stop)

    def _start(self) -> str:
        """The base URL. A request that comes before the server is up waits in the socket's backlog."""
        with self._lock:
            if self._web is None:
                from evalctl.conversation.serving.app import WorldApp
                from evalctl.conversation.serving.web_server import WebServer

                app = WorldApp(self.compiled, self.listening, self.addresses, self.extra_routes)
                bound = _bind(self.listening)
                self._base_url = self.listening.base_url(bound.getsockname()[1])
                self._web = WebServer(app, bound)
        return self._base_url


def _bind(listening: Listening) -> socket.socket:
    family = socket.AF_INET6 if ":" in listening.host else socket.AF_INET
    try:
        bound = socket.create_server((listening.host, listening.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        message = f"The world cannot be served at {listening.host}:{listening.port}: {cause}."
        raise EvalctlError(
            Code.SERVE_FAILED, message, "Choose another address, or stop what holds it."
        ) from None
    # Connections inherit this. Without it, an answer's body waits some 40 ms behind its headers.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound
