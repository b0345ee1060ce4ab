import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalctl.contract.errors import EvalctlError
from evalctl.files.formats.yaml_reader import parse_yaml
from tests.support.seeded import seeded

steady = seeded(200)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (
            "[2022-01-16, 2026-11-02T09:00, 09:00, NO, on, 1_000]",
            ["2022-01-16", "2026-11-02T09:00", "09:00", "NO", "on", "1_000"],
        ),
        ("[true, ~, 1e3, -7, 0x1F, '7', !!str 7]", [True, None, 1000.0, -7, 31, "7", "7"]),
        ("200: a\ntrue: b", {"200": "a", "true": "b"}),
        ("[http://x/y]", ["http://x/y"]),
        ("a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}", {"a": {"x": 1, "y": 1}, "b": {"y": 2, "x": 1}}),
        ('"\\ud83d\\ude00"', "😀"),
        ('[e\u0301, "e\\u0301"]', ["\u00e9", "e\u0301"]),
        ("# nothing", None),
    ],
)
def test_yaml_is_read_as_plain_data(text, value):
    assert repr(parse_yaml(text, "f").value) == repr(value)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a: 1\na: 2", 2, "already set on line 1"),
        ("a:\n\t- b", 2, "Indent with spaces"),
        ("a: [1\nb: 2", 2, "starts on line 1"),
        ("a: 1\n---\nb: 2", 2, "second YAML document"),
        ("```yaml\na: 1\n```", 1, "Markdown fence"),
        ("a:\u00a01\nb: 2", 2, "no-break space"),
        ("a: .inf", 1, "not a finite number"),
        ("a: !!python/name:x y", 1, "not supported"),
        ("a: &a [*a]", 1, "contains it"),
        ("a: {{b}}", 1, "A key must be text"),
        ('a: 1\nb: "\\ud83d"', 2, "half of a character"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_yaml_that_cannot_be_used_names_the_line_and_the_cause(text, line, words):
    with pytest.raises(EvalctlError, match=words) as raised:
        parse_yaml(text, "f")
    assert raised.value.problems[0].line == line


def test_a_value_keeps_its_line_and_the_digits_it_lost():
    document = parse_yaml("base: &b\n  zip: 0123\nrows:\n  - a\n  - <<: *b\n    n: 5\n", "f")
    assert str(document.problem(("rows", 1, "n"), "Odd.", under=("a b",))) == 'f:6: ["a b"].rows[1].n: Odd.'
    assert (document.line(("rows", 1, "zip")), document.line(("rows", 0, "gone"))) == (2, 4)
    assert (document.spelling(("rows", 1, "zip")), document.spelling(("rows", 1, "n"))) == ("0123", None)


leaves = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)


@pytest.mark.slow
@steady
@given(st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8))
def test_json_is_read_as_itself(value):
    assert parse_yaml(json.dumps(value), "f").value == value


@steady
@given(
    st.lists(st.sampled_from([*"[]{}:,-?&*!|>'\"%#\n\t\\ a1\x07", "<<", "---", ": ", "!!int ", "%YAML 1."]))
)
def test_any_text_is_plain_data_or_a_named_error(pieces):
    with suppress(EvalctlError):
        value = parse_yaml("".join(pieces), "f").value
        assert json.loads(json.dumps(value, allow_nan=False)) == value
