"""The part that runs inside a Dask worker. It starts a run's host, and passes frames to and from it.

No code of a suite or an agent runs in the worker itself. One run's modules and working directory would
outlast it there, and a crash would take other people's tasks along.
"""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from typing import Any

from evalctl.runs.cluster.wire import LENGTH, SPENDING_TOPIC, Frame, decode_frame, encode_frame

# An answer is a `done` frame's body and files, or else words for how the host was lost.
HostAnswer = tuple[bytes, bytes] | str

_WATCH_SECONDS = 0.1
_GRACE_SECONDS = 5

_relays: dict[str, "_Relay"] = {}


async def open_host(
    lease: str, module: str, request_id: str, request: bytes, files: bytes, dask_worker: Any
) -> HostAnswer:
    """`lease` is the key of a value that this worker holds for the coordinator.

    Dask drops it when the coordinator lets go or dies, and the host then stops.
    """
    relay = _relays[lease] = _Relay(dask_worker, lease, module, await _start(module, PIPE))
    return await relay.ask(Frame("open", request_id, request, files))


async def attempt(lease: str, request_id: str, request: bytes) -> HostAnswer:
    if (relay := _relays.get(lease)) is None:
        return "it no longer had the suite"
    return await relay.ask(Frame("attempt", request_id, request))


async def answer(lease: str, request_id: str, number: int, body: bytes) -> None:
    if relay := _relays.get(lease):
        relay.tell(Frame("answer", request_id, body, number=number))


async def close_host(lease: str) -> None:
    if relay := _relays.get(lease):
        await relay.close()


async def _start(module: str, pipe: int) -> Process:
    # -P keeps the worker's directory, which may hold anything, off the host's import path.
    command = (sys.executable, "-P", "-m", module)
    return await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, start_new_session=True)


class _Relay:
    """A worker's end of the pipe to one host. It stops the host when the run no longer wants it."""

    def __init__(self, worker: Any, lease: str, module: str, host: Process) -> None:
        assert host.stdin is not None and host.stdout is not None
        self._worker, self._lease, self._module, self._host = worker, lease, module, host
        self._to_host, self._from_host = host.stdin, host.stdout
        self._waiting: dict[str, asyncio.Future[HostAnswer]] = {}
        self._answered: set[str] = set()
        self._supervising = asyncio.create_task(self._supervise())

    async def ask(self, frame: Frame) -> HostAnswer:
        """Dask may run a task twice. The host hears of each request once."""
        if frame.request_id in self._answered:
            return "Dask mislaid its answer"
        if frame.request_id not in self._waiting:
            self._waiting[frame.request_id] = asyncio.get_running_loop().create_future()
            self.tell(frame)
        return await asyncio.shield(self._waiting[frame.request_id])

    def tell(self, frame: Frame) -> None:
        if not self._to_host.is_closing():
            self._to_host.write(encode_frame(frame))

    async def close(self) -> None:
        self._to_host.close()
        await asyncio.shield(self._supervising)

    async def _supervise(self) -> None:
        listening = asyncio.create_task(self._listen())
        try:
            while not listening.done() and self._is_wanted():
                await asyncio.wait([listening], timeout=_WATCH_SECONDS)
        finally:  # Also when the worker shuts down, which cancels this task.
            await self._end(listening)

    async def _end(self, listening: asyncio.Task[None]) -> None:
        self._to_host.close()  # The host takes this as the word to stop.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._host.wait(), _GRACE_SECONDS)
        code = self._host.returncode
        with suppress(ProcessLookupError, PermissionError):  # With whatever the agent left running.
            os.killpg(self._host.pid, signal.SIGKILL)
        await asyncio.wait([listening], timeout=_WATCH_SECONDS)  # The pipe may still hold a finished trial.
        listening.cancel()
        del _relays[self._lease]
        for answer in self._waiting.values():
            answer.set_result(f"the process that ran the agent {_ending(code)}")
        if code != 0:  # It left the suite behind. A host that is asked nothing only sweeps up.
            await (await _start(self._module, DEVNULL)).wait()

    def _is_wanted(self) -> bool:
        is_running = self._host.returncode is None and not self._to_host.is_closing()
        return is_running and self._lease in self._worker.data

    async def _listen(self) -> None:
        with suppress(asyncio.IncompleteReadError):
            while True:
                (length,) = LENGTH.unpack(await self._from_host.readexactly(LENGTH.size))
                frame = decode_frame(await self._from_host.readexactly(length))
                if frame.kind != "done":
                    event = [frame.request_id, frame.kind, frame.number, frame.body]
                    self._worker.log_event(SPENDING_TOPIC, event)
                else:
                    self._answered.add(frame.request_id)
                    self._waiting.pop(frame.request_id).set_result((frame.body, frame.files))


def _ending(code: int | None) -> str:
    if code is None:
        return "stopped answering"
    return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
