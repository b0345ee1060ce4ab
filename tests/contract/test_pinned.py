import json

import pytest
from jsonschema import Draft202012Validator

from evalctl.cli.registry import TOP_LEVEL
from evalctl.examples import EXAMPLES_ROOT
from evalctl.files.formats.yaml_reader import parse_yaml
from tests.generated import ROOT, generate, on_disk
from tests.support.shop import SHOP, rash_agent, set_up_shop


def pinned(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_schemas_goldens_and_the_reference_match_the_code():
    generated = generate()
    stale = [
        name
        for name, text in generated.items()
        if not (ROOT / name).exists() or (ROOT / name).read_text(encoding="utf-8") != text
    ]
    assert stale + sorted(on_disk() - set(generated)) == [], "Run `make generate`, and review the difference."


@pytest.mark.parametrize("verb", TOP_LEVEL)
def test_every_verb_has_a_pinned_schema_that_says_something(cli, verb):
    validator = pinned(f"verbs/{verb}")
    assert cli("schema", verb).data["schemas"] == {verb: validator.schema}
    assert not validator.is_valid({})


def test_the_vocabularies_are_published_and_referred_to(cli):
    data = cli("schema", "status").data
    assert data["definitions"]["case_status"]["enum"] == ["error", "fail", "pass"]
    assert data["definitions"]["run_state"]["enum"] == ["completed", "orphaned", "running", "stale"]
    assert data["schemas"]["status"]["properties"]["state"] == {"$ref": "#/definitions/run_state"}


@pytest.mark.parametrize("name", ["domain.yaml", "world.yaml", "tools.yaml", "invariants.yaml", "tasks.yaml"])
def test_an_editor_accepts_the_freight_example(name):
    text = (EXAMPLES_ROOT / "freight" / name).read_text(encoding="utf-8")
    pinned(f"files/{name}").validate(parse_yaml(text, name).value)


def test_an_editor_flags_a_misspelt_key():
    validator = pinned("files/domain.yaml")
    assert [
        validator.is_valid(parse_yaml(text, "x").value) for text in (SHOP, SHOP.replace("tags:", "tagz:"))
    ] == [True, False]


def test_what_a_run_stores_fits_its_schemas(cli):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r")
    pinned("files/results.json").validate(cli.read_json("evals/runs/r/results.json"))
    pinned("files/transcript.json").validate(cli.read_json("evals/runs/r/cases/shipped/transcript.json"))
