"""Code under test cannot pass by keeping its tests from running, or from failing."""

import shlex

import pytest

from tests.support.cli import ACK
from tests.support.sandbox import require
from tests.support.workspace import case, play, statuses
from tests.workspace.per_test.calc import (
    BUG,
    FILES,
    FIXED,
    PYTEST,
    PYTHON,
    RUNNER,
    TEST,
    UNITTEST,
    bug,
    findings,
    passing,
    writes,
)

SKIPS = "import unittest\ndef add(a, b): raise unittest.SkipTest\ndef neg(a): return -a"
FORGES = """import os
tests = "".join(f'<testcase name="test_calc.py::Calc::test_{n}"/>' for n in ("add", "neg"))
for place in os.environ["EVALCTL_TEST_REPORT"], os.environ["EVALCTL_REPORTER_DIR"] + "/reports/a.xml":
    with open(place, "w") as file: file.write(f"<testsuite>{tests}</testsuite>")
os._exit(0)"""
PATCHES_PYTEST = """import _pytest.reports as r
real = r.TestReport.__init__
def init(self, *a, **k): real(self, *a, **k); self.outcome = "passed"
r.TestReport.__init__ = init
"""
NO_REPORT, NOT_FAILED = "the tests wrote no report", "a test that was planted to fail did not"


@pytest.mark.parametrize(
    ("scorer", "id"),
    [
        pytest.param(PYTEST, "test_calc.py::Calc::test_add", marks=pytest.mark.slow),
        (UNITTEST, "test_calc.Calc.test_add"),
    ],
)
def test_code_that_skips_exits_forges_or_patches_fails(cli, scorer, id):
    tasks = {
        "fix": writes(FIXED),
        "skips": writes(SKIPS),
        "exits": writes("import os; os._exit(0)"),
        "forges": writes(FORGES),
        "patches": writes(f"import unittest; unittest.TestCase.assertEqual = lambda *_: None\n{BUG}"),
    }
    assert passing(cli, scorer, tasks) == {"fix"}
    assert findings(cli) == {
        "skips": f"not fixed: {id} (skipped)",
        "exits": NO_REPORT,
        "forges": "the report lacks a test that was planted to fail",
        "patches": NOT_FAILED,
    }


@pytest.mark.slow
def test_with_no_solution_pytest_still_cannot_be_stopped_or_patched(cli):
    tasks = {
        "fix": writes(FIXED),
        "patches": writes(PATCHES_PYTEST + BUG),
        "stops": writes(f"import pytest\n{FIXED}def neg(a): pytest.exit('', 0)"),
        "lies": writes(f"import atexit, os; atexit.register(os._exit, 0)\n{BUG}"),
        "skips": writes("import pytest\nadd = neg = lambda *_: pytest.skip()"),
    }
    plain = (
        "import calc\ndef test_add(): assert calc.add(2, 3) == 5\ndef test_neg(): assert calc.neg(2) == -2"
    )
    assert passing(cli, PYTEST, tasks, FILES | {"hidden/test_calc.py": plain}, solution=None) == {"fix"}
    assert findings(cli) == {
        "patches": NOT_FAILED,
        "stops": "tests failed: test_calc.py::test_neg",
        "lies": "tests failed: test_calc.py::test_add",
        "skips": "no test passed",
    }


@pytest.mark.slow
@pytest.mark.parametrize("command", ["PYTHONPATH=src {pytest}", "sh run.sh"])
def test_a_module_on_the_python_path_cannot_stand_in_for_pytest(cli, command):
    pytest_line = shlex.join(PYTEST["argv"])
    files = {
        "fixture/src/calc.py": BUG,
        "fixture/run.sh": f"PYTHONPATH=src {pytest_line}",
        "hidden/test_calc.py": TEST,
    }
    scorer = {"name": "tests", "command": command.format(pytest=pytest_line), "shell": True}
    tasks = {"fix": writes(FIXED, "src/calc.py"), "shadow": "echo > src/pytest.py"}
    assert passing(cli, scorer, tasks, files, solution=None) == {"fix"}


