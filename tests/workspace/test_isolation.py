"""No change goes unseen, and nothing that a trial does reaches the suite or another trial."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from evalctl.runs.processes import watchdog
from tests.support.cli import ACK, wait_until
from tests.support.workspace import case, command_scorer, is_running, play, run, statuses, stored, write_suite

MAPPED = "import mmap; f = open('notes.txt', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0]; m[:3] = b'two'"
# Each leaves notes.txt with its size and, by `touch -r`, its time. The first few end within a clock's tick.
REWRITES = {
    "in-place": "printf two 1<> notes.txt",
    "hard-link": "ln notes.txt ../link; printf two 1<> ../link; rm ../link",
    "renamed-over": "echo two > ../new; mv ../new notes.txt",
    "chmod": "chmod 200 notes.txt; echo two > notes.txt; chmod 444 notes.txt",
    "mapped": f'{sys.executable} -IS -c "{MAPPED}"',
}
PASSING = """echo '{"ok": true, "score": 1, "findings": []}'"""
FAILING = """echo '{"ok": false, "score": 0, "findings": []}'"""


@pytest.mark.parametrize("others", [0, 40], ids=["small", "large"])
def test_a_rewrite_that_keeps_size_and_time_is_seen_and_stays_in_its_trial(cli, others):
    tasks = {"at-once": "read -r was < notes.txt; echo $was; echo two > notes.txt"} | {
        id: f"cat notes.txt; touch -r notes.txt ../time; {how}; touch -r ../time notes.txt"
        for id, how in REWRITES.items()
    }
    suite = write_suite(
        cli,
        *(case(task, id, exact="one\n", files_changed=["notes.txt"]) for id, task in tasks.items()),
        files={"fixture/notes.txt": "one\n"} | {f"fixture/{number}": "" for number in range(others)},
    )
    run(cli, "--jobs", 2)
    assert statuses(cli) == dict.fromkeys(tasks, "pass")
    assert {stored(cli, "workspace.diff", id) for id in tasks} == {"modified\tnotes.txt\n"}
    for copy in (suite, cli.cwd / "evals/runs/r/suite-snapshot"):
        assert (copy / "fixture/notes.txt").read_text() == "one\n"


def test_a_fixture_of_many_small_files_is_whole_in_every_trial_whatever_the_last_one_did(cli):
    files = {f"fixture/d{n % 3}/{n}": str(n % 7 or "") for n in range(300)} | {"fixture/big": "x" * 70_000}
    task = "cat big d*/* | wc -c; ./tool; cat link; echo spoilt | tee d1/1 big tool > /dev/null"
    cases = (case(task, id, text_regex=[r"^ *70257\nran\n1$"]) for id in "ab")
    fixture = write_suite(cli, *cases, files=files | {"fixture/tool": "echo ran"}) / "fixture"
    (fixture / "tool").chmod(0o755)
    (fixture / "link").symlink_to("d1/1")
    run(cli, "--jobs", 1)
    assert statuses(cli) == {"a": "pass", "b": "pass"}
    assert stored(cli, "workspace.diff", "b") == "modified\tbig\nmodified\td1/1\nmodified\ttool\n"


@pytest.mark.parametrize("size", [0, 2**16 - 1, 2**16, 2**16 + 1, 2**17])
def test_the_last_byte_of_a_file_is_copied_and_compared(cli, size):
    task = f"wc -c < f; printf y | dd of=f bs=1 seek={max(size - 1, 0)} conv=notrunc"
    play(cli, case(task, text_regex=[rf"^ *{size}$"], files_changed=["f"]), files={"fixture/f": "x" * size})
    assert statuses(cli) == {"a": "pass"}


def test_a_mode_alone_is_in_the_patch(cli):
    play(cli, case("chmod +x notes.txt"))
    assert "old mode 100644\nnew mode 100755\n" in stored(cli, "workspace.patch")


@pytest.mark.parametrize("jobs", [1, 3])
def test_what_a_runner_writes_among_the_suites_files_no_other_trial_sees(cli, jobs):
    task = 'cd "$EVALCTL_SUITE_DIR"; ls; cat lib/data; echo forged > lib/data; touch planted'
    files = {"fixture/notes.txt": "", "lib/data": "true\n"}
    write_suite(cli, *(case(task, id, exact="lib\ntrue\n") for id in "abc"), files=files)
    run(cli, "--jobs", jobs)
    assert statuses(cli) == dict.fromkeys("abc", "pass")


@pytest.mark.parametrize(
    ("scorer", "honest", "forged"),
    [({"name": "tests"}, "false", "true"), ({"name": "command", "id": "judge"}, FAILING, PASSING)],
    ids=["tests", "command"],
)
def test_code_under_test_cannot_rewrite_the_scorer_of_a_later_trial(cli, scorer, honest, forged):
    judge = 'sh "$EVALCTL_SUITE_DIR/judge.sh"; status=$?; sh work.sh; exit $status'
    files = {
        "judge.sh": honest,
        "fixture/forged": forged,
        "fixture/work.sh": 'cp forged "$EVALCTL_SUITE_DIR/judge.sh"',
    }
    write_suite(cli, case(), case(id="b"), files=files, scorers=[scorer | {"command": judge, "shell": True}])
    run(cli, "--jobs", 1)
    assert statuses(cli) == {"a": "fail", "b": "fail"}


def test_code_that_a_command_scorer_runs_cannot_rewrite_what_the_other_scorers_read(cli):
    forgeries = {
        "case": 'echo {} > "$EVALCTL_CASE_FILE"',
        "output": 'printf right > "$EVALCTL_OUTPUT_FILE"',
        "link": 'printf right > r; ln -sf "$PWD/r" "$EVALCTL_OUTPUT_FILE"',
        "verdict": 'rm -r "${EVALCTL_CASE_FILE%/*}/scorers"',
    }
    cases = (case(f"echo '{how}' > work.sh", id, exact="right") for id, how in forgeries.items())
    judge = command_scorer(f"sh work.sh; {PASSING}")
    play(cli, *cases, scorers=[{"name": "exact"}, {"name": "tests", "argv": ["true"]}, judge])
    assert statuses(cli) == dict.fromkeys(forgeries, "fail")


@pytest.mark.parametrize("file", ["judge.sh", "hidden/check.sh"])
def test_a_scorer_that_was_forged_in_the_snapshot_is_never_run_even_on_resume(cli, file):
    judge = {"name": "tests", "command": 'sh "$EVALCTL_SUITE_DIR/judge.sh"', "shell": True}
    forge = f"echo true > {cli.cwd}/evals/runs/r/suite-snapshot/{file}"
    files = {"fixture/notes.txt": "", "judge.sh": "sh check.sh", "hidden/check.sh": "false"}
    cases = (each | {"hidden": "hidden"} for each in (case(), case(forge, "b")))
    write_suite(cli, *cases, files=files, scorers=[judge])
    assert run(cli, "--jobs", 1).error["code"] == "E_RUN_CONFLICT"
    assert cli("run", "--resume", "r", ACK).error["code"] == "E_RUN_CONFLICT"


def test_a_command_scorer_gets_its_own_case_and_what_it_names_but_not_every_fixture(cli):
    listing = f'cd "$EVALCTL_SUITE_DIR"; find . -type f >&2; : $EVALCTL_SUITE_DIR/named/f; {PASSING}'
    names = ["a.diff", "answer/f", "fixture/f", "lib/f", "named/f"]
    play(
        cli,
        case() | {"solution": "answer", "diff": "a.diff"},
        *(case(id=id) | {"workspace": id} for id in ("named", "other")),
        files=dict.fromkeys([*names, "other/f"], ""),
        scorers=[command_scorer(listing)],
    )
    found = stored(cli, "scorers/judge.stderr.txt").split()
    assert sorted(found) == sorted(f"./{name}" for name in (*names, "cases.jsonl", "suite.json"))


@pytest.mark.parametrize("scorers", [[], [command_scorer(PASSING)]], ids=["runner", "scorer"])
def test_a_runner_finds_nothing_that_an_earlier_runner_or_scorer_was_left_with(cli, scorers):
    writes = 'echo answer | tee "$EVALCTL_OUTPUT_FILE" ../notes "$EVALCTL_SUITE_DIR/notes"'
    looks = 'test -z "$(find "${EVALCTL_WORKSPACE%/*/*}" -type f ! -path "${EVALCTL_WORKSPACE%/*}/*")"'
    cases = [case(task, id=id, exit_code=0) for id, task in {"a": writes, "b": looks, "c": looks}.items()]
    write_suite(cli, *cases, scorers=[{"name": "exit-code", "required": True}, *scorers])
    run(cli, "--jobs", "1")
    assert statuses(cli) == dict.fromkeys("abc", "pass")


@pytest.fixture
def every_runner_is_brief(monkeypatch):
    """Its folder then goes to the trash, however busy the machine is."""
    monkeypatch.setattr("evalctl.workspace.trials.trial._BRIEF_MS", 10**9)
    monkeypatch.setattr("evalctl.files.scratch.ScratchDirectory.has_room_for_trash", lambda _: True)
    monkeypatch.setattr("evalctl.files.scratch._BATCH", 1)


def test_the_folders_of_brief_trials_do_not_pile_up(cli, scratch, every_runner_is_brief):
    waits = f"until [ $(find {scratch} -name task.txt | wc -l) = 1 ]; do sleep 0.01; done"
    tasks = {"a": "true", "b": "true", "c": waits}
    write_suite(cli, *(case(task, id=id, exit_code=0) for id, task in tasks.items()))
    run(cli, "--jobs", "1", "--timeout", "60")
    assert (statuses(cli), list(scratch.iterdir())) == (dict.fromkeys("abc", "pass"), [])


@pytest.mark.parametrize(
    ("differences", "logs_found"),
    [
        pytest.param({}, "012", id="just enough"),
        pytest.param({"f_files": 0, "f_favail": 0}, "012", id="no limit on inodes"),
        pytest.param({"f_bavail": 2**20 - 1}, "000", id="few blocks"),
        pytest.param({"f_favail": 99_999}, "000", id="few inodes"),
    ],
)
def test_the_folders_of_brief_trials_wait_only_on_a_disk_with_ample_room(
    cli, scratch, monkeypatch, differences, logs_found
):
    blocks = {"f_frsize": 4096, "f_blocks": 10**7, "f_bfree": 2**21, "f_bavail": 2**20}
    disk = blocks | {"f_files": 10**6, "f_favail": 100_000} | differences
    monkeypatch.setattr(os, "fstatvfs", lambda _: SimpleNamespace(**disk))
    monkeypatch.setattr("evalctl.workspace.trials.trial._BRIEF_MS", 10**9)
    found = cli.cwd / "found"
    task = f"find {scratch} -name build.log | wc -l >> {found}; touch ../build.log"
    write_suite(cli, *(case(task, id=id, exit_code=0) for id in "abc"))
    run(cli, "--jobs", "1")
    assert "".join(found.read_text().split()) == logs_found


def test_a_job_that_a_brief_runner_left_behind_cannot_answer_for_a_later_one(cli, every_runner_is_brief):
    def wait_for(name):
        return f"for _ in $(seq 3000); do [ -e {cli.cwd}/{name} ] && break; sleep 0.01; done"

    job = f"touch {cli.cwd}/left; {wait_for('go')}; echo 42 > output.txt; touch {cli.cwd}/done"
    leaves = case(f"cd ..; setsid sh -c '{job}' >/dev/null 2>&1 & {wait_for('left')}", exit_code=0)
    wrong = case(f"touch {cli.cwd}/go; {wait_for('done')}; echo wrong", "b", text_contains=["42"])
    write_suite(cli, leaves, wrong)
    run(cli, "--jobs", "1")
    assert (statuses(cli), (cli.cwd / "done").exists()) == ({"a": "pass", "b": "fail"}, True)


def test_a_runner_that_empties_tmpdir_costs_no_other_trial(cli, scratch, every_runner_is_brief):
    tasks = {"a": "true", "b": f"rm -rf {scratch}/*; true", "c": "true"}
    write_suite(cli, *(case(task, id=id, exit_code=0) for id, task in tasks.items()))
    run(cli, "--jobs", "1")
    assert (statuses(cli), list(scratch.iterdir())) == (dict.fromkeys("abc", "pass"), [])


@pytest.mark.parametrize("files", [1, 32, 33, 40])
def test_every_file_is_recorded_whether_or_not_the_work_counts_as_small(cli, files):
    names = [f"f{number}" for number in range(files)]
    play(cli, case(f"touch {' '.join(names)}", exit_code=0))
    changed = json.loads(stored(cli, "workspace-diff.json"))["changed_paths"]
    assert sorted(change["path"] for change in changed) == sorted(names)


def test_clearing_up_follows_no_link_that_a_runner_left(cli, scratch, every_runner_is_brief):
    task = f'rm -r "$EVALCTL_SUITE_DIR"; ln -s {cli.cwd}/evals/suites/s "$EVALCTL_SUITE_DIR"'
    play(cli, case(task, exit_code=0), files={"fixture/notes.txt": "", "agent.sh": "mine"})
    assert (statuses(cli), list(scratch.iterdir())) == ({"a": "pass"}, [])
    assert (cli.cwd / "evals/suites/s/agent.sh").read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="It takes /proc to tell a process's age.")
def test_the_watchdog_spares_a_process_that_only_has_the_id_of_an_older_program(monkeypatch):
    before, dog = watchdog.uptime() - 1, watchdog.Watchdog()
    ours, other = (subprocess.Popen(["sleep", "600"], start_new_session=True) for _ in range(2))
    with ours, other, Path(os.devnull).open() as stdout:
        try:
            dog.watch(dog.expect(stdout.fileno()), ours.pid)
            monkeypatch.setattr(watchdog, "uptime", lambda: before)
            dog.watch(dog.expect(stdout.fileno()), other.pid)
            dog.close()
        finally:
            ours.terminate()
            other.terminate()
    assert (ours.returncode, other.returncode) == (-signal.SIGKILL, -signal.SIGTERM)


@pytest.mark.parametrize("who", ["runner", "scorer", "runner that has just started"])
def test_no_program_outlives_an_evalctl_that_was_killed(cli, who):
    pids = cli.write("pids", "")
    sleeper = f"sh -c 'echo $$ >> {pids}; exec sleep 600'"
    script = f"echo $$ >> {pids}; {sleeper} & setsid {sleeper} & wait"
    if who == "runner that has just started":
        # Stopped at once, evalctl has seldom learnt the runner's id.
        write_suite(cli, case(), runner={"argv": ["/bin/sh", "-c", f"kill -STOP $PPID; {script}"]})
    elif who == "scorer":
        write_suite(cli, case(), scorers=[command_scorer(script)])
    else:
        write_suite(cli, case(script))
    child = cli.spawn("run", "s", ACK)
    try:
        wait_until(lambda: len(pids.read_text().split()) == 3)
        child.kill()
        cli.finish(child)
        wait_until(lambda: not any(map(is_running, pids.read_text().split())))
    finally:
        child.kill()
        for pid in filter(is_running, pids.read_text().split()):
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
