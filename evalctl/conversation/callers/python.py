"""A caller that is a Python class of the invoker's own."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evalctl.contract.codes import Code
from evalctl.conversation.agents.exchange import cannot_start, checked_reply, failed
from evalctl.conversation.agents.python_source import PythonSource, code_files, digest, import_class
from evalctl.conversation.agents.python_workers import InstanceWorker, SharedLoop
from evalctl.conversation.live import LiveTrial, SideFailed
from evalctl.conversation.session import CallerSession
from evalctl.conversation.sides import Caller, CallerLine, Callers
from evalctl.runs.record import Participant

_SHAPE = "A caller is a class whose __init__ takes a session, with a method reply(self, message)."


class PythonCaller(Caller):
    """One instance of the class, in one trial. It is made when its first line is wanted."""

    def __init__(
        self, make: Callable[[CallerSession], Any], live: LiveTrial, worker: InstanceWorker, timeout: float
    ) -> None:
        self._make, self._live, self._worker, self._timeout = make, live, worker, timeout
        self._instance: Any = None
        live.on_close(worker.stop)

    async def speak(self, heard: str | None) -> CallerLine | None:
        try:
            return await self._next_line(heard)
        except SideFailed as failure:
            # Its own model may have had an outage. If so, the next attempt gets past this line.
            failure.interrupted = not self._live.journal.got_no_further
            raise

    async def _next_line(self, heard: str | None) -> CallerLine | None:
        try:
            async with asyncio.timeout(self._timeout):
                text = await self._reply(heard)
        except TimeoutError:
            message = f"The caller took over {self._timeout:g} s for one line. --timeout sets the limit."
            raise SideFailed(Code.CALLER_FAILED, message) from None
        # An agent that was never spoken to would pass every task in which it must do nothing.
        if text is None and heard is None:
            raise failed("The caller hung up before it had spoken.", "caller")
        if text is None:
            return None
        if not (line := checked_reply(text, type(text).__name__, "caller")).strip():
            raise failed("The caller's reply() returned empty text. Return None to hang up.", "caller")
        return CallerLine(line, improvised=True)

    async def _reply(self, heard: str | None) -> Any:
        if self._instance is None:
            self._instance = await self._worker.run(lambda: self._make(CallerSession(self._live)))
            if not callable(getattr(self._instance, "reply", None)):
                raise failed(f"The caller has no reply method. {_SHAPE}", "caller")
        message = ("\n\n".join(self._live.said) or None) if heard is None else heard
        return await self._worker.run(lambda: self._instance.reply(message))


class PythonCallers(Callers):
    """A caller's class, for a whole run."""

    def __init__(self, source: PythonSource, timeout: float, make: Any = None) -> None:
        self.participant = Participant(spec=source.spec, digest=digest(source))
        self._source, self._timeout, self._make = source, timeout, make
        self._loop, self._home = SharedLoop(), Path.cwd()

    def code_files(self) -> list[Path]:
        return code_files(self._source)

    def load(self) -> None:
        try:
            self._make = self._make or import_class(self._source)
        finally:
            os.chdir(self._home)
        if not callable(self._make):
            raise cannot_start(self._source.spec, f'"{self._source.name}" is not a class.', _SHAPE, "caller")

    def open(self, live: LiveTrial) -> PythonCaller:
        worker = InstanceWorker(self._make, self._loop, self._home, "caller")
        return PythonCaller(self._make, live, worker, self._timeout)

    async def close(self) -> None:
        self._loop.stop()
