"""`/openapi.json`: valid, true of the server, and enough to draft the tools again."""

from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from evalctl import examples
from evalctl.domain.load import load_domain
from tests.drafting.openapi.drafted import Drafted
from tests.serving.rest.test_requests import routed
from tests.serving.worlds import serving, serving_domain

EXAMPLES = sorted(file.parent for file in Path(examples.__file__).parent.glob("*/domain.yaml"))
TEXT = {"type": "string"}
TREE = {
    "type": "object",
    "properties": {"root": {"$ref": "#/$defs/node"}},
    "$defs": {"node": {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}, "label": TEXT}}},
}
AWKWARD = [
    routed("same_route", "GET", "/orders/{id}", params={"id": TEXT, "full": {"type": "boolean"}}),
    routed("other_spelling", "DELETE", "/orders/{ref}", params={"ref": TEXT}),
    routed("no_argument_for_a_step", "GET", "/{version}/status"),
    routed("fixed_query", "GET", "/api?action=close"),
    routed("odd_method", "PURGE", "/cache"),
    routed("self_referring", "POST", "/trees", input_schema=TREE),
]


def description(served, http):
    found = http.get(f"{served.server.new_address().url}/openapi.json").json()
    OpenAPIV31SpecValidator(found).validate()
    return found


def routes_of(spec):
    return {
        operation["operationId"]: f"{method.upper()} {path}"
        for path, item in spec["paths"].items()
        for method, operation in item.items()
    }


def outline(params):
    """What a call must keep to. A draft rewords descriptions, and gives an update no defaults."""
    return {
        name: (
            each.type,
            each.enum,
            each.nullable,
            each.properties and outline(each.properties),
            each.items and outline({"": each.items}),
        )
        for name, each in params.items()
    }


@pytest.mark.parametrize("folder", EXAMPLES, ids=lambda folder: folder.name)
def test_a_draft_of_an_examples_description_has_its_tools(cli, http, folder):
    with serving_domain(load_domain(folder)) as served:
        url = served.server.new_address().url
        description(served, http)
        drafted = Drafted(cli, cli.write("served.json", http.get(f"{url}/openapi.json").text))
    assert drafted.tools.keys() == served.domain.compiled.tools.keys()
    for name, tool in served.domain.compiled.tools.items():
        again = drafted.domain.compiled.tools[name]
        assert outline(again.params) == outline(tool.params)
        assert set(again.schema().input_schema["required"]) == set(tool.schema().input_schema["required"])
        assert again.spec.success_status == tool.spec.success_status
        assert again.spec.http.path == (tool.spec.http.path if tool.spec.http else f"/tools/{name}")
    assert url.rpartition("/")[2] not in drafted.text


def test_a_route_that_openapi_cannot_say_gives_way_to_the_tools_name(tmp_path, http):
    with serving(tmp_path, more_tools=AWKWARD) as served:
        spec = description(served, http)
    assert routes_of(spec) == {
        "get_order": "GET /orders/{id}",
        "open_orders": "GET /orders/open",
        "cancel_order": "POST /orders/{id}:cancel",
        "add_note": "POST /orders/{order_id}/notes",
        "hand_off": "POST /tools/hand_off",
    } | {tool["name"]: f"POST /tools/{tool['name']}" for tool in AWKWARD}
    tree = Draft202012Validator(spec | {"$ref": "#/components/schemas/self_referring"})
    assert [tree.is_valid({"root": {"next": {"label": label}}}) for label in ("a", 1)] == [True, False]


def test_a_request_as_described_is_answered_as_described(tmp_path, http):
    params = {"ids": {"type": "array", "items": {"type": "integer"}}, "near": {"type": "object"}}
    find = routed("find", "GET", "/find", params=params, status=202)
    find["http"]["response"] = {"data": "$result", "total": "$count"}
    with serving(tmp_path, more_tools=[find], error_body={"error": {"code": "$status"}}) as served:
        live, url = served.open()
        spec = http.get(f"{url}/openapi.json").json()
        operation = spec["paths"]["/find"]["get"]
        found = http.get(f"{spec['servers'][0]['url']}/find", params={"ids": [1, 2], "near": '{"x": 1}'})
        refused = http.get(f"{url}/find")
    assert [("schema" in each, "content" in each) for each in operation["parameters"]] == [(1, 0), (0, 1)]
    assert [call.args for call in live.episode.events] == [{"ids": [1, 2], "near": {"x": 1}}, {}]
    for response, key in ((found, str(found.status_code)), (refused, "default")):
        schema = operation["responses"][key]["content"]["application/json"]["schema"]
        validator = Draft202012Validator(spec | schema)
        assert (validator.is_valid(response.json()), validator.is_valid({})) == (True, False)
