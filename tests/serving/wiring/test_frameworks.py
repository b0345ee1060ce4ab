"""`--agent` is pointed at a framework's own agent, and says what to do."""

import sys

import pytest

from tests.conversation.runs import ALL_PASS, play, shop_run, verdicts, why_not_started
from tests.support.shop import good_agent

# Like some real ones, its agent can be called with a prompt.
FRAMEWORK = """\
class Agent:
    def __init__(self, name): ...

    def __call__(self, prompt):
        open("asked-a-model", "w").close()


class CompiledStateGraph: ...
"""
IMPORTS = "from framework import Agent\nsupport = Agent('Support')\n"


@pytest.fixture(autouse=True)
def _installed(cli, monkeypatch):
    monkeypatch.syspath_prepend(cli.write("venv/site-packages/framework.py", FRAMEWORK).parent)
    yield
    sys.modules.pop("framework", None)


@pytest.mark.parametrize(
    ("spec", "source", "cause"),
    [
        ("agent.py", IMPORTS, '"Agent" is a framework\'s own agent class (framework.Agent)'),
        ("agent.py:support", IMPORTS, '"support" is a framework\'s own agent object (framework.Agent)'),
        ("agent.py:Mine", IMPORTS + "class Mine(Agent): ...", "class (framework.Agent)"),
        ("framework:Agent", "", "class (framework.Agent)"),
        ("agent.py", "import framework\ngraph = framework.CompiledStateGraph()", 'It defines no "Agent"'),
        ("agent.py", "from pydantic_ai import Agent", "class (pydantic_ai.Agent)"),
    ],
)
def test_both_ways_to_connect_it_are_offered_and_it_is_never_called(cli, spec, source, cause):
    cli.write("agent.py", source)
    why = why_not_started(cli, cli(*shop_run(cli, spec)))
    assert cause in why
    assert "a YAML file" in why
    assert "session.world_url" in why
    assert not (cli.cwd / "asked-a-model").exists()


def test_the_files_own_class_is_named_if_it_has_one(cli):
    source = IMPORTS + good_agent().replace("class Agent", "class Clerk")
    assert why_not_started(cli, play(cli, source)).endswith("as in agent.py:Clerk.")


@pytest.mark.parametrize("as_attribute", [False, True])
def test_a_subclass_that_has_a_reply_is_an_agent_like_any_other(cli, as_attribute):
    source = "import framework\n" + good_agent().replace("class Agent", "class Agent(framework.Agent)")
    if as_attribute:
        source = source.replace("def reply", "def answer").replace(
            "= session\n", "= session; self.reply = self.answer\n"
        )
    play(cli, source)
    assert verdicts(cli) == ALL_PASS
