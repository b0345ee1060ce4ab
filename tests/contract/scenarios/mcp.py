from tests.conversation.runs import agent_that, play
from tests.serving.mcp.test_installation import install


def the_sdk_is_missing(cli, monkeypatch):
    install(monkeypatch, None)
    play(cli, agent_that("return session.mcp_url"))
