"""`init --openapi`: which files it reads, which operations it picks, and what it writes."""

import json
from pathlib import Path

import pytest

from tests.drafting.openapi.drafted import HEAD, Drafted, posting
from tests.support.cli import tree

SHOP = """
paths:
  /orders: {get: {tags: [Orders], operationId: listOrders}, head: {}}
  /orders/{id}: {delete: {tags: [Orders, admin], operationId: dropOrder}}
  /orders-archive: {get: {operationId: listOld}}
webhooks: {paid: {post: {}}}
"""
FILES = [f"evals/suites/shop/{name}" for name in ("domain.yaml", "policy.md", "tasks.yaml")]


def test_references_to_other_local_files_are_relative_to_the_file_that_holds_them(cli):
    cli.write("api/paths/my notes.yaml", "post: {requestBody: {$ref: '../parts.json#/a~1b/0'}}\n")
    body = {"content": {"application/json": {"schema": {"$ref": "#/Note"}}}}
    cli.write(
        "api/parts.json", json.dumps({"a/b": [body], "Note": {"properties": {"n": {"type": "integer"}}}})
    )
    spec = cli.write("api/spec.yaml", HEAD + "paths: {/notes: {$ref: paths/my%20notes.yaml}}\n")
    assert Drafted(cli, spec).call("create_note", n="3")["n"] == 3


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("https://specs.invalid/note.yaml", "nothing is downloaded"),
        ("OUTSIDE", "outside the spec's folder"),
        ("link.yaml", "outside the spec's folder"),
        ("gone.yaml", "no such file"),
        ("#/components/schemas/Gone", "nothing is there"),
    ],
)
def test_a_reference_that_cannot_be_followed_is_warned_of_and_noted(cli, tmp_path_factory, reference, cause):
    outside = tmp_path_factory.mktemp("outside") / "note.yaml"
    outside.write_text("properties: {private: {type: string}}\n")
    (cli.cwd / "link.yaml").symlink_to(outside)
    drafted = Drafted(cli, posting(f"{{$ref: '{reference.replace('OUTSIDE', str(outside))}'}}"))
    assert (drafted.reply.warnings, list(drafted.tools["create_note"].params)) == (
        ["W_DRAFT_PARTIAL"],
        ["body"],
    )
    assert cause in drafted.notes("create_note")


def test_swagger_2_is_read_from_utf_16_json_too(cli):
    pet = {"$ref": "#/definitions/Pet"}
    found = {"200": {"schema": pet, "examples": {"application/json": '{"id": "p1", "name": "Rex"}'}}}
    key = {"in": "header", "name": "X-Pass", "required": True, "type": "string"}
    form = [{"in": "formData", "name": "name", "type": "string", "enum": ["Rex", "Tom"]}, key]
    spec = {
        "swagger": "2.0",
        "securityDefinitions": {"key": key},
        "definitions": {"Pet": {"properties": {"id": {"type": "string"}, "name": {"type": "string"}}}},
        "paths": {
            "/pets": {"post": {"parameters": [{"in": "body", "name": "pet", "schema": pet}]}},
            "/pets/{id}": {"get": {"responses": found}, "patch": {"parameters": form}},
        },
    }
    Path("pets.json").write_bytes(json.dumps(spec, indent="\t").encode("utf-16"))
    drafted = Drafted(cli, Path("pets.json"))
    assert drafted.call("update_pet", id="p1", name="Tom") == {"id": "p1", "name": "Tom"}
    assert drafted.call("create_pet", id="p2", name="Bo") == {"id": "p2", "name": "Bo"}
    assert drafted.domain.name == "pets"


@pytest.mark.parametrize(
    ("patterns", "tools"),
    [
        (["orders"], ["list_orders", "drop_order"]),
        (["/orders"], ["list_orders", "drop_order"]),
        (["admin", "listOld"], ["drop_order", "list_old"]),
        (["list*"], ["list_orders", "list_old"]),
        (["DELETE /orders/*"], ["drop_order"]),
    ],
)
def test_include_picks_by_tag_path_or_id(cli, patterns, tools):
    assert list(Drafted(cli, SHOP, *(f"--include={pattern}" for pattern in patterns)).tools) == tools


