"""A project with one bug, and the commands that test it."""

import sys

from tests.support.workspace import case, play, statuses

BUG = "def add(a, b): return a - b\ndef neg(a): return -a\n"
FIXED = BUG.replace("a - b", "a + b")
TEST = """import unittest, calc
class Calc(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(2, 3), 5)
    def test_neg(self): self.assertEqual(calc.neg(2), -2)
"""
FILES = {"fixture/calc.py": BUG, "hidden/test_calc.py": TEST, "solution/calc.py": FIXED}
PYTHON = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable]
PYTEST = {"name": "tests", "argv": [*PYTHON, "-m", "pytest", "-q"]}
UNITTEST = {"name": "tests", "argv": [sys.executable, "-S", "-m", "unittest"]}
RUNNER = {"env_allowlist": ["PATH", "PYTHONDONTWRITEBYTECODE"]}


def writes(text, file="calc.py"):
    return f"cat > {file} <<'END'\n{text}\nEND\n"


def bug(task, id="a", **fields):
    return case(task, id) | {"hidden": "hidden", "solution": "solution"} | fields


def passing(cli, scorer, tasks, files=FILES, **fields):
    """The ids of the tasks that pass, where each other one fails."""
    play(
        cli, *(bug(t, id, **fields) for id, t in tasks.items()), files=files, scorers=[scorer], runner=RUNNER
    )
    found = statuses(cli)
    assert set(found.values()) <= {"pass", "fail"}
    return {id for id, status in found.items() if status == "pass"}


def findings(cli):
    failures = cli("report", "r", "--json").data["failures"]
    return {each["id"]: each["scores"][0]["findings"][0]["why"] for each in failures}
