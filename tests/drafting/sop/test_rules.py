import pytest

from evalctl.drafting.edit import STARTER_POLICY
from evalctl.drafting.sop.quotes import Quotes
from evalctl.files.formats.yaml_reader import parse_yaml
from tests.drafting.drafter.nursery import (
    DELIVERED,
    DOMAIN,
    RULES,
    SOP,
    SORRY,
    WITHIN_TOTAL,
    draft,
    invariants,
    plant,
    rule,
    rules,
    text_of,
    warned,
    when,
)
from tests.support.cli import tree
from tests.support.fake_models.answers import Say

REFUND = {"tool": "create_refund"}
CAP = "args.amount + sum(c.args.amount for c in calls if c.tool == tool and c.took_effect) <= 50"
CLAIM = {"needs": "create_refund", "matches": [r"\brefunded\b"], "examples": ["I have refunded it."]}
TOTAL = {"table": "orders", "key_arg": "order_id", "field": "total"}


@pytest.fixture
def drafted(cli, fake):
    def from_rules(*listed):
        fake.caller = [rules(*listed)]
        reply = draft(cli, "--sop", "sop.md")
        assert (reply.exit, cli("validate", "shop").exit) == (0, 0)
        return warned(reply)

    return from_rules


def test_rules_become_pending_invariants_with_quotes_or_comments_with_reasons(drafted):
    assert drafted(*RULES) == ""
    first, second = invariants()
    assert first == {
        "id": "delivered-only",
        "description": f"In short: {DELIVERED}",
        "require": {**REFUND, "table": "orders", "key_arg": "order_id", "where": {"status": "delivered"}},
        "source": {"file": "sop.md", "quote": DELIVERED},
        "review": "pending",
    }
    assert second["limit"] == {**REFUND, "arg": "amount", "lte": TOTAL}
    assert f'# Soft rule: "{SORRY}" Why: It concerns tone.\n' in text_of("domain.yaml")
    assert text_of("domain.yaml").startswith(DOMAIN)


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        (
            {"kind": "before", "first": ["get_order"], "then": "create_refund", "same": ["order_id"]},
            {"first": "get_order", "then": "create_refund", "same": ["order_id"]},
        ),
        (
            {
                "kind": "never",
                **REFUND,
                "when": when(("method", "in", '["by_mail"]'), ("address", "exists", "false")),
            },
            {**REFUND, "when": {"method": {"$in": ["by_mail"]}, "address": {"$exists": False}}},
        ),
        (
            {"kind": "never", **REFUND, "when": when(("amount", "gt", "5"), ("amount", "lt", "9.5"))},
            {**REFUND, "when": {"amount": {"$gt": 5, "$lt": 9.5}}},
        ),
        (
            {"kind": "never", **REFUND, "when": when(("address", "ne", "1"), ("address", "ne", "b"))},
            {**REFUND, "when": {"address": {"$ne": "1", "$nin": ["b"]}}},
        ),
        (
            {
                "kind": "never",
                **REFUND,
                "when": when(("address", "contains", "a"), ("address", "contains", "$amount")),
            },
            {
                **REFUND,
                "when": {"address": {"$contains": "a"}, "$any": [{"address": {"$contains": "$ amount"}}]},
            },
        ),
        (
            {
                "kind": "require",
                **REFUND,
                "table": "orders",
                "key_arg": "order_id",
                "where": when(("total", "gte", "$amount")),
            },
            {**REFUND, "table": "orders", "key_arg": "order_id", "where": {"total": {"$gte": "$amount"}}},
        ),
        (
            {
                "kind": "limit",
                **REFUND,
                "arg": "amount",
                "bounds": [{"operator": "gt", "value": 0}, {"operator": "lte", "value": 500}],
            },
            {**REFUND, "arg": "amount", "gt": 0, "lte": 500},
        ),
        (
            {"kind": "match", **REFUND, "left": TOTAL, "right": TOTAL | {"field": "zip"}},
            {**REFUND, "left": TOTAL, "right": TOTAL | {"field": "zip"}},
        ),
        ({"kind": "max_count", **REFUND, "max": 1, "per_arg": None, "when": []}, {**REFUND, "max": 1}),
        (
            {"kind": "monotonic", **REFUND, "arg": "amount", "direction": "up", "per_arg": ""},
            {**REFUND, "arg": "amount", "direction": "up"},
        ),
        ({"kind": "never_disclose", "table": "orders", "field": "zip"}, {"table": "orders", "field": "zip"}),
        (
            {
                "kind": "before",
                "first": ["get_order"],
                "then": "create_refund",
                "result": when(("total", "gte", "$amount")),
            },
            {"first": "get_order", "then": "create_refund", "result": {"total": {"$gte": "$amount"}}},
        ),
        ({"kind": "assert", "tool": ["create_refund"], "that": CAP}, {**REFUND, "that": CAP}),
        ({"kind": "confirm", **REFUND, "mentions": ["amount"]}, {**REFUND, "mentions": ["amount"]}),
        ({"kind": "claim", **CLAIM}, CLAIM),
        ({"kind": "never_say", "matches": [r"\$\d+ off"]}, {"matches": [r"\$\d+ off"]}),
        ({"kind": "grounded", "amounts": True, "matches": []}, {"amounts": True}),
    ],
)
def test_each_kind_and_operator_reaches_the_file(drafted, check, expected):
    drafted(rule(DELIVERED, "it", **check))
    assert invariants()[0][check["kind"]] == expected


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"kind": "assert", "tool": ["create_refund"], "that": "args.amuont < 5"}, 'Did you mean "amount"?'),
        ({"kind": "assert", "tool": ["create_refund"], "that": "__import__('os')"}, "no function"),
        ({"kind": "claim", **CLAIM, "examples": ["The money is back."]}, "was dropped"),
    ],
)
def test_an_expression_or_a_pattern_that_validate_refuses_is_dropped_with_the_cause(drafted, check, cause):
    assert cause in drafted(rule(DELIVERED, "it", **check))
    assert "id: it" not in text_of("domain.yaml")


