"""A domain drafted from a spec answers the requests that a client of that spec sends."""

from pathlib import Path

import pytest

from evalctl import examples
from tests.drafting.openapi.drafted import Drafted, answering, json_of
from tests.serving.worlds import serving_domain

FREIGHT = Path(examples.__file__).parent / "freight/source/openapi.yaml"
NOTE = "{$ref: '#/components/schemas/Note'}"
PAGE = f"""{{type: object, required: [object], properties: {{
    object: {{type: string, enum: [list]}}, data: {{type: array, items: {NOTE}}}, has_more: {{type: boolean}},
    meta: {{type: object, properties: {{total: {{type: integer}}, next_cursor: {{type: string}}}}}} }}}}"""
PROBLEM = """{type: object, properties: {errors: {type: array, items: {type: object, required: [kind],
  properties: {kind: {type: string, example: $invalid}, detail: {type: string},
    status: {type: integer}}}}}}"""
NOTES = f"""
servers: [{{url: "https://{{region}}.example.com/api/{{version}}/", variables: {{version: {{default: v3}}}}}}]
paths:
  /notes:
    get:
      parameters:
        - {{name: "filter[status]", in: query, schema: {{type: string}}}}
        - {{name: "ids[]", in: query, schema: {{type: array, items: {{type: string}}}}}}
        - {{name: Date, in: query, schema: {{type: string}}}}
        - {{name: "Date<", in: query, schema: {{type: string}}}}
        - {{name: "Date>", in: query, schema: {{type: string}}}}
      {answering(PAGE)}
    post:
      requestBody: {json_of(NOTE)}
      responses: {{201: {json_of(f"{{type: object, properties: {{note: {NOTE}}}}}")}}}
  /notes/{{note-id}}:
    delete:
      responses: {{204: {{description: Gone}}, 404: {json_of(PROBLEM)}}}
  /notes/{{note-id}}/relabel:
    post:
      requestBody: {json_of("{type: object, additionalProperties: {type: string}}")}
components:
  securitySchemes: {{key: {{type: apiKey, in: query, name: api_key}}}}
  schemas:
    Note:
      type: object
      properties:
        id: {{type: string, readOnly: true}}
        status: {{type: string}}
        author: {{type: object, properties: {{first-name: {{type: string}}}}}}
      example: {{id: n1, status: open}}
"""


@pytest.fixture
def notes(cli):
    with serving_domain(Drafted(cli, NOTES).domain) as served:
        live, url = served.open()
        yield live.episode.events, url


@pytest.mark.parametrize("base", ["", "/api/v3"])
def test_rows_come_in_the_specs_wrapper_with_or_without_its_base_path(notes, http, base):
    assert http.get(f"{notes[1]}{base}/notes").json() == {
        "object": "list",
        "data": [{"id": "n1", "status": "open"}],
        "has_more": False,
        "meta": {"total": 1},
    }


def test_another_version_is_no_route(notes, http):
    assert http.get(f"{notes[1]}/api/v2/notes").status_code == 404


def test_statuses_and_errors_are_the_specs(notes, http):
    calls, url = notes
    created = http.post(f"{url}/notes", json={"status": "open"})
    deleted, again = (http.delete(f"{url}/notes/{created.json()['note']['id']}") for _ in range(2))
    assert (created.status_code, deleted.status_code, deleted.content) == (201, 204, b"")
    assert again.json() == {"errors": [{"kind": "$invalid", "detail": calls[-1].error, "status": 404}]}


@pytest.mark.parametrize(
    ("method", "path", "body", "args"),
    [
        ("GET", "/notes?filter[status]=open&ids[]=n1", None, {"filter_status": "open", "ids": ["n1"]}),
        ("GET", "/notes?Date=1&Date<=2&Date>=3", None, {"Date": "1", "Date_lt": "2", "Date_gt": "3"}),
        ("GET", "/notes?api_key=dummy", None, {}),
        ("POST", "/notes", {"author": {"first-name": "Ada"}}, {"author": {"first_name": "Ada"}}),
        ("POST", "/notes/n1/relabel", {"team": "a"}, {"note_id": "n1", "body": {"team": "a"}}),
        ("POST", "/notes/n1/relabel", {"body": {"team": "a"}}, {"note_id": "n1", "body": {"team": "a"}}),
    ],
)
def test_the_specs_names_find_the_drafts_arguments(notes, http, method, path, body, args):
    calls, url = notes
    assert http.request(method, url + path, json=body).is_success
    assert calls[0].args == args


def test_a_misspelt_query_is_still_refused(notes, http):
    assert http.get(f"{notes[1]}/notes?filter[state]=open").status_code == 400


def test_each_operation_of_the_freight_spec_answers(cli, http):
    load = {"load_id": "L-1002", "mc_number": "100101"}
    terms = load | {"rate": 3100}
    requests = [
        ("GET", "/carriers/100101", None, 200),
        ("PATCH", "/carriers/100101", {"pin": "4417", "dispatch_phone": "214-555-0150"}, 200),
        ("GET", "/loads?equipment=reefer", None, 200),
        ("GET", "/loads/L-1002", None, 200),
        ("POST", "/offers", terms, 201),
        ("POST", "/bookings", terms, 201),
        ("POST", "/bookings/L-1002/cancel", {"mc_number": "100101", "reason": "breakdown"}, 200),
        ("POST", "/check-calls", load | {"status": "loaded", "location": "Reno, NV"}, 201),
        ("POST", "/handoffs", {"reason": "caller_request", "summary": "Wants a person."}, 201),
    ]
    drafted = Drafted(cli, FREIGHT)
    with serving_domain(drafted.domain) as served:
        live, url = served.open()
        for method, path, body, status in requests:
            response = http.request(
                method, f"{url}/v2{path}", json=body, headers={"authorization": "Bearer x"}
            )
            assert response.status_code == status, response.text
        assert {call.tool for call in live.episode.events} == drafted.tools.keys()
        assert http.get(f"{url}/loads/L-0").json() == {"message": live.episode.events[-1].error}
