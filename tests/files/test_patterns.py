"""No pattern or schema holds a run up, and one that gives no answer passes nothing."""

import re

import pytest

from evalctl.files import limits, patterns
from tests.support import workspace
from tests.support.cli import tree
from tests.support.shop import SHOP, set_up_shop

# Each letter doubles the time.
SLOW, TEXT = "^(a+)+$", "a" * 60 + "!"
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
DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)} | {"d60": {}}


@pytest.fixture(autouse=True)
def short_limit(monkeypatch):
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.05)


def only_trial(cli, id="r"):
    (case,) = cli.read_json(f"evals/runs/{id}/results.json")["cases"]
    return case["trials"][0]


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
    trial = only_trial(cli)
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
    trial = only_trial(cli)
    assert (trial["outcome"], trial["error"]["code"]) == ("skipped", "E_SCORER_CASE_FAILED")
    assert "limit of CPU time" in trial["error"]["message"]


def test_text_that_cannot_be_redacted_is_not_stored(cli):
    task = workspace.case(f"printf {TEXT[:-1]}; echo !", exit_code=0)
    reply = workspace.play(cli, task, runner={"redact_patterns": [SLOW]})
    assert (reply.error["code"], SLOW in reply.error["message"]) == ("E_CASE_INVALID", True)
    assert not any(TEXT.encode() in content for content in tree(cli.cwd).values() if content)


@pytest.mark.parametrize("slow", [SLOW, "^(a|aa)*$", "a*" * 30 + "$", "^" + "a?" * 60 + "a" * 60 + "$"])
def test_a_match_is_right_after_one_that_was_given_up(slow):
    with pytest.raises(patterns.TooSlow):
        patterns.is_found(re.compile(f"{slow}(?<!!)"), TEXT)
    pairs = re.compile("(?:é.)+", re.DOTALL)
    assert patterns.spans(pairs, "xé\né\ud83d é") == [(1, 5)]
    assert patterns.replaced(pairs, "xéaéb é", "#") == "x# é"
