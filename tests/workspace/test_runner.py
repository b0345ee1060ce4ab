"""What a runner is given, and what is kept of what it does."""

import errno
import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import ACK, wait_until
from tests.support.workspace import case, failure, is_running, play, run, statuses, stored, write_suite


def everything_in_run(cli):
    files = (file for file in (cli.cwd / "evals/runs/r").rglob("*") if file.is_file())
    return b"".join(file.read_bytes() for file in files if "workspace" not in file.parts)


def test_the_environment_is_the_allowlist_and_our_variables(cli, monkeypatch):
    monkeypatch.setenv("KEPT", "1")
    play(cli, case(), runner={"argv": ["env"], "env_allowlist": ["KEPT", "UNSET"]})
    ours = [
        "ARTIFACTS_DIR",
        "CASE_FILE",
        "DIFF_FILE",
        "OUTPUT_FILE",
        "SUITE_DIR",
        "TASK_FILE",
        "USAGE_FILE",
        "WORKSPACE",
    ]
    names = sorted(line.partition("=")[0] for line in stored(cli, "output.txt").splitlines())
    assert names == [*(f"EVALCTL_{name}" for name in ours), "GIT_CEILING_DIRECTORIES", "KEPT"]


def test_stdin_is_empty_and_accents_survive_an_ascii_locale(cli, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    write_suite(cli, case("cat - Á.txt; echo É >> Á.txt", exact="Á\n"), files={"fixture/Á.txt": "Á\n"})
    assert cli.process("run", "s", "--run-id", "r", ACK, stdin="typed").data["run"]["ok"]
    assert " Á\n+É\n" in stored(cli, "workspace.patch")


def test_the_runner_works_outside_the_project_and_git_finds_no_repository(cli, scratch):
    subprocess.run(["git", "init", "-q", scratch], check=True)
    play(cli, case("pwd; git rev-parse --git-dir", exit_code=128))
    assert statuses(cli) == {"a": "pass"}
    assert Path(stored(cli, "output.txt").strip()).is_relative_to(scratch)
    assert stored(cli, "workspace/notes.txt") == "one\n"
    assert [path.name for path in scratch.iterdir()] == [".git"]


@pytest.mark.parametrize(("hide", "keys"), [(True, []), (False, ["expect", "hidden", "solution"])])
def test_no_answer_is_within_the_runners_reach(cli, hide, keys):
    task = 'cat $EVALCTL_CASE_FILE >&2; find . -type f; cd "$EVALCTL_SUITE_DIR"; find . -type f'
    names = ["fixture/a", "fixture/tests/t", "answer/a", "other/a", "grade/check", "lib/util.sh"]
    play(
        cli,
        case(task, exact="x") | {"hidden": "fixture/tests", "solution": "answer"},
        case(id="b") | {"workspace": "other"},
        files=dict.fromkeys(names, ""),
        scorers=[{"name": "tests", "argv": ["ls", "$EVALCTL_SUITE_DIR/grade/check"]}],
        hide_expect=hide,
    )
    assert stored(cli, "output.txt").split() == ["./a", "./lib/util.sh"]
    assert sorted(json.loads(stored(cli, "runner.stderr.txt"))) == sorted(["id", "task", "workspace", *keys])
    assert statuses(cli) == {"a": "pass", "b": "pass"}


def test_rewriting_the_case_file_changes_no_expectation(cli):
    play(cli, case("echo '{}' > $EVALCTL_CASE_FILE", exact="x"))
    assert statuses(cli) == {"a": "fail"}


@pytest.mark.parametrize("plant", ["ln -s {}", "mkfifo", "mkdir"])
def test_an_output_file_that_is_not_a_plain_file_is_no_output(cli, plant):
    answer = cli.write("answer", "42")
    reply = play(cli, case(f"printf 42; {plant.format(answer)} $EVALCTL_OUTPUT_FILE", exact="42"))
    assert (statuses(cli), "W_PATH_UNREADABLE" in reply.warnings) == ({"a": "fail"}, True)


@pytest.mark.parametrize(
    "plant", ["rm -r $W; ln -s {}/workspace $W", "rm -r $W; mkfifo $W", "rm -r $H; ln -s {} $H"]
)
def test_a_workspace_that_was_swapped_is_empty_and_never_followed(cli, plant):
    answer = cli.write("elsewhere/workspace/done", "mine")
    task = f"W=$PWD; H=$(dirname $W); cd /; {plant.format(answer.parents[1])}"
    play(cli, case(task, files_exist=["done"]))
    assert (statuses(cli), stored(cli, "workspace.diff")) == ({"a": "fail"}, "deleted\tnotes.txt\n")
    assert answer.read_text() == "mine"


def test_no_change_hides_behind_its_size_its_time_or_its_permissions(cli):
    task = "cp -p notes.txt ../t; echo two > notes.txt; touch -r ../t notes.txt"
    play(cli, case(f"{task}; mkdir d; touch d/f; chmod 0 d/f d"))
    assert stored(cli, "workspace.diff") == "added\td\nadded\td/f\nmodified\tnotes.txt\n"
    assert (cli.cwd / "evals/runs/r/cases/a/workspace/d").stat().st_mode & stat.S_IRWXU == stat.S_IRWXU


def test_a_name_that_is_not_utf8_is_left_out_with_a_warning(cli):
    reply = play(cli, case(r"touch ok $(printf 'bad\377')", files_exist=["ok"]))
    assert (reply.data["run"]["ok"], "W_PATH_UNREADABLE" in reply.warnings) == (True, True)


def test_a_large_workspace_on_another_file_system_is_copied_into_the_run(cli, monkeypatch):
    rename, refused = os.rename, []

    def within_one_device(path, target):
        if Path(target).name == "workspace" and Path(path).parent != Path(target).parent:
            refused.append(path)
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(path, target)

    monkeypatch.setattr(os, "rename", within_one_device)
    play(cli, case("cp big copy; ln -s big link", files_changed=["copy"]), files={"fixture/big": "x" * 2**20})
    assert (statuses(cli), len(stored(cli, "workspace/link")), len(refused)) == ({"a": "pass"}, 2**20, 1)


def test_artifacts_follow_the_umask(cli):
    write_suite(cli, case())
    before = os.umask(0o027)
    try:
        run(cli)
    finally:
        os.umask(before)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (cli.cwd / "evals/runs/r/cases").rglob("*")}
    assert modes == {0o640, 0o750}


