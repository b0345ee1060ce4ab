"""Serves one kind of call to a client in another process, and prints this process's CPU for those calls."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from evalctl import examples
from evalctl.conversation.serving.web_server import WebServer
from evalctl.domain.load import load_domain
from tests.bench.measure import expect
from tests.serving.worlds import serving_domain

CALLS_A_TRIAL = 10
WARM_UP = 200
LOAD = {"load_id": "L-1001"}
HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
MCP_HEADERS = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "get_load"}
MCP_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
MCP_CALL = {"name": "get_load", "arguments": LOAD, "_meta": MCP_META}
REQUESTS = {
    "route": ("GET", "/loads/L-1001", None, HEADERS),
    "body": ("POST", "/tools/get_load", LOAD, HEADERS),
    "mcp": (
        "POST",
        "/mcp",
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": MCP_CALL},
        HEADERS | MCP_HEADERS,
    ),
}


def bare_port(method, load):
    """The port of a starlette app, under the uvicorn and the settings that serve a world."""

    async def answer(request):
        if method == "POST":
            await request.json()
        return JSONResponse(load)

    bound = socket.create_server(("127.0.0.1", 0))
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    WebServer(Starlette(routes=[Route("/w/{token}/{rest:path}", answer, methods=[method])]), bound)
    return bound.getsockname()[1]


def main(side, kind, calls):
    method, path, body, headers = REQUESTS[kind]
    with serving_domain(load_domain(Path(examples.__file__).parent / "freight")) as served:
        load = served.trial().call("get_load", LOAD).result.result
        trials = [served.open() for _ in range((WARM_UP + calls) // CALLS_A_TRIAL)]
        paths = [urlsplit(url).path + path for _, url in trials for _ in range(CALLS_A_TRIAL)]
        port = bare_port(method, load) if side == "bare" else urlsplit(trials[0][1]).port
        for some in (paths[:WARM_UP], paths[WARM_UP:]):
            client = [sys.executable, "-I", "-S", Path(__file__).with_name("client.py")]
            given, began = json.dumps([port, method, some, body, headers]), time.process_time()
            answers = json.loads(subprocess.check_output(client, input=given, text=True))
            cpu = time.process_time() - began
    if (side, kind) == ("evalctl", "mcp"):
        answers = [[status, reply["result"]["structuredContent"]] for status, reply in answers]
    expect("answers", answers, [[200, load]])
    recorded = sum(event.ok for live, _ in trials for event in live.episode.events)
    expect("recorded calls", recorded, 0 if side == "bare" else len(paths))
    print(cpu)


main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
