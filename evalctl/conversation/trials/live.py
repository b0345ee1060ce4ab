"""One trial's episode, shared safely between the trial loop and the thread of an agent."""

import asyncio
import json
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from msgspec import UNSET, Struct, UnsetType, to_builtins

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import clip
from evalctl.domain.episode import Episode
from evalctl.domain.tools.calls import BrokenTool, ToolResult
from evalctl.files.formats import json_reader
from evalctl.models.journal import ReplyJournal
from evalctl.models.prices import Prices
from evalctl.runs.suite import Attempt
from evalctl.scores.trial import Note, TrialError
from evalctl.scores.usage import Spend

T = TypeVar("T")

MAX_CALLS_PER_TURN = 1000
MAX_REPLY_BYTES = 8 * 2**20


class SideFailed(Exception):
    """The error of a side that cannot go on, so that the trial cannot be graded to its end.

    With `halt`, nor could the next trial be. If it was `interrupted`, neither side need be at fault, and
    the next attempt can go on from the journal.
    """

    def __init__(self, code: Code, message: str, *, halt: bool = False, interrupted: bool = False) -> None:
        super().__init__(message)
        self.halt, self.interrupted = halt, interrupted
        self.service_down: bool | UnsetType = UNSET  # For the transcript.
        self.error = TrialError(code.value, clip(message, 1000))


class TrialOver(BaseException):
    """The signal that unwinds an agent whose trial has ended.

    `except Exception` in a retry loop cannot swallow it.
    """


class CallAnswer(Struct, frozen=True):
    """A call's result, with the seconds of injected latency that the agent has yet to wait.

    `retry_after` is the seconds that an injected rate limit asks for.
    """

    result: ToolResult
    latency: float = 0
    retry_after: float | None = None


def session_id(attempt: Attempt) -> str:
    """No two attempts share an id, so that a service never meets its own old state."""
    redone = f".{attempt.number}" if attempt.number else ""
    return f"{attempt.run_id}~{attempt.nonce}/{attempt.case.id}#{attempt.trial}{redone}"


class TurnClock:
    """Times an agent's turns, without what a provider's failures and rate limits cost it.

    `milliseconds` is what the latest turn took.
    """

    def __init__(self) -> None:
        self.milliseconds = 0
        self._timeout: asyncio.Timeout | None = None
        self._excused = 0.0

    async def time(self, turn: Awaitable[T], limit: float) -> T:
        """Raises TimeoutError once the turn has taken `limit` seconds of its own."""
        began, self._excused = time.perf_counter(), 0.0
        try:
            async with asyncio.timeout(limit) as self._timeout:
                return await turn
        finally:
            self._timeout = None
            self.milliseconds = max(round((time.perf_counter() - began - self._excused) * 1000), 0)

    def exclude_time(self, seconds: float) -> None:
        timeout = self._timeout
        if timeout is not None and not timeout.expired() and (when := timeout.when()) is not None:
            self._excused += seconds
            timeout.reschedule(when + seconds)


