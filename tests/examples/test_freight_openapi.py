import pytest
from jsonschema import Draft4Validator

from tests.examples.plays import read

SPEC = read("source/openapi.yaml")
TOOLS = read("tools.yaml")
EXAMPLES = [name for name, schema in SPEC["components"]["schemas"].items() if "example" in schema]


def resolved(node):
    if isinstance(node, list):
        return [resolved(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, section, kind, name = node["$ref"].split("/")
        return resolved(SPEC[section][kind][name])
    return {key: resolved(value) for key, value in node.items()}


def inputs(route):
    """Each input of an operation, by name, as (type, enum, required)."""
    path = resolved(SPEC["paths"][route["path"]])
    operation = path[route["method"].lower()]
    params = path.get("parameters", []) + operation.get("parameters", [])
    found = {param["name"]: (param["schema"], param.get("required", False)) for param in params}
    if "requestBody" in operation:
        body = operation["requestBody"]["content"]["application/json"]["schema"]
        found |= {name: (schema, name in body["required"]) for name, schema in body["properties"].items()}
    return {
        name: (schema["type"], schema.get("enum"), required)
        for name, (schema, required) in found.items()
        if not schema.get("readOnly")
    }


def test_the_tools_and_the_spec_have_the_same_routes():
    described = [
        (key.upper(), path) for path, item in SPEC["paths"].items() for key in item if key != "parameters"
    ]
    assert sorted((tool["http"]["method"], tool["http"]["path"]) for tool in TOOLS) == sorted(described)


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool["name"])
def test_a_tool_takes_what_its_route_takes(tool):
    params = {name: (p["type"], p.get("enum"), p.get("required", True)) for name, p in tool["params"].items()}
    assert params == inputs(tool["http"])


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_fits_its_schema(name):
    schema = resolved(SPEC["components"]["schemas"][name])
    assert [error.message for error in Draft4Validator(schema).iter_errors(schema["example"])] == []


@pytest.mark.parametrize(
    ("schema", "tool", "args"),
    [("Carrier", "verify_carrier", {"mc_number": "100101"}), ("Load", "get_load", {"load_id": "L-1001"})],
)
def test_an_example_is_what_the_tool_returns(freight, schema, tool, args):
    answer = freight.start(freight.tasks[0]).call(tool, args)
    assert answer.result == SPEC["components"]["schemas"][schema]["example"]


def test_booking_documents_its_conflict():
    responses = resolved(SPEC["paths"])["/bookings"]["post"]["responses"]
    assert "already booked" in responses["409"]["description"]
