from tests.support.fake_models.answers import Fail, Say
from tests.support.fake_models.server import serving
from tests.support.fake_models.shop import LOOK, OPENAI, careful, run_one, run_shop
from tests.support.shop import SHOP


def a_provider_that_refuses(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.agent = [Fail(401)]
        run_one(cli, *OPENAI)


def a_cap_in_the_middle_of_a_trial(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.agent = careful
        run_one(cli, "--agent", "openai:claude-opus-5-5", "--max-cost", "0.001")


def a_caller_with_nothing_to_say(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.caller = [Say("")]
        run_one(cli, "--agent", "noop", "--user", "openai:local")


def a_caller_whose_key_is_refused(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.listing = Fail(401)
        run_one(cli, "--agent", "noop", "--user", "openai:local")


def a_live_demo_that_is_incomplete_and_one_that_cannot_start(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.caller = [Fail(401)]
        cli("demo", "--live", "--tasks", "book-by-lane")
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        cli("demo", "--live")


def an_agent_whose_call_arrives_as_text_and_one_that_is_filtered(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.agent = ['<tool_call>{"name": "cancel_order", "arguments": {}}', Say("No.", stop="refusal")]
        run_shop(cli, *OPENAI, "--tasks", "shipped", "-k", "2")


def a_server_that_cuts_the_prompt_and_hides_updates(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.agent = [Fail(400, "thinking.display: Extra inputs are not permitted"), Say(calls=[LOOK]), "No."]
        run_one(cli, domain=SHOP.replace("policy: ", "policy: " + "Be courteous. " * 2000))
