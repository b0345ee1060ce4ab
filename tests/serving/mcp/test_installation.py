"""What happens where the `mcp` extra is missing."""

import subprocess
import sys

import pytest

from tests.conversation.runs import agent_that, play, shop_run
from tests.serving.mcp.clients import ACCEPT, initialize
from tests.serving.sessions.driver import Driver, write_shop
from tests.serving.test_runs import CLIENT

HINT = "Install evalctl's `mcp` extra, which is one package: python -m pip install 'mcp>=2.4'"


def install(monkeypatch, version):
    monkeypatch.setattr("evalctl.conversation.serving.mcp.installation.installed_version", lambda: version)


@pytest.mark.parametrize(("version", "found"), [(None, "it is not"), ("1.26.0", "version 1.26.0 is")])
def test_an_agent_that_asks_as_it_starts_is_told_before_there_is_a_run(cli, monkeypatch, version, found):
    install(monkeypatch, version)
    reply = play(cli, agent_that("return 'Hi.'").replace("= session\n", "= session.mcp_url\n", 1))
    assert (reply.exit, reply.error["code"], reply.error["hint"]) == (3, "E_MCP_UNAVAILABLE", HINT)
    assert reply.error["message"] == f"Serving MCP needs mcp>=2.4, and {found} installed."
    assert not (cli.cwd / "evals/runs").exists()


def test_an_agent_file_that_passes_the_url_on_is_refused_before_it_starts(cli, monkeypatch):
    install(monkeypatch, None)
    lines = [
        "protocol: a2a",
        "start: [touch, started, $port]",
        "env: {TOOLS: $mcp_url}",
        "url: http://127.0.0.1:${port}",
    ]
    reply = cli(*shop_run(cli, cli.write("agent.yaml", "\n".join(lines))))
    assert (reply.error["code"], (cli.cwd / "started").exists()) == ("E_MCP_UNAVAILABLE", False)


@pytest.mark.parametrize("asks", ["session.mcp_url", "client.post(session.world_url + '/mcp')"])
def test_one_that_asks_later_stops_the_run_whatever_it_makes_of_that(cli, monkeypatch, asks):
    install(monkeypatch, None)
    reply = play(cli, agent_that(f"try:\n    {asks}\nfinally:\n    return 'No.'", top=CLIENT))
    assert (reply.exit, reply.error["code"]) == (3, "E_MCP_UNAVAILABLE")
    install(monkeypatch, "2.10.0rc1")
    assert cli.paste(reply.error["resume_command"]).exit == 0


def serve_beside_an_old_sdk(cli, monkeypatch):
    cli.write("old/mcp-1.26.0.dist-info/METADATA", "Name: mcp\nVersion: 1.26.0\n")
    monkeypatch.setenv("PYTHONPATH", str(cli.cwd / "old"))
    write_shop(cli)
    return Driver(cli).ready


@pytest.mark.slow
def test_serve_warns_that_the_url_it_offers_will_not_answer(cli, monkeypatch):
    assert "W_MCP_NOT_SERVED" in serve_beside_an_old_sdk(cli, monkeypatch).warnings


def test_a_client_that_connects_before_any_trial_is_told(served, http, monkeypatch):
    install(monkeypatch, None)
    response = http.post(served.server.new_address().mcp_url, json=initialize(), headers=ACCEPT)
    error = response.json()["error"]
    assert (response.status_code, error["data"]) == (501, {"code": "E_MCP_UNAVAILABLE"})
    assert error["message"].endswith(HINT)


@pytest.mark.slow
def test_serving_rest_does_not_import_the_sdk():
    code = "import sys, evalctl.conversation.serving.app; print('mcp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
