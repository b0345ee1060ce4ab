"""No pattern or schema holds a run up, and one that gives no answer passes nothing."""

import re
from functools import reduce

import pytest

from evalctl.files import limits, regexes
from evalctl.files.schema_validator import SchemaValidator
from tests.support import workspace
from tests.support.cli import tree
from tests.support.shop import SHOP, set_up_shop

# Each letter multiplies the time.
SLOW, TEXT = "^(a|aa)+$", "a" * 60 + "!"
AGENT = f"""\
class Agent:
    def __init__(self, session):
        self.session = session

    def reply(self, message):
        self.session.call("cancel_order", {{"id": "{TEXT}"}})
        return "Done."
"""
NEVER = (
    f"  - {{id: slow, description: x, never: {{tool: cancel_order, when: {{id: {{$regex: '{SLOW}'}}}}}}}}\n"
)
LOOSE = re.sub(r"  - id: only-open\n.*\n.*\n", "", SHOP)
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)} | {"d60": {}}


@pytest.fixture(autouse=True)
def short_limit(monkeypatch):
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.05)


def closed(schema, _):
    return {"allOf": [schema], "unevaluatedProperties": False}


def first_trial(cli, id="r"):
    return cli.read_json(f"evals/runs/{id}/results.json")["cases"][0]["trials"][0]


@pytest.mark.parametrize(
    ("domain", "old", "new", "outcome", "code"),
    [
        (LOOSE, "invariants:\n", f"invariants:\n{NEVER}", "skipped", "E_TOOL_FAILED"),
        (SHOP, "invariants:\n", f"invariants:\n{NEVER}", "failed", "E_TOOL_FAILED"),
        (
            LOOSE,
            "shipped}}]}",
            f"shipped}}}}], not_called: [{{tool: cancel_order, args: {{id: {{$regex: '{SLOW}'}}}}}}]}}",
            "skipped",
            "E_CASE_INVALID",
        ),
        (
            LOOSE,
            "order.\n    params: {id: {type: string}}",
            f"order.\n    input_schema: {{type: object, properties: {{id: {{pattern: '{SLOW}'}}}}}}",
            "skipped",
            "E_TOOL_FAILED",
        ),
    ],
    ids=["invariant", "before a broken rule", "expect", "input_schema"],
)
def test_in_a_domain_the_trial_is_skipped_unless_it_broke_a_rule(cli, domain, old, new, outcome, code):
    reply = cli(*set_up_shop(cli, AGENT, domain.replace(old, new)), "-t", "shipped", "--run-id", "r")
    trial = first_trial(cli)
    assert (trial["outcome"], trial["error"]["code"]) == (outcome, code)
    assert "limit of CPU time" in trial["error"]["message"]
    assert reply.data["outcome"] == ("incomplete" if outcome == "skipped" else "complete")


@pytest.mark.parametrize(
    ("expect", "scorer"),
    [
        ({"text_regex": [SLOW]}, {"name": "regex"}),
        ({"json_schema": {"not": {"patternProperties": {SLOW: False}}}}, {"name": "json-schema"}),
        ({"json_schema": {"$ref": "#/$defs/d0", "$defs": DOUBLING}}, {"name": "json-schema"}),
        ({}, {"name": "tests", "argv": ["echo", TEXT], "output_regex": SLOW}),
    ],
    ids=["text_regex", "pattern", "$ref", "output_regex"],
)
def test_a_scorer_gives_no_verdict(cli, expect, scorer):
    output = f'{{"{TEXT}": 1}}' if "json_schema" in expect else TEXT
    workspace.play(cli, workspace.case(f"echo '{output}'", **expect), scorers=[scorer])
    trial = first_trial(cli)
    assert (trial["outcome"], trial["error"]["code"]) == ("skipped", "E_SCORER_CASE_FAILED")
    assert "limit of CPU time" in trial["error"]["message"]


