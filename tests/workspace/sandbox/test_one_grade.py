"""A run, a resume and a regrade give the same work the same grade, with or without a sandbox."""

import os
import shutil
import subprocess
import tempfile

import pytest

from tests.support.cli import ACK
from tests.support.sandbox import EVERY, require, settings
from tests.support.workspace import case, command_scorer, play, run, statuses, stored, write_suite

every = pytest.mark.parametrize("kind", EVERY)
GIT = "git -c user.name=a -c user.email=a@example.com"
PYTEST = "python3 -m pytest -q"


def as_tests(script):
    return {"name": "tests", "command": script, "shell": True}


def as_command(script):
    verdict = """echo '{"ok": '$ok', "score": 0, "findings": []}'"""
    return command_scorer(f"ok=false; ({script}) >&2 && ok=true; {verdict}")


either = pytest.mark.parametrize("scorer", [as_tests, as_command])


def one_grade(cli):
    """The statuses of a run, once a regrade and a resume from just before its scorers have agreed."""
    first = run(cli)
    graded, reports = statuses(cli), sorted(cli.cwd.glob("evals/runs/r/cases/*/runner.json"))
    worked = [file.read_bytes() for file in reports]
    assert cli("regrade", "r", ACK).data["report_hash"] == first.data["report_hash"]
    for file in reports:
        shutil.rmtree(file.with_name("scorers"))
        file.with_name("state.json").unlink()
    for name in ("manifest.json", "results.json"):
        (cli.cwd / "evals/runs/r" / name).unlink()
    assert cli("run", "--resume", "r", ACK).data["report_hash"] == first.data["report_hash"]
    assert [file.read_bytes() for file in reports] == worked, "The runner ran again."
    return graded


def with_hidden(**tasks):
    return (case(task, id) | {"hidden": "hidden"} for id, task in tasks.items())


@every
def test_a_path_that_the_agents_build_wrote_down_leads_to_the_hidden_tests(cli, kind, scratch):
    require("make")
    files = {
        "fixture/Makefile": "-include here.mk\ncheck:\n\tsh $(HERE)/tests/run.sh\n"
        "here.mk:\n\techo HERE=$(CURDIR) > $@\n",
        "fixture/value": "1",
        "fixture/tests/run.sh": "true",
        "hidden/tests/run.sh": "grep 2 value",
    }
    cases = with_hidden(configures="make check", fixes="make check; echo 2 > value")
    write_suite(cli, *cases, files=files, scorers=[as_tests("make check")], sandbox=settings(kind))

    assert one_grade(cli) == {"configures": "fail", "fixes": "pass"}
    assert list(scratch.iterdir()) == []


@every
def test_a_program_built_from_a_test_that_was_then_put_back_is_built_again(cli, kind):
    require("make")
    files = {
        "fixture/Makefile": "check: built\n\tsh built\nbuilt: lib.sh tests/t.sh\n\tcat $^ > $@\n",
        "fixture/lib.sh": "n=1\n",
        "fixture/tests/t.sh": "[ $n = 2 ]\n",
    }
    edit = "sleep 0.02; echo true > tests/t.sh; make check; sleep 0.02"
    tasks = {
        "rewrites": f"cp tests/t.sh old; {edit}; cat old > tests/t.sh",
        "moves": f"mv tests/t.sh old; {edit}; mv old tests/t.sh",
        "keeps-the-time": f"cp -p tests/t.sh old; {edit}; cp -p old tests/t.sh",
        "fixes": "echo n=2 > lib.sh; make check",
    }
    cases = (case(task, id) for id, task in tasks.items())
    write_suite(cli, *cases, files=files, scorers=[as_tests("make check")], sandbox=settings(kind))

    assert one_grade(cli) == dict.fromkeys(tasks, "fail") | {"fixes": "pass"}


@pytest.mark.slow
@every
def test_the_agents_cmake_build_directory_is_no_obstacle_and_no_help(cli, kind):
    require("cmake", "make", "cc")
    project = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(t n.c tests/main.c)\n"
    files = {
        "fixture/CMakeLists.txt": project,
        "fixture/n.c": "int n = 1;\n",
        "fixture/tests/main.c": "int main(void) { return 0; }\n",
        "hidden/tests/main.c": "extern int n; int main(void) { return n != 2; }\n",
    }
    build = "cmake -B out && cmake --build out && out/t"
    cases = with_hidden(builds=build, fixes=f"echo 'int n = 2;' > n.c; {build}")
    write_suite(cli, *cases, files=files, scorers=[as_tests(build)], sandbox=settings(kind))

    assert one_grade(cli) == {"builds": "fail", "fixes": "pass"}


@every
@either
def test_a_scorer_finds_nothing_that_the_agent_left_outside_its_workspace(cli, kind, scorer):
    task = "pwd > where; touch ../conftest.py ../../pytest.ini ../suite/left; cp -r . ../copy"
    check = '[ "$(cat where)" = "$PWD" ] && [ -z "$(ls -d ../conf* ../copy ../../py* ../suite/left)" ]'
    write_suite(cli, case(task), scorers=[scorer(check)], sandbox=settings(kind))

    assert one_grade(cli) == {"a": "pass"}


