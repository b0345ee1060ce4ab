"""The world over MCP, as the official client and plain HTTP see it."""

import asyncio
import gc
import json
import logging

import pytest
from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

from tests.serving.mcp.clients import ACCEPT, call, initialize, request, talk, text_of
from tests.serving.worlds import serving


def test_the_tools_are_those_that_an_agent_in_process_is_offered(served, mode):
    listed = talk(served.server.new_address().mcp_url, mode, lambda client: client.list_tools())
    assert [(tool.name, tool.description, tool.input_schema) for tool in listed.tools] == [
        (tool.name, tool.description, tool.input_schema) for tool in served.domain.tool_schemas
    ]


def test_a_schema_of_the_users_own_is_listed_as_written(tmp_path, mode):
    schema = {
        "type": "object",
        "properties": {"anything": True, "id": {"$ref": "#/$defs/id"}, "note": {"default": None}},
        "$defs": {"id": {"type": ["string", "null"]}},
    }
    tool = {"name": "own", "description": "", "input_schema": schema, "ops": [{"respond": 1}]}
    with serving(tmp_path, more_tools=[tool]) as served:
        listed = talk(served.server.new_address().mcp_url, mode, lambda client: client.list_tools())
    assert listed.tools[-1].input_schema == schema


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("cancel_order", {"id": "A1"}, {"id": "A1", "status": "cancelled"}),
        ("open_orders", None, [{"id": "A1", "status": "open"}, {"id": "a/b c", "status": "open"}]),
        ("hand_off", {}, "done"),
    ],
)
def test_a_result_is_json_text_and_an_object_is_structured_too(served, mode, tool, args, expected):
    live, url = served.open()
    result = call(f"{url}/mcp", mode, tool, args)
    assert (result.is_error, json.loads(text_of(result))) == (False, expected)
    assert result.structured_content == (expected if isinstance(expected, dict) else None)
    assert [(event.tool, event.ok) for event in live.episode.events] == [(tool, True)]


def test_an_error_has_the_text_and_the_record_that_it_has_in_process(tmp_path, mode):
    calls = [
        ("get_order", {"id": "Zø"}),
        ("get_order", {"di": "A1"}),
        ("cancel_order", {"id": "C3"}),
        ("cancel_ordre", {}),
        ("open_orders", {}),
    ]

    async def conversation(client):
        return [await client.call_tool(*each) for each in calls]

    with serving(tmp_path, faults=[{"tool": "open_orders", "error": "rate_limit"}]) as served:
        (live, url), twin = served.open(), served.trial()
        results = talk(f"{url}/mcp", mode, conversation)
        expected = [(True, twin.call(*each).result.error) for each in calls]
    assert [(result.is_error, text_of(result)) for result in results] == expected
    assert live.episode.events == twin.episode.events


@pytest.mark.parametrize(
    "arguments", [["A1"], '{"id": "A1"}', 0, {"id": float("nan")}, {"\ud800": 1}, {"id": "\ud800"}], ids=ascii
)
def test_arguments_that_the_sdk_would_refuse_are_a_failed_call(served, http, arguments):
    (live, url), twin = served.open(), served.trial()
    sent = json.dumps(request("tools/call", name="cancel_order", arguments=arguments))
    result = http.post(f"{url}/mcp", content=sent, headers=ACCEPT).json()["result"]
    expected = twin.call("cancel_order", arguments).result.error.replace("\ud800", "\\ud800")
    assert (result["isError"], result["content"][0]["text"]) == (True, expected)
    assert live.episode.events == twin.episode.events


@pytest.mark.parametrize("sent", ["", "{", "[]", '{"method": "tools/call", "id": 1, "params": []}'])
def test_what_is_no_message_is_a_protocol_error(served, http, sent):
    live, url = served.open()
    response = http.post(f"{url}/mcp", content=sent, headers=ACCEPT)
    assert (response.status_code, "error" in response.json(), live.episode.events) == (400, True, [])


def test_a_body_over_the_limit_is_a_failed_call(served, http):
    live, url = served.open()
    sent = request("tools/call", name="cancel_order", arguments={"id": "A" * 5 * 2**20})
    response = http.post(f"{url}/mcp", json=sent, headers=ACCEPT | {"mcp-name": "cancel_order"})
    assert (response.status_code, response.json()["error"]["message"]) == (413, "The body is too large.")
    assert [(event.tool, event.ok) for event in live.episode.events] == [("cancel_order", False)]


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_each_revision_with_a_handshake_is_agreed_to(served, http, revision):
    response = http.post(served.server.new_address().mcp_url, json=initialize(revision), headers=ACCEPT)
    assert response.json()["result"]["protocolVersion"] == revision


def test_one_connection_follows_its_url_from_trial_to_trial(served, mode):
    address = served.server.new_address()

    async def cancel(client):
        return text_of(await client.call_tool("cancel_order", {"id": "A1"}))

    async def conversation(client):
        heard = [len((await client.list_tools()).tools), await cancel(client)]
        for _ in range(2):
            address.follow(live := served.trial())
            heard += [await cancel(client), await cancel(client)]
            live.close()
        return heard

    in_a_trial = ['{"id": "A1", "status": "cancelled"}', "A1 is not open."]
    assert talk(address.mcp_url, mode, conversation) == [
        5,
        "No conversation is open at this URL.",
        *in_a_trial * 2,
    ]


@pytest.mark.slow
def test_concurrent_trials_never_see_each_others_writes(served, mode):
    trials = [served.open() for _ in range(64)]

    async def note(http, number, url):
        async with Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client:
            await client.call_tool("add_note", {"order_id": f"order {number}"})

    async def all_at_once():
        async with create_mcp_http_client() as http:
            await asyncio.gather(*(note(http, number, url) for number, (_, url) in enumerate(trials)))

    asyncio.run(all_at_once())
    written = [[change.after["order"] for change in live.episode.changes()] for live, _ in trials]
    assert written == [[f"order {number}"] for number in range(64)]


@pytest.mark.slow
def test_trials_whose_clients_never_say_goodbye_leave_nothing_behind(served, http):
    def objects_after(trials):
        for _ in range(trials):
            live, url = served.open()
            for message in (initialize(), request("tools/call", name="get_order", arguments={"id": "A1"})):
                assert "result" in http.post(f"{url}/mcp", json=message, headers=ACCEPT).json()
            live.close()
        gc.collect()
        # Only of these packages, since asyncio and the caches of URLs keep some hundreds that come and go.
        modules = (str(type(each).__module__) for each in gc.get_objects())
        return sum(module.startswith(("evalctl", "mcp", "anyio")) for module in modules)

    warm = objects_after(5)
    assert objects_after(200) - warm < 100


def test_a_call_adds_nothing_to_the_log_of_a_python_agent(served, mode, caplog):
    with caplog.at_level(logging.INFO):
        call(f"{served.open()[1]}/mcp", mode, "open_orders", {})
    assert [record.message for record in caplog.records if record.name.startswith("mcp.server")] == []
