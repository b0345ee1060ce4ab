"""Timing a command, and refusing a figure whose work was not done."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import msgspec

METER = Path(__file__).with_name("meter.py")
# Nothing else reaches a measured command: no credential, proxy or Python setting of the shell.
INHERITED = ("PATH", "HOME", "LANG", "TMPDIR")


class WorkNotDone(Exception):
    """A side failed or did less than it was given, so its time means nothing."""


class Usage(msgspec.Struct, frozen=True):
    wall: float
    """Seconds."""
    cpu: float
    """Seconds of user and system time, with every child that the command waited for."""
    peak_mb: float
    """The resident memory of the largest process."""
    stdout: str = ""

    @property
    def data(self):
        """The `data` of the envelope that the command printed."""
        return json.loads(self.stdout)["data"]


def run(*command, cwd, env=None, exits=(0,)):
    """Runs `command` once. `env` is added to a bare environment."""
    words = [str(word) for word in command]
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    with tempfile.NamedTemporaryFile("r") as result:
        done = subprocess.run(
            [sys.executable, "-I", "-S", METER, result.name, *words],
            cwd=cwd,
            env=inherited | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        used = result.read().split()
    if not used or int(used[0]) not in exits:
        ending = f"exited {used[0]}" if used else "did not start"
        raise WorkNotDone(f"{shlex.join(words)} {ending}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}")
    return Usage(float(used[1]), float(used[2]), int(used[3]) / 1e6, done.stdout)


def medians(usages):
    return Usage(
        median(usage.wall for usage in usages),
        median(usage.cpu for usage in usages),
        median(usage.peak_mb for usage in usages),
        usages[-1].stdout,
    )


def expect(what, found, wanted):
    if found != wanted:
        raise WorkNotDone(f"{what}: expected {wanted!r}, found {found!r}")