class LiveTrial:
    """One trial's episode, shared safely between the trial loop and the thread of an agent.

    `fault` is set when a tool call ended the trial, whatever the agent then made of that.

    `said` is all that the agent has said in the present turn.
    """

    def __init__(self, attempt: Attempt, episode: Episode, tools_json: bytes, prices: Prices) -> None:
        self.id = session_id(attempt)
        self.episode = episode
        self.tools_json = tools_json
        self.journal = ReplyJournal(attempt.journal, episode.now)
        self.spent: list[Spend] = []
        self.notes: list[Note] = []
        self.said: list[str] = []
        self.turn = 0
        self.clock = TurnClock()
        self.fault: SideFailed | EvalctlError | None = None
        self._prices = prices
        self._spend: Callable[[Spend], None] = attempt.spend
        self._lock = threading.Lock()
        self._calls = self._sent = 0
        self._closed = False
        self._closing = ExitStack()

    def known(self) -> dict[str, Any]:
        """The task's `context` and its time, `now`, as far as it has them."""
        fields = {"context": self.episode.context, "now": self.episode.now}
        return {name: value for name, value in fields.items() if value is not None}

    def hear(self, text: str) -> None:
        with self._lock:
            self._calls = self._sent = 0
            self.said, self.turn = [], self.turn + 1
            self.episode.hear(text)

    def say(self, text: str) -> None:
        with self._lock:
            if not self.episode.ended or self.episode.compiled.hears_parting_words(self.episode.task):
                self.said.append(text)
                self.episode.say(text)

    def call(self, tool: str, args: Any, *, same_batch: bool = False) -> CallAnswer:
        """Raises TrialOver if the trial has ended, or if this call ends it."""
        args, size = _plain(args)
        with self._lock:
            self._count_call(len(tool) + size)
            if self._closed:
                raise TrialOver
            if self.episode.ended:
                return CallAnswer(ToolResult(ok=False, error="The conversation has ended.", status=409))
            try:
                event = self.episode.call(tool, args, same_batch=same_batch)
            except BrokenTool as broken:
                self._fail(Code.TOOL_FAILED, str(broken))
                raise TrialOver from None
            logged = self.episode.calls[-1]
        result = ToolResult(ok=event.ok, result=event.result, error=event.error, status=logged.status)
        return CallAnswer(result, event.latency_ms / 1000, logged.retry_after)

    async def acall(self, tool: str, args: Any, *, same_batch: bool = False) -> ToolResult:
        """`call`, with the latency waited out."""
        answer = self.call(tool, args, same_batch=same_batch)
        if answer.latency:
            await asyncio.sleep(answer.latency)
        return answer.result

    def spend(self, spend: Spend) -> None:
        spend = self._prices.priced(spend)
        self.spent.append(spend)
        self._spend(spend)

    def replayed(self, spend: Spend, seconds: float) -> None:
        self.spent.append(self._prices.priced(spend))
        self.clock.exclude_time(-seconds)

    def exclude_time(self, seconds: float) -> None:
        self.clock.exclude_time(seconds)

    def note(self, about: str, kind: str, text: str, *, ahead: int = 0) -> None:
        """Record what the events cannot show, of the present turn or of one `ahead`."""
        self.notes.append(Note(about=about, kind=kind, text=text, turn=self.turn + ahead))

    def stop_run(self, error: EvalctlError) -> None:
        """End the trial unstored, and the run with this error, for a cause that is not the agent's."""
        with self._lock:
            if not self._closed:
                self.fault, self._closed = error, True

    def note_once(self, about: str, kind: str, text: str, *, ahead: int = 0) -> None:
        if not any((note.about, note.kind) == (about, kind) for note in self.notes):
            self.note(about, kind, text, ahead=ahead)

    def on_close(self, callback: Callable[[], None]) -> None:
        """If the trial is closed already, the callback is called at once."""
        with self._lock:
            if not self._closed:
                self._closing.callback(callback)
                return
        callback()

    def close(self) -> None:
        """From here on, an agent that is still running can change nothing."""
        with self._lock:
            self._closed = True
        self._closing.close()

    def _count_call(self, size: int) -> None:
        """A call past a limit ends the trial. Were it only refused, it would escape the rules."""
        self._calls, self._sent = self._calls + 1, self._sent + size
        if self._calls > MAX_CALLS_PER_TURN:
            self._fail(Code.AGENT_FAILED, f"The agent made over {MAX_CALLS_PER_TURN} calls in one turn.")
        if self._sent > MAX_REPLY_BYTES:
            limit = f"{MAX_REPLY_BYTES >> 20} MiB"
            self._fail(Code.AGENT_FAILED, f"The agent's calls in one turn come to over {limit}.")

    def _fail(self, code: Code, message: str) -> None:
        if not self._closed:
            self.fault, self._closed = SideFailed(code, message), True


def _plain(args: Any) -> tuple[Any, int]:
    """A copy as JSON data, and its length. What JSON cannot hold becomes text, which no tool takes."""
    try:
        text = json.dumps(args, ensure_ascii=False, default=to_builtins)
        return json_reader.loads(text) if len(text) <= MAX_REPLY_BYTES else None, len(text)
    except (TypeError, ValueError, RecursionError) as error:
        return clip(f"<not JSON: {error}>", 200), 0
