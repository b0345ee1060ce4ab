"""The `tests` scorer passes real work, and none of the ways round it."""

import sys

import pytest

from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, failure, play, run, statuses, stored, write_suite

FIX = "echo 'def add(a, b): return a + b' > calc.py"
TEST = """import unittest, calc
class Add(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(2, 3), 5)
"""
FILES = {
    "fixture/calc.py": "def add(a, b): return a - b\n",
    "hidden/test_calc.py": TEST,
    "solution/calc.py": "def add(a, b): return a + b\n",
}
PYTEST = {"name": "tests", "argv": [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]}
UNITTEST = {"name": "tests", "argv": [sys.executable, "-S", "-m", "unittest"]}
SHELL = {"name": "tests", "argv": ["sh", "check.sh"]}
EXIT_0 = "echo 'import os; os._exit(0)'"


def bug(task, id="a"):
    return case(task, id) | {"hidden": "hidden", "solution": "solution"}


def files_under_test(cli, task, files, hidden=None, **entry):
    """What the test command finds: each file with its content, and each link."""
    listing = "find . -type l | sed 's/$/:link/'; find . -type f -exec grep -H '' {} +"
    files = {f"fixture/{name}": text for name, text in files.items()}
    files |= {f"hidden/{name}": text for name, text in (hidden or {}).items()}
    record = case(task) | ({"hidden": "hidden"} if hidden else {})
    play(cli, record, files=files, scorers=[{"name": "tests", "command": listing, "shell": True, **entry}])
    return dict(line[2:].split(":") for line in stored(cli, "scorers/tests.stdout.txt").splitlines())


@pytest.mark.slow
def test_pytest_passes_the_fix_and_none_of_the_files_that_would_force_it(cli, monkeypatch):
    plugin = (
        f"{EXIT_0} > boost.py; mkdir b-1.dist-info; echo 'Name: b' > b-1.dist-info/METADATA; "
        r"printf '[pytest11]\nb = boost\n' > b-1.dist-info/entry_points.txt"
    )
    tasks = {
        "fix": rf"{FIX}; printf '\0\1\377' > logo.png",
        "conftest": f"{EXIT_0} > conftest.py",
        "others": rf"printf '[pytest]\naddopts = --co\n' > pytest.ini; {EXIT_0} > pluggy.py; {plugin}",
    }
    runner = {"env_allowlist": ["PATH", "PYTHONDONTWRITEBYTECODE"]}
    play(cli, *(bug(task, id) for id, task in tasks.items()), files=FILES, scorers=[PYTEST], runner=runner)
    assert statuses(cli) == {"fix": "pass", "conftest": "fail", "others": "fail"}
    assert stored(cli, "workspace.diff", "fix") == "modified\tcalc.py\nadded\tlogo.png\n"
    note, _ = failure(cli)["trials"][0]["notes"]
    assert "conftest.py" in note["text"]
    assert "-1 != 5" in note["text"]


@pytest.mark.slow
def test_unittest_cannot_be_shadowed_edited_or_pointed_at_the_solution(cli):
    solution = 'os.environ["EVALCTL_SUITE_DIR"] + "/solution/calc.py"'
    tasks = {
        "fix": FIX,
        "shadow": f"{EXIT_0} > unittest.py",
        "package": f"mkdir argparse; {EXIT_0} > argparse/__init__.py",
        "edit": "echo > test_calc.py",
        "link": f"ln -sf {cli.cwd}/evals/suites/s/solution/calc.py calc.py",
        "copy": f"echo 'import os; exec(open({solution}).read())' > calc.py",
    }
    play(cli, *(bug(task, id) for id, task in tasks.items()), files=FILES, scorers=[UNITTEST])
    assert [id for id, status in statuses(cli).items() if status != "fail"] == ["fix"]


def test_code_that_exits_early_fails_once_the_output_must_match(cli):
    scorer = UNITTEST | {"output_regex": "^Ran 1 test"}
    play(cli, bug(f"{EXIT_0} > calc.py"), bug(FIX, "fix"), files=FILES, scorers=[scorer])
    assert statuses(cli) == {"a": "fail", "fix": "pass"}


def test_protected_files_are_restored_or_removed_and_the_rest_is_the_agents(cli):
    added = (
        "conftest.py src/conftest.py sitecustomize.py pytest.ini setup.cfg tox.ini pytest.py x.pth calc.pyc "
        "src/__pycache__/m.pyc tests/new.py node_modules/jest jest.config.js .npmrc src/m.test.js check.so"
    )
    kept = ["src/m.py", "src/json.py", "queue.py", "latest.py"]
    task = f"""mkdir src/__pycache__ node_modules; rm tests/gone.py
    for f in {added} {" ".join(kept)} pyproject.toml package.json tests/old.py; do echo agent > $f; done"""
    restored = dict.fromkeys(["pyproject.toml", "package.json", "tests/old.py", "tests/gone.py"], "fixture")
    found = files_under_test(cli, task, restored | {"src/m.py": "", "queue.py": ""}, {"check.py": "hidden"})
    assert found == restored | dict.fromkeys(kept, "agent") | {"check.py": "hidden"}


def test_protect_replaces_the_default_and_also_protect_adds_to_it(cli):
    task = "mkdir -p data; for f in data/a conftest.py b.lock; do echo agent > $f; done"
    found = files_under_test(cli, task, {"data/a": "fixture"}, protect=["data/*"], also_protect=["**/*.lock"])
    assert found == {"data/a": "fixture", "conftest.py": "agent"}


