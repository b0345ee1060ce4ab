import socket

from tests.conversation.runs import agent_that, play
from tests.serving.test_runs import CLIENT


def an_unknown_route_and_a_late_call(cli, monkeypatch):
    body = "urls.append(session.world_url)\nreturn client.post(f'{urls[0]}/absent').text"
    play(cli, agent_that(body, top=CLIENT), "--jobs", "1")


def an_address_that_is_taken(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        play(cli, agent_that("return session.world_url"), "--serve", str(taken.getsockname()[1]))
