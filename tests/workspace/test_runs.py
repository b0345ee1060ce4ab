"""Workspace suites on the engine: gates, trials, crashes and signals."""

import os
import re
import shutil
import signal
from contextlib import suppress

import pytest

from tests.support.cli import ACK, wait_until
from tests.support.workspace import case, is_running, play, printing, run, statuses, stored, write_suite


def lines(file):
    return file.read_text().split() if file.exists() else []


def test_a_repeated_run_or_replay_is_judged_again(cli):
    play(cli, case(exact="x"))
    replays = [cli("replay", "--failed", "r", "--fail-on-fail", ACK) for _ in range(2)]
    assert [reply.exit for reply in (run(cli, "--fail-on-fail"), *replays)] == [6, 6, 6]
    assert re.fullmatch("r-replay-[0-9a-f]{12}", replays[0].data["run_id"])
    assert cli("run", "--resume", replays[0].data["run_id"], ACK).data["existing"]


def test_trials_start_from_the_fixture_and_tags_and_critical_cases_gate(cli):
    once = case(f"mkdir {cli.cwd}/once", "flaky", exit_code=0) | {"critical": True}
    fresh = case("echo two >> notes.txt; cat notes.txt", exact="one\ntwo\n") | {"tags": ["edit"]}
    write_suite(cli, once, fresh)
    reply = run(cli, "-k", 3)
    assert (reply.exit, reply.data["scores"]["verdicts"]) == (
        6,
        {"passed": 1, "failed": 0, "flaky": 1, "skipped": 0},
    )
    assert cli("report", "r", "--json").data["report_hash"] == reply.data["report_hash"]
    assert run(cli, "--tag", "edit", "--fail-under", 100, id="edit").exit == 0


def test_a_second_suite_is_refused_and_runs_in_one_second_get_their_own_ids(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    write_suite(cli, case())
    assert cli("run", "s", "other", ACK).error["code"] == "E_CASE_INVALID"
    assert len({cli("run", "s", ACK).data["run_id"] for _ in range(2)}) == 2


def test_a_plan_lists_only_its_page(cli):
    write_suite(cli, *(case(id=f"c{n}", exact="") for n in range(1000)))
    assert len(cli("plan", "s", "--limit", 1).stdout) < 4000


@pytest.mark.parametrize(
    ("file", "runs"),
    [("score.json", 1), ("state.json", 1), ("workspace-after.json", 2), ("scorers/judge.json", 2)],
)
def test_a_trial_is_redone_only_if_its_evidence_is_damaged(cli, file, runs):
    log = cli.cwd / "log"
    first = play(cli, case(f"echo a >> {log}"), scorers=[printing({"ok": True, "score": 1, "findings": []})])
    cli.write(f"evals/runs/r/cases/a/{file}", "{")
    assert cli("report", "r", "--json").exit == runs - 1
    assert cli("run", "--resume", "r", ACK).data["report_hash"] == first.data["report_hash"]
    assert len(lines(log)) == runs


def test_a_workspace_that_is_gone_is_not_made_up_and_stops_only_a_regrade_that_needs_it(cli):
    play(cli, case(exit_code=0))
    shutil.rmtree(cli.cwd / "evals/runs/r/cases/a/workspace")
    assert cli("regrade", "r", "--run-id", "again").data["run"]["ok"]
    assert not (cli.cwd / "evals/runs/again/cases/a/workspace").exists()
    write_suite(cli, case(exit_code=0), scorers=[{"name": "tests", "argv": ["true"]}])
    assert "workspace/, which was deleted" in cli("regrade", "r", ACK).error["message"]


def test_a_snapshot_that_was_edited_is_never_run(cli):
    snapshot = cli.cwd / "evals/runs/r/suite-snapshot/fixture/notes.txt"
    write_suite(cli, case(f"echo two > {snapshot}"), case(id="b", files_changed=["notes.txt"]))
    assert run(cli, "--jobs", 1).error["code"] == "E_RUN_CONFLICT"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_every_child_and_offers_the_resume(cli, scratch, number):
    pids, go = cli.cwd / "pids", cli.cwd / "go"
    children = "; ".join(
        f"({how} sh -c 'echo $$ >> {pids}; exec sleep 600'; true) & true" for how in ("", "setsid")
    )
    write_suite(cli, *(case(f"test -e {go} && exit; {children}; wait", id) for id in "abc"))
    child = cli.spawn("run", "s", "--run-id", "r", "--jobs", 2, ACK)
    wait_until(lambda: len(lines(pids)) == 4)
    child.send_signal(number)
    reply = cli.finish(child)
    wait_until(lambda: not any(map(is_running, lines(pids))))
    assert (reply.exit, len(lines(pids)), list(scratch.iterdir())) == (128 + number, 4, [])
    go.touch()
    assert cli.paste(reply.error["resume_command"]).data["run"]["ok"]


@pytest.mark.slow
def test_a_run_killed_twice_repeats_nothing_and_its_orphans_alter_nothing(cli, scratch, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    log, late = cli.cwd / "log", cli.cwd / "late"
    stall = f"""mkdir {cli.cwd}/$id && echo $$ >> {cli.cwd}/orphans && {{
        until test -e {late}; do sleep 0.01; done
        echo late > $EVALCTL_OUTPUT_FILE; echo late > $EVALCTL_WORKSPACE/late; exit; }}"""
    wake = f"touch {late}; sleep 0.1"
    tasks = {"a": "", "b": stall, "c": f"{stall}; {wake}"}
    cases = (
        case(f"id={id}; echo $id >> {log}\n{t}", id, exact="", files_forbidden=["*"])
        for id, t in tasks.items()
    )
    write_suite(cli, *cases)
    try:
        for killed in (1, 2):
            child = cli.spawn("run", "s", "--run-id", "r", "--jobs", 1, ACK)
            wait_until(lambda killed=killed: len(lines(cli.cwd / "orphans")) == killed)
            assert cli("status", "r").data["state"] == "running"
            child.kill()
            cli.finish(child)
            cli("jobs", "prune", "--yes")
            cli("jobs", "prune", "--yes")
        assert list(scratch.iterdir())
        assert cli("run", "--resume", "r", ACK).data["run"]["ok"]
        wait_until(lambda: not any(map(is_running, lines(cli.cwd / "orphans"))))
    finally:
        for pid in filter(is_running, lines(cli.cwd / "orphans")):
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
    assert lines(log) == ["a", "b", "b", "c", "c"]
    assert (set(statuses(cli).values()), stored(cli, "output.txt", "c")) == ({"pass"}, "")
    assert list(scratch.iterdir()) == []
