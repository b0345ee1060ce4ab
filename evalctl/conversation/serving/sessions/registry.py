"""The sessions of one `serve`, open and ended."""

import asyncio
import secrets
from collections.abc import Collection

from evalctl.contract.errors import storage_failed
from evalctl.contract.suggest import suggestion
from evalctl.contract.words import clip, count
from evalctl.conversation.serving.sessions.ending import SessionEnd
from evalctl.conversation.serving.sessions.session import DrivenSession, Refused, SessionResult, result_of
from evalctl.conversation.trials.live import LiveTrial
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.domain.load import Domain
from evalctl.files.store import read_if_intact
from evalctl.models.prices import Prices
from evalctl.runs.execution.growing import GrowingRun
from evalctl.runs.suite import Attempt
from evalctl.scores.cases import Case
from evalctl.suites.options import MAX_TRIALS

_LEFT_OPEN = "The session was still open when `serve` stopped."


class SessionRegistry:
    """Opens and ends sessions, on the server's thread. Of one that is stored, only the result is kept.

    `unstored` and `results` are by a session's id, and `by_call` gives that id for a platform's call.
    """

    def __init__(self, domain: Domain, cases: Collection[Case], run: GrowingRun, max_open: int) -> None:
        self._domain, self._run, self._max_open = domain, run, max_open
        self.cases = {case.id: case for case in cases}
        self.run_id = run.run.record.run_id
        self.unstored: dict[str, DrivenSession] = {}
        self.results: dict[str, SessionResult] = {}
        self.by_call: dict[str, str] = {}
        self._prices = Prices()
        # A platform may report an end again after a restart.
        for folder, marker in run.take_up_stored():
            if (stored := read_if_intact(folder / TRANSCRIPT, Transcript)) is not None:
                self.results[stored.session_id] = result_of(
                    stored.session_id, marker.id, marker.trial, marker.grade
                )
                if stored.call_id:
                    self.by_call[stored.call_id] = stored.session_id

    def create(self, task: str) -> DrivenSession:
        """A session that the run does not wait for yet."""
        if task not in self.cases:
            raise Refused(404, f'There is no task "{clip(task, 100)}".{suggestion(task, self.cases)}')
        id, run = secrets.token_hex(12), self._run.run
        attempt = Attempt(
            run_id=self.run_id,
            case=self.cases[task],
            trial=0,  # It gets its number when it ends.
            number=0,
            folder=run.cases,
            run_dir=run.path,
            snapshot=run.snapshot,
            spend=lambda _: None,
        )
        live = LiveTrial(attempt, self._domain.start(self._domain.task(task)), b"[]", self._prices)
        session = self.unstored[id] = DrivenSession(id, live, self._domain)
        return session

    def require_room(self, task: str) -> None:
        if sum(session.is_counted for session in self.unstored.values()) >= self._max_open:
            limit = count(self._max_open, "open session")
            raise Refused(429, f"The limit is {limit}. End one, or raise --max-sessions.")
        if task in self.cases and self._run.trials_of(task) >= MAX_TRIALS:
            raise Refused(409, f"A run holds at most {MAX_TRIALS:,} trials of a task. Serve another run.")

    def count_in(self, session: DrivenSession) -> None:
        """From here on the run is incomplete until the session has ended."""
        if not session.is_counted:
            self.require_room(session.task)
            session.is_counted = True
            self._run.begin(session.task)
            self._run.publish_soon()

    def withdraw(self, session: DrivenSession) -> None:
        if session.end is not None or not session.is_untouched:
            raise Refused(409, "Something has happened in this session, so it must be ended and graded.")
        session.live.close()
        del self.unstored[session.id]
        if self.by_call.get(session.call_id or "") == session.id:
            del self.by_call[session.call_id or ""]
        if session.is_counted:
            self._run.withdraw(session.task)

    async def published(self) -> None:
        try:
            await asyncio.wrap_future(self._run.publish_soon())
        except OSError as error:
            raise _disk_refused(error) from None

    async def end(self, session_id: str, end: SessionEnd) -> tuple[SessionResult, bool]:
        """The result, once it is in the run, and whether an earlier report had ended the session."""
        if (session := self.unstored.get(session_id)) is None:
            return self.results[session_id], True
        if not (had_ended := session.end is not None):
            self.count_in(session)
            session.close(end)
        try:
            result = await asyncio.to_thread(session.store, self._run)
        except OSError as error:
            raise _disk_refused(error) from None
        await self.published()
        self.results[session_id] = result
        self.unstored.pop(session_id, None)
        return result, had_ended

    def end_all(self) -> None:
        """Once the server has stopped."""
        for session in [session for session in self.unstored.values() if session.is_counted]:
            if session.end is None:
                session.close(SessionEnd(doubt=_LEFT_OPEN))
            session.store(self._run)


def _disk_refused(error: OSError) -> Refused:
    return Refused(507, f"{storage_failed(error).message} Put that right, and send the request again.")