@pytest.mark.parametrize("cap", [4, 9, 13, 14, 20, 28, 100])
def test_no_part_of_a_secret_is_stored_wherever_the_cap_cuts_it(cli, monkeypatch, cap):
    monkeypatch.setenv("SHORT", "QQQ")
    monkeypatch.setenv("KEY", "QQQ§§§Q")
    runner = {
        "env_allowlist": ["KEY"],
        "redact_env_values": ["SHORT", "KEY"],
        "redact_patterns": ["(?s)<<.*?>>"],
        "max_output_bytes": cap,
    }
    task = r"""printf "is $KEY, <<$KEY\n$KEY>>" | tee f $EVALCTL_OUTPUT_FILE; cat f >&2"""
    play(cli, case(task, exact="x"), runner=runner)
    assert stored(cli, "output.txt") == "is [REDACTED]" + (", [REDACTED]" if cap > 15 else "," * (cap == 14))
    assert "+is [REDACTED], [REDACTED]\n" in stored(cli, "workspace.patch")
    assert not [part for part in (b"is Q", b"QQQ", "§".encode()) if part in everything_in_run(cli)]


@pytest.mark.slow
def test_a_runner_that_prints_256_mib_leaves_us_under_100_mb(cli):
    # The runner's parent is evalctl, and its high-water mark covers all the reading.
    task = "head -c 268435456 /dev/zero; grep VmHWM /proc/$PPID/status >&2"
    write_suite(cli, case(task, exit_code=0), runner={"redact_patterns": ["token=.*"]})
    reply = cli.process("run", "s", "--run-id", "r", ACK)
    assert (reply.data["run"]["ok"], "W_OUTPUT_TRUNCATED" in reply.warnings) == (True, True)
    assert len(stored(cli, "output.txt")) == 5 * 2**20
    assert int(stored(cli, "runner.stderr.txt").split()[1]) * 1024 < 100e6


@pytest.mark.parametrize("wrapper", ["", "timeout 600"])
def test_a_grandchild_that_holds_stdout_neither_delays_nor_outlives_the_runner(cli, wrapper):
    task = (
        f"{wrapper} sh -c 'echo $$ > pid; exec sleep 600' & until test -s pid; do sleep 0.01; done; echo done"
    )
    play(cli, case(task, exact="done\n"))
    assert statuses(cli) == {"a": "pass"}
    wait_until(lambda: not is_running(int(stored(cli, "workspace/pid"))))


def test_a_timeout_is_graded_and_says_so(cli):
    data = play(cli, case("sleep 600"), runner={"timeout_seconds": 0.05}).data
    assert (statuses(cli), data["scores"]["verdicts"]["failed"]) == ({"a": "error"}, 1)
    assert failure(cli)["trials"][0]["error"]["message"] == "The runner timed out after 0.05 s."


def test_a_failure_carries_the_end_of_stderr(cli):
    play(cli, case("seq 1 5000 >&2; echo no credit >&2", exact="x"))
    note = failure(cli)["trials"][0]["notes"][0]
    assert (note["about"], note["text"][-14:], len(note["text"]) < 2000) == (
        "runner",
        "5000\nno credit",
        True,
    )


def test_the_terminal_and_markdown_give_the_last_line_of_stderr(cli):
    write_suite(cli, case("echo starting >&2; echo no credit >&2", exact="x"))
    assert "(stderr: no credit)" in run(cli, "--text").stdout
    assert "(stderr: no credit)" in cli("report", "r", "--format", "markdown").stdout


def test_another_agent_is_named_from_here_and_is_part_of_the_identity(cli):
    write_suite(cli, case(exact="one\n"), case(id="b", exact="two\n"))
    cli.write("notes.txt", "#!not the fixture's")
    agent = cli.write("my agent.sh", 'cat "$1"')
    flag = ("--runner-argv", "sh 'my agent.sh' notes.txt")
    run(cli, *flag)
    assert statuses(cli) == {"a": "pass", "b": "fail"}
    assert run(cli).error["code"] == "E_RUN_CONFLICT"
    assert cli("run", "--resume", "r", ACK).data["existing"]
    agent.write_text("echo two")
    assert run(cli, *flag).error["code"] == "E_RUN_CONFLICT"
    assert cli("replay", "--failed", "r", ACK).data["run"]["ok"]


@pytest.mark.parametrize("argv", ['["sh", "a"]', "sh 'a", " "])
def test_an_override_that_is_no_command_line_is_refused(cli, argv):
    write_suite(cli, case())
    assert run(cli, "--runner-argv", argv).error["flag"] == "--runner-argv"


def test_a_secret_in_an_override_is_not_stored_and_is_asked_for_again(cli, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    write_suite(cli, case(), runner={"redact_env_values": ["KEY"]})
    assert "hunter2" not in run(cli, "--runner-argv", "echo hunter2").stdout
    assert b"hunter2" not in everything_in_run(cli)
    assert cli("run", "--resume", "r", ACK).error["flag"] == "--runner-argv"
