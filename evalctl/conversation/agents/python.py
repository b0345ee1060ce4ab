"""A Python class, in process. Its code never runs on the engine's thread, so it cannot stop the clock."""

import asyncio
import inspect
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from evalctl.conversation.agents.exchange import cannot_start, checked_reply, failed
from evalctl.conversation.agents.python_source import PythonSource, code_files, describe, digest, import_agent
from evalctl.conversation.live import LiveTrial, SideFailed
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.session import Session
from evalctl.conversation.sides import Agent, Agents
from evalctl.runs.loop_thread import LoopThread
from evalctl.runs.record import Participant

_STUCK_SECONDS = 0.5
_SHAPE = "An agent is a class whose __init__ takes a session, with a method reply(self, message)."


class _OwnThread:
    """Runs one trial's calls in order on one thread, as sqlite and other thread-bound objects need.

    It is a daemon, which a thread pool's are not: an agent that hangs must not keep the process alive.
    """

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="evalctl-agent", daemon=True).start()

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._calls.put((call, future))
        return future

    def stop(self) -> None:
        self._calls.put(None)

    def _serve(self) -> None:
        while job := self._calls.get():
            call, future = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:  # noqa: BLE001 (sys.exit ends the trial, not the run)
                    future.set_exception(_raised(error))


class _SharedLoop:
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
            loop.submit(_awaited(self._probe.set))

    def stop(self) -> None:
        for loop in self._made:
            loop.stop()


class PythonAgent(Agent):
    """One instance of a Python agent's class, in one trial."""

    def __init__(
        self, make: Callable[[Session], Any], session: Session, loops: _SharedLoop, home: Path
    ) -> None:
        self._make, self._session, self._loops, self._home = make, session, loops, home
        is_async = inspect.iscoroutinefunction(getattr(make, "reply", None))
        self._thread = None if is_async else _OwnThread()
        self._loop: LoopThread | None = None
        self._instance: Any = None

    async def start(self) -> None:
        self._instance = await self._run(lambda: self._make(self._session))
        if not callable(getattr(self._instance, "reply", None)):
            raise failed(f"The agent has no reply method. {_SHAPE}")

    async def reply(self, message: str) -> str:
        text = await self._run(lambda: self._instance.reply(message))
        return checked_reply(text, type(text).__name__)

    def close(self) -> None:
        if self._thread is not None:
            self._thread.stop()

    async def _run(self, call: Callable[[], Any]) -> Any:
        try:
            if self._thread is None:
                return await self._on_loop(call)
            value = await asyncio.wrap_future(self._thread.submit(call))
            # An async reply may be behind a decorator or a factory function.
            return await self._on_loop(lambda: value) if inspect.isawaitable(value) else value
        finally:
            os.chdir(self._home)

    async def _on_loop(self, call: Callable[[], Any]) -> Any:
        loop = self._loop = self._loop or await self._loops.get()
        try:
            return await asyncio.wrap_future(loop.submit(_awaited(call)))
        except asyncio.CancelledError:
            self._loops.check_responsive(loop)
            raise


async def _awaited(call: Callable[[], Any]) -> Any:
    try:
        value = call()
        return await value if inspect.isawaitable(value) else value
    except BaseException as error:  # noqa: BLE001 (as above; when we cancelled it, nobody is waiting)
        raise _raised(error) from None


def _raised(error: BaseException) -> SideFailed:
    return failed(f"The agent raised {describe(error)}")


class PythonAgents(Agents):
    """A Python agent's class, for a whole run.

    The run's paths are relative, so an agent that changes the working directory is brought back.
    """

    def __init__(self, source: PythonSource, server: WorldServer, make: Any = None) -> None:
        self.participant = Participant(spec=source.spec, digest=digest(source))
        self._source, self._server, self._make = source, server, make
        self._loops, self._home = _SharedLoop(), Path.cwd()

    def code_files(self) -> list[Path]:
        return code_files(self._source)

    def load(self) -> None:
        try:
            self._make = self._make or import_agent(self._source)
        finally:
            os.chdir(self._home)
        if not callable(self._make):
            raise cannot_start(self._source.spec, f'"{self._source.name}" is not a class.', _SHAPE)

    def open(self, live: LiveTrial) -> PythonAgent:
        return PythonAgent(self._make, Session(live, self._server), self._loops, self._home)

    async def close(self) -> None:
        self._loops.stop()
