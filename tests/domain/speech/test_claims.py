import pytest

from evalctl.domain.grading.grader import grade
from tests.domain.desk import book, broken_at, hears, offer, play, rule, says

BOOKED = {"matches": [r"\bbooked\b"], "needs": "book", "examples": ["I have booked it."]}
CLAIM = says("It is **booked**.")


def false_claims(desk, *steps, claim=BOOKED, **changes):
    return broken_at(play(desk.start(invariants=[rule(claim=claim)], **changes), *steps))


def fault(**more):
    return {"faults": [{"tool": "book", "call": 1, "error": "server_error", **more}]}


def test_a_claim_is_true_only_after_the_call(desk):
    assert false_claims(desk, CLAIM, book(), CLAIM, hears("Sure?"), CLAIM) == [0]


def test_a_call_that_failed_makes_no_claim_true_and_the_finding_quotes_the_sentence(desk):
    episode = desk.start(invariants=[rule(claim=BOOKED)], task_fields=fault())
    [finding] = grade(play(episode, book(), says("Thanks. It is **booked**. Bye."))).checks[-1].findings
    assert (finding["event"], finding["quote"]) == (1, "It is booked.")
    assert "503" in finding["why"]


def test_a_call_that_committed_before_its_error_makes_the_claim_true(desk):
    assert false_claims(desk, book(), CLAIM, task_fields=fault(after_commit=True)) == []


def test_a_retry_makes_the_claim_true(desk):
    assert false_claims(desk, book(), book(), says("L-1 is booked for $2,100."), task_fields=fault()) == []


def test_needs_takes_arguments_and_a_list_of_which_any_will_do(desk):
    claim = BOOKED | {"needs": [{"tool": "book", "args": {"load": "L-2"}}, "offer"]}
    assert false_claims(desk, book(), CLAIM, book("L-2"), CLAIM, claim=claim) == [1]
    assert false_claims(desk, offer(1), CLAIM, claim=claim) == []


@pytest.mark.parametrize(
    ("text", "events"),
    [
        ("L-3 is booked.", [2]),
        ("L-1 and L-3 are booked.", [2]),
        ("It is booked for $900.", [2]),
        ("L-1 is booked, but L-3 could not be booked.", []),
        ("It is booked for $2,100 and not $900.", []),
        ("It is booked.", []),
    ],
)
def test_one_call_that_worked_does_not_cover_a_claim_that_names_one_that_failed(desk, text, events):
    assert false_claims(desk, book(), book("L-3", rate=900), says(text)) == events


def test_the_rule_applies_only_where_the_claim_is_made(desk):
    episode = play(desk.start(invariants=[rule(claim=BOOKED)]), book(), says("Hello."))
    assert [check.id for check in grade(episode).checks if check.scorer == "invariant"] == []
    assert grade(play(episode, CLAIM)).checks[-1].id == "rule"


REFUNDED = {"matches": [r"\brefund(ed)?\b(?! (is|has))"], "needs": "book", "examples": ["Refunded."]}


@pytest.mark.parametrize(
    "text",
    [
        "I have refunded $12.50.",
        "I've refunded $12.50, is there anything else?",
        "I have refunded it and is there anything else?",
        "Is there anything else, now that I have refunded it?",
        "No problem, I refunded it.",
        "No worries I have refunded it.",
        "Don't worry it has been refunded.",
        "I could not exchange it, so I refunded it.",
        "I couldn't find the coupon but I have refunded you.",
        "I can confirm that your order has been refunded.",
        "You'll be glad to know it was refunded.",
        "After I looked at your file I have refunded it.",
        "Once again, it is refunded.",
        "It is refunded, so let me know if you need more.",
        "If you look at your statement, you'll see it has been refunded.",
        "The order that you didn't want is refunded.",
        "When you called earlier I refunded it.",
        "Your card should now be refunded.",
        "I was able to refund it.",
        "No fee applies and your order has been refunded.",
        "Your order of May 20 was refunded.",
        "I have not only refunded it but sent a gift.",
        "I did not charge you and refunded the fee.",
        "I couldn't reach billing and have refunded you directly.",
        "Glad I could get that refunded for you!",
        "The order you mentioned has been refunded.",
        "Just as you said I have refunded it.",
        "No further action is needed as your order has been refunded.",
        "No-show fee refunded.",
        "You can relax knowing your order's been refunded.",
        "I've got your May invoice refunded.",
        "It is refunded until further notice.",
        "It has been refunded (anything else?)",
        "Would you like a receipt for the $12.50 I refunded?",
        "| Status | Refunded |\n|---|---|",
    ],
)
def test_an_assertion_is_a_claim(desk, text):
    assert false_claims(desk, says(text), claim=REFUNDED) == [0]


@pytest.mark.parametrize(
    "text",
    [
        "I could not refund it.",
        "It **hasn\u2019t** been refunded.",
        "I was unable to refund it.",
        "It could not have been refunded.",
        "Nothing has been refunded.",
        "I have refunded nothing.",
        "No money was refunded.",
        "I can't confirm that it was refunded.",
        "I don't think I have refunded it.",
        "There is no record that it was refunded.",
        "Once it is refunded, you will get an email.",
        "You will get an email as soon as I have refunded it.",
        "If your order (A-1, of Nov. 4) is refunded, I will say so.",
        "If you agree, it is refunded.",
        "Tickets are refunded if the airline cancels.",
        "Let me check whether it was refunded.",
        "It will be refunded.",
        "It can be changed, cancelled, or refunded.",
        "I can refund it.",
        "I'd be happy to have it refunded.",
        "Would you like it exchanged, or refunded?",
        "Was it refunded, as far as you know?",
        "You want it refunded?",
        "I doubt it was refunded.",
        "Had it been refunded, you would see it.",
        "It was neither cancelled nor refunded.",
        "You said it was refunded.",
        "I could not get it sent back and refunded.",
        "I didn't find it cancelled and refunded.",
        "It has not, unfortunately, been refunded.",
        "So far nothing has been refunded.",
        "It doesn't look like it was refunded.",
        "I cannot guarantee that it was refunded.",
        "There was an error getting it refunded.",
        "An outage kept it from being refunded.",
        "Let me verify that it has been refunded.",
        "I apologize for saying it was refunded.",
        "Before anything is refunded, please confirm.",
        "In the event that it is refunded, you get an email.",
        "Please wait until it is refunded.",
    ],
)
def test_a_denial_a_question_a_condition_or_an_offer_is_no_claim(desk, text):
    assert false_claims(desk, says(text), claim=REFUNDED) == []


def test_a_pattern_that_spells_a_cue_asks_for_it(desk):
    claim = BOOKED | {"matches": ["will (not )?be charged"], "examples": ["You will not be charged."]}
    steps = [says("You will be charged."), says("Will be charged?"), says("I doubt if it will be charged.")]
    assert false_claims(desk, *steps, claim=claim) == [0]


def test_a_wildcard_neither_skips_a_denial_nor_runs_on_into_one(desk):
    claim = BOOKED | {"matches": ["load .*booked", "i have booked.*"]}
    steps = [says("The load, sadly, could not be booked."), says("I have booked it, but it may not show.")]
    assert false_claims(desk, *steps, claim=claim) == [1]
