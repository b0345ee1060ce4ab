"""What only a real process shows: what start-up imports, xdist's workers, and signals."""

import os
import re
import runpy
import signal
import subprocess
import sys
import threading

import pytest

from evalctl.pytest_plugin import hooks
from evalctl.runs.exit_guard import exit_guarded
from tests.support.cli import wait_until
from tests.support.shop import good_agent

pytestmark = pytest.mark.slow

ONE_AT_A_TIME = 'test_shop = evalctl.cases("shop", jobs=1, **SHOP)'
LISTS_MODULES = """\
import sys, pytest
before = set(sys.modules)
assert pytest.main(["-q", "-p", "evalctl", "test_other.py"]) == 0
new = {name for name in sys.modules.keys() - before if name.split(".")[0] not in sys.stdlib_module_names}
print(*sorted(name for name in new if not name.startswith(("_pytest", "pygments"))))
"""


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_a_project_that_does_not_use_it_imports_only_the_hooks(project):
    project.cli.write("test_other.py", "def test_it(): pass")
    imported = python(LISTS_MODULES).splitlines()[-1].split()
    assert imported == ["evalctl", "evalctl.pytest_plugin", "evalctl.pytest_plugin.hooks", "test_other"]


def test_every_public_name_can_be_imported_without_pytest():
    hidden = "import sys; sys.modules.update(pytest=None, _pytest=None)"
    assert python(f"{hidden}; from evalctl import *; print(cases.__name__)") == "cases\n"


def test_workers_share_one_run_even_if_each_runs_every_test_and_the_agent_exits(project):
    project.write(ONE_AT_A_TIME, good_agent('if order["id"] == "B2": os._exit(0)'))
    output = project.output_of(project.spawn("--dist", "each", "--tx", "2*popen", "-k", "cancel"))
    assert "2 passed, 2 errors" in output
    [run] = project.runs
    assert (project.played, output.count(f"Run: {run.name}")) == (["cancel-a#0", "cancel-b#0"], 1)


def test_when_the_playing_worker_dies_another_finishes_its_run(project):
    dies = 'if order["id"] == "B2" and not os.path.exists("died"): open("died", "w"); os.kill(os.getpid(), 9)'
    project.write(ONE_AT_A_TIME, good_agent(dies))
    output = project.output_of(project.spawn("-n", "2", "--max-worker-restart", "1"))
    assert "1 failed, 2 passed" in output and "crashed while running" in output
    assert "shop: Complete: 3 of 3 cases passed" in output
    assert (project.played, len(project.runs)) == (
        ["cancel-a#0", "cancel-b#0", "cancel-b#0.1", "shipped#0"],
        1,
    )


def test_ctrl_c_ends_every_worker_and_leaves_a_run_that_resumes(project):
    project.write(
        ONE_AT_A_TIME, good_agent('while order["id"] == "B2" and os.path.exists("hold"): time.sleep(0.01)')
    )
    hold, child = project.cli.write("hold", ""), project.spawn("-n", "2")
    wait_until(lambda: "cancel-b#0" in project.played)
    os.killpg(child.pid, signal.SIGINT)
    output = project.output_of(child)
    hold.unlink()

    assert child.returncode == 2
    assert project.cli.paste(re.search("To go on: (.*)", output)[1]).data["outcome"] == "complete"
    assert project.played == ["cancel-a#0", "cancel-b#0", "cancel-b#0.1", "shipped#0"]


def test_the_hooks_load_in_a_pytest_that_lacks_the_newer_types(monkeypatch):
    for name in ("Config", "FixtureRequest"):
        monkeypatch.delattr(pytest, name)
    assert "pytest_configure" in runpy.run_path(hooks.__file__)


def test_a_watchdog_can_end_the_process_during_a_run_but_not_with_success(monkeypatch):
    ended, refused = [], []
    monkeypatch.setattr(os, "_exit", ended.append)

    def end(status):
        try:
            os._exit(status)
        except SystemExit:
            refused.append(status)

    with exit_guarded():
        for status in (0, 1):
            (timer := threading.Timer(0, end, [status])).start()
            timer.join()
        end(2)
    assert (ended, refused) == ([1], [0, 2])
