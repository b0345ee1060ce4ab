"""The freight agents get the same transcripts and grades however they reach their tools."""

import json
from pathlib import Path

import pytest

from evalctl import examples
from tests.support.cli import ACK

FREIGHT = Path(examples.__file__).parent / "freight"

# An example's agent, given a session whose `call` goes over the network.
AGENT = """
import asyncio, json, re, threading
from urllib.parse import quote

import httpx
from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

from evalctl import ToolResult
from evalctl.examples.freight.agents import {name}

http, mcp_http = httpx.Client(trust_env=False, verify=False), create_mcp_http_client()
loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()


class Remote:
    def __init__(self, session):
        self.context, self.now, self.url = session.context, session.now, session.world_url


class Rest(Remote):
    def __init__(self, session):
        super().__init__(session)
        paths = http.get(f"{{self.url}}/openapi.json").json()["paths"]
        self.routes = {{
            each["operationId"]: (method, path) for path in paths for method, each in paths[path].items()
        }}

    def call(self, tool, args):
        (method, path), rest = self.routes[tool], dict(args)
        path = re.sub("{{(.+?)}}", lambda name: quote(rest.pop(name[1]), safe=""), path)
        response = http.request(method, self.url + path, **{{"params" if method == "get" else "json": rest}})
        body = response.json()
        return ToolResult(True, body) if response.is_success else ToolResult(False, error=body["error"])


class Mcp(Remote):
    mode = "auto"

    def call(self, tool, args):
        result = asyncio.run_coroutine_threadsafe(self.ask(tool, args), loop).result()
        text = result.content[0].text
        return ToolResult(False, error=text) if result.is_error else ToolResult(True, json.loads(text))

    async def ask(self, tool, args):
        transport = streamable_http_client(f"{{self.url}}/mcp", http_client=mcp_http)
        async with Client(transport, mode=self.mode) as client:
            return await client.call_tool(tool, args)


class LegacyMcp(Mcp):
    mode = "legacy"


class Agent({name}.Agent):
    def __init__(self, session):
        super().__init__({way}(session))
"""


def play(cli, agent, run):
    data = cli(
        "run",
        FREIGHT,
        "--agent",
        agent,
        "--user",
        "scripted",
        "--trials",
        1,
        "--jobs",
        4,
        "--run-id",
        run,
        ACK,
    ).data
    files = Path(data["run_dir"]).glob("cases/*/transcript.json")
    events = {file.parent.name: json.loads(file.read_bytes())["events"] for file in files}
    verdicts = [
        case["verdict"] for case in cli("report", run, "--format", "json", "--limit", 200).data["cases"]
    ]
    return events, verdicts, data["report_hash"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "way"),
    [("careful", "Rest"), ("careful", "Mcp"), ("careful", "LegacyMcp"), ("naive", "Rest"), ("naive", "Mcp")],
)
def test_an_agent_fares_as_it_does_in_process(cli, name, way):
    in_process = events, verdicts, _ = play(cli, FREIGHT / f"agents/{name}.py", "in-process")
    faults = {event.get("fault") for trial in events.values() for event in trial}
    assert faults >= {"timeout", "rate_limit", "server_error"}
    assert set(verdicts) == ({"passed"} if name == "careful" else {"passed", "failed"})
    assert play(cli, cli.write("remote.py", AGENT.format(name=name, way=way)), "remote") == in_process