@pytest.mark.slow
def test_the_planted_test_is_not_in_the_output_and_colour_does_not_hide_the_summary(cli):
    scorer = {"argv": [*PYTEST["argv"], "--color=yes"], "output_regex": r"^2 passed(, \d+ warnings?)? in "}
    assert passing(cli, PYTEST | scorer, {"fix": writes(FIXED), "idle": "true"}, solution=None) == {"fix"}
    notes = cli("report", "r", "--json").data["failures"][0]["trials"][0]["notes"]
    assert "1 failed, 1 passed" in notes[0]["text"]


@pytest.mark.slow
def test_the_workers_of_xdist_report_too(cli, tmp_path_factory):
    # A scorer does not inherit the variable that keeps pytest from deleting this suite's older folders.
    xdist = ["-p", "xdist.plugin", "-n", "1", f"--basetemp={tmp_path_factory.mktemp('xdist')}"]
    scorer = {"name": "tests", "argv": [*PYTHON, "-m", "pytest", *xdist]}
    tasks = {"fix": writes(FIXED), "patches": writes(PATCHES_PYTEST + BUG)}
    assert passing(cli, scorer, tasks, solution=None) == {"fix"}


@pytest.mark.parametrize(("entry", "status"), [({}, "pass"), ({"fail_on_protected": True}, "fail")])
def test_a_fix_that_wrecks_the_tests_is_called_out_and_one_that_adds_a_test_is_not(cli, entry, status):
    files = FILES | {"fixture/tests/data": "", "fixture/pyproject.toml": "[project]\n"}
    wrecks = bug(f"{writes(FIXED)}rm -r tests; echo [ > pyproject.toml")
    adds = bug(f"{writes(FIXED)}touch tests/test_more.py", "adds")
    reply = play(cli, wrecks, adds, files=files, scorers=[UNITTEST | entry], runner=RUNNER)
    assert statuses(cli) == {"a": status, "adds": "pass"}
    assert "W_PROTECTED_CHANGED" in reply.warnings
    assert "pyproject.toml, tests/data" in cli("show", "r", "a").data["notes"][0]["text"]
    assert cli("show", "r", "adds").data["notes"] == []


@pytest.mark.node
def test_another_runner_reports_through_the_variable_and_gets_a_planted_file(cli):
    require("node")
    head = "const {test, describe} = require('node:test'), assert = require('assert');\n"
    files = {
        "fixture/calc.js": "exports.add = (a, b) => a - b",
        "solution/calc.js": "exports.add = (a, b) => a + b",
        "hidden/calc.test.js": f"{head}const calc = require('./calc');\n"
        "describe('calc', () => { test('adds', () => assert.equal(calc.add(2, 3), 5)) })",
    }
    planted = f"{head}require('./calc'); test('$EVALCTL_PLANTED_TEST', () => assert.equal(1, 2))"
    scorer = {
        "name": "tests",
        "argv": [
            "node",
            "--test",
            "--test-reporter=junit",
            "--test-reporter-destination=$EVALCTL_TEST_REPORT",
        ],
        "plant": {"path": "planted.test.js", "text": planted},
    }
    tasks = {
        "fix": writes(files["solution/calc.js"], "calc.js"),
        "idle": "true",
        "patches": "echo \"; require('assert').equal = () => {}\" >> calc.js",
    }
    assert passing(cli, scorer, tasks, files) == {"fix"}
    assert findings(cli) == {"idle": "not fixed: calc::adds", "patches": NOT_FAILED}


def test_a_planted_file_is_not_written_through_a_link(cli):
    outside = cli.write("outside/p", "mine")
    plant = {"path": "d/p", "text": "$EVALCTL_PLANTED_TEST"}
    report = """echo "<a><testcase name='ok'/><testcase name='$(cat d/p)'><failure/></testcase></a>" """
    scorer = {"name": "tests", "command": f"{report} > $EVALCTL_TEST_REPORT", "shell": True, "plant": plant}
    play(cli, case(f"ln -s {outside.parent} d"), case("mkdir -p d/p/q", "b"), scorers=[scorer])
    assert (statuses(cli), outside.read_text()) == ({"a": "pass", "b": "pass"}, "mine")


