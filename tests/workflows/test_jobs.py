import json
import shutil
from pathlib import Path

import pytest

from tests.support.cli import tree
from tests.support.shop import rash_agent, set_up_shop


@pytest.fixture
def runs(cli):
    """`done` finished, `killed` died holding trials, and `empty` died before its first."""
    cli(*set_up_shop(cli), "--run-id", "done")
    for name in ("killed", "empty"):
        run = Path(shutil.copytree("evals/runs/done", f"evals/runs/{name}"))
        for file in ("manifest.json", "results.json", "report.md"):
            (run / file).unlink()
    shutil.rmtree("evals/runs/empty/cases")
    shutil.rmtree("evals/runs/killed/cases/shipped")
    cli.write(
        "evals/runs/killed/.reservation.json",
        json.dumps({"heartbeat_ts": "2020-01-01T00:00:00Z", "ttl_seconds": 1}),
    )


def states(cli):
    return {job["run_id"]: job["state"] for job in cli("jobs", "list").data["runs"]}


def test_jobs_and_status_agree_on_every_state(cli, runs):
    assert states(cli) == {"done": "completed", "empty": "orphaned", "killed": "stale"}
    assert {id: cli("status", id).data["state"] for id in states(cli)} == states(cli)
    assert cli("jobs", "get", "killed").data["cases"] == {"case_count": 3, "terminal": 2, "pending": 1}


def test_prune_without_yes_only_says_what_it_would_do(cli, runs):
    before, dry = tree(cli.cwd), cli("jobs", "prune")
    assert tree(cli.cwd) == before
    assert dry.data["candidates"] == {
        "stale_reservations": ["killed"],
        "orphaned_runs": ["empty"],
        "named_runs": [],
    }
    assert cli.paste(dry.commands[0]).data["removed"] == {"reservations": ["killed"], "runs": ["empty"]}


def test_pruning_twice_still_keeps_a_run_that_holds_a_trial(cli, runs):
    cli("jobs", "prune", "--yes")
    cli("jobs", "prune", "--force")
    assert states(cli) == {"done": "completed", "killed": "stale"}
    assert cli.paste(cli("status", "killed").commands[0]).data["outcome"] == "complete"


@pytest.mark.parametrize("file", ["todo.md", ".gitkeep", "results.json", "run.json", "manifest.json", None])
def test_a_folder_of_ones_own_is_no_run_and_is_not_pruned_even_by_name(cli, file):
    Path("evals/runs/notes").mkdir(parents=True)
    if file:
        cli.write(f"evals/runs/notes/{file}", '{"mine": true}')
    before = tree(cli.cwd)
    assert cli("jobs", "list").data == {"runs": [], "count": 0, "total_count": 0}
    assert cli("status", "notes").error["code"] == "E_RUN_NOT_FOUND"
    assert cli("jobs", "prune", "--yes").data["refused"] == []
    assert [cli("jobs", "prune", name, "--yes").exit for name in ("notes", "evals/runs/notes")] == [1, 1]
    assert tree(cli.cwd) == before
    assert Path("evals/runs/notes").is_dir()


def test_a_forced_replay_does_not_take_the_place_of_a_folder_of_ones_own(cli):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "first")
    notes = cli.write("evals/runs/notes/todo.md", "Ask about Friday's run.")
    reply = cli("replay", "--failed", "first", "--agent", "noop", "--run-id", "notes", "--force")
    assert (reply.error["code"], list(notes.parent.iterdir())) == ("E_RUN_CONFLICT", [notes])


def test_a_finished_run_is_listed_without_opening_its_trials(cli, runs):
    def answers():
        return cli("status", "done").data, cli("jobs", "get", "done").data

    before = answers()
    shutil.rmtree("evals/runs/done/cases")
    assert answers() == before


def test_prune_leaves_an_empty_run_that_someone_put_files_in(cli):
    notes = cli.write("evals/runs/notes/todo.md", "Ask about Friday's run.")
    Path("evals/runs/notes/suite-snapshot").mkdir()
    Path("evals/runs/bare/suite-snapshot").mkdir(parents=True)
    assert cli("jobs", "prune", "--yes").data["removed"]["runs"] == ["bare"]
    assert notes.read_text() == "Ask about Friday's run."


def test_a_named_run_is_deleted_whatever_it_holds(cli, runs):
    assert cli("jobs", "prune", "done", "killed", "--yes").data["removed"]["runs"] == ["done", "killed"]
    assert [path.name for path in Path("evals/runs").iterdir()] == ["empty"]


def test_prune_deletes_nothing_outside_the_runs_folder_or_when_a_name_is_wrong(cli, runs):
    shutil.copytree("evals/runs/done", "keep")
    before = tree(cli.cwd)
    assert cli("jobs", "prune", "./keep", "--yes").error["code"] == "E_CASE_INVALID"
    assert cli("jobs", "prune", "done", "kiled", "--yes").error["did_you_mean"] == "killed"
    assert tree(cli.cwd) == before


def test_one_damaged_run_does_not_hide_the_others(cli, runs):
    cli.write("evals/runs/killed/run.json", "{")
    cli.write("evals/runs/done/results.json", "[]")
    assert ["problem" in job for job in cli("jobs", "list").data["runs"]] == [True, False, True]


def test_the_doctor_leads_from_a_dead_run_to_its_resume(cli, runs):
    doctor = cli("doctor")
    assert (doctor.data["operation_outcome"]["kind"], doctor.data["next_check_after_seconds"]) == (
        "degraded",
        60,
    )
    assert cli.paste(cli.paste(doctor.commands[0]).commands[0]).exit == 0
    assert cli("doctor").data["operation_outcome"] == {"kind": "healthy", "exit_code_kind": "success"}


def test_the_doctor_finds_a_broken_suite_and_a_runs_folder_that_is_a_file(cli):
    cli.write("evals/suites/bad/domain.yaml", "name: bad")
    assert cli.paste(cli("doctor", "--component", "suite_root").commands[0]).error["problems"]
    cli.write("evals/runs", "")
    assert ((reply := cli("doctor")).exit, reply.data["components"]["runs_root"]["state"]) == (0, "unhealthy")
    assert cli("run", "examples/freight", "-a", "noop").error["code"] == "E_STORAGE_FAILED"
