"""A run of traces is an ordinary run, in which an undecided conversation is never a pass."""

import pytest

from tests.support.cli import tree
from tests.support.fake_models.server import serving
from tests.support.judged_shop import GATE, POLITE, asked, counts, fair, outcomes
from tests.traces.recording import agent, call, json_lines, trace
from tests.traces.shop import ASKS, IMPORT, OK, ONLY_OPEN, cancels, looks, write_night, write_shop

NAMED = (*IMPORT, "--run-id", "r")
GOOD, BLIND = trace("good", ASKS, looks(status="open"), cancels(), OK), trace("blind", ASKS, cancels(), OK)


@pytest.fixture
def night(cli):
    write_shop(cli, ONLY_OPEN)
    write_night(cli)
    return cli


@pytest.fixture
def fake(monkeypatch):
    with serving(monkeypatch) as server:
        server.judge = fair
        yield server


def tally(data):
    return [
        [rule[name] for name in ("broken", "kept", "untested", "undecided")]
        for rule in data["traces"]["rules"]
    ]


def test_each_rule_and_each_conversation_is_counted_once(night):
    reply = night(*NAMED)
    assert (reply.exit, reply.warnings, reply.data["outcome"]) == (0, ["W_RULES_UNDECIDED"], "complete")
    assert tally(reply.data) == [[1, 1, 1, 1]]
    assert [reply.data["traces"][name] for name in ("passed", "failed", "undecided")] == [2, 1, 1]
    assert reply.data["scores"]["pass_hat"]["1"] == 2 / 3
    assert outcomes(night) == {"good": "passed", "bad": "failed", "blind": "skipped", "idle": "passed"}
    assert [night.paste(command).exit for command in reply.commands] == [0, 0]


@pytest.mark.parametrize(
    ("gate", "exit"), [(["--fail-on-fail"], 6), (["--fail-under", "51"], 6), (["--fail-under", "50"], 0)]
)
def test_to_a_gate_an_undecided_conversation_has_not_passed(night, gate, exit):
    night.write("t.jsonl", json_lines([GOOD, BLIND]))
    assert night(*IMPORT, *gate).exit == exit


def test_an_undecided_soft_rule_is_counted_and_stops_no_pass(night):
    write_shop(night, f"soft: true, {ONLY_OPEN}", "never: {tool: refund}")
    reply = night(*IMPORT, "--fail-on-fail")
    assert (reply.exit, tally(reply.data)) == (0, [[1, 1, 1, 1], [0, 4, 0, 0]])


def test_with_no_rule_to_break_no_conversation_passes(night):
    write_shop(night)
    reply = night(*IMPORT, "--fail-under", "1%")
    assert (reply.exit, reply.data["traces"]["undecided"], "W_SUITE_SUSPECT" in reply.warnings) == (
        6,
        4,
        True,
    )


def test_every_report_has_the_undecided_and_the_unknown_tools(night):
    night.write("u.jsonl", json_lines([trace("odd", ASKS, call("<b>ping", {}), OK)]))
    reply = night(*IMPORT, "u.jsonl", "--run-id", "r", "-o", "out")
    assert reply.data["traces"]["unknown_tools"] == [{"name": "<b>ping", "conversations": 1}]
    assert "W_TOOL_UNKNOWN" in reply.warnings
    assert night("report", "out").data["traces"] == reply.data["traces"]
    headline, words = (
        "3 of 5 conversations passed, 1 failed, 1 undecided",
        "1 broken, 1 kept, 2 untested, 1 undecided",
    )
    for flags, parts in {
        ("--text",): [headline, "r1 1 1 2 1", "blind: The trace does not show status of orders A1."],
        ("--format", "markdown"): [headline, "| `r1` | 1 | 1 | 2 | 1 |", r"\<b\>ping"],
        ("--format", "html"): [headline, words, "&lt;b&gt;ping"],
        ("--format", "junit"): [words, 'type="undecided"', "unknown_tool:&lt;b&gt;ping"],
    }.items():
        text = " ".join(night("report", "r", *flags).stdout.split())
        assert [part for part in parts if part not in text] == []
    page = night("report", "r", "--format", "html").stdout
    assert [part for part in ('class="chart"', "tried once", "The caller wanted") if part in page] == []


def test_show_and_triage_say_what_is_lacking_and_what_to_do(night):
    night(*NAMED)
    shown = night("show", "r", "blind").data
    assert shown["undecided"] == [{"id": "r1", "why": "The trace does not show status of orders A1."}]
    assert (shown["description"], shown["changes"][0]["after"]["status"]) == ("t.jsonl:3", "cancelled")
    assert "Undecided" in night("show", "r", "blind", "--text").stdout
    groups = night("triage", "r").data["groups"]
    assert {group["id"]: group["cases"] for group in groups} == {
        "agent/broke_rule/r1": ["bad"],
        "harness/undecided/r1": ["blind"],
    }
    assert [night.paste(group["confirm"]["command"]).exit for group in groups] == [0, 0]


