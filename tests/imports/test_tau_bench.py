import ast
import json
import shutil

import pytest

from evalctl.domain.load import load_domain
from evalctl.drafting.tau_bench.tools import may_write
from tests.imports.checkout import (
    ENV,
    IMPORT,
    RIDE,
    TASKS,
    calls,
    episode,
    outcomes,
    result,
    says,
    schema,
    user,
    write_checkout,
)
from tests.support.cli import ACK, tree

BOARD = calls("board", {"ride": "007", "party": ["Ada"]})


@pytest.fixture(autouse=True)
def checkout(cli):
    write_checkout(cli)


def grade(cli, records, *words):
    cli.write("t.json", json.dumps(records, indent=2))
    return cli("import", "trajectories", "balloons", "t.json", "--run-id", "r", ACK, *words)


def test_the_domain_works_without_the_checkout_whose_code_never_ran(cli):
    imported = cli(*IMPORT)
    assert [imported.data[key] for key in ("case_count", "tool_count", "tables", "replaced")] == [
        3,
        3,
        ["rides"],
        False,
    ]
    shutil.rmtree(cli.cwd / "co")
    assert cli.paste(imported.commands[0]).exit == 0
    assert cli.paste(imported.commands[1]).exit == 2
    summary = cli("lint", "balloons", ACK).data["summary"]
    assert cli.replies[-1].data["suite"] == imported.data["suite"]
    assert summary == {
        "case_count": 3,
        "write": 1,
        "no_write": 2,
        "noop_passes": 1,
        "errors": 0,
        "warnings": 0,
    }
    assert not (cli.cwd / "ran").exists()
    assert (cli.cwd / "balloons/LICENSE").read_text() == "The balloon licence.\n"


def test_text_and_schemas_are_carried_over_as_written(cli):
    assert "3 tasks, 3 tools, 1 table" in cli(*IMPORT, "--text").stdout
    domain = load_domain(cli.cwd / "balloons")
    assert domain.spec.policy == "Fly by day only.\n"
    assert domain.task("0").user.instructions == "Put Ada on ride 007: no 'extras', yes?\n  # Say  thanks. "
    assert [tool.input_schema for tool in domain.tool_schemas][:2] == [schema("find_ride"), schema("board")]


def test_a_tool_fails_by_its_text_or_an_exception_and_cannot_change_the_recorded_arguments(cli):
    cli(*IMPORT)
    domain = load_domain(cli.cwd / "balloons")
    trial = domain.start(domain.task("0"))
    assert trial.call("board", {"ride": "007", "party": ["A", "B"]}).error == "the basket is full"
    assert trial.call("board", {"ride": "008", "party": []}).error == "'008'"
    assert trial.call("find_ride", {"ride": "007"}).result == RIDE
    assert trial.call("board", {"ride": "007", "party": ["A"]}).args["party"] == ["A"]
    assert trial.call("find_ride", {"ride": "007"}).result["party"] == ["A", "pilot"]
    assert not trial.ended
    trial.call("transfer_to_human_agents", {"why": "done"})
    assert trial.ended


def test_verdicts_come_from_the_replay_and_never_from_the_stored_reward(cli):
    cli(*IMPORT)
    answer = "It leaves at DAWN on the 14th, for $1,250."
    records = [
        episode(0, 0, BOARD, result("Boarded."), says("Done."), user("###STOP###")),
        episode(0, 1, says("Done."), reward=1.0),
        episode(0, 2, BOARD, result("Boarded.")) | {"info": {"reward_info": None}},
        episode(1, 0, says(answer)),
        episode(1, 1, calls("find_ride", {"ride": "007"}, answer), result(RIDE), says("Bye."), reward=1.0),
        episode(1, 2, says(answer.replace("1,250", "1,200")), reward=1.0),
        episode(2, 0, calls("transfer_to_human_agents", {"why": "other words"}), result("Passed on.")),
        episode(2, 1, says("No.")),
        episode(2, 2, BOARD, result("Boarded."), reward=1.0),
    ]
    reply = grade(cli, records)
    assert outcomes(cli, "r") == {
        "0": ["passed", "failed", "failed"],
        "1": ["passed", "failed", "failed"],
        "2": ["passed", "passed", "failed"],
    }
    assert reply.data["scores"]["pass_hat"] == pytest.approx({"1": 4 / 9, "2": 1 / 9, "3": 0})
    assert reply.warnings == ["W_UNSANDBOXED_RUNNER"]
    assert cli("regrade", "r", ACK).data["report_hash"] == reply.data["report_hash"]
    assert grade(cli, [record | {"reward": 0.5} for record in records]).data["existing"]


def test_an_episode_that_ran_out_after_a_hand_off_can_be_regraded(cli):
    cli(*IMPORT)
    record = episode(2, 0, calls("transfer_to_human_agents", {"why": "x"})) | {"info": {}}
    assert grade(cli, [record], "-t", "2").data["failure_modes"][0]["id"] == "max_turns"
    assert cli("regrade", "r", ACK).data["failure_modes"][0]["id"] == "max_turns"


def test_an_episode_whose_harness_crashed_is_not_graded(cli):
    cli(*IMPORT)
    reply = grade(cli, [{"task_id": 2, "trial": 0, "info": {"error": "rate limit"}, "traj": []}], "-t", "2")
    assert (reply.exit, outcomes(cli, "r")) == (4, {"2": ["skipped"]})
    assert "rate limit" in reply.data["trial_errors"][0]["example"]["why"]


