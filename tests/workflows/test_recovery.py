"""Real processes that are interrupted or raced. Those that are killed are in tests/drills/."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support.cli import wait_until
from tests.support.shop import rash_agent, sessions, set_up_shop

WAIT_FOR_GO = 'while not os.path.exists("go"): time.sleep(0.01)'
HANG_AFTER_ONE = 'while "cancel-a" not in self.session.id and not os.path.exists("go"): time.sleep(0.01)'


def marked(cli, run):
    return {
        file.parent.name: file.read_bytes() for file in cli.cwd.glob(f"evals/runs/{run}/cases/*/state.json")
    }


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "exit"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_a_signal_stops_a_run_whose_agent_hangs_and_offers_the_resume(cli, number, exit):
    child = cli.spawn(*set_up_shop(cli, rash_agent(HANG_AFTER_ONE)), "--run-id", "r", "--exit-style", "grep")
    wait_until(lambda: marked(cli, "r"))
    child.send_signal(number)
    stopped = cli.finish(child)
    assert (stopped.exit, stopped.error["code"]) == (exit, "E_INTERRUPTED")
    assert stopped.error["resume_command"] in stopped.stderr
    cli.write("go", "")
    resumed = cli.paste(stopped.error["resume_command"])
    assert (resumed.data["outcome"], resumed.data["scores"]["retried_trials"]) == ("complete", 0)
    assert sum("cancel-a" in session for session in sessions(cli)) == 1


@pytest.mark.slow
def test_a_terminal_that_closes_stops_the_run_in_good_order(cli):
    run = set_up_shop(cli, rash_agent(HANG_AFTER_ONE))
    window, terminal = os.openpty()
    command = [sys.executable, "-m", "evalctl", *run, "--run-id", "r"]
    child = subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    wait_until(lambda: marked(cli, "r"))
    os.close(terminal)
    os.close(window)
    while child.poll() is None:  # The system sends it, and the shell sends it again.
        child.send_signal(signal.SIGHUP)
        time.sleep(0.001)
    cli.write("go", "")
    resumed = cli(*run, "--run-id", "r")
    assert (child.returncode, resumed.data["scores"]["retried_trials"]) == (129, 0)
    assert "W_RESERVATION_RECLAIMED" not in resumed.warnings


@pytest.mark.slow
def test_a_run_under_nohup_outlasts_its_terminal(cli):
    command = ["nohup", sys.executable, "-m", "evalctl", *set_up_shop(cli, rash_agent(HANG_AFTER_ONE))]
    child = subprocess.Popen([*command, "--run-id", "r"], stdout=subprocess.DEVNULL)
    wait_until(lambda: marked(cli, "r"))
    child.send_signal(signal.SIGHUP)
    cli.write("go", "")
    assert (child.wait(), cli("report", "r").data["outcome"]) == (0, "complete")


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
