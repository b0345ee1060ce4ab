"""A mistyped name is never answered with one that says the opposite."""

import pytest

from evalctl.contract.suggest import nearest


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("reply_excludes", "reply_includes"),
        ("reply_not_includes", "reply_includes"),
        ("text_not_contains", "text_contains"),
        ("not_called", "called"),
        ("never_called", "called"),
        ("uncalled", "called"),
        ("min_count", "max_count"),
        ("minRate", "maxRate"),
        ("minimum", "maximum"),
        ("$gt", "$lt"),
        ("gte", "lte"),
        ("$nin", "$in"),
        ("$neq", "$eq"),
        ("before_commit", "after_commit"),
        ("first_tool", "then_tool"),
        ("not_examples", "examples"),
        ("files_allowed", "files_disallowed"),
        ("--no-color", "--color"),
        ("--fail-over", "--fail-under"),
        ("unlock_card", "lock_card"),
    ],
)
def test_neither_of_two_opposites_is_suggested_for_the_other(one, other):
    assert (nearest(one, [other]), nearest(other, [one])) == (None, None)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("reply_exclude", None),
        ("reply_exlcudes", None),
        ("min_cuont", None),
        ("reply_inclueds", "reply_includes"),
        ("nto_called", "not_called"),
        ("notCalled", "not_called"),
        ("never_called", "not_called"),
        ("caled", "called"),
        ("max_cuont", "max_count"),
        ("$ge", "$gte"),
        ("$neq", "$ne"),
        ("user_instructions", "instructions"),
    ],
)
def test_a_slip_is_still_corrected_unless_it_is_a_slip_of_the_opposite(typed, meant):
    valid = [
        "reply_includes",
        "called",
        "not_called",
        "max_count",
        "$gte",
        "$lte",
        "$eq",
        "$ne",
        "instructions",
    ]

    assert nearest(typed, valid) == meant
