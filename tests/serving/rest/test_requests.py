"""Routes, arguments and statuses of the served world's REST side."""

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.domain.hashes import Hasher
from tests.serving.worlds import serving

NOTES = "/orders/A1/notes"


@pytest.mark.parametrize(
    ("method", "path", "tool", "args"),
    [
        ("GET", "/orders/A1", "get_order", {"id": "A1"}),
        ("GET", "/orders/A1/", "get_order", {"id": "A1"}),
        ("GET", "/orders/a%2Fb%20c", "get_order", {"id": "a/b c"}),
        ("GET", "/orders/open", "open_orders", {}),
        ("POST", "/orders/A1:cancel", "cancel_order", {"id": "A1"}),
        ("POST", "/orders/A1%3Acancel", "cancel_order", {"id": "A1"}),
        ("POST", "/tools/get_order?id=C3", "get_order", {"id": "C3"}),
    ],
)
def test_a_route_leads_to_its_tool(served, http, method, path, tool, args):
    live, url = served.open()
    response = http.request(method, url + path)
    [call] = live.episode.events
    assert (response.status_code, call.tool, call.args) == (200, tool, args)
    assert response.json() == call.result


@pytest.mark.parametrize(
    ("sent", "args"),
    [
        ({"json": {"stars": 4, "address": {"floor": 2}}}, {"stars": 4, "address": {"floor": 2}}),
        ({"json": {"order_id": "C3"}}, {}),
        ({"json": [1, 2]}, {"tags": [1, 2]}),
        ({"params": "stars=4&tags=1&tags=2"}, {"stars": 4, "tags": [1, 2]}),
        ({"params": "tags=1,2"}, {"tags": [1, 2]}),
        ({"params": "tags=1"}, {"tags": [1]}),
        ({"data": {"tags[]": ["1", "2"], "address[floor]": "2"}}, {"tags": [1, 2], "address": {"floor": 2}}),
        ({"files": {"stars": (None, "4"), "origin": ("a.txt", b"Oslo")}}, {"stars": 4, "origin": "Oslo"}),
        ({"content": '{"stars": 4}'.encode("utf-16")}, {"stars": 4}),
        (
            {"content": '{"stars": 4}', "headers": {"content-type": "application/x-www-form-urlencoded"}},
            {"stars": 4},
        ),
        ({"headers": {"Idempotency-Key": "k", "X-Stars": "4"}}, {"idempotency_key": "k", "stars": 4}),
        ({"headers": {"Origin": "http://localhost", "Authorization": "Bearer dummy"}}, {}),
        ({"params": "api_key=dummy&auth=dummy&password=dummy&jwt=dummy&stars=4"}, {"stars": 4}),
        ({"json": {"apiKey": "dummy", "client_id": "dummy", "secret": "dummy", "stars": 4}}, {"stars": 4}),
        ({"json": {"auth": {"user": "dummy"}, "idempotency_key": "k"}}, {"idempotency_key": "k"}),
    ],
)
def test_arguments_come_from_every_part_of_a_request(served, http, sent, args):
    live, url = served.open()
    assert http.post(url + NOTES, **sent).status_code == 201
    assert live.episode.events[0].args == {"order_id": "A1"} | args


@pytest.mark.parametrize("body", [b'{"api_key": "dummy", "stars":', b"api_key=dummy", b"dummy\xff"])
def test_a_body_that_cannot_be_read_is_not_stored(served, http, body):
    live, url = served.open()
    assert http.post(url + NOTES, content=body).status_code == 400
    assert "dummy" not in repr(live.episode.events)


def test_a_field_named_like_a_credential_goes_to_the_tool_on_its_route_that_declares_it(tmp_path, http):
    tools = [
        routed("start", "POST", "/login"),
        routed("finish", "POST", "/login", params={"token": {"type": "string"}}),
    ]
    with serving(tmp_path, more_tools=tools) as served:
        live, url = served.open()
        for body in ({"token": "t", "api_key": "dummy"}, {"api_key": "dummy"}):
            http.post(f"{url}/login", json=body)
    assert [(call.tool, call.args) for call in live.episode.events] == [
        ("finish", {"token": "t"}),
        ("start", {}),
    ]


