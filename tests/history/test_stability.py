import pytest

from evalctl.reports.wording import history_words
from evalctl.scores.comparison import PassCount
from evalctl.scores.stability import Sighting, unsteadiness


def story(text, *, is_certain=True):
    """`a1/2` is a run of agent a that passed 1 of 2 trials. A capital says that the case is edited."""
    sightings = [
        Sighting(
            str(number),
            PassCount(int(word[1]), int(word[3])),
            frozenset({("agent", word[0].lower()), ("case", word[0].isupper())}),
            is_certain,
        )
        for number, word in enumerate(text.split())
    ]
    found = unsteadiness("c", sightings)
    return found and (found.status, found.run_id, *found.changed)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ("a1/1 b2/2 B1/1", None),
        ("a0/1 b0/2", None),
        ("a1/2", ("flaky", "0")),
        ("a1/1 a0/1", ("flaky", "1")),
        ("a1/1 b1/1 a0/1", ("flaky", "2")),
        ("a2/2 b1/2", ("flaky", "1")),
        ("a1/1 b0/1 b0/1", ("broke", "1", "agent")),
        ("a0/1 A1/1", ("fixed", "1", "case")),
        ("a0/1 B1/1 C1/1", ("fixed", "1", "agent", "case")),
        ("a1/1 b0/1 a1/1", ("fixed", "2", "agent")),
        # One trial of a flaky case shows no fix, and no breakage.
        ("a1/1 a0/1 b1/1", ("was_flaky", "1")),
        ("a0/1 a1/1 b0/1", ("was_flaky", "1")),
        # A fall that chance does not explain is no flakiness, even if some trials go the other way.
        ("a8/9 b0/9", ("broke", "1", "agent")),
        ("a9/9 b1/9 b1/9", ("broke", "1", "agent")),
        ("a4/4 b3/4", ("flaky", "1")),
        ("a4/4 a4/4 a0/4 a0/4", ("broke", "2")),
        ("a4/4 a0/4 a4/4", ("flaky", "2")),
        ("a1/1 a1/1 a0/1 a0/1", ("flaky", "3")),
        ("a9/9 b0/9 c8/9", ("flaky", "2")),
        ("a9/9 b1/9 c9/9", ("was_flaky", "1")),
        ("a5/5 a0/5 b5/5", ("was_flaky", "1")),
    ],
)
def test_a_flaky_case_is_told_from_one_that_a_change_fixed_or_broke(runs, expected):
    assert story(runs) == expected


def test_an_agent_that_can_change_unseen_is_flaky_only_within_one_run():
    assert story("a1/1 a0/1", is_certain=False) == ("unexplained", "1")
    assert story("a1/1 a1/2", is_certain=False) == ("flaky", "1")


def test_a_fall_with_no_recorded_change_says_so():
    runs = [Sighting(id, PassCount(passes, 5), frozenset(), True) for id, passes in (("mon", 5), ("tue", 0))]
    assert history_words.story(unsteadiness("c", runs)) == (
        "Passed 5 of 5, then 0 of 5 since tue, although nothing records a change."
    )
