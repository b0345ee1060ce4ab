"""Tool calls in a voice platform's shape."""

import json

import pytest

from tests.serving.voice import platforms
from tests.serving.worlds import serving

A1 = {"id": "A1"}


def made(live):
    return [(call.tool, call.args, call.ok) for call in live.episode.events]


def test_the_calls_of_one_vapi_message_are_a_batch(tmp_path, http):
    with serving(tmp_path, faults=[{"tool": "get_order", "latency_ms": 20}]) as served:
        live, url = served.open()
        for calls in ([("get_order", A1), ("cancel_order", A1)], [("open_orders", {})]):
            results = http.post(f"{url}/webhook", json=platforms.vapi_tools("v", *calls)).json()["results"]
            assert [result["name"] for result in results] == [tool for tool, _ in calls]
    batches = [(call.tool, call.same_batch) for call in live.episode.events]
    assert batches == [("get_order", False), ("cancel_order", True), ("open_orders", False)]


@pytest.mark.parametrize(
    "call",
    [
        {"function": {"name": "get_order", "arguments": A1}},
        {"name": "get_order", "arguments": A1},
        {"name": "get_order", "parameters": A1},
    ],
)
def test_vapis_other_spellings_of_a_call(served, http, call):
    body = {"message": {"type": "tool-calls", "toolCallList": [{"id": "7"} | call]}}
    [result] = http.post(f"{served.open()[1]}/webhook", json=body).json()["results"]
    assert (result["toolCallId"], json.loads(result["result"])) == ("7", {"id": "A1", "status": "open"})


def test_a_tools_error_is_a_200_in_the_domains_shape(tmp_path, http):
    faults = [{"tool": "get_order", "error": "server_error", "message": "Down."}]
    with serving(tmp_path, faults=faults, error_body={"why": "$message", "code": "$status"}) as served:
        url = f"{served.open()[1]}/webhook"
        retell = http.post(url, json=platforms.retell_tool("r", "get_order", A1))
        vapi = http.post(url, json=platforms.vapi_tools("v", ("get_order", A1)))
    assert (retell.status_code, retell.json()) == (200, {"why": "Down.", "code": 503})
    assert (vapi.status_code, vapi.json()["results"][0]["error"]) == (200, "Down.")


def test_a_call_that_no_tool_takes_is_still_recorded(served, http):
    live, url = served.open()
    body = platforms.vapi_tools("v", ("refund", {}), ("cancel_order", {}))
    body["message"]["toolCallList"][1]["function"]["arguments"] = '{"id": '
    assert all("error" in result for result in http.post(f"{url}/webhook", json=body).json()["results"])
    assert made(live) == [("refund", {}, False), ("cancel_order", '{"id": ', False)]


def test_the_url_names_the_tool_of_bare_arguments_and_of_a_renamed_function(served, http):
    live, url = served.open()
    extras = {"execution_message": "One moment.", "api_key": "dummy"}
    for body in (A1, A1 | extras, platforms.retell_tool("r", "lookup", A1)):
        assert http.post(f"{url}/webhook/get_order", json=body).json()["status"] == "open"
    assert made(live) == [("get_order", A1, True)] * 3


def test_bare_arguments_that_look_like_an_envelope_stay_arguments(tmp_path, http):
    params = {"name": {"type": "string"}, "args": {"type": "object"}}
    tool = {"name": "launch", "description": "Launch.", "params": params, "ops": [{"respond": "$name"}]}
    with serving(tmp_path, more_tools=[tool]) as served:
        assert (
            http.post(f"{served.open()[1]}/webhook/launch", json={"name": "job", "args": {}}).json() == "job"
        )


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (A1, "/webhook/<tool>"),
        ([], "/webhook/<tool>"),
        (
            {"message": {"type": "tool-calls", "toolCallList": [7]}},
            "message.toolCallList[0]: This must be a map",
        ),
    ],
)
def test_a_request_that_names_no_tool_is_refused_and_recorded(served, http, body, why):
    live, url = served.open()
    answer = http.post(f"{url}/webhook", json=body)
    assert (answer.status_code, made(live)) == (400, [("POST /webhook", {}, False)])
    assert why in answer.json()["error"]


def test_other_events_are_acknowledged_and_change_nothing(served, http):
    live, url = served.open()
    audio = {"type": "post_call_audio", "data": {"conversation_id": "e"}}
    for body in (platforms.vapi_status("v", "ended"), platforms.retell_end("r", []), audio):
        assert http.post(f"{url}/webhook", json=body).json() == {}
    assert http.post(f"{url}/webhook", content=b" " * 5 * 2**20).status_code == 413
    assert made(live) == []


def test_a_late_call_is_an_error_that_changes_nothing(served, http):
    live, url = served.open()
    live.close()
    answer = http.post(f"{url}/webhook", json=platforms.retell_tool("r", "cancel_order", A1))
    assert (answer.json(), made(live)) == ({"error": "No conversation is open at this URL."}, [])


def test_a_tools_own_route_comes_first(tmp_path, http):
    route = {"method": "POST", "path": "/webhook"}
    tool = {"name": "subscribe", "description": "Subscribe.", "http": route, "ops": [{"respond": "on"}]}
    with serving(tmp_path, more_tools=[tool]) as served:
        assert http.post(f"{served.open()[1]}/webhook").json() == "on"
