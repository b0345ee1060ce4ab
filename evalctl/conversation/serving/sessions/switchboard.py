"""Which session a request to a world URL is for."""

from contextlib import suppress
from typing import Any

from evalctl.conversation.recorded.reader import read_conversation
from evalctl.conversation.recorded.steps import Malformed
from evalctl.conversation.serving.addresses import WorldAddress
from evalctl.conversation.serving.sessions.ending import SessionEnd
from evalctl.conversation.serving.sessions.registry import SessionRegistry
from evalctl.conversation.serving.sessions.session import DrivenSession, Refused
from evalctl.conversation.trials.live import LiveTrial
from evalctl.domain.tools.calls import ToolResult
from evalctl.files.document import spell_path

_AMBIGUOUS = (
    "A tool call with no call id came while several calls were open at one URL. Send it in X-Call-Id."
)
# The rest of a platform's call can hold its credentials, and is never stored.
_TRANSCRIPT_KEYS = ("transcript", "transcript_with_tool_calls", "transcript_object", "messages")


class SessionSwitchboard:
    """The sessions at one world URL. A new call takes the one that has waited longest.

    At the fixed URL, which `is_shared`, there may be many. With a `task`, one of it is always waiting there.
    A session that has a URL of its own can wait there too, until a call comes to either.
    """

    def __init__(
        self, address: WorldAddress, registry: SessionRegistry, *, is_shared: bool, task: str | None = None
    ) -> None:
        self.address, self._registry, self._is_shared, self._task = address, registry, is_shared, task
        self._sessions: list[DrivenSession] = []
        address.switchboard = self
        self._refresh()

    @property
    def waiting(self) -> DrivenSession | None:
        """One that a driver opened goes before the one that is always there."""
        unused = (session for session in self._sessions if not session.is_in_use)
        return min(unused, key=lambda session: not session.is_counted, default=None)

    def add(self, session: DrivenSession, call_id: str | None = None) -> None:
        self._sessions.append(session)
        self.address.follow(session.live)
        session.live.on_close(lambda: self._remove(session))
        if call_id is not None:
            self.use(session, call_id)
        self._refresh()

    def use(self, session: DrivenSession, call_id: str | None = None) -> DrivenSession:
        self._registry.count_in(session)
        if call_id is not None:
            session.call_id = call_id
            self._registry.by_call.setdefault(call_id, session.id)
        session.is_in_use = True
        session.is_at_fixed_url |= self._is_shared
        self._refresh()
        return session

    def connect(self, call_id: str | None, trial: LiveTrial | None) -> LiveTrial | ToolResult | None:
        try:
            if not call_id:
                return self._without_id(trial)
            session = self._registry.unstored.get(self._session_of(call_id))
        except Refused as refusal:
            return ToolResult(ok=False, error=refusal.message, status=refusal.status)
        return None if session is None else session.live

    def start_call(self, call_id: str) -> None:
        with suppress(Refused):  # Its first tool call will hear why.
            self._session_of(call_id)

    async def end_call(self, call_id: str | None, conversation: Any) -> tuple[int, Any]:
        if call_id is None:
            return 400, {"error": "This report has no call id, so a repeat of it could not be told apart."}
        end = _platforms_end(conversation)
        is_known = call_id in self._registry.by_call or any(each.call_id is None for each in self._in_use)
        if not is_known and end.log is not None and not end.log.steps:
            return 200, {}  # Nobody picked up.
        try:
            result, had_ended = await self._registry.end(self._session_of(call_id), end)
        except Refused as refusal:
            return refusal.status, {"error": refusal.message}
        # This URL is the agent's, so the answer says nothing of what was expected.
        return 200, {"outcome": result.outcome, "already_ended": had_ended}

    @property
    def _in_use(self) -> list[DrivenSession]:
        in_use = (session for session in self._sessions if session.is_in_use)
        return [session for session in in_use if session.is_at_fixed_url or not self._is_shared]

    def _session_of(self, call_id: str) -> str:
        """A conversation that began without an id takes the first that comes."""
        if self._is_shared and call_id in self._registry.by_call:
            return self._registry.by_call[call_id]
        fitting = (each for wanted in (call_id, None) for each in self._in_use if each.call_id == wanted)
        if (session := next(fitting, self.waiting)) is None:
            shared = 'No session is waiting at this URL. Open one with "fixed": true, or serve with --task.'
            raise Refused(409, shared if self._is_shared else "This URL belongs to another call.")
        return self.use(session, call_id).id

    def _without_id(self, trial: LiveTrial | None) -> LiveTrial | None:
        if len(in_use := self._in_use) > 1:
            for each in in_use:
                each.doubt = _AMBIGUOUS
            raise Refused(409, _AMBIGUOUS)
        # A request that began in a session that has since ended must not reach the next.
        if all(each.live is not trial for each in self._sessions) or (session := self._first) is None:
            return None
        session.may_be_shared |= self._is_shared
        for other in self._sessions:
            other.was_passed_over |= other is not session and other.address is not None
        return session.live if session.is_in_use else self.use(session).live

    @property
    def _first(self) -> DrivenSession | None:
        return next(iter(self._in_use), self.waiting)

    def _remove(self, session: DrivenSession) -> None:
        self._sessions.remove(session)
        self._refresh()

    def _refresh(self) -> None:
        if self._task is not None and all(session.is_counted for session in self._sessions):
            self.add(self._registry.create(self._task))
        self.address.trial = None if self._first is None else self._first.live


def _platforms_end(conversation: Any) -> SessionEnd:
    """A platform will not correct its report, so one that cannot be read still ends the session."""
    holder = conversation.get("artifact", conversation) if isinstance(conversation, dict) else None
    sent = (
        {key: holder[key] for key in _TRANSCRIPT_KEYS if holder.get(key)}
        if isinstance(holder, dict)
        else None
    )
    try:
        return SessionEnd(log=read_conversation(conversation), sent=sent)
    except Malformed as fault:
        place = f" at {spell_path(fault.keys)}" if fault.keys else ""
        return SessionEnd(
            why_no_log=f"The platform's transcript cannot be read{place}. {fault.message}", sent=sent
        )
