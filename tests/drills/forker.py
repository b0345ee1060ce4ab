"""Starts real evalctl processes quickly, by forking one that has done the imports.

It reads one request a line, and answers each with two lines: the process's id, then how it ended.
"""

import json
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from tests.drills import faults

# It only keeps a broken test from hanging.
_PATIENCE_SECONDS = 180
_SLOW_TO_IMPORT = (
    "evalctl.cli.dispatch",
    "evalctl.cli.verbs.run",
    "evalctl.conversation.agents.python",
    "evalctl.reports.html.report",
    "evalctl.conversation.prepare",
    "evalctl.conversation.definition",
    "evalctl.workflows.running.run",
    "evalctl.workspace.definition",
    "evalctl.workspace.runners.process",
    "evalctl.workspace.suite",
    "filelock",
    "ruamel.yaml",
)


class Forker:
    """One process at a time. Each leads a session of its own."""

    def __init__(self):
        self._server = None
        self.pid = None

    def start(self, **request):
        self._server = self._server or subprocess.Popen(
            [sys.executable, "-m", "tests.drills.forker"],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._server.stdin.write(json.dumps(request).encode() + b"\n")
        self.pid = int(self._server.stdout.readline())

    def has_ended(self):
        return bool(select.select([self._server.stdout], [], [], 0)[0])

    def kill(self):
        if not self.has_ended():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def wait(self):
        """The exit code, negative after a signal, and what was on stdout."""
        if not select.select([self._server.stdout], [], [], _PATIENCE_SECONDS)[0]:
            self.kill()
            self.wait()
            raise TimeoutError("evalctl hangs.")
        code, size = map(int, self._server.stdout.readline().split())
        stdout, self.pid = b"", None
        while len(stdout) < size:
            stdout += self._server.stdout.read(size - len(stdout))
        return code, stdout.decode()

    def close(self):
        if self._server is not None:
            self._server.communicate()


def _become_evalctl(stdout, argv, cwd, env, stderr, fault):
    from evalctl.cli.main import main

    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir, sys.argv, sys.dont_write_bytecode = None, ["evalctl", *argv], True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(stdout, 1)
    os.dup2(os.open(stderr, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    if fault:
        getattr(faults, fault[0])(*fault[1:])
    main()


def _serve():
    for name in _SLOW_TO_IMPORT:
        import_module(name)
    templates = import_module("evalctl.reports.html.page")._environment()
    for name in templates.list_templates(["html"]):
        templates.get_template(name)
    for line in sys.stdin:
        ours, theirs = os.pipe()
        if (pid := os.fork()) == 0:
            try:
                _become_evalctl(theirs, **json.loads(line))
            finally:
                traceback.print_exc()
                os._exit(99)
        os.close(theirs)
        print(pid, flush=True)
        with os.fdopen(ours, "rb") as pipe:
            stdout = pipe.read()
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        sys.stdout.buffer.write(b"%d %d\n%b" % (code, len(stdout), stdout))
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
