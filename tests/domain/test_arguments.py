import pytest

from tests.domain.desk import NUMBER, OPTIONAL_TEXT, TEXT, tool

ADDRESS = {"type": "object", "properties": {"zip": TEXT, "floor": {"type": "integer", "default": 1}}}


def echo(desk, param, args):
    episode = desk.start(more_tools=[tool("echo", {"respond": {"x": "$x"}}, params={"x": param})])
    return episode.call("echo", args)


@pytest.mark.parametrize(
    ("param", "sent", "taken"),
    [
        (NUMBER, "$2,100", 2100),
        (NUMBER, " -1,234.50 ", -1234.5),
        (NUMBER, 0, 0),
        ({"type": "integer"}, 3.0, 3),
        ({"type": "integer"}, "12", 12),
        (TEXT, 100101, "100101"),
        (TEXT, 2100.0, "2100"),
        ({"type": "boolean"}, "false", False),
        ({"type": "boolean"}, False, False),
        (TEXT | {"default": "van"}, "", "van"),
        (TEXT | {"default": "van"}, None, "van"),
        (TEXT | {"nullable": True, "default": "van"}, None, None),
        (TEXT | {"nullable": True}, "", ""),
        (NUMBER | {"enum": [1, 2]}, "2", 2),
        (ADDRESS, '{"zip": 75001}', {"zip": "75001", "floor": 1}),
        ({"type": "array", "items": NUMBER}, '["$1", 2]', [1, 2]),
        ({"type": "object"}, {"any": [None]}, {"any": [None]}),
    ],
)
def test_an_argument_is_coerced_to_its_type(desk, param, sent, taken):
    call = echo(desk, param, {"x": sent})
    assert repr(call.result) == repr({"x": taken})
    assert call.args == {"x": sent}


@pytest.mark.parametrize("args", [{}, {"x": None}, {"x": ""}])
def test_a_blank_optional_argument_is_omitted(desk, args):
    assert echo(desk, OPTIONAL_TEXT, args).result == {}


@pytest.mark.parametrize(
    ("param", "args", "error"),
    [
        (TEXT, {"x": ""}, 'Missing required argument "x"'),
        (TEXT, {"x": "a", "y": 1}, 'Unknown argument "y"'),
        (TEXT, {"x": True}, '"x" must be a string'),
        (NUMBER, {"x": True}, '"x" must be a number'),
        (NUMBER, {"x": "2,10"}, '"x" must be a number'),
        (NUMBER, {"x": "1e999"}, '"x" must be a number'),
        (NUMBER, {"x": "NaN"}, '"x" must be a number'),
        ({"type": "integer"}, {"x": 1.5}, '"x" must be an integer'),
        ({"type": "boolean"}, {"x": 1}, '"x" must be true or false'),
        (TEXT | {"enum": ["van"]}, {"x": "Van"}, '"x" must be one of "van"'),
        (ADDRESS, {"x": {"zip": "1", "zap": 2}}, 'Unknown argument "x.zap"'),
        (ADDRESS, {"x": "{"}, '"x" must be an object'),
        ({"type": "array", "items": ADDRESS}, {"x": [{"zip": "1"}, {}]}, 'argument "x.1.zip"'),
        (TEXT, ["x"], "must be a JSON object"),
        (TEXT, '{"x":', "must be a JSON object"),
        (NUMBER, {"x": float("nan")}, "must be a JSON object"),
    ],
)
def test_a_bad_argument_is_a_tool_error_that_names_it(desk, param, args, error):
    call = echo(desk, param, args)
    assert not call.ok
    assert error in call.error


def test_the_agent_sees_params_as_closed_json_schema(desk):
    params = {
        "to": ADDRESS | {"description": "Where."},
        "kind": TEXT | {"enum": ["a", 1], "nullable": True, "required": False},
        "ids": {"type": "array", "items": NUMBER},
    }
    schema = desk.load(more_tools=[tool("ship", {"respond": 1}, params=params)]).tool_schemas[-1]
    assert (schema.name, schema.description) == ("ship", "The ship tool.")
    assert schema.input_schema == {
        "type": "object",
        "additionalProperties": False,
        "required": ["to", "ids"],
        "properties": {
            "to": {
                "type": "object",
                "description": "Where.",
                "additionalProperties": False,
                "required": ["zip"],
                "properties": {"zip": {"type": "string"}, "floor": {"type": "integer", "default": 1}},
            },
            "kind": {"type": ["string", "null"], "enum": ["a", "1", None]},
            "ids": {"type": "array", "items": {"type": "number"}},
        },
    }


def test_an_input_schema_is_shown_and_checked_as_written(desk):
    schema = {
        "type": "object",
        "properties": {"to": {"$ref": "#/$defs/place"}},
        "$defs": {"place": {"properties": {"zip": {"type": "integer"}}}},
    }
    domain = desk.load(more_tools=[tool("ship", {"respond": "$to.zip"}, input_schema=schema)])
    episode = domain.start(domain.tasks[0])
    assert domain.tool_schemas[-1].input_schema == schema
    assert episode.call("ship", {"to": {"zip": 5}, "extra": ""}).result == 5
    assert 'argument "to.zip"' in episode.call("ship", {"to": {"zip": "5"}}).error


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "object", "properties": {"a": {"type": "text"}}}, "not JSON Schema"),
        ({"type": "object", "properties": {"a": {"pattern": "("}}}, "not JSON Schema"),
        ({"type": "array"}, "type: object"),
        ({"type": "object", "properties": {"a": {"$ref": "#/$defs/gone"}}}, "Nothing is fetched"),
        ({"type": "object", "properties": {"a": {"$ref": "other.json"}}}, "Nothing is fetched"),
        ({"type": "object", "properties": {"a": {"$ref": "#/type"}}}, "Nothing is fetched"),
        ({"type": "object", "$ref": "#"}, "without end"),
    ],
)
def test_a_bad_input_schema_fails_validation(desk, schema, message):
    [problem] = desk.problems(more_tools=[tool("ship", {"respond": 1}, input_schema=schema)])
    assert problem.path.startswith("tools[5].input_schema")
    assert message in problem.message
