"""A caller that is a Python class of the invoker's own."""

import asyncio
from collections.abc import Callable
from typing import Any

from evalctl.contract.codes import Code
from evalctl.conversation.agents.exchange import checked_reply, failed
from evalctl.conversation.agents.python_side import SHAPES, PythonSide
from evalctl.conversation.agents.python_source import PythonSource
from evalctl.conversation.agents.python_workers import InstanceWorker
from evalctl.conversation.session import CallerSession
from evalctl.conversation.trials.live import LiveTrial, SideFailed
from evalctl.conversation.trials.sides import Caller, CallerLine, Callers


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
                raise failed(f"The caller has no reply method. {SHAPES['caller']}", "caller")
        message = ("\n\n".join(self._live.said) or None) if heard is None else heard
        return await self._worker.run(lambda: self._instance.reply(message))


class PythonCallers(PythonSide, Callers):
    """A caller's class, for a whole run."""

    def __init__(self, source: PythonSource, timeout: float, make: Any = None) -> None:
        super().__init__(source, make)
        self._timeout = timeout

    def open(self, live: LiveTrial) -> PythonCaller:
        return PythonCaller(self._make, live, self._new_worker(), self._timeout)
