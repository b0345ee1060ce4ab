"""uvicorn, on a thread of its own."""

import socket

import uvicorn
from starlette.types import ASGIApp

from evalctl.runs.execution.loop_thread import LoopThread

_STOP_SECONDS = 2
# Longer than a client keeps an idle connection, so that no call races its closing.
_KEEPALIVE_SECONDS = 3600


class WebServer:
    """Serves an app on a bound socket until it is stopped. It logs nothing, and takes no signal."""

    def __init__(self, app: ASGIApp, bound: socket.socket) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="critical",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEPALIVE_SECONDS,
        )
        self._server, self._socket = uvicorn.Server(config), bound
        self._loop = LoopThread("evalctl-world")
        self._loop.submit(self._serve())

    def stop(self) -> None:
        """Waits for no client, since one may hang."""
        self._loop.stop_after(self._shut_down(), _STOP_SECONDS)

    async def _serve(self) -> None:
        await self._server.serve([self._socket])

    async def _shut_down(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        for listener in getattr(self._server, "servers", ()):
            listener.close()
        self._socket.close()
        for connection in list(self._server.server_state.connections):
            connection.transport.abort()