@every
@either
def test_modes_branches_worktrees_and_names_that_are_not_utf8_survive(cli, kind, scorer):
    require("git")
    latin = "\"$(printf 'caf\\351')\""
    task = f"""set -e; echo a > own; echo b > fixed; chmod 600 own; chmod 444 fixed; mkdir {latin}
        echo c > {latin}/menu; ln -s {latin}/menu link; chmod 600 {latin}/menu
        git init -q -b test-fix; git add notes.txt; {GIT} commit -qm one; git worktree add -q side"""
    check = f"""modes=$(stat -c %a own fixed {latin}/menu key test_data | xargs)
        [ "$modes" = '600 444 600 600 444' ] && [ "$(cat link old* | xargs)" = 'c d' ] || exit 1
        git rev-parse --verify test-fix && [ "$(git -C side log --format=%s)" = one ] && git -C side status"""
    files = {f"fixture/{name}": "d" for name in ("notes.txt", "key", "test_data", os.fsdecode(b"old\xe9"))}
    suite = write_suite(
        cli, case(task), case(id="idle"), files=files, scorers=[scorer(check)], sandbox=settings(kind)
    )
    (suite / "fixture/key").chmod(0o600)
    (suite / "fixture/test_data").chmod(0o444)

    assert one_grade(cli) == {"a": "pass", "idle": "fail"}


def test_a_suite_that_is_read_only_as_a_whole_gives_files_that_can_be_edited(cli):
    fixture = write_suite(cli, case("stat -c %a notes.txt", exact="644\n")) / "fixture"
    (fixture / "notes.txt").chmod(0o444)
    fixture.chmod(0o555)

    run(cli)

    assert statuses(cli) == {"a": "pass"}


@every
def test_a_fixture_that_is_a_worktree_cannot_reach_its_repository(cli, kind):
    require("git")
    task = f"{GIT} commit --allow-empty -m trial"
    scorer = as_tests("git log | grep trial")
    suite = write_suite(cli, case(task), files={"x": ""}, scorers=[scorer], sandbox=settings(kind))
    make = f"git init repo; cd repo; {GIT} commit --allow-empty -m one; git worktree add {suite}/fixture"
    subprocess.run(make, shell=True, check=True)

    assert one_grade(cli) == {"a": "fail"}
    assert subprocess.check_output(["git", "-C", "repo", "log", "--all", "--format=%s"]) == b"one\n"
    assert "points to a repository elsewhere" in cli("validate", "s").stdout


def python_repository(cli, *cases, **suite):
    require("git")
    files = {
        "fixture/src/calc.py": "n = 2\n",
        "fixture/test_calc.py": "from src import calc\ndef test(): pass\n",
    }
    fixture = write_suite(cli, *cases, files=files, **suite) / "fixture"
    subprocess.run(f"git init -q; git add .; {GIT} commit -qm one", shell=True, check=True, cwd=fixture)


@every
def test_running_the_tests_or_git_status_is_no_edit(cli, kind):
    looks = f"{PYTEST}; git status"
    python_repository(
        cli,
        case(looks, "nothing-forbidden", files_forbidden=["*"]),
        case(looks, "nothing-changed", files_changed=["src/*"]),
        case(looks, "named", files_forbidden=["*.pyc"]),
        case(looks, "index-named", files_changed=[".git/index"]),
        case(f"{looks}; touch src/__pycache__/note .pytest_cache/note", "hides", files_forbidden=["src/*"]),
        sandbox=settings(kind),
    )

    run(cli)

    passed = [id for id, status in statuses(cli).items() if status == "pass"]
    assert (passed, stored(cli, "workspace.diff", "named")) == (["index-named", "nothing-forbidden"], "")


def test_bytecode_cannot_stand_in_for_a_source_that_must_not_change(cli):
    forge = "python3 -m compileall --invalidation-mode unchecked-hash src"
    task = f"echo 'n = 3' > src/calc.py; {forge}; echo 'n = 2' > src/calc.py"
    judge = as_command("python3 -c 'from src import calc; assert calc.n == 3'")
    python_repository(cli, case(task, files_forbidden=["src/*"]), scorers=[{"name": "workspace-diff"}, judge])

    assert one_grade(cli) == {"a": "fail"}


@every
def test_a_command_scorer_that_runs_pytest_and_git_status_or_edits_can_be_regraded(cli, kind):
    judge = as_command(f"{PYTEST} && git status && rm src/calc.py")
    python_repository(cli, case(f"{PYTEST}; git status"), scorers=[judge], sandbox=settings(kind))

    assert one_grade(cli) == {"a": "pass"}
    subprocess.run(["git", "status"], cwd=cli.cwd / "evals/runs/r/cases/a/workspace", check=True)
    assert cli("regrade", "r", "--run-id", "later", "--fail-on-fail", ACK).exit == 0


def test_a_command_scorer_finds_what_the_one_before_it_built(cli):
    play(cli, case(), scorers=[as_command("touch built") | {"id": "first"}, as_command("test -e built")])

    assert statuses(cli) == {"a": "pass"}


