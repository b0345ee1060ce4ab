"""`evalctl mcp URL`, as an agent that launches its servers uses it."""

import io
import json
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from mcp import StdioServerParameters, stdio_client

from evalctl.conversation.serving.listening import Listening
from tests.serving.mcp.clients import initialize, request, talk, text_of
from tests.serving.mcp.test_installation import HINT, install
from tests.serving.worlds import serving
from tests.support.cli import EVALCTL

OPEN_ORDERS = request("tools/call", name="open_orders")


@pytest.fixture
def dead_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/w/dummy-token/mcp"


def relayed(cli, monkeypatch, url, *lines):
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    reply = cli("mcp", url)
    assert (reply.exit, reply.stderr) == (0, "")
    return [json.loads(line) for line in reply.stdout.splitlines()]


@pytest.mark.slow
def test_the_official_client_lists_and_calls_through_it(served, mode):
    live, url = served.open()

    async def conversation(client):
        calls = [("cancel_order", {"id": "A1"}), ("cancel_order", {"id": "A1"}), ("bestil æbler", {})]
        results = [await client.call_tool(*each) for each in calls]
        return len((await client.list_tools()).tools), [(each.is_error, text_of(each)) for each in results]

    launched = stdio_client(StdioServerParameters(command=EVALCTL, args=["mcp", f"{url}/mcp"]))
    assert talk(launched, mode, conversation) == (
        5,
        [
            (False, '{"id": "A1", "status": "cancelled"}'),
            (True, "A1 is not open."),
            (True, served.trial().call("bestil æbler", {}).result.error),
        ],
    )
    assert len(live.episode.events) == 3


def test_only_requests_are_answered_and_each_by_its_id(cli, monkeypatch, served):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    unreadable = {"id": "odd", "method": "tools/call", "params": []}
    lines = [initialize(), notification, "", "not JSON", unreadable, OPEN_ORDERS]
    replies = relayed(cli, monkeypatch, served.open()[1], *lines)
    assert sorted((str(reply["id"]), "result" in reply) for reply in replies) == [
        ("0", True),
        ("1", True),
        ("None", False),
        ("odd", False),
    ]


@pytest.mark.slow
def test_a_slow_call_holds_up_no_other_and_the_bridge_outlasts_its_server(cli, tmp_path):
    def ask(message):
        print(json.dumps(message), file=bridge.stdin, flush=True)

    def hear():
        return json.loads(bridge.stdout.readline())

    with serving(tmp_path, faults=[{"tool": "open_orders", "latency_ms": 60_000}]) as served:
        address = served.server.fixed_address()
        address.follow(served.trial())
        bridge = cli.spawn("mcp", address.url, stdin=subprocess.PIPE)
        ask(OPEN_ORDERS)
        ask(request("ping", 2))
        assert hear()["id"] == 2
    cut_off = hear()
    assert (cut_off["id"], cut_off["error"]["data"]) == (1, {"code": "E_WORLD_UNREACHABLE"})
    with serving(tmp_path, listening=Listening(port=urlsplit(address.url).port)) as served:
        served.server.fixed_address().follow(served.trial())
        ask(OPEN_ORDERS)
        assert hear()["result"]["isError"] is False
    assert cli.finish(bridge).exit == 0


def test_with_json_it_checks_the_url_and_makes_no_call(cli, served):
    live, url = served.open()
    assert cli("mcp", url, "--json").data == {
        "url": f"{url.rpartition('/')[0]}/***/mcp",
        "tools": ["get_order", "open_orders", "cancel_order", "add_note", "hand_off"],
    }
    assert live.episode.events == []


@pytest.mark.parametrize("url", ["8700", "$MCP_URL", "ftp://127.0.0.1", "http://", "http://127.0.0.1:99999"])
def test_a_malformed_url_is_bad_input(cli, url):
    reply = cli("mcp", url, "--json")
    assert (reply.exit, reply.error["message"]) == (1, f'"{url}" is not an http or https URL.')


def test_an_error_stays_off_the_protocols_stream(cli, dead_url):
    reply = cli("mcp", dead_url)
    assert (reply.exit, reply.stdout) == (3, "")
    assert reply.stderr.startswith(f"error: {dead_url.replace('dummy-token', '***')} does not answer: ")
    assert cli("mcp", dead_url, "--json").error["code"] == "E_WORLD_UNREACHABLE"


def test_a_wrong_token_is_told_apart_from_a_dead_server(cli, served):
    error = cli("mcp", f"{served.open()[1]}x", "--json").error
    assert error["code"] == "E_WORLD_UNREACHABLE"
    assert "answers 404, and not in MCP: This is no world URL." in error["message"]


def test_a_server_without_the_sdk_is_named(cli, served, monkeypatch):
    install(monkeypatch, None)
    error = cli("mcp", served.server.new_address().url, "--json").error
    assert (error["code"], error["hint"]) == ("E_MCP_UNAVAILABLE", HINT)
