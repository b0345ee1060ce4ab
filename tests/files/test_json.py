import sys

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.files.formats.json_reader import loads, parse_json, parse_json_lines


@pytest.mark.parametrize(
    ("text", "words"),
    [
        # From 3.13, Python points at the comma rather than at what follows it.
        ('{\n"a": 1,\n}', f"f:{2 if sys.version_info >= (3, 13) else 3}: This is not JSON"),
        ('{"a": 1, "a": 2}', "appears twice"),
        ("[1,]", "Remove the comma"),
        ("// rows\n[]", "no comments"),
        ("```json\n[]\n```", "Markdown fence"),
        (" ", "It is empty"),
        ("[NaN]", "not a finite number"),
        ("1e999", "not a finite number"),
        ("[" * 101 + "]" * 101, "100 levels"),
        ('["NaN",\n1,\nNaN]', "f:3: "),
        ("[", "whole on one line"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_cannot_be_used_names_the_cause(text, words):
    with pytest.raises(EvalctlError, match=words):
        parse_json(text, "f")


def test_json_may_nest_to_the_limit():
    assert str(loads("[" * 100 + "]" * 100)).count("[") == 100


def test_json_lines_keep_their_numbers_and_all_bad_ones_are_listed():
    assert list(parse_json_lines('1\n\n"a\u2028b"\n', "f")) == [(1, 1), (3, "a\u2028b")]
    with pytest.raises(EvalctlError) as raised:
        list(parse_json_lines("{\n1\nNaN\n", "f"))
    assert [problem.line for problem in raised.value.problems] == [1, 3]