def test_text_takes_its_type_for_a_tool_that_coerces_nothing(tmp_path, http):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}, "all": {"type": "boolean"}}}
    tool = {
        "name": "count",
        "description": "Count.",
        "input_schema": schema,
        "ops": [{"respond": ["$n", "$all"]}],
    }
    with serving(tmp_path, more_tools=[tool | {"http": {"method": "get", "path": "count/:n"}}]) as served:
        assert http.get(f"{served.open()[1]}/count/7?all=true").json() == [7, True]


def test_tools_that_share_a_route_are_told_apart_by_their_arguments(tmp_path, http):
    shared = {"description": "Find.", "http": {"method": "GET", "path": "/find"}}
    tools = [
        shared | {"name": by, "params": {by: {"type": "string"}}, "ops": [{"respond": by}]} for by in "ab"
    ]
    with serving(tmp_path, more_tools=tools) as served:
        url = served.open()[1]
        assert [http.get(f"{url}/find?{by}=1").json() for by in "ba"] == ["b", "a"]


@pytest.mark.parametrize(
    ("path", "sent", "status", "said"),
    [
        (NOTES, {"json": {"stars": "many"}}, 400, '"stars" must be'),
        (NOTES, {"json": {"strs": 1}}, 400, 'Did you mean "stars"?'),
        (NOTES, {"content": "{stars"}, 400, "not JSON"),
        (NOTES, {"content": b"\xff\xfe\xfd"}, 400, "not JSON"),
        (NOTES, {"json": {"stars": 6}}, 422, "Too many stars."),
        ("/tools/get_order", {"json": {"id": "Z9"}}, 404, "orders Z9 not found"),
        ("/orders/Z9:cancel", {}, 404, "Z9 is not open."),
        ("/orders/C3:cancel", {}, 409, "C3 is not open."),
        ("/v2/refunds", {"json": {"key": "dummy"}}, 404, "There is no route POST /v2/refunds."),
        ("/orders/A1", {}, 404, "There is no route POST /orders/A1."),
    ],
)
def test_a_refusal_has_its_status_and_is_recorded(served, http, path, sent, status, said):
    live, url = served.open()
    response = http.post(url + path, **sent)
    assert (response.status_code, said in response.json()["error"]) == (status, True)
    assert ([call.ok for call in live.episode.events], live.episode.changes()) == ([False], ())


@pytest.mark.parametrize(
    ("fault", "status", "retry_after"),
    [
        ({"error": "timeout"}, 504, None),
        ({"error": "rate_limit", "retry_after": 1.5}, 429, "2"),
        ({"error": "server_error"}, 503, None),
        ({"error": "server_error", "status": 418, "after_commit": True}, 418, None),
    ],
)
def test_a_fault_has_its_status(tmp_path, http, fault, status, retry_after):
    with serving(tmp_path, faults=[{"tool": "cancel_order", **fault}]) as served:
        live, url = served.open()
        response = http.post(f"{url}/orders/A1:cancel")
    assert (response.status_code, response.headers.get("retry-after")) == (status, retry_after)
    assert bool(live.episode.changes()) == fault.get("after_commit", False)


def test_a_python_tool_and_a_tools_own_status_choose_the_refusal(tmp_path, http):
    (tmp_path / "tools.py").write_text(
        "from evalctl import ToolError\n"
        "def pay(world, args):\n"
        "    raise ToolError('No.', status=args.get('status'))\n"
    )
    params = {"status": {"type": "integer", "required": False}}
    pay = {"name": "pay", "description": "Pay.", "params": params, "python": "tools.py:pay", "status": 402}
    with serving(tmp_path, more_tools=[pay]) as served:
        live, url = served.open()
        statuses = [http.post(f"{url}/tools/pay", json=args).status_code for args in ({}, {"status": 403})]
        broken = http.post(f"{url}/tools/pay", json={"status": 200})
    assert (statuses, broken.status_code, live.fault.error.code) == ([402, 403], 500, "E_TOOL_FAILED")


