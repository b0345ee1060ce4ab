from tests.conversation.runs import agent_that, play
from tests.serving.deployed.services import started


def an_agent_that_calls_no_tool(cli, monkeypatch):
    play(cli, agent_that("return 'Done.'"))


def an_agent_that_never_calls_the_served_world(cli, monkeypatch):
    cli(*started(cli, before="return 'Done.'"))


def an_agent_whose_close_raises(cli, monkeypatch):
    play(cli, agent_that("return 'Done.'") + "\n    def close(self): 1 / 0")
