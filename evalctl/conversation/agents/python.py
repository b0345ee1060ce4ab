"""A Python class, in process. Its code never runs on the engine's thread, so it cannot stop the clock."""

import asyncio
from collections.abc import Callable
from typing import Any

from evalctl.conversation.agents.exchange import checked_reply, failed
from evalctl.conversation.agents.python_side import SHAPES, PythonSide
from evalctl.conversation.agents.python_source import PythonSource
from evalctl.conversation.agents.python_workers import InstanceWorker
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.session import Session
from evalctl.conversation.trials.live import LiveTrial, SideFailed
from evalctl.conversation.trials.sides import CLEAN_UP_SECONDS, Agent, Agents


class PythonAgent(Agent):
    """One instance of a Python agent's class, in one trial. It is in `unclosed` until it is cleaned up."""

    def __init__(
        self,
        make: Callable[[Session], Any],
        session: Session,
        worker: InstanceWorker,
        unclosed: set["PythonAgent"],
    ) -> None:
        self._make, self._session, self._unclosed = make, session, unclosed
        self._worker = worker
        self._instance: Any = None
        self._cleaning: asyncio.Task[str | None] | None = None
        unclosed.add(self)

    async def start(self) -> None:
        self._instance = await self._worker.run(lambda: self._make(self._session))
        if not callable(getattr(self._instance, "reply", None)):
            raise failed(f"The agent has no reply method. {SHAPES['agent']}")

    async def reply(self, message: str) -> str:
        text = await self._worker.run(lambda: self._instance.reply(message))
        return checked_reply(text, type(text).__name__)

    async def clean_up(self, seconds: float) -> str | None:
        if not callable(getattr(self._instance, "close", None)):
            self._stop()
            return None
        # A task, so that an interrupt of the run neither cuts `close` short nor has it called twice.
        self._cleaning = self._cleaning or asyncio.create_task(self._call_close(seconds))
        return await asyncio.shield(self._cleaning)

    async def _call_close(self, seconds: float) -> str | None:
        try:
            async with asyncio.timeout(seconds):
                await self._worker.run(self._instance.close)
        except TimeoutError:
            return f"close() had not ended after {seconds:g} s. It waits for any reply that is still running."
        except SideFailed as failure:
            return f"close() failed. {failure.error.message}"
        finally:
            self._stop()
        return None

    def _stop(self) -> None:
        self._unclosed.discard(self)
        self._worker.stop()


class PythonAgents(PythonSide, Agents):
    """A Python agent's class, for a whole run."""

    def __init__(self, source: PythonSource, server: WorldServer, make: Any = None) -> None:
        super().__init__(source, make)
        self._server = server
        self._unclosed: set[PythonAgent] = set()

    def open(self, live: LiveTrial) -> PythonAgent:
        return PythonAgent(self._make, Session(live, self._server), self._new_worker(), self._unclosed)

    async def close(self) -> None:
        """What is left are the agents of interrupted trials, and those that were only started."""
        try:
            await asyncio.gather(*(agent.clean_up(CLEAN_UP_SECONDS) for agent in self._unclosed))
        finally:
            await super().close()