def test_a_reference_write_that_fails_is_a_lint_error_and_trials_are_graded_with_a_warning(cli):
    cli(*IMPORT, "--split", "dev")
    lint = cli("lint", "balloons", ACK)
    ((problem,),) = (case["problems"] for case in lint.data["cases"])
    assert (lint.exit, problem["path"]) == (6, "tasks[0].reference[0]")
    assert "the basket is full" in problem["message"]
    reply = grade(
        cli, [episode(0, 0, calls("board", {"ride": "007", "party": ["A"]})), episode(0, 1, says("No"))]
    )
    assert outcomes(cli, "r") == {"0": ["passed", "failed"]}
    assert "W_REFERENCE_REJECTED" in reply.warnings
    assert "W_REFERENCE_REJECTED" in cli("report", "r", "--format", "json").warnings


def test_on_error_excuses_no_call_that_cannot_be_made(cli):
    cli.write(f"{ENV}/tasks_test.py", TASKS.replace('{"ride": "nowhere"}', '{"ride": 7}'))
    cli(*IMPORT)
    assert cli("lint", "balloons", ACK).data["summary"]["errors"] == 1
    grade(cli, [episode(0, 0, BOARD)], "-t", "0")
    assert outcomes(cli, "r") == {"0": ["skipped"]}


def test_a_call_cannot_both_have_to_fail_and_be_free_to(cli):
    cli(*IMPORT)
    tasks = cli.cwd / "balloons/tasks.yaml"
    tasks.write_text(
        tasks.read_text().replace("on_error: report", "on_error: report\n    expect_error: true")
    )
    assert "not both" in cli("validate", "balloons").error["message"]


def test_replaying_python_tools_needs_the_acknowledgment(cli):
    cli(*IMPORT)
    cli.write("t.json", json.dumps([episode(0, 0, BOARD)]))
    assert cli("import", "trajectories", "balloons", "t.json").error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    assert not (cli.cwd / "evals").exists()


@pytest.mark.parametrize(
    ("body", "writes"),
    [
        ("return data['a'][key]", False),
        ("found = []; found.append({}); found[-1].update(data['a'])", False),
        ("row = {k: v for k, v in data['a'].items()}; row['x'] = 1", False),
        ("row = {}; row = data['a']; row['x'] = 1", True),
        ("data['a']['n'] += 1", True),
        ("del data['a'][key]", True),
        ("data.get('a').pop(key)", True),
        ("settle(data)", True),
    ],
)
def test_a_tool_is_a_read_only_if_its_source_shows_that(body, writes):
    assert may_write(ast.parse(f"def invoke(data, key): {body}").body[0]) is writes


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("co/LICENSE", None, "no such file"),
        (f"{ENV}/wiki.md", " ", "empty"),
        (f"{ENV}/data/rides.json", None, "no such file"),
        (f"{ENV}/data/rides.json", "[]", "from key to row"),
        (f"{ENV}/data/__init__.py", "", "names no .json"),
        (f"{ENV}/tools/board.py", "class Board: ...", "get_info"),
        (f"{ENV}/tools/board.py", "class Board:\n def get_info(): return INFO", "runs no code"),
        (f"{ENV}/tools/board.py", "class Board:\n def get_info(): return {}", "`function`"),
        (f"{ENV}/tools/__init__.py", "ALL_TOOLS = [Board]", "imports by name"),
        (f"{ENV}/tools/__init__.py", "from .board import Board\nALL_TOOLS = [Board, Board]", "earlier tool"),
        (f"{ENV}/tasks_test.py", "TASKS = [", "not Python"),
        (f"{ENV}/tasks_test.py", "TASKS = load()", "written out"),
        (f"{ENV}/tasks_test.py", TASKS + "TASKS_TEST.pop()", "once"),
        (f"{ENV}/tasks_test.py", TASKS.replace("actions=[], ", ""), "Task 1 cannot be used"),
        (f"{ENV}/tasks_test.py", TASKS.replace('"night"', "open('ran', 'w')"), "runs no code"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_checkout_of_another_shape_is_refused_by_file_and_the_old_domain_stays(cli, file, content, words):
    cli.write("balloons/domain.yaml", "mine")
    if content is None:
        (cli.cwd / file).unlink()
    else:
        cli.write(file, content)
    before = tree(cli.cwd)
    error = cli(*IMPORT, "--force").error
    assert (error["code"], error["problems"][0]["file"]) == ("E_SCHEMA_VIOLATION", file)
    assert words in error["message"]
    assert tree(cli.cwd) == before


def test_tau2_bench_and_a_missing_split_are_named(cli):
    error = cli(*IMPORT, "--split", "tests").error
    assert (error["did_you_mean"], error["valid_values"]) == ("test", ["dev", "test"])
    assert f"{ENV}/tasks_tests.py" in error["message"]
    cli.write("two/src/tau2/__init__.py", "")
    assert "tau2-bench" in cli("import", "tau-bench", "two", "--env", "retail", "-o", "x").error["message"]


def test_a_link_cannot_bring_in_a_file_from_outside_the_checkout(cli):
    (cli.cwd / "co/LICENSE").unlink()
    (cli.cwd / "co/LICENSE").symlink_to(cli.write("private.txt", "mine"))
    assert "leads out of the checkout" in cli(*IMPORT).error["message"]


def test_only_force_replaces_a_domain_and_nothing_replaces_any_other_folder(cli):
    (cli.cwd / "balloons").mkdir()
    assert cli(*IMPORT).exit == 0
    fresh = tree(cli.cwd)
    edit = cli.write("balloons/notes.md", "mine")
    assert (cli(*IMPORT).exit, edit.exists()) == (5, True)
    assert cli(*IMPORT, "--force").data["replaced"]
    for out in (".", "co", "co/tau_bench"):
        assert cli(*IMPORT, "--force", "-o", out).error["code"] == "E_RUN_CONFLICT"
    assert cli(*IMPORT, "--force", "-o", "co/LICENSE").error["flag"] == "--out"
    assert tree(cli.cwd) == fresh
