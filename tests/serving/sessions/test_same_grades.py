"""A served conversation gets the grades that `run` and `judge` give."""

import json

import pytest

from tests.serving.sessions.driver import B2, HONEST, Driver, outcomes, write_shop
from tests.serving.voice.platforms import vapi_end, vapi_tools
from tests.support.fake_models.server import serving
from tests.support.judged_shop import INSULT, JUDGE, fair

pytestmark = pytest.mark.slow


def verdicts(cli, run):
    cases = cli.read_json(f"evals/runs/{run}/results.json")["cases"]
    return {case["id"]: (case["verdict"], case["trials"][0].get("failed")) for case in cases}


@pytest.mark.parametrize("agent", ["careful", "naive"])
def test_the_freight_agents_conversations_are_graded_alike_through_a_platform(cli, agent):
    cli("init", "--example", "freight")
    folder = "evals/suites/freight"
    cli.process(
        "run", folder, "--agent", f"{folder}/agents/{agent}.py", "--user", "scripted", "--run-id", "played"
    )
    driver = Driver(cli, suite=folder)
    for file in (cli.cwd / "evals/runs/played/cases").glob("*/transcript.json"):
        played, conversation = json.loads(file.read_text()), []
        driver.open(played["case"], call_id=played["case"])
        for event in played["events"]:
            if event["type"] == "call":
                driver.webhook(vapi_tools(played["case"], (event["tool"], event["args"])))
                conversation.append(("calls", [(event["tool"], event["args"])]))
            else:
                conversation.append(("user" if event["type"] == "caller" else "agent", event["text"]))
        driver.webhook(vapi_end(played["case"], conversation))
    assert verdicts(cli, "r") == verdicts(cli, "played")
    assert {verdict for verdict, _ in verdicts(cli, "r").values()} >= {
        "passed" if agent == "careful" else "failed"
    }


def test_a_judge_completes_the_run_and_again_once_it_has_grown(cli, monkeypatch):
    write_shop(cli, judged=[{"id": "polite", "criterion": "The agent is never rude.", "gate": True}])
    rude = [("user", "Cancel B2."), ("calls", [("cancel_order", B2)]), ("agent", f"Done, {INSULT}.")]
    with serving(monkeypatch) as fake:
        fake.judge = fair
        for conversation, task in ((HONEST, "cancel-a"), (rude, "cancel-b")):
            driver = Driver(cli)
            assert driver.hold(conversation, task)["error"]["code"] == "E_NO_VERDICT"
            assert cli("judge", "r", *JUDGE).error["code"] == "E_RUN_BUSY"
            driver.stop()
            assert cli("judge", "r", *JUDGE).exit == 0
        assert len(fake.of("judge")) == 2
    assert outcomes(cli) == {"cancel-a": ["passed"], "cancel-b": ["failed"]}
