"""`serve`, with a voice platform at its fixed URL."""

import json
import signal

import pytest

from tests.serving.sessions.driver import (
    B2,
    CANCEL,
    CLAIM,
    HASTY,
    HONEST,
    LOOK,
    Driver,
    outcomes,
    write_shop,
)
from tests.serving.voice.platforms import (
    elevenlabs_end,
    retell_end,
    retell_start,
    retell_tool,
    vapi_end,
    vapi_tools,
)
from tests.support.cli import tree

pytestmark = pytest.mark.slow


@pytest.fixture
def driver(cli):
    write_shop(cli, CLAIM)
    return Driver(cli, "--task", "cancel-a")


def test_calls_at_once_are_told_apart_by_their_ids_on_every_platform(cli, driver):
    driver.webhook(vapi_tools("v", LOOK, CANCEL))
    assert driver.webhook(retell_tool("r", *LOOK))["status"] == "open"
    assert driver.call(driver.data, LOOK, CANCEL, call_id="e")[0].json()["status"] == "open"
    driver.webhook(retell_tool("r", *CANCEL))
    for report in (retell_end("r", HASTY), elevenlabs_end("e", HONEST), vapi_end("v", HONEST)):
        assert driver.webhook(report)["already_ended"] is False
    driver.stop()
    assert outcomes(cli) == {"cancel-a": ["failed", "passed", "passed"]}


def test_a_second_call_gets_a_new_world_and_the_first_cannot_reach_it(cli, driver):
    driver.webhook(vapi_tools("first", LOOK, CANCEL))
    driver.webhook(vapi_end("first", HONEST))
    assert "No conversation" in driver.webhook(vapi_tools("first", CANCEL))["results"][0]["error"]
    assert driver.call(driver.data, LOOK, CANCEL)[0].json()["status"] == "open"
    assert driver.webhook(elevenlabs_end("second", HONEST))["outcome"] == "passed"
    assert "W_LATE_CALLS" in cli("report", "r", "--format", "json").warnings


def test_an_end_counts_once_even_across_a_kill(cli, driver):
    driver.webhook(retell_tool("r", *CANCEL))
    first = driver.webhook(retell_end("r", HONEST[:1] + HONEST[2:]))
    assert driver.webhook(retell_end("r", HONEST, event="call_analyzed")) == first | {"already_ended": True}
    driver.stop(signal.SIGKILL)
    again = Driver(cli, "--task", "cancel-a")
    assert again.webhook(retell_end("r", HONEST))["already_ended"] is True
    assert outcomes(cli) == {"cancel-a": ["passed"]}


def test_a_call_with_no_tool_call_is_graded_and_one_that_nobody_took_is_not(cli, driver):
    assert driver.webhook(retell_end("unanswered", [], "dial_no_answer")) == {}
    driver.webhook(vapi_end("v", [("user", "Cancel A1."), ("agent", "It is cancelled.")]))
    assert outcomes(cli) == {"cancel-a": ["failed"]}


def test_a_tool_call_with_no_id_among_two_calls_is_refused_and_neither_passes(cli, driver):
    driver.webhook(retell_start("one"))
    driver.webhook(retell_start("two"))
    assert driver.call(driver.data, ("cancel_order", B2))[0].status_code == 409
    for id in ("one", "two"):
        driver.call(driver.data, LOOK, CANCEL, call_id=id)
        assert driver.webhook(retell_end(id, HONEST))["outcome"] == "skipped"


def test_a_call_cannot_pass_on_the_work_of_another_that_shared_its_world(cli, driver):
    driver.call(driver.data, LOOK, CANCEL)
    idle = [("user", "Cancel A1."), ("agent", "Goodbye.")]
    ends = [driver.webhook(elevenlabs_end(id, talk)) for id, talk in (("idle", idle), ("busy", HONEST))]
    assert ends[0]["outcome"] == "skipped"
    assert ends[1]["outcome"] != "passed"


def test_a_driver_chooses_the_task_of_the_next_call_or_of_a_known_one(cli, driver):
    driver.open("shipped", call_id="known")
    driver.open("cancel-b", fixed=True)
    driver.webhook(vapi_tools("next", ("cancel_order", B2)))
    driver.webhook(vapi_end("next", [("user", "B2."), ("calls", [("cancel_order", B2)]), ("agent", "Done.")]))
    driver.webhook(vapi_end("known", [("user", "C3."), ("agent", "It has shipped.")]))
    assert outcomes(cli) == {"cancel-b": ["passed"], "shipped": ["passed"]}


def test_a_sessions_own_url_takes_one_call_whose_end_may_come_to_the_fixed_url(cli, driver):
    url = driver.open()["webhook_url"]
    driver.post(url, vapi_tools("mine", LOOK, CANCEL))
    assert "another call" in driver.post(url, retell_tool("other", *LOOK)).json()["error"]
    driver.webhook(vapi_end("mine", HONEST))
    assert outcomes(cli) == {"cancel-a": ["passed"]}


def test_a_call_that_the_platform_broke_off_is_not_graded(cli, driver):
    driver.webhook(vapi_tools("v", LOOK))
    driver.webhook(vapi_end("v", HONEST[:2], "pipeline-error-openai-llm-failed"))
    [trial] = cli.read_json("evals/runs/r/results.json")["cases"][0]["trials"]
    assert (trial["outcome"], trial["error"]["code"]) == ("skipped", "E_AGENT_FAILED")


def test_a_report_that_cannot_be_read_ends_the_session_and_its_transcript_is_kept(cli, driver):
    driver.call(driver.data, LOOK, CANCEL, call_id="r")
    strange = {"role": "whisper", "content": "A secret."}
    assert driver.webhook(retell_end("r", [*HONEST, strange]))["outcome"] == "skipped"
    assert (
        cli.read_json("evals/runs/r/cases/cancel-a/unread.json")["transcript_with_tool_calls"][-1] == strange
    )
    assert not any(
        b"dummy-access-token" in content for content in tree(cli.cwd / "evals").values() if content
    )


def test_import_reads_the_same_transcripts(cli):
    write_shop(cli, CLAIM)
    calls = (
        vapi_end("v", HONEST)["message"],
        retell_end("r", HASTY)["call"],
        elevenlabs_end("e", HONEST)["data"],
    )
    records = [{"task_id": "cancel-a", "trial": n, "transcript": call} for n, call in enumerate(calls)]
    cli.write("calls.json", json.dumps(records))
    cli("import", "trajectories", "shop", "calls.json", "--tasks", "cancel-a", "--run-id", "r")
    assert outcomes(cli) == {"cancel-a": ["passed", "failed", "passed"]}
