"""One request to a world URL, as each protocol sees it."""

import asyncio
from typing import Any

from msgspec import Struct
from starlette.requests import Request
from starlette.types import Message, Receive

from evalctl.conversation.serving.addresses import AddressBook, WorldAddress
from evalctl.conversation.trials.live import CallAnswer, LiveTrial, TrialOver
from evalctl.domain.tools.calls import ToolResult

# The arguments of a call whose body was not kept. No tool takes text.
TOO_LARGE = "<a body that is over the limit>"
CALL_ID_HEADER = "x-call-id"

_LATE = CallAnswer(ToolResult(ok=False, error="No conversation is open at this URL.", status=410))
_BROKEN = CallAnswer(ToolResult(ok=False, error="The call could not be carried out.", status=500))


class Visit(Struct, frozen=True, kw_only=True):
    """A request whose body has been read. `path` is what follows the world URL, still percent-encoded.

    `trial` is the one that was open when the request began, so a slow client never reaches a later one.
    `body` is None if it was over the limit. `call_id` is a voice platform's name for the conversation.
    """

    request: Request
    path: str
    body: bytes | None
    address: WorldAddress
    trial: LiveTrial | None
    book: AddressBook
    call_id: str | None = None

    async def call(self, tool: str, args: Any, *, same_batch: bool = False) -> CallAnswer:
        """Make a call in the trial, and wait out its latency. A late call changes nothing, and is counted."""
        switchboard = self.address.switchboard
        trial = self.trial
        if switchboard is not None:
            found = switchboard.connect(self.call_id or self.request.headers.get(CALL_ID_HEADER), trial)
            if isinstance(found, ToolResult):
                return CallAnswer(found)
            trial = found
        if trial is None:
            return self._late()
        was_sound = trial.fault is None
        try:
            answer = trial.call(tool, args, same_batch=same_batch)
        except TrialOver:
            return _BROKEN if was_sound and trial.fault is not None else self._late()
        if answer.latency:
            await asyncio.sleep(answer.latency)
        return answer

    def _late(self) -> CallAnswer:
        self.book.count_late_call()
        return _LATE


def replaying(body: bytes, receive: Receive) -> Receive:
    """An ASGI `receive` that gives a body which was read already, and then waits for the client to leave."""
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
