"""Runs through the real spoolctl."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import ACK, wait_until
from tests.workspace.integrations.fakes import REAL_SPOOLCTL, write_suite

pytestmark = pytest.mark.slow

QUEUED = ("--queue", "spoolctl", "--run-id", "q")
RUN = Path("evals/runs/q")


def spoolctl(verb, *words):
    argv = [REAL_SPOOLCTL, verb, "--db", str(RUN / ".spoolctl.db"), "--json", *words]
    return json.loads(subprocess.run(argv, capture_output=True, check=True).stdout)["data"]


def processes():
    """Those that are alive, with their parent and their command line."""
    table = subprocess.check_output(["ps", "-eww", "-o", "pid=,ppid=,stat=,args="], text=True)
    rows = (line.split(None, 3) for line in table.splitlines())
    return {int(pid): (int(parent), args) for pid, parent, state, args in rows if state[0] != "Z"}


def workers(cli):
    return [pid for pid, (_, args) in processes().items() if f"work --db {cli.cwd}/" in args]


def hang(cli, name):
    """A script that waits on a child, until the file `go` exists. It notes that child's pid."""
    return f"[ -e {cli.cwd}/go ] || {{ sleep 600 & echo $! > {cli.cwd}/{name}; wait; }}"


def noted_pid(name):
    return int(wait_until(lambda: Path(name).exists() and Path(name).read_text(), name))


def test_a_queued_run_and_a_local_run_give_the_same_report(cli):
    tasks = {
        "edits": "echo done; echo after > file.txt",
        "HumanEval/0": "echo done > /dev/stdout; exit 3",
        "reads": "grep -o done",
        "signalled": "kill -PIPE $$",
        "leaves-a-child": "sleep 600 & echo done",
    }
    run = write_suite(cli, tasks, {"exit_code": 0, "text_contains": ["done"]}, stdin="task")
    local, queued = cli(*run, "--run-id", "l").data, cli(*run, *QUEUED).data
    assert queued["report_hash"] == local["report_hash"]
    assert queued["run"]["status_counts"] == {"pass": 3, "fail": 2, "error": 0}
    assert cli.read_json(RUN / "cases/signalled/runner.json")["exit_code"] == -signal.SIGPIPE
    assert {job["case_id"]: job["state"] for job in cli("jobs", "get", "q").data["queue_jobs"]} == {
        "edits": "done",
        "HumanEval/0": "dead",
        "reads": "done",
        "signalled": "dead",
        "leaves-a-child": "done",
    }
    assert cli("jobs", "get", "l").data["queue_jobs"] == []
    assert cli.read_json(RUN / "run.json")["queue"] == {
        "backend": "spoolctl",
        "db": ".spoolctl.db",
        "jobs": {},
    }
    assert workers(cli) == []


def test_the_allowlist_holds_and_nothing_secret_or_uncapped_is_stored(cli, monkeypatch):
    for name in ("TOKEN", "QUIET", "BARRED"):
        monkeypatch.setenv(name, f"value-of-{name}")
    task = '[ -n "$QUIET" ] && echo "$TOKEN/$BARRED/" && echo $TOKEN >&2; head -c 20000000 /dev/zero'
    allowed = {"env_allowlist": ["PATH", "TOKEN", "QUIET"], "redact_env_values": ["TOKEN"]}
    reply = cli(*write_suite(cli, {"a": task}, max_output_bytes=100, **allowed), *QUEUED)
    assert (reply.data["run"]["ok"], "W_OUTPUT_TRUNCATED" in reply.warnings) == (True, True)
    assert (RUN / "cases/a/runner.stdout.txt").read_text().startswith("[REDACTED]//\n")
    stored = b"".join(file.read_bytes() for file in RUN.rglob("*") if file.is_file())
    assert b"value-of-" not in stored
    assert len(stored) < 1_000_000


def test_a_timeout_ends_even_a_runner_that_ignores_sigterm_and_its_duration_is_real(cli):
    task = f"trap '' TERM; timeout 600 sleep 600 & echo $! > {cli.cwd}/stray; wait"
    cli(*write_suite(cli, {"a": task}, timeout_seconds=1), *QUEUED)
    report = cli.read_json(RUN / "cases/a/runner.json")
    assert (report["timed_out"], report["exit_code"], report["error_code"]) == (
        True,
        None,
        "E_RUNNER_TIMEOUT",
    )
    (attempt,) = spoolctl("show", "1")["attempts"]
    assert report["duration_ms"] == round((attempt["finished_at"] - attempt["started_at"]) * 1000) > 0
    wait_until(lambda: noted_pid("stray") not in processes())


