"""Runs pytest on a project that has the shop, in this process unless a test needs another."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest

from tests.support.shop import SHOP, good_agent, set_up_shop

PLAIN = ("-p", "no:terminalprogress", "--import-mode=importlib", "--assert=plain", "-rA")


class Session:
    """What became of each test, by the part of its id after the file."""

    def __init__(self):
        self.outcomes, self.texts = {}, {}

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            name = report.nodeid.partition("::")[2]
            outcome = "error" if report.failed and report.when != "call" else report.outcome
            self.outcomes[name] = "xfailed" if hasattr(report, "wasxfail") else outcome
            self.texts[name] = "\n".join([report.longreprtext, *(text for _, text in report.sections)])


class Project:
    def __init__(self, cli, capsys):
        self.cli, self._capsys, self._children = cli, capsys, []

    def write(self, tests, agent=None, domain=SHOP):
        set_up_shop(self.cli, agent or good_agent(), domain)
        self.cli.write("pytest.ini", "[pytest]\n")
        shop = 'SHOP = {"agent": "agent.py", "user": "scripted", "no_html": True}'
        self.cli.write("test_it.py", f"import evalctl, pytest\n{shop}\n{tests}\n")

    def pytest(self, *words, plugins=("evalctl",)):
        session, loaded = Session(), [word for name in plugins for word in ("-p", name)]
        try:
            session.exit = pytest.main([*PLAIN, *loaded, *words], plugins=[session])
        finally:
            sys.modules.pop("test_it", None)
        session.output = self._capsys.readouterr().out
        return session

    def spawn(self, *words):
        command = [sys.executable, "-m", "pytest", *PLAIN, "-p", "evalctl", "-p", "xdist", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        # A shell's background job ignores SIGINT, and its children would too.
        hears = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        self._children.append(
            subprocess.Popen(command, text=True, start_new_session=True, preexec_fn=hears, **pipes)
        )
        return self._children[-1]

    def output_of(self, child):
        """Waits for it. If it hangs, pytest's fault handler says where each thread of each process is."""
        try:
            return child.communicate(timeout=180)[0]
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGABRT)
            pytest.fail(f"pytest did not end:\n{child.communicate()[0]}", pytrace=False)

    @property
    def runs(self):
        return sorted((self.cli.cwd / "evals/runs").glob("[!.]*"))

    @property
    def played(self):
        """Each trial that the agent was asked to play, as `case#trial`."""
        log = self.cli.cwd / "sessions.log"
        return sorted(line.rpartition("/")[2] for line in log.read_text().split()) if log.exists() else []

    def close(self):
        for child in self._children:
            if child.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                child.communicate()


@pytest.fixture
def project(cli, capsys, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_CURRENT_TEST", "")
    project = Project(cli, capsys)
    yield project
    project.close()
