"""The bodies, both ways, against the vendors' own types. Each request is sent as its SDK writes it out."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from evalctl.conversation.recorded.reader import read_conversation
from evalctl.conversation.recorded.steps import RecordedCall
from evalctl.conversation.serving.webhook.events import CallStarted, read_event
from evalctl.domain.events import AgentMessage, CallerMessage
from tests.serving.voice import platforms

pytestmark = pytest.mark.vendors

PYTHON = Path(sys.prefix) / "vendors" / "bin" / "python"
RETELL_CALL = "retell.types", "WebCallResponse"
TALK = [
    ("user", "Cancel A1."),
    ("agent", "One moment."),
    ("calls", [("get_order", {"id": "A1"}), ("cancel_order", {"id": "A1"})]),
    ("agent", "Done."),
]
STEPS = (
    CallerMessage("Cancel A1."),
    AgentMessage("One moment."),
    RecordedCall("get_order", {"id": "A1"}, "{}"),
    RecordedCall("cancel_order", {"id": "A1"}, "{}", same_batch=True),
    AgentMessage("Done."),
)


@pytest.fixture(scope="module")
def as_vendor():
    if not PYTHON.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "`make test-slow` installs the SDKs."
        )
    command = [PYTHON, "-I", Path(__file__).with_name("vendor_types.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={}) as child:

        def written_by(module, name, data):
            print(json.dumps([module, name, data]), file=child.stdin, flush=True)
            answer = json.loads(child.stdout.readline())
            assert answer["faults"] == []
            return answer["written"]

        yield written_by


def test_vapis_tool_calls_and_their_results(as_vendor, served, http):
    sent = platforms.vapi_tools("v", ("get_order", {"id": "A1"}), ("cancel_order", {"id": "C3"}))
    message = as_vendor("vapi.types", "ServerMessageToolCalls", sent["message"])
    answer = http.post(f"{served.open()[1]}/webhook", json={"message": message}).json()
    found, refused = as_vendor("vapi.types", "ServerMessageResponseToolCalls", answer)["results"]
    assert (found["toolCallId"], json.loads(found["result"])["id"], found.get("error")) == (
        "c0-0",
        "A1",
        None,
    )
    assert (refused["toolCallId"], refused.get("result"), refused["error"]) == (
        "c0-1",
        None,
        "C3 is not open.",
    )


@pytest.mark.parametrize("result", [{"toolCallId": "1", "result": {}}, {"toolCallId": "1", "eror": "No."}])
def test_the_types_refuse_a_wrong_answer(as_vendor, result):
    with pytest.raises(AssertionError):
        as_vendor("vapi.types", "ServerMessageResponseToolCalls", {"results": [{"name": "a"} | result]})


def test_retells_tool_call(as_vendor, served, http):
    sent = platforms.retell_tool("r", "get_order", {"id": "A1"})
    sent["call"] = as_vendor(*RETELL_CALL, sent["call"])
    assert read_event(sent).call_id == "r"
    assert http.post(f"{served.open()[1]}/webhook", json=sent).json() == {"id": "A1", "status": "open"}


@pytest.mark.parametrize(
    ("build", "key", "kind"),
    [
        (platforms.vapi_end, "message", ("vapi.types", "ServerMessageEndOfCallReport")),
        (platforms.retell_end, "call", RETELL_CALL),
        (platforms.elevenlabs_end, "data", ("elevenlabs.types", "GetConversationResponseModel")),
    ],
)
def test_every_platforms_end_of_a_call_gives_the_same_steps(as_vendor, build, key, kind):
    sent = build("id-1", TALK)
    ended = read_event(sent | {key: as_vendor(*kind, sent[key])})
    assert (ended.call_id, read_conversation(ended.conversation).steps) == ("id-1", STEPS)


def test_the_start_of_a_call(as_vendor):
    status = platforms.vapi_status("v", "in-progress")["message"]
    assert read_event(
        {"message": as_vendor("vapi.types", "ServerMessageStatusUpdate", status)}
    ) == CallStarted("v")
    started = platforms.retell_start("r")
    assert read_event(started | {"call": as_vendor(*RETELL_CALL, started["call"])}) == CallStarted("r")


def test_retells_other_roles(as_vendor):
    call = as_vendor(*RETELL_CALL, platforms.retell_end("r", platforms.KEYPAD_AND_ASIDES)["call"])
    assert read_conversation(call).steps == (AgentMessage("Your PIN?"), CallerMessage("42 is the one."))


def test_retells_and_elevenlabs_marks_of_an_error(as_vendor):
    _, retell, elevenlabs = platforms.ends_with_an_error(TALK)
    calls = [
        as_vendor(*RETELL_CALL, retell["call"]),
        as_vendor("elevenlabs.types", "GetConversationResponseModel", elevenlabs["data"]),
    ]
    assert [read_conversation(call).steps[2].failed for call in calls] == [True, True]
