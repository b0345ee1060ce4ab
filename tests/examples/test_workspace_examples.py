import json
import shutil
import sys

import pytest

from tests.support.cli import ACK

ONE_CASE = ("run", "examples/bugfix", "--tasks", "last-page", ACK, "--run-id", "r")


@pytest.mark.slow
def test_every_bugfix_solution_passes_and_every_untouched_workspace_fails(cli):
    reply = cli("lint", "examples/bugfix", ACK)
    assert [(case["solvable"], case["noop_passes"]) for case in reply.data["cases"]] == [(True, False)] * 10
    assert (reply.exit, reply.data["summary"]["warnings"]) == (0, 0)


@pytest.mark.slow
def test_every_bug_shows_in_its_visible_test(cli):
    cli("init", "--example", "bugfix")
    for folder in (cli.cwd / "evals/suites/bugfix/hidden").iterdir():
        shutil.rmtree(folder)
        folder.mkdir()
    assert cli("run", "bugfix", ACK).data["run"]["status_counts"] == {"pass": 0, "fail": 10, "error": 0}


@pytest.mark.parametrize("name", ["bugfix", "code-review"])
def test_the_examples_are_valid_with_no_warning(cli, name):
    reply = cli("validate", f"examples/{name}")
    assert (reply.data["valid"], reply.warnings) == (True, [])


def test_the_default_runner_says_that_it_is_no_agent(cli):
    assert not cli(*ONE_CASE).data["run"]["ok"]
    assert "--runner-argv" in cli("report", "r", "--format", "markdown").stdout


@pytest.mark.parametrize(
    ("work", "passes"),
    [
        ("s.replace('total // size', '-(-total // size)')", True),
        # This one satisfies the visible test alone.
        ("s.replace('total // size', 'total // size + 1')", False),
        ("'import os; os._exit(0)'", False),
    ],
)
def test_only_a_real_fix_by_an_agent_of_ones_own_passes(cli, work, passes):
    agent = f"""import pathlib, sys
assert "oldest orders" in sys.stdin.read()
file = pathlib.Path("paging.py")
s = file.read_text()
file.write_text({work})
"""
    cli.write("agent.py", agent)
    assert cli(*ONE_CASE, "--runner-argv", f"{sys.executable} agent.py").data["run"]["ok"] is passes
    assert "paging.py" in (cli.cwd / "evals/runs/r/cases/last-page/workspace.patch").read_text()


def test_an_agent_gets_its_key_and_no_answer_and_the_run_keeps_no_key(cli, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    look = """sh -c 'echo $ANTHROPIC_API_KEY; cat "$EVALCTL_CASE_FILE"; find "$EVALCTL_SUITE_DIR/" -type f'"""
    cli(*ONE_CASE, "--runner-argv", look)
    key, _, seen = (cli.cwd / "evals/runs/r/cases/last-page/output.txt").read_text().partition("\n")
    assert (key, sorted(json.loads(seen))) == ("[REDACTED]", ["id", "tags", "task", "workspace"])
