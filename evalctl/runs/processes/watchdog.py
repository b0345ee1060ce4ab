"""Sees to it that no program outlives the evalctl that started it, even one that was killed."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from typing import IO, Any

from evalctl.runs.processes import killing
from evalctl.runs.processes.killing import ROW, uptime

# Until its stdin closes, which the death of evalctl brings about, it is only a sleeping shell.
_WAIT_THEN_RUN = 'read -r _; exec "$@"'


def start_supervisor(script: str, *words: str, **popen: Any) -> "subprocess.Popen[bytes]":
    """A shell in a session of its own. Its stdin closes when evalctl ends, even by a SIGKILL."""
    return subprocess.Popen(
        ["/bin/sh", "-c", script, *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        **popen,
    )


class Watchdog:
    """Keeps a table of the running programs in a file, so that noting one wakes no other process."""

    def __init__(self) -> None:
        self._table: IO[bytes] | None = None
        self._held = ExitStack()
        self._rows, self._free = 0, list[int]()

    def expect(self, pipe: int) -> int:
        """Takes a row for a program that is about to start. Until its id is known, its stdout names it."""
        self._table = self._table or self._start()
        if not self._free:
            self._free.append(self._rows)
            self._rows += 1
        self._write(self._free[-1], 0, os.fstat(pipe).st_ino)
        return self._free.pop()

    def watch(self, row: int, leader: int) -> None:
        self._write(row, leader, 0)

    def forget(self, row: int) -> None:
        self._free.append(row)
        self._write(row, 0, 0)

    def close(self) -> None:
        """Ends whatever is still in the table."""
        self._table = None
        self._held.close()

    def _start(self) -> IO[bytes]:
        table = self._held.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115 (held)
        reaper = ("evalctl-watchdog", sys.executable, "-I", "-S", killing.__file__, str(table.fileno()))
        shell = start_supervisor(_WAIT_THEN_RUN, *reaper, cwd="/", pass_fds=[table.fileno()])
        self._held.enter_context(shell)
        self._held.callback(lambda: shell.kill() if len(self._free) == self._rows else None)
        return table

    def _write(self, row: int, leader: int, pipe: int) -> None:
        if self._table is not None:
            os.pwrite(self._table.fileno(), ROW.pack(leader, uptime(), pipe), row * ROW.size)
