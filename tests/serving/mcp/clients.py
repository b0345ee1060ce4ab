"""The official MCP client, and messages as other clients might write them."""

import asyncio

from mcp import Client

# The client's `mode`, and the revision that it must arrive at.
REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
ACCEPT = {"accept": "application/json, text/event-stream", "content-type": "application/json"}


def talk(server, mode, conversation):
    """What an async function returns, given a connected client."""

    async def connected():
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == REVISIONS[mode]
            return await conversation(client)

    return asyncio.run(connected())


def call(server, mode, tool, args):
    return talk(server, mode, lambda client: client.call_tool(tool, args))


def text_of(result):
    (block,) = result.content
    return block.text


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def initialize(revision="2025-11-25"):
    client = {"name": "test", "version": "1"}
    return request("initialize", 0, protocolVersion=revision, capabilities={}, clientInfo=client)
