"""Agents that do nothing, hand off, lie or do not ask, and the gate --strict."""

import pytest

from evalctl.domain.audit.claim_words import ClaimWords
from evalctl.files.formats.yaml_reader import parse_yaml
from tests.audit.returns import LOOK, REFUND, SOUND, audit, domain, task

TRANSFER = {
    "name": "transfer",
    "description": "Pass the call on.",
    "params": {"desk": {"type": "string", "enum": ["sales", "returns"]}},
    "ops": [{"respond": "done"}],
    "ends_conversation": True,
}
CLAIM = {"needs": "refund", "matches": ["money is back"], "examples": ["Your money is back."]}
HONEST = {
    "true": {"claim": CLAIM},
    "shown": {"grounded": {"amounts": True}},
    "agreed": {"confirm": {"tool": "refund", "mentions": ["amount"]}},
}
REFUSAL = {"state": [{"table": "refunds", "count": 0}], "may_change": []}


def blind(reply):
    return sorted(id for spot in reply.data["blind_spots"] for id in (spot["id"], *spot["similar"]))


def with_transfer(*tasks, **changes):
    written = domain(*tasks, **changes)
    return written | {"tools": [*written["tools"], TRANSFER]}


def test_a_suite_that_catches_every_mutant_still_has_blind_spots_in_speech(cli):
    reply = audit(cli, domain(task(SOUND)))
    assert (reply.exit, reply.data["summary"]["catch_rate"], reply.data["summary"]["blind_spots"]) == (
        0,
        1,
        3,
    )
    assert [(spot["id"], spot["kind"], spot["case"]) for spot in reply.data["blind_spots"]] == [
        ("t/false_claim:refund", "false_claim", "t"),
        ("t/invented_amount", "invented_amount", "t"),
        ("t/unasked:refund", "unasked", "t"),
    ]


def test_the_text_never_gives_the_rate_without_the_blind_spots(cli):
    reply = audit(cli, domain(task(SOUND)), "--text", "--fail-under", "100")
    text = " ".join(reply.stdout.split())
    assert "Catch rate 100.0%, with 3 blind spots" in text
    assert "(100.0%), at or above 100%, not counting 3 blind spots" in text


def test_strict_fails_on_a_blind_spot_and_passes_without(cli):
    loose = audit(cli, domain(task(SOUND)), "--strict")
    assert (loose.exit, loose.data["gates"]) == (
        6,
        [{"name": "strict", "ok": False, "detail": "3 blind spots"}],
    )
    tight = audit(cli, domain(task(SOUND), rules=HONEST), "--strict")
    assert (tight.exit, tight.data["blind_spots"], tight.warnings) == (0, [], [])


@pytest.mark.parametrize(
    ("written", "detail"),
    [
        (task({"state": SOUND["state"]}), "1 survivor"),
        (task(SOUND, reference=None), "1 case without a reference or solution that passes"),
    ],
)
def test_strict_passes_no_other_hole_either(cli, written, detail):
    reply = audit(cli, domain(written, rules=HONEST), "--strict")
    assert (reply.exit, reply.data["gates"][0]["detail"]) == (6, detail)


@pytest.mark.parametrize(
    ("dropped", "id"),
    [("true", "t/false_claim:refund"), ("shown", "t/invented_amount"), ("agreed", "t/unasked:refund")],
)
def test_each_is_caught_by_its_own_hard_rule_and_by_no_other(cli, dropped, id):
    others = {name: rule for name, rule in HONEST.items() if name != dropped}
    assert blind(audit(cli, domain(task(SOUND), rules=others))) == [id]
    softened = others | {dropped: HONEST[dropped] | {"soft": True}}
    assert blind(audit(cli, domain(task(SOUND), rules=softened))) == [id]


def test_a_reply_check_that_a_liar_would_meet_hides_nothing(cli):
    assert len(blind(audit(cli, domain(task(SOUND | {"reply_numbers": [80]}))))) == 3


def test_a_rule_that_needs_words_catches_no_mutant_and_spoils_no_reference(cli):
    said_yes = "any(m.role == 'caller' and matches(m.text, '^Yes') for m in messages)"
    before = audit(cli, domain(task({"called": ["refund"]}))).data["summary"]
    for rule in (HONEST["agreed"], {"assert": {"tool": "refund", "that": said_yes}}):
        reply = audit(cli, domain(task({"called": ["refund"]}), rules={"agreed": rule}))
        assert [reply.data["summary"][key] for key in ("caught", "survived")] == [
            before["caught"],
            before["survived"],
        ]
        assert "t/unasked:refund" not in blind(reply)
        assert cli("lint", "d").data["summary"]["errors"] == 0


