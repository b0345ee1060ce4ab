"""Real processes that are killed, interrupted or raced."""

import os
import random
import resource
import shutil
import signal
import time
from collections import Counter

import pytest

from tests.support.cli import wait_until
from tests.support.shop import rash_agent, sessions, set_up_shop

WAIT_FOR_GO = 'while not os.path.exists("go"): time.sleep(0.01)'
HANG_AFTER_ONE = 'while "cancel-a" not in self.session.id and not os.path.exists("go"): time.sleep(0.01)'


def marked(cli, run):
    return {
        file.parent.name: file.read_bytes() for file in cli.cwd.glob(f"evals/runs/{run}/cases/*/state.json")
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_run_killed_at_random_and_its_resumes_end_as_an_undisturbed_run_does(cli, seed):
    run = (*set_up_shop(cli, rash_agent("time.sleep(0.003)")), "-k", 25, "--jobs", 3)
    expected = cli(*run, "--run-id", "calm").data
    chance, kept, command = random.Random(seed), {}, (*run, "--run-id", "storm")
    for _ in range(3):
        goal = len(sessions(cli)) + chance.randint(1, 25)
        child = cli.spawn(*command)
        wait_until(lambda: len(sessions(cli)) >= goal or child.poll() is not None)  # noqa: B023
        time.sleep(chance.random() / 100)
        child.kill()
        child.wait()
        now = marked(cli, "storm")
        assert kept.items() <= now.items()
        kept, command = now, ("run", "--resume", "storm", *run[2:6])
        assert cli("status", "storm").data["state"] in ("stale", "completed")
    turns_so_far = len(sessions(cli))
    resumed = cli(*command).data
    assert (resumed["report_hash"], resumed["scores"]) == (expected["report_hash"], expected["scores"])
    assert kept.items() <= marked(cli, "storm").items()
    assert len(sessions(cli)) - turns_so_far <= 75 - len(kept)
    assert max(Counter(sessions(cli)).values()) == 1


def test_of_two_processes_racing_for_one_id_exactly_one_runs(cli):
    run = (*set_up_shop(cli, rash_agent(WAIT_FOR_GO)), "--run-id", "prize")
    racers = [cli.spawn(*run), cli.spawn(*run)]
    loser = wait_until(lambda: next((racer for racer in racers if racer.poll() is not None), None))
    racers.remove(loser)
    lost = cli.finish(loser)
    assert (lost.exit, lost.error["code"]) == (4, "E_RUN_BUSY")
    cli.write("go", "")
    assert cli.finish(racers[0]).data["outcome"] == "complete"
    assert sorted(sessions(cli)) == ["prize/cancel-a#0", "prize/cancel-b#0", "prize/shipped#0"]
    assert os.listdir("evals/runs") == ["prize"]  # noqa: PTH208


def test_a_run_in_flight_is_seen_by_every_verb_and_disturbed_by_none(cli):
    run = (*set_up_shop(cli, rash_agent(HANG_AFTER_ONE)), "--run-id", "live")
    child = cli.spawn(*run)
    wait_until(lambda: marked(cli, "live"))
    status = cli("status", "live").data
    assert (status["state"], status["progress"]) == (
        "running",
        {"case_count": 3, "terminal": 1, "pending": 2},
    )
    assert cli("jobs", "get", "live").data["reservation"] == {"present": True, "live": True}
    assert ((report := cli("report", "live")).exit, report.error["code"]) == (4, "E_RUN_IN_FLIGHT")
    plan = cli("plan", *run[1:])
    assert (plan.data["run"]["mode"], plan.data["blocked_by_external"]["run_id"]) == ("blocked", "live")
    assert (plan.warnings, plan.commands) == (["W_PLAN_BLOCKED"], ["evalctl status live --json"])
    assert cli("jobs", "prune", "live", "--yes").data["refused"] == [{"run_id": "live", "state": "running"}]
    cli.write("go", "")
    assert cli.finish(child).data["outcome"] == "complete"


@pytest.mark.parametrize(("number", "exit"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_a_run_whose_agent_hangs_and_offers_the_resume(cli, number, exit):
    child = cli.spawn(*set_up_shop(cli, rash_agent(HANG_AFTER_ONE)), "--run-id", "r", "--exit-style", "grep")
    wait_until(lambda: marked(cli, "r"))
    child.send_signal(number)
    stopped = cli.finish(child)
    assert (stopped.exit, stopped.error["code"]) == (exit, "E_INTERRUPTED")
    assert stopped.error["resume_command"] in stopped.stderr
    cli.write("go", "")
    assert cli.paste(stopped.error["resume_command"]).data["outcome"] == "complete"
    assert sum("cancel-a" in session for session in sessions(cli)) == 1


def test_a_write_that_fails_midway_is_a_declared_error_and_the_resume_finishes(cli):
    run = (*set_up_shop(cli, rash_agent('if "B2" in message: return "x" * 50_000')), "--jobs", 1)

    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    full = cli.process(
        *run, "--run-id", "r", preexec_fn=small_files_only, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert (full.exit, full.error["code"], list(marked(cli, "r"))) == (3, "E_STORAGE_FAILED", ["cancel-a"])
    assert list(cli.cwd.glob("evals/runs/r/cases/cancel-b/*")) == []
    assert cli.paste(full.error["resume_command"]).data["report_hash"] == cli(*run).data["report_hash"]


def test_a_whole_transcript_is_graded_on_resume_instead_of_being_paid_for_again(cli):
    run = (*set_up_shop(cli, rash_agent()), "--run-id", "r")
    expected = cli(*run).data["report_hash"]
    for name in ("manifest.json", "results.json", "cases/shipped/state.json"):
        (cli.cwd / "evals/runs/r" / name).unlink()
    os.truncate("evals/runs/r/cases/cancel-a/transcript.json", 100)
    assert cli(*run).data["report_hash"] == expected
    assert sessions(cli)[3:] == ["r/cancel-a#0.1"]


def test_a_copied_run_gives_the_same_report_somewhere_else(cli, tmp_path_factory, monkeypatch):
    cli(*set_up_shop(cli, rash_agent()), "-k", 2, "--run-id", "r")
    here = cli("report", "r").data, cli("report", "r", "--format", "markdown").stdout
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.copytree("evals/runs/r", elsewhere / "a copy")
    shutil.copy("evals/runs/r/results.json", elsewhere / "alone.json")
    shutil.rmtree("evals")
    monkeypatch.chdir(elsewhere)
    for name in (["--run-dir", "a copy"], ["a copy"], ["a copy/results.json"], ["alone.json"]):
        assert (cli("report", *name).data, cli("report", *name, "--format", "markdown").stdout) == here
    assert cli.paste(cli("status", "a copy").commands[0]).data == here[0]