@pytest.mark.slow
def test_text_that_cannot_be_redacted_is_not_stored_and_costs_only_the_verdicts_that_need_it(cli):
    say = f"printf %s%s {TEXT[:-1]} !"
    reply = workspace.play(
        cli,
        workspace.case(f"{say} | tee new", "unread", exit_code=0, files_changed=["new"]),
        workspace.case(say, "read", exact="[REDACTED]"),
        runner={"redact_patterns": [SLOW]},
    )
    assert workspace.statuses(cli) == {"unread": "pass", "read": "error"}
    assert (first_trial(cli)["outcome"], "W_OUTPUT_TRUNCATED" in reply.warnings) == ("skipped", True)
    assert workspace.stored(cli, "workspace.patch", "unread") == "# Could not be redacted: new\n"
    holders = [name for name, content in tree(cli.cwd).items() if content and TEXT.encode() in content]
    assert holders == ["evals/runs/r/cases/unread/workspace/new"]


@pytest.mark.slow
@pytest.mark.parametrize(("wanted", "outcome"), [("", "passed"), ("RED", "skipped")])
def test_a_test_commands_output_that_cannot_be_redacted_matches_nothing(cli, wanted, outcome):
    scorer = {"name": "tests", "argv": ["echo", TEXT], "output_regex": wanted}
    workspace.play(cli, workspace.case(), scorers=[scorer], runner={"redact_patterns": [SLOW]})
    assert first_trial(cli)["outcome"] == outcome


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keyword", "schema", "value"),
    [
        ("uniqueItems", {"uniqueItems": True}, [{"id": n} for n in range(5000)]),
        ("unevaluatedProperties", reduce(closed, range(30), {}), {}),
    ],
    ids=["uniqueItems", "unevaluatedProperties"],
)
def test_a_schema_can_be_slow_with_no_pattern_and_no_reference(keyword, schema, value):
    with pytest.raises(regexes.TooSlow, match=f"The schema's {keyword} went past"):
        SchemaValidator(schema).violations(value, 1)


@pytest.mark.parametrize(
    "schema",
    [
        {"additionalProperties": False, "patternProperties": {SLOW: True}},
        {"unevaluatedProperties": False, "patternProperties": {SLOW: True}},
        {"$schema": DRAFT_2019, "unevaluatedProperties": False, "patternProperties": {SLOW: True}},
        {"propertyNames": {"$schema": DRAFT_2019, "pattern": SLOW}},
    ],
)
def test_every_keyword_that_applies_a_pattern_is_limited(schema):
    with pytest.raises(regexes.TooSlow, match="limit of CPU time"):
        SchemaValidator(schema).violations({TEXT: 1}, 1)


@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize("flags", [0, re.ASCII, re.IGNORECASE | re.MULTILINE])
@pytest.mark.parametrize(
    "written",
    [
        *(r"\bDone\b", r"\B.", r"\w+", r"\W", r"[\W_]+", r"[^\W\d]+", r"[\w-]+", r"[\b]", r"\\w"),
        *("/users/{id}", "a{1, 2}", "a{,2}b", "x{}", "[[:alpha:]]", "[]{]", r"\N{DIGIT TWO}", "^strasse$"),
        "(?x) \\w # [ or (\n [b]",
    ],
)
def test_a_pattern_matches_what_it_does_in_re(written, flags):
    text = "\u2714\ufe0fDone: 2 m², हिन्दी a_b-c\b /users/{id} /users/7 aab a{1, 2} x{} :] \\w\nStraße"
    pattern = re.compile(written, flags)
    assert regexes.spans(pattern, text) == [match.span() for match in pattern.finditer(text)]


@pytest.mark.parametrize("huge", ["a{2000000}", "(a{2000}|b){2000}", "(" * 21 + "a" + ")+" * 21])
def test_a_pattern_that_would_fill_the_memory_gives_no_answer(huge):
    with pytest.raises(regexes.TooSlow, match="limit of size"):
        regexes.is_found(re.compile(huge), "a")


@pytest.mark.parametrize("slow", [SLOW, "(?x:^(a|aa) +$)"])
def test_a_match_is_right_after_one_that_was_given_up(slow):
    with pytest.raises(regexes.TooSlow):
        regexes.is_found(re.compile(f"{slow}(?<!!)"), TEXT)
    pairs = re.compile("(?:é.)+", re.DOTALL)
    assert regexes.spans(pairs, "xé\né\ud83d é") == [(1, 5)]
    assert regexes.replaced(pairs, "xéaéb é", "#") == "x# é"
