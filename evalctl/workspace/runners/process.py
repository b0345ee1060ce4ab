"""Launches a process on this machine, in a session of its own."""

import asyncio
import io
import os
import subprocess
import time
from contextlib import closing

from evalctl.runs.processes.killing import kill_group, kill_session
from evalctl.runs.processes.waiting import exit_of, is_set_within
from evalctl.runs.processes.watchdog import Watchdog
from evalctl.sandbox.launch import LaunchRequest, ProcessResult, RawStream

_READ_BYTES = 2**16
# How long killed processes get to let go of the pipes.
_DYING_SECONDS = 0.15
# A process that ends this soon leaves its output in the pipes, which then never need to be watched.
_BRIEF_SECONDS = 0.02


class LocalLauncher:
    """Starts each program as a child of this process."""

    def __init__(self) -> None:
        self._watchdog = Watchdog()

    async def launch(self, launch: LaunchRequest) -> ProcessResult:
        """The process's own exit ends it, whatever it left running. Cancelling this kills them all."""
        keep = launch.keep_bytes
        with closing(OutputPipe(keep)) as stdout, closing(OutputPipe(keep)) as stderr:
            row = self._watchdog.expect(stdout.inlet.fileno())
            try:
                return await self._run(launch, [stdout, stderr], row)
            finally:
                self._watchdog.forget(row)

    async def _run(self, launch: LaunchRequest, pipes: list["OutputPipe"], row: int) -> ProcessResult:
        started = time.monotonic()
        try:
            process = _spawn(launch, *pipes)
        except (OSError, ValueError) as error:
            return ProcessResult(exit_code=None, spawn_error=str(error))
        try:
            try:
                self._watchdog.watch(row, process.pid)
                await asyncio.sleep(0)  # While other trials take their turn, a brief process ends.
            finally:
                exited = exit_of(process)
            timed_out = not await _ends_in_time(exited, pipes, launch.timeout_seconds)
            duration = time.monotonic() - started
            (kill_session if timed_out else kill_group)(process.pid)
            while not await is_set_within(exited, _DYING_SECONDS):
                kill_group(process.pid)
            await _wait_until_closed(process.pid, pipes)
            return ProcessResult(
                exit_code=None if timed_out else process.returncode,
                timed_out=timed_out,
                duration_ms=round(duration * 1000),
                stdout=pipes[0].drain(),
                stderr=pipes[1].drain(),
            )
        except BaseException:
            kill_session(process.pid)
            raise

    async def close(self) -> None:
        self._watchdog.close()


class OutputPipe:
    """A pipe that keeps the start of what is written to `inlet`.

    It drops the rest, so that the writer never blocks for long.
    """

    def __init__(self, keep: int) -> None:
        self._outlet, inlet = os.pipe()
        self.inlet = io.FileIO(inlet, "w")
        os.set_blocking(self._outlet, False)
        self._keep, self._content, self._cut = keep, bytearray(), False
        self._loop: asyncio.AbstractEventLoop | None = None
        self.ended = asyncio.Event()

    def watch(self) -> None:
        if self._loop is None and not self.ended.is_set():
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._outlet, self.read)

    def read(self) -> bool:
        """Twice at most: for what is there, and to learn whether that was all. True if there may be more."""
        for _ in range(2):
            try:
                chunk = os.read(self._outlet, _READ_BYTES)
            except BlockingIOError:
                return False
            if not chunk:
                self._unwatch()
                self.ended.set()
                return False
            room = self._keep - len(self._content)
            self._content += chunk[:room]
            self._cut |= len(chunk) > room
        return True

    def drain(self) -> RawStream:
        """All that is kept, with what is waiting in the pipe."""
        while not (self._cut or self.ended.is_set()) and self.read():
            pass
        return RawStream(bytes(self._content), self._cut)

    def close(self) -> None:
        self._unwatch()
        self.inlet.close()
        os.close(self._outlet)

    def _unwatch(self) -> None:
        if self._loop is not None:
            self._loop.remove_reader(self._outlet)
            self._loop = None


def _spawn(launch: LaunchRequest, stdout: OutputPipe, stderr: OutputPipe) -> "subprocess.Popen[bytes]":
    """Closes our own copy of each inlet, so that a pipe ends when the program's processes do."""
    with io.FileIO(launch.stdin or os.devnull) as stdin, stdout.inlet, stderr.inlet:
        return subprocess.Popen(
            launch.argv,
            cwd=launch.cwd,
            env=launch.env,
            stdin=stdin,
            stdout=stdout.inlet,
            stderr=stderr.inlet,
            start_new_session=True,
        )


async def _ends_in_time(exited: asyncio.Event, pipes: list[OutputPipe], seconds: float) -> bool:
    if await is_set_within(exited, min(seconds, _BRIEF_SECONDS)):
        return True
    for pipe in pipes:
        pipe.watch()
    return await is_set_within(exited, max(seconds - _BRIEF_SECONDS, 0))


async def _wait_until_closed(leader: int, pipes: list[OutputPipe]) -> None:
    """A pipe that stays open is held by a process that left the group."""
    for pipe in pipes:
        pipe.read()
        pipe.watch()
    if all(pipe.ended.is_set() for pipe in pipes):
        return
    for _ in range(2):
        deadline = time.monotonic() + _DYING_SECONDS
        if all([await is_set_within(pipe.ended, deadline - time.monotonic()) for pipe in pipes]):
            return
        kill_session(leader)
