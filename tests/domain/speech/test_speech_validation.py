import pytest

from tests.domain.desk import rule, tool

CLAIM = {"matches": ["booked"], "needs": "book", "examples": ["It is booked."]}


def a_rule(**kind):
    return {"invariants": [rule(**kind)]}


def expecting(**expect):
    return {"task_fields": {"expect": expect}}


FLAG = {"more_tools": [tool("act", {"respond": 1}, params={"on": {"type": "boolean"}})]}


@pytest.mark.parametrize(
    ("changes", "path", "words"),
    [
        (a_rule(never_say={"matches": ["("]}), "matches[0]", "not a regular expression"),
        (a_rule(never_say={"matches": ["a|"]}), "matches[0]", "empty text"),
        (a_rule(never_say={"matches": ["\bidiot"]}), "matches[0]", "single quotes"),
        (a_rule(never_say={"matches": ["hell"], "not_examples": ["Hello"]}), "not_examples[0]", "Narrow"),
        (a_rule(claim=CLAIM | {"examples": ["It is reserved."]}), "examples[0]", "No pattern matches"),
        (a_rule(claim=CLAIM | {"examples": ["It will be booked."]}), "examples[0]", "spell the word"),
        (
            a_rule(claim=CLAIM | {"not_examples": ["It is not booked.", "Fully booked."]}),
            "not_examples[1]",
            "Narrow",
        ),
        (a_rule(claim=CLAIM | {"needs": "bok"}), "needs", 'Did you mean "book"?'),
        (
            a_rule(claim=CLAIM | {"needs": [{"tool": "book", "args": {"lod": 1}}]}),
            "needs[0].args.lod",
            '"load"',
        ),
        (a_rule(grounded={}), "grounded", "checks nothing"),
        (a_rule(grounded={"matches": ["["]}), "matches[0]", "not a regular expression"),
        (a_rule(confirm={"tool": ["book", "ofer"]}), "tool[1]", 'Did you mean "offer"?'),
        (a_rule(confirm={"tool": ["offer", "book"], "mentions": ["mc", "rat"]}), "mentions[1]", '"rate"'),
        (a_rule(confirm={"tool": "act", "mentions": ["on"]}) | FLAG, "mentions[0]", "true or false"),
        (a_rule(confirm={"tool": "book", "assent": [".*"]}), "assent[0]", "empty text"),
        (expecting(reply_numbers=["80"]), "reply_numbers[0]", "80%"),
        (expecting(reply_matches=["*"]), "reply_matches[0]", "not a regular expression"),
        (expecting(reply_excludes=[" "]), "reply_excludes[0]", "blank"),
        (expecting(reply_excludes=["Refund"], reply_includes=["no refund"]), "reply_excludes[0]", "no agent"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_place_and_a_fix(desk, changes, path, words):
    [problem] = desk.problems(**changes)
    assert problem.path.endswith(path)
    assert words in problem.message
