import shutil

import pytest
from msgspec import structs

from evalctl.workspace.scorers import SCORERS
from tests.package.stored_runs import STORED
from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, play, run, write_suite
from tests.workflows.triage.verdicts import groups, ids

TESTS = {"scorers": [{"name": "tests", "command": "grep -q two notes.txt", "shell": True}]}
SOLVED = {"fixture/notes.txt": "one\n", "solution/notes.txt": "tow\n"}


def script(command):
    return {"scorers": [{"name": "tests", "command": command, "shell": True}]}


# fmt: off
PLANTED = {
    "agent/forbidden_change": (case("rm *.txt; exit 3", files_forbidden=["*.txt"], exit_code=0), {}, "run"),
    "agent/crashed": (case("touch tried; echo Traceback >&2; exit 3", text_contains=["done"]), {}, "run"),
    "agent/crashed/guess": (case("kill -9 $$", text_contains=["done"]), {}, "run"),
    "agent/timed_out/guess": (case("sleep 9", exit_code=0), {"runner": {"timeout_seconds": 0.2}}, "run"),
    "agent/changed_nothing/guess": (case("echo done"), TESTS, "run"),
    "agent/failed_check/guess": (case("echo three > notes.txt"), TESTS, "run"),
    "harness/runner_cannot_start": (case(exit_code=0), {"runner": {"argv": ["no-such-program"]}}, "run"),
    "harness/runner_lacked/guess": (case("echo Invalid API key >&2; exit 1", exit_code=0), {}, "run"),
    "harness/scorer_broken": (case(), {"scorers": [command_scorer("exit 2")]}, "regrade"),
    "harness/tests_cannot_run/guess": (case("touch a"), script("sh -c no-such-tester"), "regrade"),
    "harness/output_cut/guess": (
        case("echo 0123456789 done", text_contains=["done"]), {"runner": {"max_output_bytes": 8}}, "run"
    ),
    "task_spec/solution_fails": (
        case("echo tow > notes.txt") | {"solution": "solution"}, TESTS | {"files": SOLVED}, "regrade"
    ),
}
IMPOSSIBLE = [
    {"files_exist": ["./notes.txt"]},
    {"files_changed": ["notes.txt"], "files_forbidden": ["*.txt"]},
    {"text_regex": ["("]},
    {"exact": "yes", "text_contains": ["no"]},
    {"numeric_threshold": {"path": "n", "gte": 2, "lte": 1}},
    {"exit_code": 256},
    {"json_schema": False},
]
# fmt: on


def kind(group):
    owner, rule, *_ = group["id"].split("/")
    return f"{owner}/{rule}" + ("" if group["certain"] else "/guess")


@pytest.mark.parametrize("expected", PLANTED)
def test_a_planted_fault_gets_its_owner_and_the_cheapest_command(cli, expected):
    planted, suite, verb = PLANTED[expected]
    play(cli, planted, **suite)
    (group,) = groups(cli)
    assert (kind(group), group["confirm"]["command"].split()[1]) == (expected, verb)
    assert ACK not in group["confirm"]["command"] and ACK in group["confirm"]["rationale"]


def reworded(judge):
    def judge_in_other_words(entry, evidence):
        verdict = judge(entry, evidence)
        findings = tuple(finding | {"why": "other words"} for finding in verdict.findings)
        return structs.replace(verdict, findings=findings, note=verdict.note and "other words")

    return judge_in_other_words


@pytest.mark.parametrize("expected", PLANTED)
def test_rewording_the_scorers_changes_no_diagnosis(cli, monkeypatch, expected):
    for scorer in SCORERS.values():
        monkeypatch.setattr(scorer, "judge", reworded(scorer.judge))
    planted, suite, _ = PLANTED[expected]
    play(cli, planted, **suite)
    assert list(map(kind, groups(cli))) == [expected]


def test_a_run_of_the_first_release_keeps_the_groups_that_it_gave(cli):
    shutil.copytree(STORED / "1/workspace", cli.cwd / "evals/runs/workspace")
    assert ids(cli("triage", "workspace").data["groups"]) == [
        "agent/failed_check/contains/guess",
        "agent/failed_check/contains",
        "harness/scorer_broken/1cd3bb2c62d0",
    ]


@pytest.mark.parametrize("expect", IMPOSSIBLE, ids=lambda expect: next(iter(expect)))
def test_an_expectation_that_no_scorer_could_pass_is_the_cases(cli, expect):
    play(cli, case("""echo '{"n": 1}'""", **expect))
    assert list(map(kind, groups(cli))) == ["task_spec/cannot_be_met"]


def test_a_case_that_another_trial_passed_is_the_agents_for_certain(cli):
    flip = f"if mkdir {cli.cwd}/once; then echo two; else echo three; fi > notes.txt 2> /dev/null"
    write_suite(cli, case(flip), **TESTS)
    run(cli, "-k", 2, "--jobs", 1)
    (group,) = groups(cli)
    assert (group["id"], group["evidence"]["trial"]) == ("agent/failed_check/tests", 1)


def test_a_mended_scorer_is_confirmed_by_the_offered_regrade_and_triage_never_runs_it(cli):
    play(cli, case(), scorers=[command_scorer(f"touch {cli.cwd}/ran; exit 2")])
    (cli.cwd / "ran").unlink()
    (group,) = groups(cli)
    assert not (cli.cwd / "ran").exists()
    write_suite(cli, case(), scorers=[command_scorer("""echo '{"ok": true, "score": 1, "findings": []}'""")])
    assert cli.paste(f"{group['confirm']['command']} {ACK}").data["run"]["ok"]


def test_the_offered_run_keeps_the_runner_that_was_named(cli):
    write_suite(cli, case(text_contains=["yes"]))
    run(cli, "--runner-argv", "echo 'oh no'")
    (group,) = groups(cli)
    assert group["evidence"]["quote"] == "oh no"
    assert (
        cli.paste(f"{group['confirm']['command']} {ACK}").data["participants"]["runner"]["spec"]
        == "echo 'oh no'"
    )
