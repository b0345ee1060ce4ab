from tests.conversation.runs import BROKEN_TOOL, ONLY_A, agent_that, play
from tests.support.cli import ACK
from tests.support.shop import good_agent, rash_agent


def an_agent_that_cannot_start(cli, monkeypatch):
    play(cli, rash_agent())
    cli.write("agent.py", "raise ImportError")
    cli("run", "shop", "--agent", "agent.py", "--user", "scripted")
    cli("replay", "--failed", "r", "--agent", "agent.py")


def an_agent_that_raises(cli, monkeypatch):
    play(cli, good_agent("raise OSError"), *ONLY_A)
    cli("replay", "--failed", "r", "--agent", "agent.py")


def an_agent_that_hangs(cli, monkeypatch):
    play(cli, agent_that("await asyncio.Future()", prefix="async "), *ONLY_A, "--timeout", 1)


def a_broken_python_tool(cli, monkeypatch):
    cli.write("evals/suites/shop/tools.py", "def get_order(world, args):\n    return 1 / 0\n")
    play(cli, good_agent(), *ONLY_A, ACK, domain=BROKEN_TOOL)


def a_stored_agent_that_was_not_named_again(cli, monkeypatch):
    play(cli, good_agent("raise OSError"), *ONLY_A)
    cli("run", "--resume", "r")
    cli("replay", "--failed", "r")
