"""A domain's tools on the official MCP SDK."""

import json
import logging
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import ASGIApp, Receive, Scope, Send

from evalctl.contract.version import TOOL_VERSION
from evalctl.conversation.serving.mcp.messages import params_of, read_message
from evalctl.conversation.serving.visit import Visit, replaying
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.tools.calls import ToolResult

# The key under which a request's ASGI scope carries its visit and its arguments past the SDK.
_CALL = "evalctl.call"
# These would print three lines for each call once a Python agent has set its own logging to INFO.
_CHATTY_LOGGERS = ("mcp.server.streamable_http", "mcp.server.streamable_http_manager")


class ToolServer:
    """Lists and calls tools in every revision of MCP.

    It issues no session id, even after `initialize`, and keeps nothing between requests. So the URL alone
    says which trial is meant, and a client may stay connected through many trials or never say goodbye.
    """

    def __init__(self, compiled: CompiledDomain) -> None:
        self._tools = [
            types.Tool(name=schema.name, description=schema.description, input_schema=schema.input_schema)
            for schema in (tool.schema() for tool in compiled.tools.values())
        ]
        self._server: Server[Any] = Server(
            compiled.spec.name,
            version=TOOL_VERSION,
            on_list_tools=self._list_tools,
            on_call_tool=_call_tool,
            get_tool_input_schema=lambda _: None,  # Or else the SDK lists every tool for each call.
        )
        self._server.middleware.clear()  # It would add spans to the traces of a Python agent.
        for name in _CHATTY_LOGGERS:
            logging.getLogger(name).setLevel(logging.WARNING)

    def app_for(self, visit: Visit, body: bytes) -> ASGIApp:
        """An app that answers this one request. Its Host and Origin have been checked."""
        rest, arguments = _set_arguments_aside(body)

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            manager = StreamableHTTPSessionManager(self._server, json_response=True, stateless=True)
            async with manager.run():
                await manager.handle_request(
                    {**scope, _CALL: (visit, arguments)}, replaying(rest, visit.request.receive), send
                )

        return app

    async def _list_tools(self, _: ServerRequestContext[Any], __: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._tools)


def _set_arguments_aside(body: bytes) -> tuple[bytes, Any]:
    """A message without its call's arguments, and those.

    The SDK would refuse some, such as a list, and the attempt would then escape the trial's record.
    """
    message = read_message(body)
    if message.get("method") != "tools/call":
        return body, {}
    arguments = params_of(message).pop("arguments", None)
    return json.dumps(message).encode(), {} if arguments is None else arguments


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    assert context.request is not None
    visit, arguments = context.request.scope[_CALL]
    return _tool_result((await visit.call(params.name, arguments)).result)


def _tool_result(result: ToolResult) -> types.CallToolResult:
    text = json.dumps(result.result, ensure_ascii=False) if result.ok else str(result.error)
    # The SDK cannot send half of a surrogate pair, which a model that cuts an emoji short can.
    sendable = text.encode(errors="backslashreplace").decode()
    answer = types.CallToolResult(content=[types.TextContent(text=sendable)], is_error=not result.ok)
    if isinstance(result.result, dict) and sendable == text:  # Before 2026-07-28 it can only be an object.
        answer.structured_content = result.result
    return answer
