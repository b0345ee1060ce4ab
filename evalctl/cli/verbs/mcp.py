"""The verb `mcp`."""

import sys

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.param import argument


def _handle(invocation: Invocation, url: str) -> Answer:
    from evalctl.conversation.serving.mcp.bridge import StdioBridge
    from evalctl.payloads.discovery import McpServer

    bridge = StdioBridge(url)
    server = McpServer(bridge.shown_url, bridge.tool_names())
    return Answer(data=server, lines=None if invocation.json else bridge.relay(sys.stdin.buffer))


VERB = Verb(
    name="mcp",
    summary="Be a served world's MCP server on stdin and stdout, for an agent that launches one.",
    details=(
        "It checks the URL, and then relays messages until stdin closes. Only MCP messages reach stdout, so "
        "an error goes to stderr alone. With --json it only checks the URL, and answers in the envelope."
    ),
    params=(argument("URL", required=True, help="A world URL, with or without /mcp."),),
    handle=_handle,
    data=("payloads.discovery:McpServer",),
    codes=(Code.WORLD_UNREACHABLE, Code.MCP_UNAVAILABLE),
    speaks_protocol=True,
)
