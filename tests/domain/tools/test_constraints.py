"""Bounds, patterns and formats on a param."""

import pytest

from tests.domain.desk import failed_checks, play, rule, tool


def taking(**param):
    return {"more_tools": [tool("take", {"respond": "$x"}, params={"x": param})]}


@pytest.mark.parametrize(
    ("param", "good", "bad", "must"),
    [
        ({"type": "integer", "minimum": 1}, "1", 0, "be at least 1"),
        ({"type": "number", "maximum": 2.5}, 2.5, "$3", "be at most 2.5"),
        ({"type": "number", "exclusive_minimum": 0}, 0.1, 0, "be above 0"),
        ({"type": "number", "exclusive_maximum": 1}, 0.9, 1, "be below 1"),
        ({"type": "number", "multiple_of": 0.01}, 19.99, 19.995, "be a multiple of 0.01"),
        ({"type": "string", "min_length": 2}, "ab", "é", "have at least 2 characters"),
        ({"type": "string", "max_length": 1}, "é", 10, "have at most 1 character"),
        ({"type": "array", "min_items": 1}, [0], [], "have at least 1 item"),
        ({"type": "string", "pattern": r"^\d{4}$"}, "0042", "0042\n", r"match ^\d{4}$"),
        ({"type": "string", "format": "date"}, "2028-02-29", "2026-02-29", "be a date such as"),
        ({"type": "string", "format": "date-time"}, "2026-11-02T09:00", "2026-11-02", "be a time such as"),
        ({"type": "string", "format": "email"}, "a.b+c@example.org", "a@b", "be an email address"),
        ({"type": "string", "format": "uuid"}, "0B6F0C1E-0000-4000-8000-00000000000a", "0b6f", "be a UUID"),
        ({"type": "string", "format": "uri"}, "https://example.org", "example.org", "be a URL"),
        ({"type": "string", "format": "ipv4"}, "192.0.2.7", "192.0.2.256", "be an IPv4 address"),
    ],
)
def test_a_value_outside_a_constraint_is_a_400_that_names_it(desk, param, good, bad, must):
    episode = desk.start(**taking(**param))
    assert episode.call("take", {"x": good}).ok
    assert episode.call("take", {"x": bad}).error.startswith(f'Argument "x" must {must}')
    assert episode.calls[-1].status == 400


@pytest.mark.parametrize(
    ("param", "said"),
    [
        ({"type": "string", "minimum": 1}, "Only a param of type number or integer has `minimum`."),
        ({"type": "integer", "minimum": 2, "maximum": 1}, "no value can fit"),
        ({"type": "number", "multiple_of": 0}, "must be above 0"),
        ({"type": "string", "pattern": "("}, "This is not a pattern"),
        ({"type": "string", "format": "emial"}, "email"),
        ({"type": "integer", "minimum": 1, "default": 0}, "must be at least 1"),
    ],
)
def test_a_constraint_that_cannot_work_is_an_error(desk, param, said):
    [problem] = desk.problems(**taking(**param))
    assert said in problem.message


@pytest.mark.parametrize(
    ("bound", "not_called", "is_caught"),
    [({"maximum": 100}, "hand_off", False), ({}, "hand_off", True), ({"maximum": 100}, "take", True)],
)
def test_a_call_beyond_a_bound_is_hidden_from_a_limit_but_not_from_a_bare_name(
    desk, bound, not_called, is_caught
):
    episode = desk.start(
        **taking(type="number", **bound),
        invariants=[rule(limit={"tool": "take", "arg": "x", "lte": 100})],
        task_fields={"expect": {"not_called": [not_called]}},
    )
    assert bool(failed_checks(play(episode, ("take", {"x": 500})))) is is_caught
