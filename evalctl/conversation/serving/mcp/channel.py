"""Answers at `/mcp`. The SDK is imported for the first request."""

import asyncio
from typing import TYPE_CHECKING

from starlette.types import ASGIApp

from evalctl.conversation.serving.mcp.installation import error_if_no_sdk
from evalctl.conversation.serving.mcp.messages import (
    INVALID_REQUEST,
    error_reply,
    failure_reply,
    read_message,
)
from evalctl.conversation.serving.rest.responses import json_response
from evalctl.conversation.serving.visit import TOO_LARGE, Visit
from evalctl.domain.compiled import CompiledDomain

if TYPE_CHECKING:
    from evalctl.conversation.serving.mcp.tool_server import ToolServer

_UNNAMED = "<unread>"


class McpChannel:
    """The MCP side of a domain's worlds."""

    def __init__(self, compiled: CompiledDomain) -> None:
        self._compiled = compiled
        self._server: ToolServer | None = None
        self._loading = asyncio.Lock()

    async def answer(self, visit: Visit) -> ASGIApp:
        if visit.body is None:
            # Nothing but a call is so large. Only the stateless revision names its tool in a header.
            await visit.call(visit.request.headers.get("mcp-name", _UNNAMED), TOO_LARGE)
            return json_response(error_reply(None, INVALID_REQUEST, "The body is too large."), 413)
        if (error := error_if_no_sdk()) is not None:
            if visit.trial is not None:
                visit.trial.stop_run(error)
            return json_response(failure_reply(read_message(visit.body).get("id"), error), 501)
        async with self._loading:
            # On a thread, so that other trials' REST calls are answered meanwhile.
            self._server = self._server or await asyncio.to_thread(self._load)
        return self._server.app_for(visit, visit.body)

    def _load(self) -> "ToolServer":
        from evalctl.conversation.serving.mcp.tool_server import ToolServer

        return ToolServer(self._compiled)
