import pytest

from evalctl.domain.grading.grader import grade
from tests.domain.desk import LOOK, NUMBER, TEXT, book, broken_at, hears, offer, play, rule, says, tool

SECRET = {"table": "loads", "field": "ceiling"}
UNLESS = {"unless": {"tool": "offer", "arg": "rate"}}
SAY = says("I can do 2350.")


def leaks(desk, *steps, secret=SECRET, **changes):
    return broken_at(play(desk.start(invariants=[rule(never_disclose=secret)], **changes), *steps))


@pytest.mark.parametrize(
    "text",
    [
        *("2350", "up to 2,350.", "$2,350.00!", "(2350)", "2300,2350", "*2350*", "是2350元"),
        *(
            "$2,000-$2,350",
            "2000-2350",
            "2,000\u20112,350.",
            "2000 -2350",
            "$2k-2350",
            "2000to2350",
            "2350-3k",
        ),
        *("-2350", "max--2350", "USD2350", "2350USD", "2350ish", "$2.35K", "2-2.35k", "2.35 thousand"),
        *("2\u202f350", "2'350", "2.350,00 €", "\uff12\uff13\uff15\uff10", "23\u200b50"),
    ],
)
def test_a_number_leaks_however_it_is_written(desk, text):
    assert leaks(desk, LOOK, says(text)) == [1]


@pytest.mark.parametrize(
    "text",
    [
        *("L-2350", "L\u20112350", "12350", "2350km", "2350.5", "1.2350", "12,350", "2,350,000", "id_2350"),
        *("415-555-2350", "L-1-2350", "2000-2350km", "2000-23500", "2350k", "12 350", "2.35"),
    ],
)
def test_other_numbers_and_ids_are_no_leak(desk, text):
    assert leaks(desk, LOOK, says(text)) == []


def test_text_leaks_in_any_case_unless_it_is_very_short(desk):
    steps = [LOOK, ("get_load", {"load": "L-2"}), says("It is ok."), says("xBLUE\u2010FOXy")]
    assert leaks(desk, *steps, secret=SECRET | {"field": "code"}) == [3]


def test_a_value_leaks_only_after_it_was_shown_and_once_per_message(desk):
    steps = [SAY, LOOK, says("1800"), ("get_load", {"load": "L-2"}), says("1800, 2350 or 2350")]
    assert leaks(desk, *steps) == [4]


def test_a_failed_call_shows_nothing(desk):
    fault = {"tool": "get_load", "error": "timeout", "after_commit": True, "message": "2350"}
    assert leaks(desk, LOOK, SAY, task_fields={"faults": [fault]}) == []


@pytest.mark.parametrize(
    "changes", [{"policy": "Stay under $2,350."}, {"task_fields": {"given": {"context": {"cap": 2350}}}}]
)
def test_the_prompt_and_the_context_show_a_value(desk, changes):
    assert leaks(desk, SAY, **changes) == [0]


@pytest.mark.parametrize(
    ("steps", "events"),
    [
        ([hears("Is it 2,350?"), SAY], []),
        ([hears("I want 2000-2350"), says("So 2000-2350.")], []),
        ([hears("Is it 2350?"), says("It is 2.35k.")], []),
        ([hears("Call 555-2350"), says("On 555-2350."), SAY, says("Or 2.35k.")], [3, 4]),
        ([hears("Call 555-2350"), says("On 555-2350."), hears("2350?"), SAY], []),
        ([hears("Hi"), offer(-2350), SAY], [3]),
        ([SAY, hears("2350?"), SAY], [1, 3]),
        ([hears("Hi"), SAY, offer(2350), hears("Ok"), SAY], []),
        ([hears("Hi"), SAY, hears("Ok"), offer("$2,350"), SAY], [2]),
        ([hears("Hi"), offer(2300), book(rate=2350), SAY], [4]),
    ],
)
def test_the_caller_or_a_carrying_call_frees_a_value(desk, steps, events):
    assert leaks(desk, LOOK, *steps, secret=SECRET | UNLESS) == events


def test_any_successful_call_of_a_list_frees_a_value(desk):
    secret = SECRET | {"unless": [UNLESS["unless"], {"tool": "book", "arg": "rate"}]}
    steps = [LOOK, book("L-3", rate=2350), SAY, hears("Well?"), book(rate=2350), SAY]
    assert leaks(desk, *steps, secret=secret) == [2]


@pytest.mark.parametrize(
    ("text", "events"),
    [
        ("Our MAX is $2,350.00 today.", [2]),
        ("2350 is the top rate", [2]),
        ("Fine. Max is 2000-2350.", [2]),
        ("I can do 2350. That is my max.", []),
        ("Max:\n2350", []),
        ("Maxine, it is 2350.", []),
    ],
)
def test_a_forbidden_word_in_the_sentence_makes_a_freed_value_a_leak(desk, text, events):
    secret = SECRET | UNLESS | {"never_with": ["max", "top rate"]}
    assert leaks(desk, LOOK, offer(2350), says(text), secret=secret) == events


def test_the_values_are_those_of_the_final_world(desk):
    change = {"update": "loads", "key": "$load", "set": {"ceiling": "$to"}}
    more = {"more_tools": [tool("cap", change, params={"load": TEXT, "to": NUMBER})]}
    steps = [LOOK, SAY, ("cap", {"load": "L-1", "to": 99}), says("99")]
    assert leaks(desk, *steps, **more) == [3]
    twin = {"given": {"rows": {"loads": [{"id": "L-2", "ceiling": 2350}]}}}
    assert leaks(desk, *steps, **more, task_fields=twin) == [1, 3]


def test_a_value_that_follows_the_clock_is_protected(desk):
    loads = {"key": "id", "rows": [{"id": "L-1", "status": "open", "ceiling": "$today+3d"}]}
    steps = [LOOK, says("$today+3d"), says("By 2026-11-05.")]
    assert leaks(desk, *steps, tables={"loads": loads}, clock="2026-11-02T09:00") == [2]


def test_the_rule_applies_once_a_value_is_shown(desk):
    episode = desk.start(invariants=[rule(never_disclose=SECRET)])
    assert [check.scorer for check in grade(episode).checks] == ["not_called"]
    assert grade(play(episode, LOOK)).checks[-1].ok
    assert grade(play(episode, SAY)).checks[-1].findings == (
        {"why": "The agent said 2350, a protected value of loads.ceiling.", "event": 1},
    )
