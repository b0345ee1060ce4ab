from tests.conversation.runs import agent_that, play
from tests.serving.mcp.test_installation import install, serve_beside_an_old_sdk
from tests.serving.worlds import serving


def the_sdk_is_missing(cli, monkeypatch):
    install(monkeypatch, None)
    play(cli, agent_that("return session.mcp_url"))


def the_sdk_is_too_old_for_serve(cli, monkeypatch):
    serve_beside_an_old_sdk(cli, monkeypatch)


def the_bridge_checks_its_url(cli, monkeypatch):
    with serving(cli.cwd) as served:
        url = served.server.new_address().url
        for each in (url, f"{url}x", "nowhere"):
            cli("mcp", each, "--json")