def test_a_rule_that_only_a_reader_can_check_becomes_one_pending_criterion(drafted):
    tone = rule(SORRY, why="It concerns tone") | {"criterion": "The agent apologises."}
    drafted(tone, tone)
    [criterion] = parse_yaml(text_of("domain.yaml"), "domain.yaml").value["judged"]
    assert (criterion["criterion"], criterion["review"]) == ("The agent apologises.", "pending")
    assert criterion["source"] == {"file": "sop.md", "quote": SORRY}


def test_a_false_quote_is_stored_nowhere_in_the_domain(drafted):
    lie = "Refund only orders that were paid."
    warnings = drafted(RULES[0] | {"quote": lie}, RULES[1], RULES[2] | {"quote": lie})
    assert invariants()[0]["source"] == {"file": "sop.md"}
    assert "Invariant delivered-only: The model's quote is not in sop.md" in warnings
    assert lie not in text_of("domain.yaml")


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("Don't refund more than $500.", "Don\u2019t refund **more**\n  than $500"),
        ("refund more than $50", None),
        ("Don't refund less than $500", None),
        ("totals over $1,", None),
        ("Waive if age 30 days", None),
        ("age > 30 days", "age > 30 days"),
        ("refund", None),
    ],
)
def test_a_quote_is_the_sops_own_words_or_nothing(quote, found):
    sop = "- Don\u2019t refund **more**\n  than $500.\n- Check totals over $1,000. Waive if age > 30 days."
    assert Quotes(sop).find(quote) == (found and found + "." * quote.endswith("."))


def test_a_dropped_an_unmapped_and_an_unlisted_rule_are_each_listed_with_a_warning(drafted):
    warnings = drafted(rule(DELIVERED, "a", kind="never", tool="refund_order"), rule(WITHIN_TOTAL))
    assert invariants() == []
    for quote, why in (
        (DELIVERED, 'Its drafted invariant was dropped. There is no tool "refund_order".'),
        (WITHIN_TOTAL, "The model mapped it to nothing"),
        (SORRY, "It sounds like a rule"),
    ):
        assert f'"{quote}" Why: {why}' in warnings
        assert f'# Soft rule: "{quote}" Why: {why}' in text_of("domain.yaml")