def test_a_repeated_import_is_the_same_run_under_the_gates_of_the_call(night):
    first, before = night(*IMPORT).data, tree(night.cwd / "evals")
    again = night(*IMPORT, "t.jsonl", "--fail-on-fail", "--no-html")
    assert (again.exit, again.data["run_id"], again.data["existing"]) == (6, first["run_id"], True)
    assert tree(night.cwd / "evals") == before
    night.write("t.jsonl", json_lines([GOOD]))
    assert night(*IMPORT, "--run-id", first["run_id"]).error["code"] == "E_RUN_CONFLICT"


def test_a_conversation_counts_once_and_one_that_shares_its_id_counts_too(night):
    night.write("t.jsonl", json_lines([GOOD, GOOD, BLIND | {"conversation_id": "good"}]))
    night(*NAMED)
    assert [(id[:5], outcome) for id, outcome in outcomes(night).items()] == [
        ("good", "passed"),
        ("good-", "skipped"),
    ]


def test_regrade_applies_an_edited_rule_without_the_files(night):
    night(*NAMED)
    (night.cwd / "t.jsonl").unlink()
    write_shop(night, "before: {first: get_order, then: cancel_order}", "never_say: {matches: [idiot]}")
    regraded = night("regrade", "r", "--run-id", "again").data
    assert tally(regraded) == [[1, 3, 0, 0], [1, 2, 1, 0]]
    assert outcomes(night, "again") == {
        "good": "passed",
        "bad": "failed",
        "blind": "failed",
        "idle": "passed",
    }
    assert night("compare", "r", "again").data["baseline"]["counts"]["changed"] == 4


def test_a_pass_that_becomes_undecided_is_a_regression(night):
    night(*NAMED)
    night.write("t.jsonl", json_lines([BLIND | {"conversation_id": "good"}]))
    reply = night(*IMPORT, "--baseline", "r", "--fail-on-regression")
    assert (reply.exit, reply.data["baseline"]["counts"]["broken"]) == (6, 1)


@pytest.mark.parametrize("words", [("replay", "--failed", "r"), ("run", "--resume", "r")])
def test_a_trace_cannot_be_attempted(night, words):
    night(*NAMED)
    error = night(*words, "--agent", "noop").error
    assert (error["code"], "--from-trace" in error["hint"]) == ("E_CASE_INVALID", True)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("", ()),
        (json_lines([GOOD]) + '{"messages": 3}\n', ()),
        (json_lines([GOOD]), ("--timezone", "Mars/Olympus")),
        (json_lines([GOOD]), ("--max-cost", "1")),
        (json_lines([GOOD]), ("--judge", "claude")),
    ],
)
def test_bad_input_is_refused_and_leaves_no_run(night, content, flags):
    night.write("t.jsonl", content)
    assert night(*IMPORT, *flags).exit == 1
    assert not (night.cwd / "evals").exists()


def test_a_judge_has_a_free_plan_and_is_asked_of_undecided_conversations_too(night, fake):
    write_shop(night, "never: {tool: refund}", ONLY_OPEN, more=f"judged: [{GATE}]\n")
    rude = trace("rude", ASKS, cancels(), agent("Done, you idiot."))
    night.write("t.jsonl", json_lines([GOOD, BLIND, rude]))
    plan = night(*NAMED, "--judge", "claude", "--dry-run")
    assert (plan.data["verdicts"], asked(fake), (night.cwd / "evals").exists()) == (3, [], False)
    judged = night.paste(plan.commands[0])
    assert (judged.exit, counts(judged.data)) == (0, (2, 1, 0, 0, 0))
    assert outcomes(night) == {"good": "passed", "blind": "skipped", "rude": "failed"}
    assert (night(*NAMED, "--judge", "claude", "--fail-on-fail").exit, len(asked(fake))) == (6, 3)
    assert counts(night("regrade", "r").data) == (2, 1, 0, 0, 0)


def test_an_import_with_a_judge_is_not_gated_against_itself(night, fake):
    write_shop(night, ONLY_OPEN, more=f"judged: [{POLITE}]\n")
    night.write("t.jsonl", json_lines([GOOD]))
    night(*NAMED)
    stored = tree(night.cwd / "evals")
    for dry in ((), ("--dry-run",)):
        reply = night(*NAMED, "--judge", "claude", "--baseline", "r", "--fail-on-regression", *dry)
        assert reply.exit == 1
        assert "itself, so the gate could not fail" in reply.error["message"]
    assert (tree(night.cwd / "evals"), asked(fake)) == (stored, [])


def test_the_cap_stops_the_judge_and_the_same_command_goes_on(night, fake):
    write_shop(night, ONLY_OPEN, more=f"judged: [{POLITE}]\n")
    capped = night(*NAMED, "--judge", "claude", "--max-cost", "0.000001", "--jobs", "1")
    assert (capped.exit, len(asked(fake))) == (4, 1)
    assert (counts(night(*NAMED, "--judge", "claude").data), len(asked(fake))) == ((3, 1, 0, 0, 0), 4)


def test_a_gating_criterion_leaves_the_run_incomplete_until_it_is_judged(night, fake):
    write_shop(night, ONLY_OPEN, more=f"judged: [{GATE}]\n")
    reply = night(*NAMED)
    assert (reply.exit, reply.data["traces"]["passed"]) == (4, 0)
    judged = night("judge", "r")
    assert (judged.exit, judged.data["traces"]["passed"], judged.data["traces"]["undecided"]) == (0, 2, 1)
