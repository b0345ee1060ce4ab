"""The self-check passes a sound draft, and fails each kind of wrong tool with the reason."""

from copy import deepcopy
from pathlib import Path

import pytest

from evalctl.drafting.openapi.tools.draft import ToolDraft
from tests.drafting.openapi.drafted import Drafted, answering, json_of, posting

SUBSCRIPTIONS, LEDGER = (Path(__file__).with_name(name) for name in ("subscriptions.yaml", "ledger.yaml"))


def without(key):
    return lambda tool: tool["ops"][0].pop(key)


def setting(**operands):
    return lambda tool: tool["ops"][0].update(operands)


@pytest.mark.parametrize(
    ("spec", "name", "spoil", "reason"),
    [
        (SUBSCRIPTIONS, "get_customer", setting(key="cus_1"), "does not exist gets 200, and not 404"),
        (SUBSCRIPTIONS, "get_customer", setting(get="invoices"), "a row that exists gets 404"),
        (SUBSCRIPTIONS, "update_customer", without("merge"), "address.city was left out of a request"),
        (SUBSCRIPTIONS, "update_customer", setting(set={}), "email is sent as"),
        (SUBSCRIPTIONS, "search_customers", without("where"), "email does not pick the rows"),
        (SUBSCRIPTIONS, "search_customers", without("filter"), "q does not pick the rows"),
        (SUBSCRIPTIONS, "list_invoices", without("cursor"), "Paging by starting_after never ends"),
        (SUBSCRIPTIONS, "list_invoices", without("limit"), "limit does not set the size"),
        (
            SUBSCRIPTIONS,
            "list_invoices",
            lambda tool: tool["ops"][1]["respond"].update(has_more=False),
            "has_more does not say",
        ),
        (SUBSCRIPTIONS, "escalate", lambda tool: tool.pop("status"), "gets 200"),
        (SUBSCRIPTIONS, "escalate", lambda tool: tool.update(ops=[{"respond": {"id": "t"}}]), "adds 0 rows"),
        (
            LEDGER,
            "get_payee",
            lambda tool: tool["http"].update(response={"Payees": {}}),
            "is not of type 'array'",
        ),
        (
            LEDGER,
            "get_remarks",
            lambda tool: tool["http"].pop("omit"),
            "Additional properties are not allowed",
        ),
        (LEDGER, "get_payees", without("offset"), "Paging by page never ends"),
        (LEDGER, "create_payees", lambda tool: tool["ops"][0]["values"].pop("Name"), "reads back as missing"),
        (
            LEDGER,
            "update_or_create_payees",
            setting(key="0b6f0c1e-0000-4000-8000-000000000001"),
            "adds 0 rows",
        ),
        (
            LEDGER,
            "delete_payee",
            lambda tool: tool["ops"][0].update(get=tool["ops"][0].pop("delete", "payees")),
            "still there",
        ),
    ],
)
def test_a_wrong_tool_is_pending_with_the_reason_and_no_other_is_blamed(
    cli, monkeypatch, spec, name, spoil, reason
):
    written = ToolDraft.written

    def spoiled(self):
        tool = written(self)
        if self.name == name:
            tool["ops"] = deepcopy(tool["ops"])
            spoil(tool)
        return tool

    monkeypatch.setattr(ToolDraft, "written", spoiled)
    assert cli("init", "--openapi", spec, "-o", "d").data["openapi"]["self_check"]["failed"] == 1
    [item] = [each for each in cli("review", "d").data["pending"] if each["id"] == name]
    assert reason in item["notes"][-1]


@pytest.mark.parametrize(("spec", "tools"), [(SUBSCRIPTIONS, 13), (LEDGER, 8)])
def test_a_sound_draft_passes_and_the_terminal_says_so(cli, spec, tools):
    assert (
        f"Self-check: {tools} tools passed. None failed." in cli("init", "--openapi", spec, "--text").stdout
    )


def test_an_answer_that_breaks_the_specs_schema_fails(cli):
    sent, held = (
        "{properties: {id: {type: string}, size: {enum: [" + values + "]}}}" for values in ("XL", "S, M")
    )
    drafted = Drafted(
        cli, f"paths:\n  /shirts: {{post: {{requestBody: {json_of(sent)}, {answering(held)}}}}}\n"
    )
    assert 'does not fit the spec\'s schema: size: "XL" is not one of' in drafted.notes("create_shirt")


def test_the_specs_own_example_must_be_accepted(cli):
    drafted = Drafted(cli, posting("{properties: {text: {type: string}}, example: {text: a, pinned: true}}"))
    assert 'The spec\'s example gets 400: Unknown argument "pinned".' in drafted.notes("create_note")


@pytest.mark.parametrize(
    ("pattern", "is_tried"), [(r"^[A-Z]{2}-\d{4}(/\w+)?$", True), (r"^(?!a)(.)\1$", False)]
)
def test_a_value_is_made_up_for_a_pattern_or_the_tool_is_noted_as_untried(cli, pattern, is_tried):
    drafted = Drafted(cli, posting(f"{{properties: {{code: {{type: string, pattern: '{pattern}'}}}}}}"))
    assert ("cannot be tried" in drafted.notes("create_note")) is not is_tried
