"""The sentence that a finding quotes is found in the message as it was written."""

import pytest

from evalctl.reports.wording.marked_text import marked_parts
from evalctl.suites.results.trial_view import Finding


@pytest.mark.parametrize(
    ("text", "quotes", "marked"),
    [
        ("Hello. I paid $5. Bye.", ["I paid $5."], ["I paid $5."]),
        (
            "- I **paid**\n  [you](http://x.test/a) back.",
            ["I paid you back."],
            ["I **paid**\n  [you](http://x.test/a) back."],
        ),
        ("One. Two. Three.", ["Three.", "One.", "One."], ["One.", "Three."]),
        ("One. Two.", ["Four.", "**", None], []),
        ("", ["One."], []),
    ],
)
def test_the_quotes_are_marked_and_no_character_is_lost(text, quotes, marked):
    findings = [Finding(check="c", scorer="invariant", required=True, why="", quote=each) for each in quotes]
    parts = marked_parts(text, findings)
    assert [part for part, is_marked in parts if is_marked] == marked
    assert "".join(part for part, _ in parts) == text
