"""A Python class, in process. Its code never runs on the engine's thread, so it cannot stop the clock."""

import asyncio
import inspect
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.words import clip
from evalctl.conversation.agents.python_source import PythonSource, cannot_start, describe, import_agent
from evalctl.conversation.session import Session
from evalctl.conversation.sides import MAX_REPLY_BYTES, SideFailed
from evalctl.conversation.stage import Stage
from evalctl.runs.loop import Loop
from evalctl.runs.record import Participant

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


class PythonAgent:
    def __init__(self, make: Callable[[Session], Any], stage: Stage, loop: Callable[[], Loop]) -> None:
        self._make, self._session, self._loop = make, Session(stage), loop
        is_async = inspect.iscoroutinefunction(getattr(make, "reply", None))
        self._thread = None if is_async else _OwnThread()
        self._instance: Any = None

    async def start(self) -> None:
        self._instance = await self._run(lambda: self._make(self._session))
        if not callable(getattr(self._instance, "reply", None)):
            raise SideFailed(Code.AGENT_FAILED, f"The agent has no reply method. {_SHAPE}")

    async def reply(self, message: str) -> str:
        text = await self._run(lambda: self._instance.reply(message))
        if not isinstance(text, str):
            kind = type(text).__name__
            raise SideFailed(Code.AGENT_FAILED, f"The agent's reply() returned {kind}, where text is needed.")
        if len(text) > MAX_REPLY_BYTES:
            raise SideFailed(Code.AGENT_FAILED, f"The agent's reply is over {MAX_REPLY_BYTES >> 20} MiB.")
        return str.__str__(text)

    def close(self) -> None:
        if self._thread is not None:
            self._thread.stop()

    async def _run(self, call: Callable[[], Any]) -> Any:
        if self._thread is None:
            return await asyncio.wrap_future(self._loop().submit(_awaited(call)))
        value = await asyncio.wrap_future(self._thread.submit(call))
        if inspect.isawaitable(value):  # An async reply behind a decorator or a factory function.
            return await asyncio.wrap_future(self._loop().submit(_awaited(lambda: value)))
        return value


async def _awaited(call: Callable[[], Any]) -> Any:
    try:
        value = call()
        return await value if inspect.isawaitable(value) else value
    except BaseException as error:  # noqa: BLE001 (as above; when we cancelled it, nobody is waiting)
        raise _raised(error) from None


def _raised(error: BaseException) -> SideFailed:
    return SideFailed(Code.AGENT_FAILED, f"The agent raised {clip(describe(error), 900)}")


class PythonAgents:
    """Async agents share one loop, so that clients made at import time work in every trial."""

    def __init__(self, source: PythonSource, participant: Participant, make: Any = None) -> None:
        self.participant = participant
        self._source, self._make = source, make
        self._loop: Loop | None = None

    def load(self) -> None:
        self._make = self._make or import_agent(self._source)
        if not callable(self._make):
            raise cannot_start(self._source, f'"{self._source.name}" is not a class.', _SHAPE)

    async def check(self) -> None:
        pass

    def open(self, stage: Stage) -> PythonAgent:
        return PythonAgent(self._make, stage, self._shared_loop)

    async def close(self) -> None:
        if self._loop is not None:
            self._loop.stop()

    def _shared_loop(self) -> Loop:
        self._loop = self._loop or Loop("evalctl-agents")
        return self._loop