def test_the_domain_shapes_its_errors_and_a_message_is_no_template(tmp_path, http):
    with serving(
        tmp_path, error_body={"error": {"code": "$status", "detail": "Sorry: ${message}"}}
    ) as served:
        response = http.get(f"{served.open()[1]}/orders/$status")
    assert response.json() == {"error": {"code": 404, "detail": "Sorry: orders $status not found"}}


def test_a_check_of_health_is_not_recorded_and_nothing_follows_a_handoff(served, http):
    live, url = served.open()
    assert [http.get(url + path).status_code for path in ("", "/health", "/.well-known/x")] == [200, 200, 404]
    assert http.post(f"{url}/tools/hand_off").json() == "done"
    assert http.post(f"{url}/orders/A1:cancel").status_code == 409
    assert ([call.tool for call in live.episode.events], live.episode.changes()) == (["hand_off"], ())


def routed(name, method, path, **more):
    return {
        "name": name,
        "description": "",
        "http": {"method": method, "path": path},
        "ops": [{"respond": 1}],
    } | more


@pytest.mark.parametrize(
    ("method", "path", "called"),
    [
        ("GET", "/api?action=close&n=1", ("close", {"n": 1})),
        ("GET", "/api?action=open", ("reopen", {})),
        ("GET", "/api", ("GET /api", {})),
        ("GET", "/v1/shelves/1/books/2", ("get_book", {"name": "shelves/1/books/2"})),
        ("POST", "/orders/A1:cancel?n=1", ("cancel_order", {"id": "A1", "n": "1"})),
    ],
)
def test_the_most_exact_route_takes_a_request_whatever_its_arguments(tmp_path, http, method, path, called):
    number = {"n": {"type": "integer"}}
    tools = [
        routed("close", "GET", "/api?action=close", params=number),
        routed("reopen", "GET", "/api?action=open"),
        routed("get_book", "GET", "/v1/{name=shelves/*/books/*}", params={"name": {"type": "string"}}),
        routed("update", "POST", "/orders/{id}", params=number | {"id": {"type": "string"}}),
    ]
    with serving(tmp_path, more_tools=tools) as served:
        live, url = served.open()
        http.request(method, url + path)
    assert [(call.tool, call.args) for call in live.episode.events] == [called]


def test_half_of_a_surrogate_pair_is_echoed_as_json(served, http):
    response = http.post(f"{served.open()[1]}/tools/add_note", content=rb'{"order_id": "\ud83d"}')
    assert (response.status_code, response.json()["order"]) == (201, "\ud83d")


def paged_with(response):
    tool = routed("page", "GET", "/page", ops=[{"list": "orders", "limit": 1, "paged": True}])
    tool["http"]["response"] = response
    return [tool]


def test_a_response_wraps_the_result_at_its_own_route_alone(tmp_path, http):
    with serving(
        tmp_path, more_tools=paged_with({"data": "$result.rows", "more": "$result.has_more"})
    ) as served:
        live, url = served.open()
        assert http.get(f"{url}/page").json() == {"data": [{"id": "A1", "status": "open"}], "more": True}
        assert http.post(f"{url}/tools/page").json() == live.episode.events[0].result


def test_a_response_is_checked_and_is_part_of_the_case(tmp_path):
    def hashes(response):
        with serving(tmp_path, more_tools=paged_with(response)) as served:
            return Hasher(served.domain.compiled).hashes(served.domain.tasks[0])

    assert hashes({"data": "$result"}) != hashes({"items": "$result"})
    with pytest.raises(EvalctlError, match=r'http\.response: "\$results" names nothing here'):
        hashes({"data": "$results"})