def test_every_operation_is_a_tool_or_is_listed_with_the_reason(cli):
    more = "".join(f"  /things{n}/{{id}}: {{get: {{}}}}\n" for n in range(60))
    drafted = Drafted(cli, SHOP.replace("webhooks", more + "webhooks"), "--include", "admin")
    data = drafted.data
    assert (data["operations"], data["tools"], data["left_out_count"], len(data["left_out"])) == (
        65,
        1,
        64,
        50,
    )
    assert [each["operation"] for each in data["left_out"][:3]] == [
        "HEAD /orders",
        "POST paid",
        "GET /orders",
    ]
    assert drafted.text.count("# Left out: ") == 64
    assert "# Left out: GET /things59/{id}: --include did not pick it.\n" in drafted.text


@pytest.mark.parametrize(("operations", "warnings"), [(40, []), (41, ["W_DRAFT_LARGE"])])
def test_a_large_draft_warns(cli, operations, warnings):
    paths = "".join(f"  /things{n}/{{id}}: {{get: {{}}}}\n" for n in range(operations))
    cli.write("spec.yaml", f"{HEAD}paths:\n{paths}")
    assert cli("init", "--openapi", "spec.yaml", "--dry-run").warnings == warnings


def test_a_dry_run_lists_the_files_and_its_offer_writes_them(cli):
    cli.write("spec.yaml", HEAD + SHOP)
    dry = cli("init", "--openapi", "spec.yaml", "--dry-run")
    assert (dry.data["files"], list(tree(cli.cwd))) == (FILES, ["spec.yaml"])
    done = cli.paste(dry.commands[0])
    assert (done.data["files"], [cli.paste(command).exit for command in done.commands]) == (FILES, [0, 6])


def test_only_force_overwrites_and_it_gives_the_same_bytes_again(cli):
    cli.write("spec.yaml", HEAD + SHOP)
    cli("init", "--openapi", "spec.yaml")
    cli.write("evals/suites/shop/mine.txt", "Mine.")
    first = tree(cli.cwd)
    cli.write(FILES[1], "Edited.")
    assert cli("init", "--openapi", "spec.yaml").error["code"] == "E_RUN_CONFLICT"
    assert Path(FILES[1]).read_text() == "Edited."
    forced = cli.process("init", "--openapi", "spec.yaml", "--force")
    assert (forced.data["files"], tree(cli.cwd)) == (FILES[1:2], first)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--openapi nope.yaml", "--openapi: there is no file at nope.yaml"),
        ("--openapi .", "is a directory"),
        ("--openapi https://specs.invalid/a.yaml", "nothing is downloaded"),
        ("--openapi other.yaml", "not an OpenAPI or Swagger file"),
        ("--openapi broken.json", "broken.json:1: This is not JSON"),
        ("--openapi empty.yaml", "Nothing under `paths`"),
        ("--openapi spec.yaml --include ordrs", 'no operation has the tag, path or id "ordrs"'),
        ("--openapi spec.yaml --example freight", "--example"),
        ("--openapi spec.yaml -o spec.yaml/d", "cannot be written"),
        ("--openapi spec.yaml -o spec.yaml --dry-run", "spec.yaml is a file"),
        ("--dry-run", "nothing to draft from"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, words, said):
    for name, text in {"spec.yaml": HEAD + SHOP, "other.yaml": "[1]", "empty.yaml": HEAD}.items():
        cli.write(name, text)
    cli.write("broken.json", '{"openapi": "3.0.0",}')
    before = tree(cli.cwd)
    assert said in cli("init", *words.split()).error["message"]
    assert tree(cli.cwd) == before


def test_the_text_form_says_what_was_drafted_and_left_out(cli):
    cli.write("spec.yaml", HEAD + SHOP)
    shown = cli("init", "--openapi", "spec.yaml", "--text").stdout
    assert all(part in shown for part in ("3 tools from 5 operations", "HEAD /orders", FILES[0]))


def test_the_default_folder_is_the_title_however_its_accents_are_encoded(cli):
    cli.write("spec.yaml", HEAD.replace("Shop", "Cafe\u0301 API") + SHOP)
    assert cli("init", "--openapi", "spec.yaml", "--dry-run").data["suite_dir"] == "evals/suites/caf\xe9-api"
