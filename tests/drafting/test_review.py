"""`review` lists what is pending, and accepts exactly the items that are named."""

import re
from pathlib import Path

import pytest

from tests.support.cli import tree

DOMAIN = """\
name: shop
policy: Be kind.
world: {tables: {}}
tasks: tasks.yaml
tools:
  # Mine, above.
  # TODO(review): Check the amount.
  - name: refund
    review:   "pending"   # since Monday
    description: |
      Refunds.
      # TODO(review): text, and no comment
    # TODO(review): Add the ops.
    ops: [{respond: "# TODO(review): text"}]  # TODO(review): Answer properly.

  # TODO(review): Of a tool that is accepted.
  - {name: ping, description: Ping., ops: [{respond: 1}]}
invariants:
  - {id: once, description: One refund., max_count: {tool: refund, max: 1}, review: pending,
     source: {file: sop.md, quote: Refund only once.}}
"""
TASKS = "- id: refund\n  review: pending\n  user: {instructions: Ask.}\n  expect: {called: [refund]}\n"
NOTES = ["Check the amount.", "Add the ops.", "Answer properly."]


@pytest.fixture(autouse=True)
def shop(cli):
    cli.write("shop/domain.yaml", DOMAIN)
    cli.write("shop/tasks.yaml", TASKS)


def test_pending_items_are_listed_with_quote_notes_file_and_line(cli):
    listed = cli("review", "shop").data["pending"]
    assert [(item["ref"], item["quote"], item["notes"], item["file"], item["line"]) for item in listed] == [
        ("tool:refund", None, NOTES, "shop/domain.yaml", 8),
        ("invariant:once", "Refund only once.", [], "shop/domain.yaml", 19),
        ("task:refund", None, [], "shop/tasks.yaml", 1),
    ]
    shown = cli("review", "shop", "--text").stdout
    assert all(part in shown for part in ("shop/domain.yaml:8", '"Refund only once."', *NOTES))


def test_paging_goes_on_after_an_item_that_was_accepted_meanwhile(cli):
    first = cli("review", "shop", "--limit", 2)
    cli("review", "shop", "--accept", "once")
    second = cli.paste(first.commands[0]).data
    assert ([item["ref"] for item in second["pending"]], second["pending_count"]) == (["task:refund"], 2)


def test_accepting_changes_one_word_and_removes_only_that_items_notes(cli):
    data = cli("review", "shop", "--accept", "tool:refund").data
    expected = DOMAIN.replace('"pending"', "accepted").replace("  # TODO(review): Answer properly.", "")
    expected = expected.replace("  # TODO(review): Check the amount.\n", "")
    assert Path("shop/domain.yaml").read_text() == expected.replace("    # TODO(review): Add the ops.\n", "")
    assert (data["changed"], data["accepted"]["notes"], data["pending_count"]) == (True, NOTES, 2)
    assert Path("shop/tasks.yaml").read_text() == TASKS


def test_accepting_again_changes_nothing_and_says_why_notes_stay(cli):
    cli("review", "shop", "--accept", "once")
    before = tree(cli.cwd)
    assert cli("review", "shop", "--accept", "once").data["changed"] is False
    assert (
        "was not pending, so its 1 note stayed" in cli("review", "shop", "--accept", "ping", "--text").stdout
    )
    assert tree(cli.cwd) == before


def test_strict_validation_passes_once_each_item_is_accepted(cli):
    exits = []
    for item in cli("review", "shop").data["pending"]:
        last = cli("review", "shop", "--accept", item["ref"])
        exits.append(cli("validate", "shop", "--strict").exit)
    assert (exits, last.commands) == ([6, 6, 0], ["evalctl lint shop --json"])


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["refund"], "Write tool:refund or task:refund."),
        (["onse"], 'Did you mean "once"?'),
        (["all"], "Nothing accepts all."),
        (["*"], "Nothing accepts all."),
        (["tool:*"], "Nothing accepts all."),
        (["once", "--accept", "all"], "Nothing accepts all."),
        (["task:refund,onse"], 'Did you mean "once"?'),
        (["once", "--accept", "refund"], "Write tool:refund or task:refund."),
        (["once", "all"], "Nothing accepts all."),
        (["once", "--no-color", "ping"], "Remove it."),
        (["once", "--limit", "1"], "Leave one of them out."),
    ],
)
def test_a_name_that_is_not_exactly_one_item_accepts_none(cli, words, hint):
    before = tree(cli.cwd)
    assert hint in cli("review", "shop", "--accept", *words).error["hint"]
    assert tree(cli.cwd) == before


