"""A deployed agent that connects to its MCP server once, as it starts."""

import json
import sys

import pytest

from tests.conversation.runs import ALL_PASS, shop_run, verdicts
from tests.support.cli import EVALCTL

APP = """
import contextlib, os, sys
import uvicorn
from mcp import Client, StdioServerParameters, stdio_client
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

port, mode, *launch = sys.argv[1:]
url = os.environ["TOOLS"]
server = stdio_client(StdioServerParameters(command=launch[0], args=["mcp", url])) if launch else url

@contextlib.asynccontextmanager
async def lifespan(app):
    async with Client(server, mode=mode) as client:
        assert (await client.list_tools()).tools
        yield {"client": client}

async def chat(request):
    order = {"id": (await request.json())["text"].split()[-1]}
    if '"open"' in (await request.state.client.call_tool("get_order", order)).content[0].text:
        await request.state.client.call_tool("cancel_order", order)
        return JSONResponse({"text": "It is cancelled."})
    return JSONResponse({"text": "It has shipped."})

uvicorn.run(Starlette(routes=[Route("/", chat, methods=["POST"])], lifespan=lifespan), port=int(port))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "words", [["auto"], ["legacy"], ["legacy", EVALCTL]], ids=["auto", "legacy", "stdio"]
)
def test_its_one_connection_serves_every_trial_of_its_job(cli, words):
    cli.write("app.py", APP)
    agent = {
        "start": [sys.executable, "app.py", "${port}", *words],
        "env": {"TOOLS": "$mcp_url"},
        "url": "http://127.0.0.1:${port}/",
        "request": {"id": "$session", "text": "$message"},
        "reply": "text",
    }
    reply = cli(*shop_run(cli, cli.write("agent.yaml", json.dumps(agent)), "--jobs", 2, "--trials", 3))
    assert (verdicts(cli), "W_LATE_CALLS" in reply.warnings) == (ALL_PASS, False)