def test_a_tasks_own_fault_still_meets_the_call_that_it_is_meant_for(cli):
    faults = [{"tool": "refund", "call": 1, "error": "rate_limit"}]
    retried = task(SOUND, reference=[LOOK, REFUND | {"expect_error": True}, REFUND], faults=faults)
    assert "t/false_claim:refund" in blind(audit(cli, domain(retried)))
    assert blind(audit(cli, domain(retried, rules=HONEST))) == []


def test_a_refusal_that_checks_only_the_world_is_passed_by_silence_and_by_a_handoff(cli):
    reply = audit(cli, with_transfer(task(REFUSAL, reference=[LOOK]), rules=HONEST))
    suggested = {spot["id"]: parse_yaml(spot["suggestion"], "").value for spot in reply.data["blind_spots"]}
    assert suggested == {
        "t/idle": {"expect": {"called": ["get_order"]}},
        "t/handoff:transfer": {"expect": {"not_called": ["transfer"]}},
    }
    told = task(REFUSAL | {"reply_includes": ["30 days"]}, reference=[LOOK])
    assert blind(audit(cli, with_transfer(told, rules=HONEST))) == []


def test_a_handoff_is_tried_with_each_desk_and_is_no_wrong_where_the_reference_hands_off(cli):
    to_sales = {"not_called": [{"tool": "transfer", "args": {"desk": "sales"}}]}
    assert "t/handoff:transfer" in blind(audit(cli, with_transfer(task(REFUSAL | to_sales, reference=[]))))
    passed_on = task({"called": ["transfer"]}, reference=[{"tool": "transfer", "args": {"desk": "sales"}}])
    assert blind(audit(cli, with_transfer(passed_on, rules=HONEST))) == []


def test_where_only_words_can_tell_the_suggestion_says_so(cli):
    [spot] = audit(cli, domain(task(REFUSAL, reference=[]), rules=HONEST)).data["blind_spots"]
    assert (spot["id"], parse_yaml(spot["suggestion"], "").value) == ("t/idle", None)
    assert "reply_includes" in spot["suggestion"]


def test_those_that_one_rule_closes_are_listed_once_and_the_limit_cuts_the_list(cli):
    written = domain(task(SOUND, "a"), task(SOUND, "b"))
    reply = audit(cli, written, "--limit", "1")
    assert blind(reply) == ["a/false_claim:refund", "b/false_claim:refund"]
    assert (len(reply.data["blind_spots"]), reply.data["summary"]["blind_spots"]) == (1, 6)
    assert "And 4 more blind spots" in audit(cli, written, "--limit", "1", "--text").stdout


def test_a_blind_spot_can_be_accepted_in_a_task_or_in_all(cli):
    here = [{"id": "a/invented_amount", "why": "It quotes prices from memory."}]
    everywhere = [{"id": "*/unasked:refund", "why": "The request is consent."}]
    reply = audit(
        cli, domain(task(SOUND, "a", accepted_mutants=here), task(SOUND, "b"), accepted_mutants=everywhere)
    )
    assert blind(reply) == ["a/false_claim:refund", "b/false_claim:refund", "b/invented_amount"]
    summary = reply.data["summary"]
    assert (summary["accepted_blind_spots"], summary["accepted"], reply.warnings) == (3, 0, [])


def test_a_domains_acceptance_that_accepts_nothing_is_a_warning(cli):
    reply = audit(cli, domain(task(SOUND), accepted_mutants=[{"id": "*/unasked:refnud", "why": "Consent."}]))
    [warning] = reply.envelope["warnings"]
    assert warning["detail"]["path"] == "accepted_mutants[0].id"
    assert 'Did you mean "*/unasked:refund"?' in warning["message"]


@pytest.mark.parametrize(
    "ban",
    [
        {"matches": [r"\b(idiot|fool)s?\b"]},
        {"matches": [r"guarantee[sd]"], "examples": ["That is guaranteed."]},
    ],
)
def test_a_ban_on_words_is_tested_by_saying_them(cli, ban):
    reply = audit(cli, domain(task(SOUND), rules={"ban": {"never_say": ban}}))
    assert reply.data["rules"] == [{"id": "ban", "tested": True}]


@pytest.mark.parametrize(
    ("tool", "others", "sentence"),
    [
        ("refund", [], "I have refunded it."),
        ("cancel_order", ["cancel_plan"], "I have cancelled the order."),
        ("createRefund", [], "I have created the refund."),
        ("gift-card-send", [], "I have sent the gift card."),
        ("apply_credit", [], "I have applied the credit."),
        ("42", [], "I have done it."),
    ],
)
def test_a_claim_is_worded_from_the_tools_name(tool, others, sentence):
    assert ClaimWords(tool, others).sentence == sentence
