"""Launches a process on this machine, in a session of its own."""

import asyncio
import os
import subprocess
import threading
import time
from contextlib import suppress

from evalctl.workspace.runners.killing import kill_group, kill_session
from evalctl.workspace.runners.launch import LaunchRequest, ProcessResult, RawStream
from evalctl.workspace.runners.watchdog import Watchdog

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
        return await _run_process(launch, self._watchdog)

    async def close(self) -> None:
        self._watchdog.close()


class _Event:
    """An `asyncio.Event` for one waiter, whose timeout costs no task and no exception."""

    def __init__(self) -> None:
        self.happened = False
        self._waiter: asyncio.Future[None] | None = None

    def set(self) -> None:
        self.happened = True
        self._wake()

    async def within(self, seconds: float) -> bool:
        if not self.happened:
            loop = asyncio.get_running_loop()
            self._waiter, timer = loop.create_future(), loop.call_later(seconds, self._wake)
            try:
                await self._waiter
            finally:
                timer.cancel()
        return self.happened

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)


class OutputPipe:
    """A pipe that keeps the start of what is written to `inlet`.

    It drops the rest, so that the writer never blocks for long.
    """

    def __init__(self, keep: int) -> None:
        self._outlet, self.inlet = os.pipe()
        os.set_blocking(self._outlet, False)
        self._keep, self._content, self._cut = keep, bytearray(), False
        self._loop: asyncio.AbstractEventLoop | None = None
        self.ended = _Event()

    def watch(self) -> None:
        if self._loop is None and not self.ended.happened:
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
        while not (self._cut or self.ended.happened) and self.read():
            pass
        return RawStream(bytes(self._content), self._cut)

    def close(self) -> None:
        self._unwatch()
        os.close(self._outlet)

    def _unwatch(self) -> None:
        if self._loop is not None:
            self._loop.remove_reader(self._outlet)
            self._loop = None


async def _run_process(launch: LaunchRequest, watchdog: Watchdog) -> ProcessResult:
    """The process's own exit ends it, whatever it left running. Cancelling this kills them all."""
    pipes, row = list[OutputPipe](), None
    try:
        try:
            pipes.extend(OutputPipe(launch.keep_bytes) for _ in ("stdout", "stderr"))
            row, started = watchdog.expect(pipes[0].inlet), time.monotonic()
            try:
                process = _spawn(launch, *pipes)
            except (OSError, ValueError) as error:
                return ProcessResult(exit_code=None, spawn_error=str(error))
        finally:
            for pipe in pipes:
                os.close(pipe.inlet)
        try:
            try:
                watchdog.watch(row, process.pid)
                await asyncio.sleep(0)  # While other trials take their turn, a brief process ends.
            finally:
                exited = _exit_of(process)
            timed_out = not await _ends_in_time(exited, pipes, launch.timeout_seconds)
            duration = time.monotonic() - started
            (kill_session if timed_out else kill_group)(process.pid)
            while not await exited.within(_DYING_SECONDS):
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
    finally:
        for pipe in pipes:
            pipe.close()
        if row is not None:
            watchdog.forget(row)


def _spawn(launch: LaunchRequest, stdout: OutputPipe, stderr: OutputPipe) -> "subprocess.Popen[bytes]":
    stdin = os.open(launch.stdin or os.devnull, os.O_RDONLY)
    try:
        return subprocess.Popen(
            launch.argv,
            cwd=launch.cwd,
            env=launch.env,
            stdin=stdin,
            stdout=stdout.inlet,
            stderr=stderr.inlet,
            start_new_session=True,
        )
    finally:
        os.close(stdin)


def _exit_of(process: "subprocess.Popen[bytes]") -> _Event:
    """asyncio's own subprocesses can be cancelled while they start, before their group is known."""
    loop, exited = asyncio.get_running_loop(), _Event()
    if process.poll() is not None:
        exited.set()
        return exited

    def wait() -> None:
        process.wait()
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(exited.set)

    def reap() -> None:
        loop.remove_reader(descriptor)
        os.close(descriptor)
        process.wait()
        exited.set()

    try:
        descriptor = os.pidfd_open(process.pid)
    except (AttributeError, OSError):  # Only Linux has this, which saves a thread per process.
        threading.Thread(target=wait, daemon=True).start()
    else:
        loop.add_reader(descriptor, reap)
    return exited


async def _ends_in_time(exited: _Event, pipes: list[OutputPipe], seconds: float) -> bool:
    if await exited.within(min(seconds, _BRIEF_SECONDS)):
        return True
    for pipe in pipes:
        pipe.watch()
    return await exited.within(max(seconds - _BRIEF_SECONDS, 0))


async def _wait_until_closed(leader: int, pipes: list[OutputPipe]) -> None:
    """A pipe that stays open is held by a process that left the group."""
    for pipe in pipes:
        pipe.read()
        pipe.watch()
    for _ in range(2):
        deadline = time.monotonic() + _DYING_SECONDS
        if all([await pipe.ended.within(deadline - time.monotonic()) for pipe in pipes]):
            return
        kill_session(leader)