@pytest.mark.parametrize("runner", [{"argv": ["no-such-agent"]}, {"cwd": "/no-such-agent"}])
def test_a_runner_that_cannot_start_is_an_error_and_not_an_exit_code(cli, runner):
    run = write_suite(cli, {"a": "-"}, {"exit_code": 127}, **runner)
    assert cli(*run, *QUEUED).data["report_hash"] == cli(*run).data["report_hash"]
    report = cli.read_json(RUN / "cases/a/runner.json")
    assert (report["spawn_failed"], report["error_code"]) == (True, "E_RUNNER_FAILED")
    assert "no-such-agent" in (RUN / "cases/a/runner.stderr.txt").read_text()


def test_trials_fill_the_slots_together_and_each_has_its_own_job(cli):
    met = cli.write("met/.keep", "").parent
    task = f'touch {met}/$$; until [ "$(ls {met} | wc -l)" -ge 2 ]; do sleep 0.02; done'
    assert cli(*write_suite(cli, {"a": task}, timeout_seconds=60), *QUEUED, "-k", 2, "--jobs", 2).data["run"][
        "ok"
    ]
    assert sorted(job["idempotency_key"] for job in spoolctl("list")["jobs"]) == ["q:a", "q:a@1"]


def test_a_cancelled_job_is_a_case_in_error_and_the_run_completes(cli):
    run = write_suite(cli, {id: hang(cli, "pid") for id in "ab"})
    child = cli.spawn(*run, *QUEUED, "--jobs", 2, "--slots", 1)
    sleeper = noted_pid("pid")
    (waiting,) = wait_until(lambda: spoolctl("list", "--state", "queued")["jobs"])
    spoolctl("cancel", str(waiting["id"]))
    spoolctl("cancel", "--running", "--yes", str(3 - waiting["id"]))
    reply = cli.finish(child)
    assert (reply.exit, reply.data["run"]["status_counts"]["error"]) == (0, 2)
    for id in "ab":
        assert cli.read_json(RUN / f"cases/{id}/job.json")["state"] == "canceled"
        assert cli.read_json(RUN / f"cases/{id}/runner.json")["error_code"] == "E_RUNNER_FAILED"
    assert sleeper not in processes()


def test_a_worker_that_is_killed_costs_its_own_trial_and_no_other(cli, monkeypatch):
    monkeypatch.setenv("SPOOLCTL_TEST_REAP_THRESHOLD", "0.2")
    run = write_suite(cli, {"a": "kill -KILL $PPID", "b": "true"})
    assert cli(*run, *QUEUED, "--jobs", 1).data["run"]["status_counts"] == {"pass": 1, "fail": 0, "error": 1}


@pytest.mark.parametrize(("stop", "exit"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
def test_a_stopped_run_leaves_no_process_and_resumes_without_repeating_a_job(cli, stop, exit):
    tasks = {id: f"echo {id} >> {cli.cwd}/ran" for id in "abc"}
    tasks["b"] += "; " + hang(cli, "pid")
    tasks["c"] += "; " + hang(cli, "pid")
    run = write_suite(cli, tasks)
    cli.write("go", "")
    expected = cli(*run).data["report_hash"]
    Path("go").unlink()
    Path("ran").unlink()

    child = cli.spawn(*run, *QUEUED, "--jobs", 2, "--slots", 2)
    sleeper = noted_pid("pid")
    wait_until(lambda: (RUN / "cases/a/state.json").exists() and len(Path("ran").read_text().split()) == 3)
    assert workers(cli)
    os.kill(child.pid, stop)
    assert cli.finish(child).exit == exit
    wait_until(lambda: not workers(cli) and sleeper not in processes(), "the queue to stop")
    spoolctl("add", "--queue", "evalctl", "--", "/bin/sh", "-c", f"echo stale >> {cli.cwd}/ran")
    assert [job["case_id"] for job in cli("status", "q").data["queue_jobs"]] == ["a"]

    cli.write("go", "")
    assert cli("run", "--resume", "q", ACK).data["report_hash"] == expected
    assert sorted(Path("ran").read_text().split()) == ["a", "b", "b", "c", "c"]
    jobs = spoolctl("list")["jobs"]
    assert sorted(job["idempotency_key"] for job in jobs if job["state"] == "done") == [
        "q:a",
        "q:b#1",
        "q:c#1",
    ]
    assert {job["state"] for job in jobs} <= {"done", "dead", "canceled"}


def test_a_temporary_directory_too_long_for_a_socket_is_no_obstacle(cli, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(cli.write(f"{'t' * 120}/.keep", "").parent))
    assert cli(*write_suite(cli, {"c" * 300: "true"}), "--queue", "spoolctl", "--run-id", "r" * 200).data[
        "run"
    ]["ok"]