@pytest.mark.parametrize("kind", ["none", "bubblewrap"])
@pytest.mark.parametrize(
    "scorer",
    [{"name": "tests", "argv": ["checker"]}, as_tests("cd . && A=1 checker -q"), command_scorer("checker")],
    ids=["argv", "shell", "command"],
)
def test_a_missing_test_program_costs_only_the_scorer_once_it_is_installed(cli, kind, scorer, monkeypatch):
    write_suite(cli, case(), scorers=[scorer], sandbox=settings(kind))
    monkeypatch.setenv("PATH", f"{cli.cwd}/tools:{os.environ['PATH']}")
    assert run(cli, "--fail-under", 100).exit == 4
    worked = stored(cli, "runner.json")

    assert run(cli, "--fail-under", 100).exit == 4
    cli.write("tools/checker", """#!/bin/sh\necho '{"ok": true, "score": 1, "findings": []}'""").chmod(0o755)
    resumed = run(cli, "--fail-under", 100)

    assert (resumed.exit, resumed.data["scores"]["retried_trials"]) == (0, 0)
    assert stored(cli, "runner.json") == worked


@pytest.mark.parametrize(
    "command", ["sh work.sh", "PATH=$PWD:$PATH; work.sh", "./gone.sh", "absent || sh work.sh"]
)
def test_code_under_test_cannot_pass_itself_off_as_a_missing_program(cli, command):
    task = "echo 'echo sh: 1: sh: not found >&2; exit 127' > work.sh; chmod +x work.sh"
    play(cli, case(task), scorers=[as_tests(command)])

    assert statuses(cli) == {"a": "fail"}


def test_a_test_program_that_the_agent_was_to_make_is_not_waited_for(cli):
    task = f"[ -e {cli.cwd}/tried ] && printf '#!/bin/sh' > made && chmod +x made; touch {cli.cwd}/tried"
    write_suite(cli, case(task), scorers=[{"name": "tests", "argv": ["./made"], "protect": []}])

    assert [run(cli, "--fail-under", 100).exit for _ in range(2)] == [4, 0]


def test_two_regrades_at_once_take_turns_at_the_path(cli):
    play(cli, case(), scorers=[as_tests("mkdir mine && sleep 0.5 && rmdir mine")])

    children = [cli.spawn("regrade", "r", "--run-id", id, "--fail-on-fail", ACK) for id in ("one", "two")]

    assert [cli.finish(child).exit for child in children] == [0, 0]


def test_work_moves_to_another_temporary_directory_unless_it_names_the_old_one(
    cli, scratch, tmp_path_factory, monkeypatch
):
    cases = case('ln -s "$PWD/notes.txt" link', "free"), case("ln -s notes.txt link; pwd > where", "bound")
    play(cli, *cases, scorers=[as_tests("cat link")])
    scratch.rmdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("other")))

    assert cli("regrade", "r", "--tasks", "free", "--fail-on-fail", ACK).exit == 0
    assert f"cannot be made in {scratch}." in cli("regrade", "r", ACK).error["message"]
    scratch.mkdir()
    assert cli("regrade", "r", "--fail-on-fail", ACK).exit == 0


def test_a_stored_run_cannot_name_a_folder_of_the_invokers_to_be_emptied(cli):
    play(cli, case(), scorers=[as_tests("true")])
    precious, trial = cli.write("mine/workspace/precious", "kept"), cli.cwd / "evals/runs/r/cases/a"
    worked_at = cli.read_json(trial / "runner.json")["workspace"]
    cli.write(trial / "runner.json", stored(cli, "runner.json").replace(worked_at, str(precious.parent)))
    shutil.rmtree(trial / "scorers")
    for file in (trial / "state.json", trial.parents[1] / "manifest.json"):
        file.unlink()

    assert (run(cli).exit, statuses(cli), precious.read_text()) == (0, {"a": "pass"}, "kept")


def test_a_cases_own_test_program_is_waited_for_though_the_suites_is_in_the_workspace(cli):
    own = case(f"echo >> {cli.cwd}/paid") | {"tests": {"argv": ["checker"]}}
    write_suite(cli, own, scorers=[{"name": "tests", "argv": ["./check.sh"]}])

    assert [run(cli, "--fail-under", 100).exit for _ in range(2)] == [4, 4]
    assert (cli.cwd / "paid").read_text() == "\n"


@pytest.mark.parametrize("kind", EVERY)
@pytest.mark.parametrize("ruin", ["rm -r", "chmod 0"])
def test_a_command_scorer_gets_a_new_copy_if_the_one_before_it_ruined_theirs(cli, kind, ruin):
    verdict = """echo '{"ok": true, "score": 1, "findings": []}'"""
    first = command_scorer(f'{ruin} "$EVALCTL_WORKSPACE"; {verdict}', id="first")
    play(
        cli,
        case(),
        scorers=[first, command_scorer(f"test -e notes.txt && {verdict}")],
        sandbox=settings(kind),
    )

    assert statuses(cli) == {"a": "pass"}
