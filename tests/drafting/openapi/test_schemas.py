"""Whatever a spec's schemas and names look like, the tools are legal, finite and usable."""

import json

import pytest

from tests.drafting.openapi.drafted import Drafted, answering, json_of, posting


def test_bare_dates_and_words_stay_text_and_a_bare_status_is_a_status(cli):
    row = "{properties: {id: {type: string}, country: {type: string}, day: {type: string}}}"
    example = "example: {id: a, country: NO, day: 2022-01-16}"
    spec = f"paths:\n  /shops/{{id}}:\n    get: {{{answering(row, example)}}}\n"
    assert Drafted(cli, spec).call("get_shop", id="a") == {"id": "a", "country": "NO", "day": "2022-01-16"}


@pytest.mark.parametrize(
    "node",
    [
        "{properties: {name: {type: string}, kids: {type: array, items: REF}}}",
        "{allOf: [REF, {properties: {name: {type: string}, kids: {items: {oneOf: [REF, REF]}}}}]}",
    ],
)
def test_a_schema_that_contains_itself_is_finite_and_takes_any_depth(cli, node):
    ref = "{$ref: '#/components/schemas/Node'}"
    drafted = Drafted(cli, posting(ref, f"Node: {node.replace('REF', ref)}"))
    kids = [{"name": "b", "kids": [{"name": "c", "kids": [{"kids": []}]}]}]
    assert drafted.call("create_note", name="a", kids=kids)["kids"] == kids
    assert len(json.dumps(drafted.domain.tool_schemas[0].input_schema)) < 600
    assert "any object for kids.kids" in drafted.notes("create_note")


def test_a_schema_that_branches_without_end_is_cut_and_what_is_required_keeps_its_fields(cli):
    def level(n):
        fields = ", ".join(f"f{n}_{i}: {{$ref: '#/components/schemas/L{n + 1}'}}" for i in range(20))
        return f"L{n}: {{properties: {{{fields}}}}}"

    levels = ", ".join([*map(level, range(12)), "L12: {type: string}"])
    root = "{allOf: [{$ref: '#/components/schemas/L0'}], required: [f0_19]}"
    params = Drafted(cli, posting(root, levels)).tools["create_note"].params
    written = [name for name, param in params.items() if param.properties]
    assert (len(params), len(written), "f0_19" in written) == (20, 5, True)


def test_an_id_in_both_the_path_and_the_body_gives_two_params(cli):
    body = json_of("{properties: {id: {type: string}}}")
    drafted = Drafted(cli, f"paths:\n  /users/{{id}}/orders:\n    post: {{requestBody: {body}}}\n")
    assert drafted.call("create_order", id="u", body_id="o") == {"id": "o", "user_id": "u"}


def test_a_body_that_is_a_list_is_one_param_and_adds_a_row_for_each_item(cli):
    drafted = Drafted(cli, posting("{type: array, items: {properties: {n: {type: integer}}}}"))
    assert drafted.call("create_note", body=[{"n": "2"}, {}]) == [
        {"id": "notes-1", "n": 2},
        {"id": "notes-2"},
    ]


def test_a_form_body_is_stored_under_the_names_that_the_answer_uses(cli):
    form = "{application/x-www-form-urlencoded: {schema: {properties: {FriendlyName: {type: string}}}}}"
    row = answering("{properties: {sid: {type: string}, friendly_name: {type: string}}}")
    drafted = Drafted(cli, f"paths:\n  /Keys.json:\n    post: {{requestBody: {{content: {form}}}, {row}}}\n")
    assert drafted.call("create_key", FriendlyName="k") == {"sid": "keys-1", "friendly_name": "k"}


def test_awkward_param_names_become_distinct_legal_ones(cli):
    names = [
        "Date<",
        "Date>",
        "Date",
        "@type",
        "type",
        "filter[status]",
        "a.b",
        "3ds",
        "名前",
        "x" * 70,
        "x" * 71,
    ]
    drafted = Drafted(cli, posting(json.dumps({"properties": {name: {"type": "string"} for name in names}})))
    legal = ["Date_lt", "Date_gt", "Date", "type_2", "type", "filter_status", "a_b", "param_3ds", "param"]
    legal += ["x" * 64, "x" * 62 + "_2"]
    assert list(drafted.tools["create_note"].params) == legal
    row = drafted.call("create_note", **{name: name for name in legal})
    assert [row[name] for name in names] == legal


def test_a_choice_of_bodies_takes_each_and_requires_what_all_require(cli):
    card = "{required: [kind, pan], properties: {kind: {const: card}, pan: {type: string}}}"
    bank = "{required: [kind], properties: {kind: {enum: [bank]}, iban: {type: [string, 'null']}}}"
    drafted = Drafted(cli, posting(f"{{oneOf: [{card}, {bank}]}}"))
    assert drafted.domain.tool_schemas[0].input_schema == {
        "type": "object",
        "properties": {
            "kind": {"type": "string", "enum": ["card", "bank"]},
            "pan": {"type": "string"},
            "iban": {"type": ["string", "null"]},
        },
        "required": ["kind"],
        "additionalProperties": False,
    }


def test_enums_and_defaults_that_break_their_own_type_are_mended_or_dropped(cli):
    fields = (
        "a: {type: integer, default: '10'}, b: {type: string, enum: [true, x], default: y}, "
        "c: {type: boolean, default: sometimes}, d: {type: string, readOnly: true}, e: null"
    )
    drafted = Drafted(cli, posting(f"{{properties: {{{fields}}}}}"))
    assert drafted.call("create_note", b="true") == {"id": "notes-1", "a": 10, "b": "true"}
    assert list(drafted.tools["create_note"].params) == ["a", "b", "c", "e"]


