"""Launches a process on this machine, in a session of its own."""

import asyncio
import os
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from typing import IO

from evalctl.runs.suite import Attempt
from evalctl.workspace.killing import kill_group, kill_session
from evalctl.workspace.launch import Ended, Launch, Stream

_READ_BYTES = 2**18
# How long killed processes get to let go of the pipes.
_DYING_SECONDS = 0.15


class LocalLauncher:
    async def launch(self, launch: Launch, attempt: Attempt) -> Ended:
        return await run_process(launch)

    async def close(self) -> None:
        """Each launch ends its own processes."""


class _Pipe:
    """Keeps the start of a stream and drops the rest, so that the writer never blocks."""

    def __init__(self, file: IO[bytes] | None, keep: int) -> None:
        assert file is not None
        self._file, self._keep = file, keep
        self._content, self._cut = bytearray(), False
        self._loop = asyncio.get_running_loop()
        self.ended = self._loop.create_future()
        self._loop.add_reader(file, self._read)

    def _read(self) -> None:
        chunk = os.read(self._file.fileno(), _READ_BYTES)
        room = self._keep - len(self._content)
        self._content += chunk[:room]
        self._cut |= len(chunk) > room
        if not chunk:
            self.close()
            self.ended.set_result(None)

    def close(self) -> Stream:
        if not self._file.closed:
            self._loop.remove_reader(self._file)
            self._file.close()
        return Stream(bytes(self._content), self._cut)


async def run_process(launch: Launch) -> Ended:
    """The process's own exit ends it, whatever it left running. Cancelling this kills them all."""
    started = time.monotonic()
    try:
        process = _spawn(launch)
    except (OSError, ValueError) as error:
        return Ended(exit_code=None, spawn_error=str(error))
    pipes = [_Pipe(file, launch.keep_bytes) for file in (process.stdout, process.stderr)]
    exited = _exit_of(process)
    try:
        await asyncio.wait([exited], timeout=launch.timeout_seconds)
        timed_out, duration = not exited.done(), time.monotonic() - started
        if timed_out:
            kill_session(process.pid)
            await asyncio.wait([exited])
        else:
            kill_group(process.pid)
        await _drain(process.pid, pipes)
    except BaseException:
        kill_session(process.pid)
        raise
    finally:
        stdout, stderr = (pipe.close() for pipe in pipes)
    return Ended(
        exit_code=None if timed_out else process.returncode,
        timed_out=timed_out,
        duration_ms=round(duration * 1000),
        stdout=stdout,
        stderr=stderr,
    )


def _spawn(launch: Launch) -> "subprocess.Popen[bytes]":
    with ExitStack() as files:
        return subprocess.Popen(
            launch.argv,
            cwd=launch.cwd,
            env=launch.env,
            stdin=files.enter_context(launch.stdin.open("rb")) if launch.stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )


def _exit_of(process: "subprocess.Popen[bytes]") -> "asyncio.Future[None]":
    """asyncio's own subprocesses can be cancelled while they start, before their group is known."""
    loop = asyncio.get_running_loop()
    exited: asyncio.Future[None] = loop.create_future()

    def wait() -> None:
        process.wait()
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(exited.set_result, None)

    def reap() -> None:
        loop.remove_reader(descriptor)
        os.close(descriptor)
        process.wait()
        exited.set_result(None)

    try:
        descriptor = os.pidfd_open(process.pid)
    except (AttributeError, OSError):  # Only Linux has this, which saves a thread per process.
        threading.Thread(target=wait, daemon=True).start()
    else:
        loop.add_reader(descriptor, reap)
    return exited


async def _drain(leader: int, pipes: list[_Pipe]) -> None:
    """A pipe that stays open is held by a process that left the group."""
    for _ in range(2):
        if held := [pipe.ended for pipe in pipes if not pipe.ended.done()]:
            _, still_held = await asyncio.wait(held, timeout=_DYING_SECONDS)
            if still_held:
                kill_session(leader)