def test_an_anchor_never_accepts_a_second_item(cli):
    cli.write("shop/tasks.yaml", TASKS.replace("- id: refund", "- &base\n  id: a") + "- {<<: *base, id: b}\n")
    before = tree(cli.cwd)
    assert "anchor" in cli("review", "shop", "--accept", "a").error["message"]
    assert tree(cli.cwd) == before
    for name in ("b", "a"):
        cli("review", "shop", "--accept", name)
    assert [item["kind"] for item in cli("review", "shop").data["pending"]] == ["tool", "invariant"]


@pytest.mark.parametrize(
    "words",
    [
        "shop --accept task:refund --accept ping --accept tool:refund",
        "shop --accept task:refund,ping --accept tool:refund,task:refund",
        "shop --accept task:refund ping tool:refund",
        "--accept=task:refund ping tool:refund shop",
        "--accept task:refund,ping,tool:refund shop",
    ],
)
def test_several_named_items_are_accepted_at_once_and_no_other(cli, words):
    data = cli("review", *words.split()).data
    changes = [(each["item"]["ref"], each["changed"]) for each in data["items"]]
    assert changes == [("task:refund", True), ("tool:ping", False), ("tool:refund", True)]
    assert (data["accepted"]["ref"], data["changed"], data["pending_count"]) == ("task:refund", True, 1)
    assert [item["ref"] for item in cli("review", "shop").data["pending"]] == ["invariant:once"]
    assert "Check the amount." not in Path("shop/domain.yaml").read_text()


def test_an_id_with_a_comma_is_one_name(cli):
    cli.write("shop/tasks.yaml", TASKS.replace("id: refund", "id: once,ping"))
    data = cli("review", "shop", "--accept", "once,ping").data
    assert [each["item"]["ref"] for each in data["items"]] == ["task:once,ping"]


def test_items_that_share_an_anchor_are_accepted_together_or_nothing_is(cli):
    cli.write("shop/tasks.yaml", TASKS.replace("- id: refund", "- &base\n  id: a") + "- {<<: *base, id: b}\n")
    before = tree(cli.cwd)
    assert "anchor" in cli("review", "shop", "--accept", "once,a").error["message"]
    assert tree(cli.cwd) == before
    assert cli("review", "shop", "--accept", "a,b").data["pending_count"] == 2


def test_several_cases_of_a_workspace_suite_are_accepted_or_none(cli):
    cli("init", "--example", "code-review")
    cases = Path("evals/suites/code-review/cases.jsonl")
    cases.write_text(re.sub(r"(?m)^\{", '{"review": "pending", ', cases.read_text()))
    assert cli("review", "code-review", "--accept", "cr-pass,cr-fale").error["did_you_mean"] == "cr-fail"
    assert cases.read_text().count("pending") == 2
    assert cli("review", "code-review", "--accept", "cr-pass,case:cr-fail").data["pending_count"] == 0
    assert "pending" not in cases.read_text()


def test_a_workspace_suite_has_nothing_to_review(cli):
    assert cli("review", "examples/code-review").data["pending_count"] == 0


def test_criteria_are_listed_and_accepted_and_only_a_gate_makes_scores_provisional(cli):
    kind = "{id: kind, criterion: The agent is kind., review: pending"
    cli.write("shop/domain.yaml", f"{DOMAIN}judged: [{kind}}}]\n")
    cli.write("shop/tasks.yaml", f"{TASKS}  judged: [{kind.replace('kind,', 'calm,')}, gate: true}}]\n")
    data = cli("review", "shop").data
    criteria = {item["ref"]: item["description"] for item in data["pending"] if item["kind"] == "criterion"}
    assert criteria == dict.fromkeys(["criterion:kind", "criterion:refund/calm"], "The agent is kind.")
    assert data["pending_count"] == 5
    provisional = cli("validate", "shop").data["pending"]
    assert [item["id"] for item in provisional if item["kind"] == "criterion"] == ["refund/calm"]
    assert [cli("review", "shop", "--accept", ref).data["pending_count"] for ref in criteria] == [4, 3]
    assert cli("review", "shop").data["pending_count"] == 3
