"""The plugin that pytest loads at start-up.

Every project in the environment loads it, so it imports the rest of evalctl only for a test of `cases`.
"""

# An old pytest lacks the types that are named here, and must still start.
from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pytest

# `cases` lists what it declares under this name, in the module or class that calls it.
DECLARED = "__evalctl_cases__"
# Where the processes of one session keep their notes. It is made only when a run starts.
_FOLDER = "evalctl_session_folder"


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        setattr(config, _FOLDER, Path(tempfile.gettempdir(), f"evalctl-pytest-{os.urandom(12).hex()}"))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """xdist is about to start a worker. One on another machine could not share a run."""
    if node.gateway.spec.popen:
        node.workerinput[_FOLDER] = str(getattr(node.config, _FOLDER))


def pytest_pycollect_makeitem(collector: pytest.Module | pytest.Class, name: str, obj: Any) -> None:
    if name == DECLARED:
        for tests in obj:
            tests.require_collected(collector)


@pytest.fixture
def evalctl_case(request: pytest.FixtureRequest) -> object:
    """For the tests that `evalctl.cases` makes: plays their shared run, unless it has been played."""
    from evalctl.pytest_plugin.verdicts import verdict_for

    folder = getattr(request.config, "workerinput", vars(request.config)).get(_FOLDER)
    return verdict_for(request, folder and Path(folder))


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if (folder := getattr(config, _FOLDER, None)) and folder.is_dir():
        from evalctl.pytest_plugin.summary import summary_lines

        terminalreporter.section("evalctl")
        for line in summary_lines(folder):
            terminalreporter.line(line)


def pytest_unconfigure(config: pytest.Config) -> None:
    if folder := getattr(config, _FOLDER, None):
        shutil.rmtree(folder, ignore_errors=True)
