from tests.support.fake_models.answers import Fail, Say
from tests.support.fake_models.server import serving
from tests.support.fake_models.shop import OPENAI, careful, run_one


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