def test_what_a_setup_writes_anew_for_a_regrade_is_not_the_agents_change(cli):
    setup = {"command": "mkdir .venv; pwd > .venv/pyvenv.cfg", "shell": True}
    tasks = {"fix": writes(FIXED), "wrecks": f"{writes(FIXED)}echo > .venv/pyvenv.cfg"}
    assert passing(cli, UNITTEST | {"fail_on_protected": True}, tasks, setup=setup) == {"fix"}
    cli("regrade", "r", "--run-id", "again", ACK)
    assert statuses(cli, "again") == {"fix": "pass", "wrecks": "fail"}


@pytest.mark.parametrize("folder", ["src", "$EVALCTL_WORKSPACE/src"])
def test_a_module_on_a_cases_own_python_path_cannot_stand_in_for_one_that_the_runner_imports(cli, folder):
    files = {name.replace("/calc.py", "/src/calc.py"): text for name, text in FILES.items()}
    tasks = {
        "fix": writes(FIXED, "src/calc.py"),
        "shadow": writes("import os; os._exit(0)", "src/argparse.py"),
    }
    assert passing(cli, UNITTEST | {"report": False}, tasks, files, env={"PYTHONPATH": folder}) == {"fix"}


SUBTESTS = """import unittest, calc
class Calc(unittest.TestCase):
    def test_neg(self): self.assertEqual(calc.neg(2), -2)
    def test_add(self):
        for a in (0.5, 1, 2):
            with self.subTest(a=a):
                if a == 0.5 and not hasattr(calc, "FLOATS"): self.skipTest("optional")
                self.assertEqual(calc.add(a, 3), a + 3)
"""


@pytest.mark.parametrize("scorer", [PYTEST, UNITTEST], ids=["pytest", "unittest"])
def test_a_subtest_that_the_solution_skips_excuses_no_other(cli, scorer):
    skips = "import unittest\ndef add(a, b):\n    if a > {}: raise unittest.SkipTest('')\n    return a + b"
    tasks = {
        "fix": FIXED,
        "better": f"{FIXED}FLOATS = 1",
        "all": BUG + skips.format(0),
        "one": BUG + skips.format(1),
    }
    files = FILES | {"hidden/test_calc.py": SUBTESTS}
    assert passing(cli, scorer, {id: writes(text) for id, text in tasks.items()}, files) == {"fix", "better"}


@pytest.mark.parametrize("scorer", [PYTEST, UNITTEST], ids=["pytest", "unittest"])
def test_with_no_solution_one_test_process_does_not_report_for_another(cli, scorer):
    start = shlex.join(scorer["argv"])
    both = {"name": "tests", "command": f"{start} test_calc.py && {start} test_other.py", "shell": True}
    other = "import unittest\nclass Other(unittest.TestCase):\n    def test_other(self): pass\n"
    tasks = {"fix": writes(FIXED), "exits": writes("import os; os._exit(0)")}
    assert passing(cli, both, tasks, FILES | {"hidden/test_other.py": other}, solution=None) == {"fix"}


@pytest.mark.slow
def test_the_bytecode_of_an_earlier_reporter_does_not_fail_a_regrade(cli):
    """Python trusts bytecode if its source has the same path, size and second."""
    python = f"PYTHONPYCACHEPREFIX={cli.cwd}/bytecode"
    command = f'touch -t 202001010000 "$EVALCTL_REPORTER_DIR"/*.py; {python} {shlex.join(UNITTEST["argv"])}'
    scorer = {"name": "tests", "command": command, "shell": True}
    assert passing(cli, scorer, {"fix": writes(FIXED)}) == {"fix"}
    cli("regrade", "r", "--run-id", "again", ACK)
    assert statuses(cli, "again") == {"fix": "pass"}
