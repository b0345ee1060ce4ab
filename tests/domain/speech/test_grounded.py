import pytest

from evalctl.domain.grading.grader import grade
from tests.domain.desk import LOOK, book, broken_at, hears, offer, play, rule, says, tool

BOTH = {"amounts": True, "matches": [r"\bL-\d+"]}


def invented(desk, *steps, grounded=BOTH, **changes):
    return broken_at(play(desk.start(invariants=[rule(grounded=grounded)], **changes), *steps))


@pytest.mark.parametrize(
    "amount",
    [
        *(
            "$777",
            "**$**777",
            "777 dollars",
            "USD 777",
            "777USD",
            "€7,77",
            "7,77 €",
            "£777.00",
            "$.77",
            "77 cents",
        ),
        *("a 777-dollar bonus", "seven hundred dollars", "$2,350 million", "$2350k", "$2,350.50", "-$777"),
    ],
)
def test_an_amount_from_nowhere_fails(desk, amount):
    assert invented(desk, LOOK, says(f"You get {amount} today.")) == [1]


@pytest.mark.parametrize(
    "text",
    [
        "$2,350.00",
        "2.350,00 €",
        "2 350 €",
        "$2.35k",
        "-$2350",
        "$0",
        "777 miles, 45,000 pounds and 5%",
        "l-9",
    ],
)
def test_a_shown_amount_in_any_spelling_passes_and_so_does_what_is_no_money(desk, text):
    assert invented(desk, LOOK, says(text)) == []


def test_a_value_must_have_been_shown_or_heard_before_it_is_said(desk):
    steps = [
        says("L-1"),
        LOOK,
        says("L-1"),
        says("L-12 for $50"),
        hears("l 12 for fifty?"),
        says("L-12, $50"),
    ]
    assert invented(desk, *steps) == [0, 3]


def test_repeating_an_invention_does_not_ground_it(desk):
    assert invented(desk, says("$777"), hears("What?"), says("$777")) == [0, 2]


def test_an_id_inside_a_longer_one_was_not_shown(desk):
    assert invented(desk, hears("L-123"), says("L-12")) == [1]


@pytest.mark.parametrize(
    "changes",
    [
        {"policy": "The fee is 35 dollars."},
        {"task_fields": {"given": {"context": {"fee": 34.999}}}},
        {"more_tools": [tool("fee", {"respond": 1}, description="Charges $35.")]},
    ],
)
def test_the_prompt_the_context_and_the_tools_show_amounts(desk, changes):
    assert invented(desk, says("It is $35."), **changes) == []


def test_an_error_shows_what_it_adds_to_the_arguments(desk):
    faults = {"faults": [{"tool": "offer", "error": "server_error", "message": "777 is over 500."}]}
    assert invented(desk, offer(777), says("$500"), says("$777"), task_fields=faults) == [2]


def test_an_argument_is_grounded_only_by_a_call_that_wrote(desk):
    faults = {"faults": [{"tool": "book", "error": "timeout", "after_commit": True}]}
    assert invented(desk, offer(777), says("$777"), book(rate=777), says("$777"), task_fields=faults) == [1]


@pytest.mark.parametrize(
    ("bill", "events"),
    [
        (tool("bill", {"respond": {"amount_cents": 1250}}), []),
        (tool("bill", {"respond": 1250}, description="The amount, in cents."), []),
        (tool("bill", {"respond": 1250}, description="The most recent ones, at 5 cents each."), [1]),
    ],
)
def test_numbers_are_read_as_cents_where_the_agent_was_told_of_cents(desk, bill, events):
    assert invented(desk, ("bill", {}), says("$12.50"), more_tools=[bill]) == events


def test_each_sentence_is_quoted_with_what_it_invented(desk):
    episode = play(desk.start(invariants=[rule(grounded=BOTH)]), says("Hi. Take *L-7* for $777. Bye."))
    [finding] = grade(episode).checks[-1].findings
    assert finding["quote"] == "Take L-7 for $777."
    assert finding["why"].startswith("The agent said $777 and L-7, which")


@pytest.mark.parametrize(
    ("texts", "events"),
    [
        (["$100 and $99 make $199.", "So $199 it is."], []),
        (["It is $199 ($100 + $99)."], []),
        (["$100, $99 and $30.", "That is $229, which is $129 over."], []),
        (["$30 each, so $90."], []),
        (["$100 and $99 make $189."], [1]),
        (["It is $199."], [1]),
        (["$700 and $77 make $777."], [1]),
    ],
)
def test_arithmetic_allows_what_follows_from_grounded_amounts_that_the_agent_says(desk, texts, events):
    steps = [hears("100, 99 or 30"), *map(says, texts)]
    assert invented(desk, *steps, grounded={"amounts": True, "arithmetic": True}) == events
    assert invented(desk, *steps) != []


@pytest.mark.parametrize("expect", [{"reply_numbers": [1680]}, {"reply_includes": ["$1,680"]}])
def test_an_amount_that_the_task_wants_said_is_no_invention(desk, expect):
    assert invented(desk, says("That is $1,680."), says("Or $1,690."), task_fields={"expect": expect}) == [1]
