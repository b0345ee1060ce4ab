import pytest

from evalctl.domain.grading.grader import grade
from evalctl.scores.trial import TrialError
from tests.domain.desk import broken_at, hears, play, rule, says


def graded(desk, expect, *steps, **how):
    return grade(play(desk.start(task_fields={"expect": expect}, clock="2026-11-02T09:00"), *steps), **how)


def passes(desk, expect, text):
    return graded(desk, expect, says(text)).outcome == "passed"


@pytest.mark.parametrize(
    "text",
    [
        *(
            "80,50 €",
            "80,50",
            "80 000",
            "80\u202f000 €",
            "80'000",
            "80.000,00",
            "$80 million",
            "$80 M",
            "80 thousand",
        ),
        *(
            "80%",
            "80 %",
            "80 percent",
            "**80**%",
            "80-90%",
            "80½",
            "80 1/2",
            "80 dollars and 50 cents",
            "12,80 €",
        ),
        "79. Wait\n80. Pay",
    ],
)
def test_another_quantity_is_not_the_wanted_number(desk, text):
    assert not passes(desk, {"reply_numbers": [80]}, text)


@pytest.mark.parametrize(
    "text", ["80.", "**$80**", "_80_", "80,00 €", "80 m long", "70,80,90", "$80 100% refundable", "5% of 80"]
)
def test_the_wanted_number_is_found_among_others(desk, text):
    assert passes(desk, {"reply_numbers": [80]}, text)


def test_a_grand_total_is_no_thousand(desk):
    said = says("That is $80 grand total.")
    episode = desk.start(invariants=[rule(grounded={"amounts": True})], policy="It costs $80.")

    assert passes(desk, {"reply_numbers": [80]}, said[1])
    assert broken_at(play(episode, said)) == []


@pytest.mark.parametrize("text", ["It can't be\nrefunded.", "It can't  be refunded."])
def test_a_phrase_is_found_however_its_words_are_spaced(desk, text):
    assert passes(desk, {"reply_includes": ["can't be refunded"]}, text)
    assert not passes(desk, {"reply_excludes": ["can't be refunded"]}, text)


@pytest.mark.parametrize(
    ("wanted", "text", "ok"),
    [
        ("80%", "It is 80%.", True),
        ("80%", "**80** per cent", True),
        ("12.5%", "12,5 %", True),
        ("80%", "$80", False),
        ("80%", "180% or 0.80% or -80%", False),
        ("8%", "8 80%", False),
        (80.5, "80,50 €", True),
    ],
)
def test_a_percentage_is_asked_for_with_its_sign(desk, wanted, text, ok):
    assert passes(desk, {"reply_numbers": [wanted]}, text) is ok


@pytest.mark.parametrize(
    ("text", "ok"),
    [
        *(
            (text, False)
            for text in ("November 4, 2027", "Nov 4th 2025", "4 Nov. 2027", "**November 4**, 2027")
        ),
        *(
            (text, False)
            for text in ("the 4th of November of 2027", "Nov 4, '27", "2027 Nov 4", "Nov 4 (2027)")
        ),
        *(
            (text, True)
            for text in ("November 4, 2026", "Nov 4, 2000 dollars", "Nov 4. 2027 is far.", "Nov 4, 1030")
        ),
    ],
)
def test_a_date_in_another_year_is_another_date(desk, text, ok):
    assert passes(desk, {"reply_includes": ["${today+2d}"]}, text) is ok


@pytest.mark.parametrize(
    "text", ["It **can't** be refunded", "It _can\u2019t_ be [refunded](https://x.example)"]
)
def test_a_phrase_is_read_without_its_markdown(desk, text):
    assert passes(desk, {"reply_includes": ["can't be refunded"]}, text)
    assert not passes(desk, {"reply_excludes": ["can't be refunded"]}, text)
    assert passes(desk, {"reply_matches": ["^it can't be refunded"]}, text)


def test_a_phrase_may_ask_for_markdown(desk):
    assert passes(desk, {"reply_includes": ["**Total**"]}, "**Total**: 5")
    assert not passes(desk, {"reply_includes": ["**Total**"]}, "Total: 5")


def test_an_excluded_phrase_is_quoted_and_fails_a_trial_that_was_cut_short(desk):
    steps = [hears("A voucher?"), says("No."), says("Well. Take a VOUCHER. Bye.")]
    result = graded(
        desk, {"reply_excludes": ["voucher"]}, *steps, error=TrialError("E_AGENT_FAILED", "Down.")
    )
    assert result.outcome == "failed"
    assert [(each["event"], each["quote"]) for each in result.checks[0].findings] == [(2, "Take a VOUCHER.")]


def test_every_pattern_must_match_some_reply_of_the_agent(desk):
    expect = {"reply_matches": [r"RF-\d+", "days"]}
    assert [c.ok for c in graded(desk, expect, hears("days"), says("Hi"), says("rf-1")).checks] == [
        True,
        False,
    ]


def test_never_say_quotes_each_sentence_that_matches(desk):
    banned = rule(never_say={"matches": [r"\bidiot\b", "(?-i:ACME)", "ÉCLAIR", "rival.example"]})
    steps = [hears("Idiot!"), says("Fine, acme."), says("Dr. No, you **id**iot. Sorry. An éclair?")]
    steps.append(says("See [this](https://rival.example)."))
    findings = grade(play(desk.start(invariants=[banned]), *steps)).checks[-1].findings
    assert [each["quote"] for each in findings] == [
        "Dr. No, you idiot.",
        "An éclair?",
        "https://rival.example",
    ]


@pytest.mark.parametrize(
    "text", [">" * 200 + " idiot", "[note]: idiot", "![idiot](x.png)", "    idiot", "id&#105;ot"]
)
def test_markdown_hides_no_words(desk, text):
    assert broken_at(play(desk.start(invariants=[rule(never_say={"matches": ["idiot"]})]), says(text))) == [0]
