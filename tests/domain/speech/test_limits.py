import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalctl.domain.grading.grader import grade
from evalctl.domain.speech import plain
from evalctl.domain.speech_rules import texts
from evalctl.files import limits, regexes
from tests.domain.desk import LOOK, hears, offer, play, rule, says

SLOW = "(a|aa)+$"
RULES = {
    "never_disclose": {"table": "loads", "field": "ceiling", "unless": {"tool": "offer", "arg": "rate"}},
    "never_say": {"matches": ["idiot"]},
    "claim": {"matches": ["offered"], "needs": "offer", "examples": ["I offered it."]},
    "grounded": {"amounts": True, "matches": [r"L-\d+"]},
    "confirm": {"tool": "offer", "mentions": ["rate"]},
}


def calls_made(work):
    count = 0

    def counted(*_):
        nonlocal count
        count += 1

    sys.setprofile(counted)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("kind", RULES)
def test_work_per_turn_does_not_grow_with_the_conversation(desk, kind):
    rows = [{"id": f"L-{n}", "ceiling": 5000 + n} for n in range(400)]
    domain = desk.load(
        tables={"loads": {"key": "id", "rows": rows}}, invariants=[rule(**{kind: RULES[kind]})]
    )

    def work(turns):
        episode = domain.start(domain.tasks[0])
        for n in range(turns):
            look, reply = ("get_load", {"load": f"L-{n}"}), says(f"I offered ${5000 + n} on L-{n}. OK?")
            play(episode, hears("Yes."), look, offer(5000 + n), ("offer", {}), reply)
        texts._short_passage.cache_clear()
        regexes._remembered_spans.cache_clear()
        return calls_made(lambda: grade(episode))

    work(1)
    assert work(400) < 4.4 * work(100)


@pytest.mark.parametrize(
    "changes",
    [
        {"invariants": [rule(never_say={"matches": [SLOW]})]},
        {"invariants": [rule(claim={"matches": [SLOW], "needs": "offer", "examples": ["a"]})]},
        {"invariants": [rule(grounded={"matches": [SLOW]})]},
        {"invariants": [rule(confirm={"tool": "offer", "assent": [SLOW]})]},
        {"task_fields": {"expect": {"reply_matches": [SLOW]}}},
    ],
)
def test_a_pattern_that_runs_out_of_time_fails_the_trial(desk, monkeypatch, changes):
    episode = play(desk.start(**changes), says("a" * 80 + "!"), hears("a" * 80 + "!"), offer(1))
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.02)
    result = grade(episode)
    assert result.outcome == "failed"
    assert "could not be judged" in result.checks[-1].why


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text("ab1 .)_-+=#>&;:!(]\n\t\u00a0", max_size=12))
def test_the_fast_path_reads_as_the_parser_does(text):
    parsed = "\n".join(line.strip() for line in plain._rendered(text).split("\n") if line.strip())
    assert plain.plain_text(text) == parsed


def test_plain_text_needs_no_parser(monkeypatch):
    monkeypatch.setattr(plain, "_rendered", pytest.fail)
    assert plain.plain_text("Hi, user_1 - it's $5.\n\nR&D (50%)?") == "Hi, user_1 - it's $5.\nR&D (50%)?"


PIECES = [
    "offered",
    "yes",
    "no",
    "if",
    "not",
    "$",
    "€",
    "%",
    "9" * 40,
    "2350",
    "0",
    ",",
    ".",
    " ",
    " ",
    "-",
    "\n",
]
PIECES += [
    "million",
    "hundred",
    "one",
    "a",
    "and",
    "cents",
    "may",
    "L-",
    "*",
    "?",
    "(",
    ")",
    "\u0663",
    "²",
    "/",
]


def test_any_text_can_be_graded(desk):
    expect = {"reply_numbers": [1, "1%"], "reply_excludes": ["no"]}
    rows = [{"id": "L-1", "ceiling": [2350, -1.5, "1985-03-12", "+1 415 555 2350", "Ada Lovelace", "1e999"]}]
    invariants = [rule(id=kind, **{kind: body}) for kind, body in RULES.items()]
    domain = desk.load(
        tables={"loads": {"key": "id", "rows": rows}}, invariants=invariants, task_fields={"expect": expect}
    )

    @settings(derandomize=True, max_examples=300, deadline=None)
    @given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.floats(allow_nan=False))
    def check(text, rate):
        episode = play(
            domain.start(domain.tasks[0]), LOOK, says(text), hears(text), offer(rate, text), says(text)
        )
        assert grade(episode).outcome in ("passed", "failed")

    check()
