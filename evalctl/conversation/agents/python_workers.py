"""Where a Python agent or caller runs: each trial has a thread of its own, or a task on a shared loop."""

import asyncio
import inspect
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from evalctl.conversation.agents.exchange import Role, failed
from evalctl.conversation.agents.python_source import describe
from evalctl.conversation.trials.live import SideFailed
from evalctl.runs.execution.loop_thread import LoopThread

_STUCK_SECONDS = 0.5

# A call, and where its outcome goes. In a queue, None says that no more will come.
_Job = tuple[Callable[[], Any], Future[Any]]


class OwnThread:
    """Runs one trial's calls in order on one thread, as sqlite and other thread-bound objects need.

    It is a daemon, which a thread pool's are not: an agent that hangs must not keep the process alive.
    """

    def __init__(self, role: Role) -> None:
        self._role = role
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name=f"evalctl-{role}", daemon=True).start()

    async def run(self, call: Callable[[], Any]) -> Any:
        """A thread cannot be interrupted, so the call is made even if the wait for it is cancelled."""
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()
        self._jobs.put((call, future))
        return await asyncio.wrap_future(future)

    def stop(self) -> None:
        self._jobs.put(None)

    def _serve(self) -> None:
        while job := self._jobs.get():
            call, future = job
            try:
                future.set_result(call())
            except BaseException as error:  # noqa: BLE001 (sys.exit ends the trial, not the run)
                future.set_exception(_raised(error, self._role))


class SharedLoop:
    """The event loop that async agents share, so that clients made at import time work in every trial.

    An agent that hangs without awaiting takes that loop with it, so later trials get another.
    """

    def __init__(self) -> None:
        self._loop: LoopThread | None = None
        self._made: list[LoopThread] = []
        self._probe: threading.Event | None = None

    async def get(self) -> LoopThread:
        if (probe := self._probe) is not None:
            await asyncio.to_thread(probe.wait, _STUCK_SECONDS)
            if probe is self._probe:
                self._probe = None
                self._loop = self._loop if probe.is_set() else None
        if self._loop is None:
            self._loop = LoopThread("evalctl-agents")
            self._made.append(self._loop)
        return self._loop

    def check_responsive(self, loop: LoopThread) -> None:
        if loop is self._loop and self._probe is None:
            self._probe = threading.Event()
            loop.call_soon(self._probe.set)

    def stop(self) -> None:
        for loop in self._made:
            loop.stop()


class OwnTask:
    """Runs one trial's calls in order in one task of the shared loop, and awaits what they return.

    A connection that `reply` opens, as to an MCP server, can be closed only by the task that opened it.
    """

    def __init__(self, shared: SharedLoop, role: Role) -> None:
        self._shared, self._role = shared, role
        self._loop: LoopThread | None = None
        # These belong to the shared loop's thread.
        self._jobs: asyncio.Queue[_Job | None] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None
        self._running: Future[Any] | None = None

    async def run(self, call: Callable[[], Any]) -> Any:
        loop = self._loop = self._loop or await self._shared.get()
        future: Future[Any] = Future()
        loop.call_soon(self._add, (call, future))
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            loop.call_soon(self._interrupt, future)
            self._shared.check_responsive(loop)
            raise

    def stop(self) -> None:
        if self._loop is not None:
            self._loop.call_soon(self._jobs.put_nowait, None)

    def _add(self, job: _Job) -> None:
        self._jobs.put_nowait(job)
        if self._task is None or self._task.done():  # The agent's own code may have cancelled it.
            self._task = asyncio.create_task(self._serve())

    def _interrupt(self, future: Future[Any]) -> None:
        if self._task is not None and self._running is future:
            self._task.cancel()

    async def _serve(self) -> None:
        task = asyncio.current_task()
        assert task is not None
        while job := await self._jobs.get():
            call, future = job
            if not future.set_running_or_notify_cancel():
                continue
            self._running = future
            try:
                value = call()
                future.set_result(await value if inspect.isawaitable(value) else value)
            except BaseException as error:  # noqa: BLE001 (as above; when we cancelled it, nobody is waiting)
                future.set_exception(_raised(error, self._role))
            self._running = None
            task.uncancel()  # Or the next call would take itself to be cancelled too.


class InstanceWorker:
    """Runs the code of one instance of `make`: in a task if its `reply` is async, and otherwise on a thread.

    The run's paths are relative, so code that changes the working directory is brought back to `home`.
    """

    def __init__(self, make: Any, loop: SharedLoop, home: Path, role: Role) -> None:
        is_async = inspect.iscoroutinefunction(getattr(make, "reply", None))
        self._thread = None if is_async else OwnThread(role)
        self._task, self._home = OwnTask(loop, role), home

    async def run(self, call: Callable[[], Any]) -> Any:
        try:
            if self._thread is None:
                return await self._task.run(call)
            value = await self._thread.run(call)
            # An async method may be behind a decorator or a factory function, or beside blocking ones.
            return await self._task.run(lambda: value) if inspect.isawaitable(value) else value
        finally:
            os.chdir(self._home)

    def stop(self) -> None:
        self._task.stop()
        if self._thread is not None:
            self._thread.stop()


def _raised(error: BaseException, role: Role) -> SideFailed:
    return failed(f"The {role} raised {describe(error)}", role)
