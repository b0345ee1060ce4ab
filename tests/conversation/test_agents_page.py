"""The examples in docs/reference/agents.md, run from the page's own text."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.fake_models.answers import Say, Use
from tests.support.fake_models.server import serving

PAGE = (Path(__file__).parents[2] / "docs/reference/agents.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
FILES = {text.split()[1]: text for language, text in BLOCKS if language != "sh"}
COMMANDS = {re.search(r"--agent (\S+)", text)[1]: text for language, text in BLOCKS if language == "sh"}
CODE_AGENTS, MODEL_AGENTS = (
    ["agent.py", "rest_agent.py", "agent.mjs"],
    ["claude_agent.py", "pydantic_agent.py"],
)
URL = "http://127.0.0.1:8700"


@pytest.fixture(autouse=True)
def files(cli):
    for name, text in FILES.items():
        cli.write(name, text)


def assert_both_tasks_pass(reply):
    assert (reply.exit, reply.data["scores"]["verdicts"]["passed"]) == (0, 2)


def clerk(seen):
    """A model that looks the order up, and cancels it if it is open."""
    order = {"id": seen.turns[0][1].split()[-1]}
    if len(seen.turns) == 1:
        return Say("Let me look.", calls=[Use("get_order", order)], usage=(100, 10, 0, 0))
    if "open" in str(seen.last):
        return Say(None, calls=[Use("cancel_order", order)], usage=(100, 10, 0, 0))
    return Say("That is all.", usage=(100, 10, 0, 0))


def test_the_page_has_no_example_that_is_not_run():
    assert set(COMMANDS) == {*CODE_AGENTS, *MODEL_AGENTS, URL}
    assert set(FILES) == {*CODE_AGENTS, *MODEL_AGENTS, "service.py", "shop/domain.yaml"}


@pytest.mark.parametrize("agent", CODE_AGENTS)
def test_a_plain_agent_passes(cli, agent):
    assert_both_tasks_pass(cli.paste(COMMANDS[agent]))


@pytest.mark.slow
@pytest.mark.parametrize("agent", MODEL_AGENTS)
def test_an_agent_on_a_model_passes_and_its_calls_are_priced(cli, monkeypatch, agent):
    with serving(monkeypatch) as fake:
        fake.agent = clerk
        reply = cli.paste(COMMANDS[agent])
    assert_both_tasks_pass(reply)
    assert ["Never cancel one" in seen.text for seen in fake.seen] == [True] * 5
    # Five calls of 100 tokens in at $2 a million, and 10 out at $10.
    assert reply.data["usage"]["cost_usd"] == pytest.approx(0.0015)


def test_the_service_passes(cli):
    with subprocess.Popen([sys.executable, "service.py", "0"], stdout=subprocess.PIPE, text=True) as service:
        try:
            port = service.stdout.readline().split()[-1]
            assert_both_tasks_pass(cli.paste(COMMANDS[URL].replace("8700", port)))
        finally:
            service.kill()
