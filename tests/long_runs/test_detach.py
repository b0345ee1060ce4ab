"""`--detach`, and `status`, `wait` and `cancel` on what it started. Each start is a real process."""

import os
import signal
import subprocess
from pathlib import Path

from tests.long_runs.held import WAITS, events, holders, kill_holders, outcomes, told, when_ended
from tests.probing import library
from tests.support.cli import tree
from tests.support.shop import rash_agent, sessions, set_up_shop
from tests.support.step_service import StepService
from tests.workflows.leaderboard import boards

ONE_BY_ONE = ("--jobs", 1, "--no-html", "--events", "events.jsonl")


def test_a_detached_run_is_watched_cancelled_and_resumed_with_no_trial_lost(cli):
    run = set_up_shop(cli, 'print("loading")\n' + rash_agent(f'print("turn")\n        {WAITS}'))
    # It returns although the run is held, so the background process has none of our pipes.
    started = cli.process(*run, *ONE_BY_ONE, "--fail-on-fail", "--detach")
    id = started.data["run_id"]
    assert (started.exit, started.data["state"], "loading" in started.stderr) == (0, "running", True)
    assert not started.data.keys() & {"scores", "outcome", "run", "gates"}
    assert started.commands[0] == f"evalctl wait {id} --json"
    assert cli("status", id).data["state"] == "running"
    (pid,) = holders(cli)
    assert os.getsid(pid) == pid
    assert "agent.py" not in subprocess.check_output(["ps", "-ww", "-o", "args", "-p", str(pid)], text=True)

    status = when_ended(cli, id, 1)
    assert status["trials"] == {"total": 3, "graded": 1, "passed": 1, "failed": 0, "skipped": 0, "pending": 2}
    assert status["seconds_left"] >= 0
    late = cli("wait", id, "--timeout", 0)
    assert (late.exit, late.error["code"], late.error["timeout_seconds"]) == (4, "E_STILL_RUNNING", 0)
    assert cli("run", "--resume", id, *run[2:], "--detach").error["code"] == "E_RUN_BUSY"

    cancelled = cli("cancel", "latest")
    assert (cancelled.data["cancelled"], cancelled.data["state"], holders(cli)) == (True, "stale", set())
    assert (again := cli("cancel", id)).data["cancelled"] is False
    stopped = cli("wait", id)
    assert (stopped.exit, stopped.error["message"]) == (130, "Stopped by `evalctl cancel`.")
    assert cancelled.commands == again.commands == [stopped.error["resume_command"]]
    log = Path(started.data["log"]).read_text()
    assert log.startswith("loading\nturn\n")

    cli.write("go", "")
    resumed = cli.paste(cancelled.commands[0])
    assert (resumed.exit, told(cli("wait", id))) == (6, told(resumed))
    assert len(sessions(cli)) == 4  # Only the trial in flight was played twice.
    assert outcomes(cli) == [("cancel-a", 0, "passed"), ("cancel-b", 1, "passed"), ("shipped", 0, "failed")]


def test_an_agent_that_cannot_be_loaded_is_refused_as_in_the_foreground(cli):
    run = set_up_shop(cli, "raise ValueError('no key')\n")
    before = tree(cli.cwd / "evals")
    refused = cli(*run, *ONE_BY_ONE, "--detach")
    assert (refused.exit, told(refused)) == (3, told(cli(*run, *ONE_BY_ONE)))
    assert (tree(cli.cwd / "evals"), (cli.cwd / "events.jsonl").exists()) == (before, False)


def test_a_finished_run_that_is_detached_again_is_judged_by_that_calls_gates(cli):
    run = (*set_up_shop(cli, rash_agent()), "--run-id", "r", "--no-html")
    assert cli(*run).exit == 0
    foreground = cli(*run, "--fail-under", 90), cli(*run, "--fail-under", 90, "--text")
    assert cli(*run, "--fail-under", 90, "--detach").data["state"] == "completed"
    assert (foreground[0].exit, told(cli("wait", "r"))) == (6, told(foreground[0]))
    assert cli("wait", "r", "--text").stdout == foreground[1].stdout
    cli(*run)
    assert cli("wait", "r").exit == 0


def test_a_probe_that_is_killed_is_never_green_and_offers_its_own_resume(cli):
    probe = library.set_up(cli, before='while os.path.exists("held"): __import__("time").sleep(0.01)')
    cli.write("held", "")
    started = cli(*probe, *ONE_BY_ONE, "--budget", 6, "--run-id", "p", "--detach")
    assert cli("status", "p").data["seconds_left"] is None
    waiting = cli.spawn("wait", "p")
    waiting.send_signal(signal.SIGTERM)
    cli.finish(waiting)
    assert cli("status", "p").data["state"] == "running"

    kill_holders(cli)
    died = cli.paste(started.commands[0])
    assert (died.exit, died.error["code"]) == (4, "E_RUN_STOPPED")
    (cli.cwd / "held").unlink()
    resumed = cli.paste(died.error["resume_command"])
    assert told(cli("wait", "p")) == told(resumed)
    assert [event["run_id"] for event in events(cli)] == ["p"] * resumed.data["summary"]["trials"]


def test_a_board_is_one_run_to_status_cancel_and_wait(cli):
    boards.set_up(cli, boards.GOOD, boards.RASH)
    cli.write("rash.py", rash_agent(WAITS))
    id = boards.board(cli, "--events", "events.jsonl", "--detach").data["run_id"]
    when_ended(cli, id, 4)
    status = cli("status", id).data
    assert (status["trials"]["total"], status["trials"]["failed"]) == (6, 0)
    assert [(row["label"], row["trials"]["graded"]) for row in status["rows"]][1:] == [
        ("good", 3),
        ("rash", 1),
    ]
    assert cli("wait", "latest", "--timeout", 0).error["message"].startswith(f'Run "{id}"')
    assert cli("wait", "board-shop-good").data["outcome"] == "complete"

    cancelled = cli("cancel", "board-shop-rash")
    assert (cancelled.data["run_id"], cancelled.data["state"]) == (id, "stale")
    assert "--detach" not in cancelled.commands[0]
    cli.write("go", "")
    resumed = cli.paste(cancelled.commands[0])
    assert (resumed.exit, resumed.data["run_id"], len(events(cli))) == (0, id, 9)
    assert told(cli("wait", id)) == told(cli("wait", "latest")) == told(resumed)
    assert id not in [job["run_id"] for job in cli("jobs", "list").data["runs"]]


def test_a_secret_reaches_the_agent_and_no_file(cli):
    with StepService() as service:
        boards.set_up(cli, {"label": "http", "agent": service.url})
        secret = ("--agent-header", "Authorization: Bearer dummy-secret")
        started = boards.board(cli, *secret, "--tasks", "shipped", "--events", "events.jsonl", "--detach")
        assert cli.paste(started.commands[0]).exit == 0
    assert service.heads[0][1]["Authorization"] == "Bearer dummy-secret"
    assert [name for name, content in tree(cli.cwd).items() if content and b"dummy-secret" in content] == []