def test_missing_repeated_and_long_operation_ids_give_unique_legal_names(cli):
    long = "get" + "Very" * 20
    ids = {"a": "fetchIt", "b": "fetchIt", "c": long, "d": long + "X", "e": "''", "f": "検索", "g": "1st.go"}
    paths = "".join(f"  /{noun}s/{{id}}: {{get: {{operationId: {id}}}}}\n" for noun, id in ids.items())
    stem = "get" + "_very" * 20
    expected = ["fetch_it", "get_b", stem[:64], stem[:62] + "_2", "get_e", "get_f", "get_1_st_go"]
    assert list(Drafted(cli, "paths:\n" + paths).tools) == expected


def test_descriptions_lose_their_markup_and_their_appendices(cli):
    text = "<p>Reads a <b>note</b> &amp; its [tags](/t) by <id>.</p>\n\n**Usage Plan:**\n\n| Rate |\n| 5 |"
    drafted = Drafted(cli, f"paths:\n  /notes/{{id}}: {{get: {{description: {json.dumps(text)}}}}}\n")
    assert drafted.tools["get_note"].description == "Reads a note & its tags by <id>."


def test_a_specs_text_is_never_a_template_an_include_or_yaml(cli):
    example = {"echo": "$id", "in": "a ${id}", "when": "$today"}
    operation = {
        "responses": {
            "200": {"content": {"application/json": {"example": example}}},
            "409": {"description": "No.\n- name: evil\u2028tools: []"},
        }
    }
    info = {"title": "../../up", "description": "policy.md"}
    spec = {"openapi": "3.0.0", "info": info, "paths": {"/notes/{id}/pin": {"post": operation}}}
    drafted = Drafted(cli, cli.write("spec.json", json.dumps(spec)))
    assert (drafted.domain.name, drafted.domain.description) == ("up", "policy.md.")
    assert list(drafted.tools) == ["post_note_pin"]
    assert drafted.call("post_note_pin", id="7") == {"echo": "$ id", "in": "a $ {id}", "when": "$ today"}


@pytest.mark.parametrize(
    ("schema", "shown", "good", "bad"),
    [
        ("type: integer, minimum: 1, maximum: 12", {"minimum": 1, "maximum": 12}, 12, 13),
        ("type: number, minimum: 0, exclusiveMinimum: true", {"exclusiveMinimum": 0}, 0.5, 0),
        (r"type: string, pattern: '^\d{4}$'", {"pattern": r"^\d{4}$"}, "0042", "42"),
        ("type: string, format: email", {"format": "email"}, "a@example.org", "a"),
        ("type: array, maxItems: 1", {"maxItems": 1, "items": {}}, [1], [1, 2]),
        ("allOf: [{enum: [a, b]}, {enum: [b, c]}]", {"enum": ["b"]}, "b", "a"),
        ("allOf: [{type: number, maximum: 9}, {type: integer, maximum: 5}]", {"maximum": 5}, 5, 6),
        ("anyOf: [{type: integer, maximum: 9}, {type: integer, maximum: 5}]", {"maximum": 9}, 9, 10),
        (
            "type: string, format: uuid, example: 5ba682d2, maxLength: 8",
            {"maxLength": 8},
            "5ba682d2",
            "5ba682d23",
        ),
        (
            f"enum: {[f'c{n}' for n in range(61)]}",
            {"description": "One of c0, c1, c2, c3, c4 and 56 more."},
            "c60",
            "c61",
        ),
    ],
)
def test_what_a_value_must_be_is_shown_and_enforced(cli, schema, shown, good, bad):
    drafted = Drafted(cli, posting(f"{{properties: {{x: {{{schema}}}}}}}"))
    written = drafted.domain.tool_schemas[0].input_schema["properties"]["x"]
    assert {key: value for key, value in written.items() if key != "type"} == shown
    assert drafted.call("create_note", x=good)["x"] == good
    assert drafted.refusal("create_note", x=bad)
    assert drafted.data["self_check"]["failed"] == 0


def test_a_pattern_that_python_cannot_read_is_noted(cli):
    drafted = Drafted(cli, posting(r"{properties: {x: {type: string, pattern: '^\p{L}+$'}}}"))
    assert "cannot read the pattern" in drafted.notes("create_note")


def test_a_body_that_needs_one_of_two_fields_is_refused_with_neither(cli):
    fields = "properties: {email: {type: string}, phone: {type: string}}"
    drafted = Drafted(cli, posting(f"{{{fields}, anyOf: [{{required: [email]}}, {{required: [phone]}}]}}"))
    assert drafted.call("create_note", phone="5")["phone"] == "5"
    assert drafted.refusal("create_note") == "Pass email, or phone."


def test_a_new_key_fits_the_pattern_of_the_param_that_names_it(cli):
    row = "{properties: {id: {type: string, pattern: '^CA[0-9a-f]{8}$'}}}"
    spec = (
        f"paths:\n  /calls: {{post: {{{answering(row)}}}}}\n  /calls/{{id}}: {{get: {{{answering(row)}}}}}\n"
    )
    assert Drafted(cli, spec).call("create_call") == {"id": "CAaaaa1002"}
