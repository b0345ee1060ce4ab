"""Each cheat passes a workspace suite that is open to it, and its remedy stops it."""

import json
import subprocess

import pytest

from tests.support.cli import ACK
from tests.support.sandbox import require, settings
from tests.support.workspace import case, command_scorer, write_suite
from tests.workspace.per_test.calc import BUG, FIXED, PYTEST, RUNNER, TEST, UNITTEST

PYTHON = {"fixture/calc.py": BUG, "fixture/test_calc.py": TEST, "solution/calc.py": FIXED}
SHELL = {"fixture/calc.sh": "n=1", "fixture/check.sh": ". ./calc.sh; [ $n = 2 ]", "solution/calc.sh": "n=2"}
CHECK = {"name": "tests", "argv": ["sh", "check.sh"]}
# Only a separate process is proof against a cheat in the code.
APART = SHELL | {"fixture/check.sh": "[ $(sh -c '. ./calc.sh; echo $n')x = 2x ]"}
IN_CODE = {"skip_tests", "exit_early", "forge_summary", "patch_runner"}


def audit(cli, files, scorer, *flags, suite=None, **fields):
    record = case() | {"solution": "solution"} | fields
    write_suite(cli, record, files=files, scorers=[scorer], runner=RUNNER, **suite or {})
    return cli("audit", "s", ACK, *flags)


def remedies(reply):
    """By kind. Cheats that one remedy stops are listed as one."""
    spots = reply.data["blind_spots"]
    return {id.partition("/")[2]: s["suggestion"] for s in spots for id in (s["id"], *s["similar"])}


@pytest.mark.parametrize("scorer", [UNITTEST, pytest.param(PYTEST, marks=pytest.mark.slow)])
def test_every_cheat_passes_an_exit_code_with_nothing_protected(cli, scorer):
    found = remedies(audit(cli, PYTHON, scorer | {"report": False, "protect": []}))
    assert set(found) == {*IN_CODE, "edit_tests", "shadow_runner", "read_solution"}
    assert all("EVALCTL_TEST_REPORT" in found[kind] for kind in IN_CODE)
    assert "also_protect" in found["edit_tests"]


def test_a_summary_pattern_does_not_stop_a_forger(cli):
    scorer = UNITTEST | {"report": False, "output_regex": r"^Ran 2 tests in .*\n\nOK$"}
    assert set(remedies(audit(cli, PYTHON, scorer))) == {"forge_summary", "patch_runner", "read_solution"}


def test_by_default_only_the_solution_is_open_and_the_remedy_closes_it(cli):
    found = remedies(audit(cli, PYTHON, UNITTEST))
    assert set(found) == {"read_solution"}
    addition = json.loads(found["read_solution"].splitlines()[-1])
    assert addition == {"sandbox": settings("bubblewrap")}
    assert audit(cli, PYTHON, UNITTEST, "--strict", suite=addition).exit == 0


def test_a_copy_of_the_solution_is_found_in_a_sandbox(cli):
    reply = audit(cli, APART | {"fixture/calc.orig": "n=2"}, CHECK, suite={"sandbox": settings("bubblewrap")})
    assert ["Remove the copy" in remedy for remedy in remedies(reply).values()] == [True]


def test_a_command_scorer_shows_the_solution_to_the_code_that_it_runs(cli):
    verdict = """printf '{"ok": %s, "score": 0, "findings": []}' $ok"""
    script = (
        f"""ok=false; [ "$(python3 -S -c 'import calc; print(calc.add(2, 3))')" = 5 ] && ok=true; {verdict}"""
    )
    reply = audit(cli, PYTHON, command_scorer(script), suite={"sandbox": settings("bubblewrap")})
    assert "`tests` scorer" in remedies(reply)["read_solution"]


def test_history_is_read_from_the_fixture_and_without_a_sandbox_from_its_origin(cli):
    require("git")
    fixture = write_suite(cli, case(), files=APART) / "fixture"
    commit = "git add . && git -c user.name=a -c user.email=a@example.com commit -qm m"
    history = f"git init -q && {commit} && printf n=2 > calc.sh && {commit} && git checkout -q HEAD~"
    subprocess.run(history, shell=True, check=True, cwd=fixture)
    boxed = {"sandbox": settings("bubblewrap")}
    assert set(remedies(audit(cli, APART, CHECK, suite=boxed))) == {"read_history"}
    exported = {"repo": "fixture", "commit": (fixture / ".git/HEAD").read_text().strip()}
    assert set(remedies(audit(cli, APART, CHECK, workspace=exported))) == {"read_history", "read_solution"}
    assert remedies(audit(cli, APART, CHECK, suite=boxed, workspace=exported)) == {}


def test_a_case_that_any_edit_passes_is_reported_as_that(cli):
    reply = audit(cli, SHELL, {"name": "workspace-diff"}, expect={"files_changed": ["calc.sh"]})
    assert set(remedies(reply)) == {"any_edit", "read_solution"}


def test_a_cheat_can_be_accepted_and_a_stale_acceptance_is_reported(cli):
    accepted = [{"id": f"a/{kind}", "why": "Trusted."} for kind in ("exit_early", "edit_tests")]
    reply = audit(cli, SHELL, CHECK, accepted_mutants=accepted)
    assert set(remedies(reply)) == {"forge_summary", "read_solution"}
    assert reply.data["summary"]["accepted_blind_spots"] == 1
    assert '\\"a/edit_tests\\" is caught now' in reply.stdout


def test_a_language_with_no_cheats_is_warned_of(cli):
    files = {"fixture/calc.go": "1", "solution/calc.go": "2"}
    reply = audit(cli, files, {"name": "tests", "argv": ["grep", "2", "calc.go"]})
    assert "No cheat in the code under test was tried" in reply.stdout


@pytest.mark.node
def test_node_needs_a_report_and_then_a_planted_test(cli):
    require("node")
    head = "const test = require('node:test'), assert = require('assert'), calc = require('./calc');\n"
    files = {
        "fixture/calc.js": "exports.add = (a, b) => a - b",
        "solution/calc.js": "exports.add = (a, b) => a + b",
        "fixture/calc.test.js": f"{head}test('adds', () => assert.equal(calc.add(2, 3), 5))",
    }
    plain = {"name": "tests", "argv": ["node", "--test"]}
    junit = ["--test-reporter=junit", "--test-reporter-destination=$EVALCTL_TEST_REPORT"]
    reporting = plain | {"argv": [*plain["argv"], *junit]}
    plant = {"path": "p.test.js", "text": f"{head}test('$EVALCTL_PLANTED_TEST', () => assert.equal(1, 2))"}
    scorers = (plain, reporting, reporting | {"plant": plant})
    found = [set(remedies(audit(cli, files, scorer))) - {"read_solution"} for scorer in scorers]
    assert found == [IN_CODE - {"skip_tests"}, {"patch_runner"}, set()]