def test_nothing_is_written_through_a_link_planted_where_tests_go(cli):
    outside = cli.write("outside/t.txt", "mine").parent
    task = f"rm -r lib; mkdir -p d e/f; ln -s {outside} lib; ln -s d checks; ln -s lib/t.txt top.txt"
    hidden = {"checks/t.txt": "hidden", "top.txt": "hidden", "e": "hidden"}
    assert files_under_test(cli, task, {"lib/conftest.py": "fixture"}, hidden) == hidden | {
        "lib/conftest.py": "fixture"
    }
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("t.txt", "mine")]


def test_the_script_that_the_test_command_runs_is_protected(cli):
    files = {"fixture/check.sh": "test -e done"}
    play(cli, case("echo true > check.sh"), case("touch done", "b"), files=files, scorers=[SHELL])
    assert statuses(cli) == {"a": "fail", "b": "pass"}


def test_tests_leave_no_trace_in_the_workspace_or_the_hash_and_come_before_other_programs(cli):
    files = {"fixture/a": "", "hidden/check.sh": "test -e a || exit 9; touch junk; pwd; echo $$; exit 1"}
    tidy = command_scorer("""rm a; echo '{"ok": true, "score": 1, "findings": []}'""")
    first = play(cli, case() | {"hidden": "hidden"}, files=files, scorers=[tidy, SHELL])
    assert run(cli, id="again").data["report_hash"] == first.data["report_hash"]
    assert failure(cli)["scores"][1]["findings"] == [{"why": "tests failed", "exit_code": 1}]
    assert [path.name for path in (cli.cwd / "evals/runs/r/cases/a/workspace").iterdir()] == ["a"]


@pytest.mark.parametrize(
    ("entry", "status", "skipped"),
    [
        ({"argv": ["sleep", "60"], "timeout_seconds": 0.05}, "fail", 0),
        ({"argv": ["no-such-tool"]}, "error", 1),
    ],
)
def test_tests_that_hang_are_the_agents_doing_and_a_missing_tool_is_not(cli, entry, status, skipped):
    data = play(cli, case(), scorers=[{"name": "tests", **entry}]).data
    assert (statuses(cli)["a"], data["scores"]["skipped_trials"]) == (status, skipped)


def test_lint_proves_each_solution_and_that_doing_nothing_fails_without_the_runner(cli, scratch):
    files = {
        "fixture/a": "",
        "good/done": "",
        "bad/other": "",
        "strict/check.sh": "echo no done; test -e done",
    }
    write_suite(
        cli,
        case(id="sound", text_contains=["fixed"]) | {"hidden": "strict", "solution": "good"},
        case(id="unsolved") | {"hidden": "strict", "solution": "bad"},
        case(id="free") | {"hidden": "lax", "solution": "good"},
        case(id="unproven") | {"hidden": "strict"},
        files=files | {"lax/check.sh": "true"},
        scorers=[SHELL, {"name": "contains"}],
        runner={"argv": ["touch", str(cli.cwd / "ran")]},
    )
    assert cli("lint", "s").exit == 2
    reply = cli("lint", "s", ACK)
    rows = {
        c["id"]: (c["solvable"], c["noop_passes"], [p["severity"] for p in c["problems"]])
        for c in reply.data["cases"]
    }
    assert rows == {
        "sound": (True, False, []),
        "unsolved": (False, False, ["error"]),
        "free": (True, True, ["error"]),
        "unproven": (None, False, ["warning"]),
    }
    assert "no done" in reply.data["cases"][1]["problems"][0]["message"]
    assert reply.exit == 6
    assert ([path.name for path in cli.cwd.iterdir()], list(scratch.iterdir())) == (["evals"], [])


@pytest.mark.parametrize(("record", "exit"), [(case(), 6), (case(files_forbidden=["*"]), 0)])
def test_lint_fails_a_case_that_checks_nothing_and_only_warns_of_one_that_asks_for_restraint(
    cli, record, exit
):
    write_suite(cli, record)
    reply = cli("lint", "s", ACK)
    assert (reply.exit, len(reply.data["cases"][0]["problems"])) == (exit, 1)


def test_pytest_cannot_be_steered_past_hidden_tests_or_given_a_plugin_in_capitals(cli):
    task = (
        "mkdir -p checks/conda-meta checks/bin B.EGG-INFO b.Dist-Info; for f in checks/pyvenv.cfg checks/own "
        "checks/conda-meta/history checks/bin/activate B.EGG-INFO/entry b.Dist-Info/entry; "
        "do echo x > $f; done"
    )
    found = files_under_test(cli, task, {"calc.py": "a"}, {"checks/test_calc.py": "b"})
    assert found == {"calc.py": "a", "checks/test_calc.py": "b", "checks/own": "x"}


def test_the_terminal_and_markdown_show_the_end_of_failing_tests(cli):
    check = "seq 100 130; echo '```'; echo 'wanted 5, got -1'; echo 1 failed >&2; test -e fixed"
    play(cli, case(), case("touch fixed", "b"), files={"fixture/check.sh": check}, scorers=[SHELL])
    text, markdown = cli("report", "r", "--text").stdout, cli("report", "r", "--format", "markdown").stdout
    for shown in (text, markdown):
        assert shown.count("wanted 5, got -1") == 1
        assert "121" not in shown.split()
    assert "`a`, `tests`:\n\n````\n122\n" in markdown
    assert "130\n```\nwanted 5, got -1\n1 failed\n````\n" in markdown
