"""A Python class, in process. Its code never runs on the engine's thread, so it cannot stop the clock."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evalctl.conversation.agents.exchange import cannot_start, checked_reply, failed
from evalctl.conversation.agents.python_frameworks import refuse_framework_agent
from evalctl.conversation.agents.python_source import PythonSource, code_files, digest, import_class
from evalctl.conversation.agents.python_workers import InstanceWorker, SharedLoop
from evalctl.conversation.live import LiveTrial, SideFailed
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.session import Session
from evalctl.conversation.sides import CLEAN_UP_SECONDS, Agent, Agents
from evalctl.runs.record import Participant

_SHAPE = "An agent is a class whose __init__ takes a session, with a method reply(self, message)."


class PythonAgent(Agent):
    """One instance of a Python agent's class, in one trial. It is in `unclosed` until it is cleaned up."""

    def __init__(
        self,
        make: Callable[[Session], Any],
        session: Session,
        loop: SharedLoop,
        home: Path,
        unclosed: set["PythonAgent"],
    ) -> None:
        self._make, self._session, self._unclosed = make, session, unclosed
        self._worker = InstanceWorker(make, loop, home, "agent")
        self._instance: Any = None
        self._cleaning: asyncio.Task[str | None] | None = None
        unclosed.add(self)

    async def start(self) -> None:
        self._instance = await self._worker.run(lambda: self._make(self._session))
        if not callable(getattr(self._instance, "reply", None)):
            raise failed(f"The agent has no reply method. {_SHAPE}")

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


class PythonAgents(Agents):
    """A Python agent's class, for a whole run."""

    def __init__(self, source: PythonSource, server: WorldServer, make: Any = None) -> None:
        self.participant = Participant(spec=source.spec, digest=digest(source))
        self._source, self._server, self._make = source, server, make
        self._loop, self._home = SharedLoop(), Path.cwd()
        self._unclosed: set[PythonAgent] = set()

    def code_files(self) -> list[Path]:
        return code_files(self._source)

    def load(self) -> None:
        try:
            self._make = self._make or import_class(self._source)
        finally:
            os.chdir(self._home)
        refuse_framework_agent(self._source.spec, self._source.name, self._make)
        if not callable(self._make):
            raise cannot_start(self._source.spec, f'"{self._source.name}" is not a class.', _SHAPE)

    def open(self, live: LiveTrial) -> PythonAgent:
        return PythonAgent(self._make, Session(live, self._server), self._loop, self._home, self._unclosed)

    async def close(self) -> None:
        """What is left are the agents of interrupted trials, and those that were only started."""
        try:
            await asyncio.gather(*(agent.clean_up(CLEAN_UP_SECONDS) for agent in self._unclosed))
        finally:
            self._loop.stop()