@pytest.mark.parametrize(
    "bad",
    [
        rule(SORRY, "a", kind="never", **REFUND, when=when(("tone", "eq", "rude"))),
        rule(SORRY, "a", kind="never", **REFUND, when=when(("amount", "like", "1"))),
        rule(SORRY, "a", kind="never", **REFUND, when=when(("amount", "exists", "maybe"))),
        rule(SORRY, "a", kind="require", **REFUND, table="ferns", key_arg="order_id"),
        rule(SORRY, "a", kind="max_count", **REFUND, max=0),
        rule(SORRY, "a", kind="limit", **REFUND, arg="amount", bounds=[{"operator": "lt", "value": "inf"}]),
        rule(SORRY, "a", kind="python", file="evil.py"),
        rule(SORRY) | {"invariants": "none"},
        rule(SORRY) | {"covered_by": "invented"},
        SORRY,
    ],
)
def test_one_bad_rule_harms_no_other(drafted, bad):
    warnings = drafted(RULES[0], bad, RULES[1])
    assert [each["id"] for each in invariants()] == ["delivered-only", "refund-within-total"]
    assert SORRY in warnings


def test_a_reason_cannot_break_out_of_its_comment(drafted):
    drafted(rule(SORRY, why="x\nmax_turns: 1\u2028name: y\x85clock: now"))
    assert [
        line for line in text_of("domain.yaml").splitlines() if "max_turns" in line or "clock" in line
    ] == [f'  # Soft rule: "{SORRY}" Why: x max_turns: 1 name: y clock: now.']


def test_a_rerun_is_free_and_restores_nothing_that_a_reviewer_changed(cli, fake, drafted):
    drafted(*RULES)
    edited = (
        text_of("domain.yaml").replace("status: delivered}", "status: paid}").replace("Soft rule", "Noted")
    )
    cli.write("shop/domain.yaml", edited)
    before = tree(cli.cwd / "shop")
    again = draft(cli, "--sop", "sop.md")
    assert (again.data["files"], len(fake.seen), tree(cli.cwd / "shop")) == ([], 1, before)


def test_a_longer_sop_adds_only_its_new_rule(cli, fake, drafted):
    drafted(*RULES)
    edited = (
        text_of("domain.yaml")
        .replace("delivered-only", "mine")
        .replace("status: delivered}", "status: paid}")
    )
    cli.write("shop/domain.yaml", edited)
    cli.write("sop.md", f"{SOP}- Refund an order once.\n")
    warnings = drafted(*RULES, rule("Refund an order once.", "once", kind="max_count", **REFUND, max=1))
    assert [each["id"] for each in invariants()] == ["mine", "refund-within-total", "once"]
    assert text_of("domain.yaml").count("Soft rule") == 1
    assert ("policy.md was kept as it is" in warnings, text_of("policy.md")) == (True, SOP)
    assert '"id":"mine"' in fake.seen[1].last


def test_the_sop_replaces_a_policy_that_nobody_wrote(cli, drafted):
    plant(cli, policy=STARTER_POLICY)
    assert (drafted(*RULES), text_of("policy.md")) == ("", SOP)


def test_an_answer_that_is_cut_off_keeps_its_whole_rules_and_the_rerun_adds_the_rest(cli, fake):
    fake.caller = [Say(rules()[: rules().index("refund-within-total")], stop="cut_off"), rules()]
    first = draft(cli, "--sop", "sop.md")
    assert (first.exit, first.data["sop"]["added"]) == (4, ["delivered-only"])
    assert "token limit" in first.data["sop"]["failed"][0]["reason"]
    second = cli.paste(first.commands[0])
    assert (second.exit, second.data["sop"]["added"]) == (0, ["refund-within-total"])


@pytest.mark.parametrize(
    ("content", "cause"), [("", "empty"), ("%PDF-1.7", "PDF"), ("x " * 100_001, "Split")], ids=range(3)
)
def test_an_unusable_sop_costs_nothing(cli, fake, content, cause):
    cli.write("sop.md", content)
    assert (cause in draft(cli, "--sop", "sop.md").error["message"], fake.seen) == (True, [])


def test_a_step_of_a_list_that_the_model_skipped_is_listed_with_no_telling_word(cli, fake):
    cli.write("sop.md", SOP + "\nWe sell plants of all kinds.\n\n1. Waive the fee for members.\n2. Ferns\n")
    warnings = warned(draft(cli, "--sop", "sop.md"))
    assert warnings.count("Nothing checks this rule") == 1
    assert '# Soft rule: "Waive the fee for members."' in text_of("domain.yaml")
